// A GPU multiplies and divides 32-bit numbers several times faster than 64-bit ones.

#ifndef DPEX_COMPILER_TRANSFORMS_NARROWINDICES_H
#define DPEX_COMPILER_TRANSFORMS_NARROWINDICES_H

#include "dialects/kernel/Kernel.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

/// On an access whose offset, or an unsigned division whose operands, fit 31 bits.
constexpr llvm::StringLiteral narrowAttribute = "dpex.narrow";

/// Whether the views of `map` and the points of the maps in it are few enough for 32 bits.
mlir::Value buildFitsNarrow(mlir::ImplicitLocOpBuilder &builder, array::MapOp map);

/// Marks the accesses of a launch that runs only if its map fits.
void markNarrow(kernel::LaunchOp launch);

void unmarkNarrow(kernel::LaunchOp launch);

/// Marks a launch of `map`, and runs a copy with 64-bit indices where the map may not fit.
void narrowIndices(kernel::LaunchOp launch, array::MapOp map);

} // namespace dpex

#endif
