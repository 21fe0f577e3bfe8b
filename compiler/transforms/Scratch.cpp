#include "compiler/transforms/Scratch.h"

#include "compiler/analysis/LaneShapes.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/analysis/Symbolic.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/GroupMemory.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Workload.h"

using namespace mlir;
using namespace dpex;

/// Chunks do not share a cache line.
static constexpr int64_t alignment = 64;
/// Sizes stop growing here, which no allocation can reach, so they do not overflow.
static constexpr int64_t hugeBytes = int64_t{1} << 52;

static SmallVector<array::AllocOp> getAllocs(array::MapOp map, Scratch::Owner owner) {
  SmallVector<array::AllocOp> allocs = getOutermost<array::AllocOp>(map);
  llvm::erase_if(allocs, std::not_fn(owner == Scratch::Owner::Item ? isOfItem : isScratchOfGroup));
  return allocs;
}

static bool fitsStack(array::AllocOp alloc) {
  std::optional<int64_t> count = alloc.getConstantCount();
  return isOfItem(alloc) && count && alloc.isOnlyViewed() &&
         *count * array::getElementBytes(alloc.getElementType()) <= LaneShapes::maxOwnBytes;
}

/// The buffers that loops carry around `alloc`. Only these can hold what it gave before.
static SmallVector<Value> getCarriedBuffers(array::AllocOp alloc, array::MapOp map) {
  SmallVector<Value> carried;
  for (Block *block = alloc->getBlock(); block != map.getBody();
       block = block->getParentOp()->getBlock())
    for (Value argument : block->getArguments())
      if (isa<array::BufferType>(argument.getType()))
        carried.push_back(argument);
  return carried;
}

static Value buildSlotBytes(ImplicitLocOpBuilder &builder, array::AllocOp alloc, array::MapOp map) {
  Symbolic symbolic(alloc);
  Value bytes = constant(builder, array::getElementBytes(alloc.getElementType()));
  for (Value size : alloc.getSizes()) {
    Value most = buildUpperBound(builder, symbolic, symbolic.get(size), map);
    if (!most)
      return nullptr;
    Value room = builder.createOrFold<arith::DivUIOp>(constant(builder, hugeBytes), bytes);
    bytes = builder.createOrFold<arith::MulIOp>(builder.createOrFold<arith::MinSIOp>(most, room),
                                                bytes);
  }
  Value padded = builder.createOrFold<arith::AddIOp>(bytes, constant(builder, alignment - 1));
  return builder.createOrFold<arith::AndIOp>(padded, constant(builder, -alignment));
}

std::optional<Scratch> Scratch::plan(array::MapOp map, Owner owner) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  Scratch scratch;
  scratch.owner = owner;
  scratch.chunkBytes = builder.create<arith::ConstantIndexOp>(0);
  for (array::AllocOp alloc : getAllocs(map, owner)) {
    if (fitsStack(alloc))
      continue;
    Value slotBytes = buildSlotBytes(builder, alloc, map);
    if (!slotBytes)
      return std::nullopt;
    scratch.parts.push_back({scratch.chunkBytes, slotBytes});
    Value slots = builder.create<arith::ConstantIndexOp>(getCarriedBuffers(alloc, map).size() + 1);
    scratch.chunkBytes = builder.createOrFold<arith::AddIOp>(
        scratch.chunkBytes, builder.createOrFold<arith::MulIOp>(slotBytes, slots));
  }
  return scratch;
}

Value Scratch::allocate(ImplicitLocOpBuilder &builder, Value chunks) const {
  if (parts.empty())
    return nullptr;
  return builder.create<array::AllocOp>(builder.getI8Type(), ValueRange{chunks, chunkBytes});
}

void Scratch::assign(array::MapOp copy, Value pool, Value chunk) const {
  ImplicitLocOpBuilder builder(copy.getLoc(), copy);
  ArrayRef<Part> left = parts;
  for (array::AllocOp alloc : getAllocs(copy, owner)) {
    if (fitsStack(alloc)) {
      reserve(alloc, /*shared=*/false);
      continue;
    }
    const Part &part = left.front();
    left = left.drop_front();
    builder.setInsertionPoint(alloc);
    Value start = builder.createOrFold<arith::MulIOp>(chunk, chunkBytes);
    Value offset = builder.createOrFold<arith::AddIOp>(start, part.offset);
    alloc.replaceAllUsesWith(
        builder
            .create<kernel::ScratchOp>(pool, offset, part.slotBytes, getCarriedBuffers(alloc, copy))
            .getResult());
    alloc.erase();
  }
}
