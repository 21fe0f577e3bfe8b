// Small pieces of IR that several passes build.

#ifndef DPEX_COMPILER_TRANSFORMS_BUILDING_H
#define DPEX_COMPILER_TRANSFORMS_BUILDING_H

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

mlir::Value constant(mlir::ImplicitLocOpBuilder &builder, int64_t value);
/// Of numbers that are not negative.
mlir::Value divideUp(mlir::ImplicitLocOpBuilder &builder, mlir::Value dividend,
                     mlir::Value divisor);
mlir::Value roundUp(mlir::ImplicitLocOpBuilder &builder, mlir::Value count, mlir::Value grain);
mlir::Value multiply(mlir::ImplicitLocOpBuilder &builder, mlir::Value first,
                     mlir::ValueRange others);

mlir::Value minimum(mlir::ImplicitLocOpBuilder &builder, mlir::Value left, mlir::Value right);
mlir::Value maximum(mlir::ImplicitLocOpBuilder &builder, mlir::Value left, mlir::Value right);
mlir::Value isAtLeast(mlir::ImplicitLocOpBuilder &builder, mlir::Value left, mlir::Value right);

/// Of a loop whose step is one.
mlir::Value buildTripCount(mlir::ImplicitLocOpBuilder &builder, mlir::scf::ForOp loop);

/// Some consecutive indices.
struct Span {
  mlir::Value first;
  mlir::Value count;
};

/// Part number `number` of `whole` indices that are cut into parts of `length`.
Span buildPartOf(mlir::ImplicitLocOpBuilder &builder, mlir::Value whole, mlir::Value length,
                 mlir::Value number);

/// A width for blocks of columns, such that each core has one and its rows fit the first cache.
mlir::Value buildBlockWidth(mlir::ImplicitLocOpBuilder &builder, mlir::Value columns);
constexpr int64_t maxBlockWidth = 2048;

/// These start an empty loop or map, and move the builder into it.
mlir::scf::ForOp startFor(mlir::ImplicitLocOpBuilder &builder, mlir::Value count);
array::MapOp startMap(mlir::ImplicitLocOpBuilder &builder, mlir::ValueRange sizes);

/// Moves the pure, invariant ops of a loop or a branch before it.
void hoistInvariants(mlir::Operation *scope);

mlir::Value getVolume(mlir::ImplicitLocOpBuilder &builder, array::MapOp map);

/// Replaces an allocation of constant size, which is only viewed, by a `kernel.reserve`.
void reserve(array::AllocOp alloc, bool shared);

/// The strides of an array in C's order, whose last axis has the stride `last`.
llvm::SmallVector<mlir::Value> buildStrides(mlir::ImplicitLocOpBuilder &builder,
                                            mlir::ValueRange sizes, mlir::Value last);

/// A view, in C's order, of all of a new buffer.
mlir::Value allocateArray(mlir::ImplicitLocOpBuilder &builder, mlir::Type elementType,
                          mlir::ValueRange sizes);

/// Makes `map` the whole body of a new one, which reduces its results further and takes its uses.
array::MapOp wrapInMap(array::MapOp map, mlir::ValueRange sizes);

/// An ordered map that combines, as `map` does, `count` elements of a view for each of its results.
/// They are the first ones, unless `buildPosition` says where each is.
array::MapOp buildReductionOf(mlir::ImplicitLocOpBuilder &builder, array::MapOp map,
                              mlir::ValueRange views, mlir::Value count,
                              llvm::function_ref<mlir::Value(mlir::Value)> buildPosition = nullptr);

/// Clones all but the terminator, and returns the counterparts of its operands.
llvm::SmallVector<mlir::Value> cloneBody(mlir::OpBuilder &builder, mlir::Block &body,
                                         mlir::IRMapping &mapping);

/// Clones `op`, and all that it needs from the block that it is in.
void cloneWithInputs(mlir::OpBuilder &builder, mlir::Operation *op, mlir::IRMapping &mapping);

/// A launch with an empty body.
kernel::LaunchOp startLaunch(mlir::ImplicitLocOpBuilder &builder, mlir::StringAttr name,
                             mlir::Value groups, int64_t groupSize);

/// Makes the body of `map` see an index plus `start`.
void shiftIndex(array::MapOp map, unsigned axis, mlir::Value start);

/// Makes `map` run over a part of an axis.
void narrowAxis(array::MapOp map, unsigned axis, Span span);

/// Replaces the leading indices of `map` by values, and drops those axes.
void fixLeadingAxes(array::MapOp map, mlir::ValueRange indices);

} // namespace dpex

#endif
