#ifndef DPEX_COMPILER_TRANSFORMS_VECTORIZER_H
#define DPEX_COMPILER_TRANSFORMS_VECTORIZER_H

#include "compiler/analysis/LaneShapes.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

/// Builds the body of a map for `lanes` iterations from `first`, and returns the vectors that it
/// yields. The maps inside must have become loops.
llvm::SmallVector<mlir::Value> buildVectorBody(mlir::ImplicitLocOpBuilder &builder,
                                               array::MapOp map, const LaneShapes &shapes,
                                               int64_t lanes, mlir::Value first);

/// The map's combiner, lane by lane.
llvm::SmallVector<mlir::Value> buildVectorCombine(mlir::ImplicitLocOpBuilder &builder,
                                                  array::MapOp map, mlir::ValueRange left,
                                                  mlir::ValueRange right);

/// Combines the lanes of each vector, as a tree.
llvm::SmallVector<mlir::Value> buildHorizontalCombine(mlir::ImplicitLocOpBuilder &builder,
                                                      array::MapOp map, mlir::ValueRange vectors);

mlir::Value buildSplat(mlir::ImplicitLocOpBuilder &builder, mlir::Value scalar, int64_t lanes);

} // namespace dpex

#endif
