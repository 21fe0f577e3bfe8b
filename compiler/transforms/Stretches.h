// The cut of a kernel's items at their barriers.

#ifndef DPEX_COMPILER_TRANSFORMS_STRETCHES_H
#define DPEX_COMPILER_TRANSFORMS_STRETCHES_H

#include "dialects/array/Array.h"

namespace dpex {

/// Builds before `items` the code of their group: a map for each stretch between barriers, inside
/// the control flow that holds those. It fails, with an error for the user, if an item keeps across
/// a barrier an array that cannot be saved.
mlir::LogicalResult buildStretches(array::MapOp items);

} // namespace dpex

#endif
