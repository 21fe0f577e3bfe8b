#ifndef DPEX_COMPILER_TRANSFORMS_SCRATCH_H
#define DPEX_COMPILER_TRANSFORMS_SCRATCH_H

#include "dialects/array/Array.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

/// The memory for the allocations inside a map. A kernel cannot allocate, so the host sets aside,
/// for each chunk, the most that one iteration can need. An item keeps small arrays on its stack.
class Scratch {
public:
  /// Whose allocations: see GroupMemory.h. All are an item's until some are marked.
  enum class Owner : uint8_t { Item, Group };

  /// Builds the sizes before `map`. Fails if one has no bound that is known there.
  static std::optional<Scratch> plan(array::MapOp map, Owner owner = Owner::Item);

  bool isEmpty() const { return parts.empty(); }
  mlir::Value getChunkBytes() const { return chunkBytes; }

  /// Null if the map allocates nothing.
  mlir::Value allocate(mlir::ImplicitLocOpBuilder &builder, mlir::Value chunks) const;

  /// Replaces the allocations in a copy of the map, which runs as chunk number `chunk`.
  void assign(array::MapOp copy, mlir::Value pool, mlir::Value chunk) const;

private:
  struct Part {
    mlir::Value offset;
    mlir::Value slotBytes;
  };

  Owner owner = Owner::Item;
  /// One for each allocation that is not on the stack, in order.
  llvm::SmallVector<Part> parts;
  mlir::Value chunkBytes;
};

} // namespace dpex

#endif
