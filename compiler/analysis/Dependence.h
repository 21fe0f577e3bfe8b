// Whether the iterations of a loop may run in any order.

#ifndef DPEX_COMPILER_ANALYSIS_DEPENDENCE_H
#define DPEX_COMPILER_ANALYSIS_DEPENDENCE_H

#include "compiler/analysis/Overlap.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace dpex {

/// Whether two accesses in `loop`, of which one writes, can meet only if `getIteration` gives equal
/// indices for both. Memory that the loop allocates is private to an iteration.
bool areIterationsApart(Symbolic &symbolic, mlir::Operation *loop, llvm::ArrayRef<Access> accesses,
                        llvm::function_ref<mlir::ValueRange(const Access &)> getIteration);

/// Whether each iteration moves on through some array, whose size therefore bounds their number.
bool walksArray(mlir::scf::ForOp loop);

/// Whether `op` does no harm, and gives the same, if it runs again at any time among `effects`.
bool canRepeat(mlir::Operation *op, const Effects &effects);

/// The operation that a loop accumulates with in a value that it carries, if it does nothing else
/// with that value, and the order of terms does not matter.
std::optional<mlir::arith::AtomicRMWKind> findAccumulation(mlir::scf::ForOp loop, unsigned position,
                                                           bool reassociate);

} // namespace dpex

#endif
