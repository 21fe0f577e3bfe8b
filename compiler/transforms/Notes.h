// The attributes in which passes leave their decisions for explain().

#ifndef DPEX_COMPILER_TRANSFORMS_NOTES_H
#define DPEX_COMPILER_TRANSFORMS_NOTES_H

#include "mlir/IR/Operation.h"

namespace dpex::notes {

/// On an allocation, why fusion kept it. On a map or a `kernel.note_inline`, why it is serial.
constexpr llvm::StringLiteral reason = "dpex.reason";
/// On a launch or a `kernel.note_inline`, what the kernel reads, writes and reduces.
constexpr llvm::StringLiteral summary = "dpex.summary";
/// On a loop, the length of its vectors.
constexpr llvm::StringLiteral lanes = "dpex.lanes";

/// On the function, a list of what was found about loops. Each is a location whose metadata is
/// text.
constexpr llvm::StringLiteral loops = "dpex.loops";
/// On a loop, that it is the general version, which seldom runs.
constexpr llvm::StringLiteral general = "dpex.general";
/// On a branch, that its `else` is what the first side has replaced. explain() leaves that out.
constexpr llvm::StringLiteral specialised = "dpex.specialised";
/// On a map, that it was a serial loop, and so must leave room for an interrupt.
constexpr llvm::StringLiteral wasSerial = "dpex.was_serial";
/// On a loop, that each iteration but the last is long. On a poll, that it is therefore due.
constexpr llvm::StringLiteral rounds = "dpex.rounds";
/// On a map, that it is reached only with enough work for a launch.
constexpr llvm::StringLiteral large = "dpex.large";
/// On a check, that it is a user's own `raise` or `assert`.
constexpr llvm::StringLiteral raised = "dpex.raised";
/// On a `kernel.math`, that it was in a map, where all elements must come from one routine.
constexpr llvm::StringLiteral inMap = "dpex.in_map";
/// On a map, that an iteration does no harm by running twice.
constexpr llvm::StringLiteral repeatable = "dpex.repeatable";

/// On the function, when a pass has failed for what the program asks, and not for a fault.
constexpr llvm::StringLiteral refused = "dpex.refused";

/// Whether `op` stands in the `else` of a `specialised` branch.
bool isSpare(mlir::Operation *op);

/// Zero if it is unknown.
unsigned getLine(mlir::Operation *op);

/// Adds to the function's list of `loops`.
void addFinding(mlir::Operation *loop, const llvm::Twine &finding);

/// The summary of a map.
std::string summarise(mlir::Operation *map);

} // namespace dpex::notes

#endif
