// Where a GPU keeps the arrays that one iteration of a work-group allocates.

#ifndef DPEX_COMPILER_TRANSFORMS_GROUPMEMORY_H
#define DPEX_COMPILER_TRANSFORMS_GROUPMEMORY_H

#include "dialects/array/Array.h"

namespace dpex {

/// Marks each allocation of the group as private, local or scratch memory, the fastest that will
/// do. Those inside the inner maps are an item's, and stay unmarked.
void chooseGroupMemory(array::MapOp map, int64_t groupSize, int64_t localBytes);

bool isPrivate(mlir::Value buffer);
bool isScratchOfGroup(array::AllocOp alloc);
bool isOfItem(array::AllocOp alloc);

/// Replaces the allocations in `root` that are marked as private or local.
void reserveGroupMemory(mlir::Operation *root);

} // namespace dpex

#endif
