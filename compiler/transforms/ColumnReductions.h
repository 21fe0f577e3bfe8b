// Reductions down the columns of a matrix, done along its rows instead.

#ifndef DPEX_COMPILER_TRANSFORMS_COLUMNREDUCTIONS_H
#define DPEX_COMPILER_TRANSFORMS_COLUMNREDUCTIONS_H

#include "compiler/transforms/Building.h"

#include "mlir/IR/IRMapping.h"

namespace dpex {

/// Rows read side by side. The prefetchers follow two to four streams best.
constexpr int64_t rowsPerStep = 4;

/// The reductions in the body of `map` that go down a column for each index of its last axis.
llvm::SmallVector<array::MapOp> findColumnReductions(array::MapOp map);

/// Running totals, for each column, of such a reduction in a map of rank one.
class ColumnTotals {
public:
  /// Allocates `count` totals.
  ColumnTotals(mlir::ImplicitLocOpBuilder &builder, array::MapOp reduction, mlir::Value count);

  void buildReset(mlir::ImplicitLocOpBuilder &builder, Span positions);
  /// Builds a map over the columns, whose totals start at `offset`. `mapping` is for what the map
  /// of the reduction uses from outside.
  void buildStep(mlir::ImplicitLocOpBuilder &builder, mlir::Value offset, Span rows,
                 mlir::IRMapping mapping = {});

  llvm::SmallVector<mlir::Value> load(mlir::ImplicitLocOpBuilder &builder, mlir::Value position);

  array::MapOp reduction;
  llvm::SmallVector<mlir::Value> views;

private:
  void store(mlir::ImplicitLocOpBuilder &builder, mlir::ValueRange values, mlir::Value position);

  array::MapOp columns;
};

} // namespace dpex

#endif
