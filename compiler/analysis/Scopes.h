#ifndef DPEX_COMPILER_ANALYSIS_SCOPES_H
#define DPEX_COMPILER_ANALYSIS_SCOPES_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace dpex {

/// Whether `value` belongs to a region of `scope`, at any depth.
bool isDefinedInside(mlir::Value value, mlir::Operation *scope);

/// Whether `first` is defined earlier in the text. An op's results come after its regions.
bool isDefinedBefore(mlir::Value first, mlir::Value second);

/// What control flow or a select may pass in as `value`, one for each way. None for other values.
llvm::SmallVector<mlir::OpOperand *, 2> getIncoming(mlir::Value value);

/// The operands of `op`, and what its regions use from outside.
llvm::SetVector<mlir::Value> getInputs(mlir::Operation *op);

/// A map, a `for` or a `while`.
bool isLoop(mlir::Operation *op);
bool containsLoop(mlir::Operation *op);
/// Whether a loop of the same kernel, or of the host, is around `op`.
bool isInLoop(mlir::Operation *op);

/// The values inside `scope` that `value` is computed from, itself included. The search goes
/// through operands only, so it ends at the arguments of blocks.
llvm::SetVector<mlir::Value> getSlice(mlir::Value value, mlir::Operation *scope);
/// The slices of all the inputs of `op`.
llvm::SetVector<mlir::Value> getInputSlice(mlir::Operation *op, mlir::Operation *scope);

/// Whether there is an op of one of these kinds in `root`, or it is one.
template <typename... Ops>
bool contains(mlir::Operation *root) {
  return root
      ->walk([](mlir::Operation *op) {
        return mlir::isa<Ops...>(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

/// The ops of a kind in `root` that are not inside another, in order.
template <typename Op>
llvm::SmallVector<Op> getOutermost(mlir::Operation *root) {
  llvm::SmallVector<Op> found;
  root->walk<mlir::WalkOrder::PreOrder>([&](Op op) {
    if (op == root)
      return mlir::WalkResult::advance();
    found.push_back(op);
    return mlir::WalkResult::skip();
  });
  return found;
}

} // namespace dpex

#endif
