// A GPU multiplies and divides 32-bit numbers several times faster than 64-bit ones.

#ifndef DPEX_COMPILER_TRANSFORMS_NARROWINDICES_H
#define DPEX_COMPILER_TRANSFORMS_NARROWINDICES_H

#include "dialects/kernel/Kernel.h"

namespace dpex {

/// On an access whose offset, or an unsigned division whose operands, fit 31 bits.
constexpr llvm::StringLiteral narrowAttribute = "dpex.narrow";

/// Has the host prove that the launch's views and the points of the maps in `source` are few
/// enough, and run a copy with 64-bit indices otherwise. A launch with nothing to gain stays alone.
void narrowIndices(kernel::LaunchOp launch, array::MapOp source);

} // namespace dpex

#endif
