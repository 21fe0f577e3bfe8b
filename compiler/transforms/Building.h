// Small pieces of IR that several passes build.

#ifndef DPEX_COMPILER_TRANSFORMS_BUILDING_H
#define DPEX_COMPILER_TRANSFORMS_BUILDING_H

#include "dialects/kernel/Kernel.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

mlir::Value constant(mlir::ImplicitLocOpBuilder &builder, int64_t value);
/// Of numbers that are not negative.
mlir::Value divideUp(mlir::ImplicitLocOpBuilder &builder, mlir::Value dividend,
                     mlir::Value divisor);
mlir::Value multiply(mlir::ImplicitLocOpBuilder &builder, mlir::Value first,
                     mlir::ValueRange others);

mlir::Value getVolume(mlir::ImplicitLocOpBuilder &builder, array::MapOp map);

/// Replaces an allocation of constant size, which is only viewed, by a `kernel.reserve`.
void reserve(array::AllocOp alloc, bool shared);

/// A view of rank one, of a new buffer.
mlir::Value allocateVector(mlir::ImplicitLocOpBuilder &builder, mlir::Type elementType,
                           mlir::Value size);

/// Makes `map` the whole body of a new one, which reduces its results further and takes its uses.
array::MapOp wrapInMap(array::MapOp map, mlir::ValueRange sizes);

/// An ordered map that combines, as `map` does, `count` elements of a view for each of its results.
array::MapOp buildReductionOf(mlir::ImplicitLocOpBuilder &builder, array::MapOp map,
                              mlir::ValueRange views, mlir::Value count);

/// Clones all but the terminator, and returns the counterparts of its operands.
llvm::SmallVector<mlir::Value> cloneBody(mlir::OpBuilder &builder, mlir::Block &body,
                                         mlir::IRMapping &mapping);

/// A launch with an empty body.
kernel::LaunchOp startLaunch(mlir::ImplicitLocOpBuilder &builder, mlir::StringAttr name,
                             mlir::Value groups, int64_t groupSize);

/// Makes the body of `map` see an index plus `start`.
void shiftIndex(array::MapOp map, unsigned axis, mlir::Value start);

} // namespace dpex

#endif
