// What it takes to compute one op of a map's body apart from the rest.

#ifndef DPEX_COMPILER_ANALYSIS_PRELUDE_H
#define DPEX_COMPILER_ANALYSIS_PRELUDE_H

#include "dialects/array/Array.h"

namespace dpex {

/// The ops of the body of `map` that `op` needs, in order, if they and it can run before the rest
/// of the body.
std::optional<llvm::SmallVector<mlir::Operation *>> getPrelude(array::MapOp map,
                                                               mlir::Operation *op);

/// Whether `inner` only reads and reduces, over sizes known before `map`, and has a prelude.
bool isSeparableReduction(array::MapOp map, array::MapOp inner);

} // namespace dpex

#endif
