// What differs between the work-items of a user's kernel, around its barriers.

#ifndef DPEX_COMPILER_ANALYSIS_VARIANCE_H
#define DPEX_COMPILER_ANALYSIS_VARIANCE_H

#include "dialects/array/Array.h"

namespace dpex {

bool hasBarrier(mlir::Operation *op);

/// Visits the ops of `block`, and those of the control flow in it that holds a barrier.
void walkAroundBarriers(mlir::Block &block, llvm::function_ref<void(mlir::Operation *)> visit);

/// The values that may differ between items. Control flow around a barrier never diverges.
class Variance {
public:
  explicit Variance(array::MapOp items);

  bool varies(mlir::Value value) const { return values.contains(value); }
  /// For an op without a barrier: whether each item has to run it.
  bool varies(mlir::Operation *op) const;

private:
  void visit(mlir::Operation *op);

  llvm::DenseSet<mlir::Value> values;
};

} // namespace dpex

#endif
