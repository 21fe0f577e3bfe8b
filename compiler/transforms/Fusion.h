// The two rewrites of fuse-maps.

#ifndef DPEX_COMPILER_TRANSFORMS_FUSION_H
#define DPEX_COMPILER_TRANSFORMS_FUSION_H

#include "compiler/analysis/Overlap.h"
#include "dialects/array/Array.h"

namespace dpex {

enum class Inlining {
  /// Only into one place of another map that fills a temporary, which rebuilds whole expressions.
  Expressions,
  Profitable,
};

/// Computes the elements of the temporary that `map` fills where they are loaded, and erases `map`.
/// Returns false, and changes nothing, if that is unsafe or slower.
bool inlineProducer(array::MapOp map, Inlining inlining);

/// Copies, before `map`, what these loads in its body read, and makes them load the copies. Returns
/// false, and changes nothing, unless each depends on only some of its indices, and so copies
/// little.
bool snapshotReads(array::MapOp map, llvm::ArrayRef<mlir::Operation *> loads);

/// Moves the body of `map` into the first later map of its block that can take it, and returns that
/// merged map. Returns null, and changes nothing, if there is none.
array::MapOp mergeIntoLater(array::MapOp map);

/// Whether the memory accesses of two ops can run in either order.
bool accessesCommute(Symbolic &symbolic, mlir::Operation *first, const Effects &firstEffects,
                     mlir::Operation *second, const Effects &secondEffects);

} // namespace dpex

#endif
