// How the items of a GPU's work-group share the maps in one iteration of an outer map.

#ifndef DPEX_COMPILER_TRANSFORMS_TEAMS_H
#define DPEX_COMPILER_TRANSFORMS_TEAMS_H

#include "dialects/array/Array.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

/// Maps the indices of `map` to those of its point number `flat`. The last is the fastest, so
/// neighbouring items touch neighbouring memory.
void mapIndices(mlir::ImplicitLocOpBuilder &builder, array::MapOp map, mlir::Value flat,
                mlir::IRMapping &mapping);

/// One item's share of `map`: the points `first`, `first + stride` and so on, in order.
array::MapOp buildShare(mlir::ImplicitLocOpBuilder &builder, array::MapOp map, mlir::Value first,
                        mlir::Value stride);

/// The items that work on one iteration. A group holds `spacing` teams, interleaved.
struct Team {
  /// This item's number in the team.
  mlir::Value member;
  int64_t size;
  int64_t spacing = 1;
  bool shuffles = false;
  /// False in a team that has no iteration, and only keeps to the barriers. Null if there is none.
  mlir::Value isActive = nullptr;

  /// Combines the results of `share` over the team, whose size is a power of two, so that every
  /// member has the total.
  llvm::SmallVector<mlir::Value> buildTotal(mlir::ImplicitLocOpBuilder &builder,
                                            array::MapOp share) const;

  /// Leaves the builder in a branch that only the first member takes.
  void enterFirst(mlir::ImplicitLocOpBuilder &builder) const;

  /// Rewrites one iteration for the team, with the barriers that it needs. The members share its
  /// maps, each does its scalar work, and the first does its other writes.
  void spread(mlir::Block &iteration) const;
};

} // namespace dpex

#endif
