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

/// On the function, when a pass has failed for what the program asks, and not for a fault.
constexpr llvm::StringLiteral refused = "dpex.refused";

/// The summary of a map.
std::string summarise(mlir::Operation *map);

} // namespace dpex::notes

#endif
