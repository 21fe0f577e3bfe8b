#include "dpex/runtime/Pool.h"

#include "dpex/runtime/Error.h"
#include "dpex/runtime/Registry.h"

#include <algorithm>
#include <format>
#include <limits>

namespace dpex::runtime {
namespace {

constexpr uint64_t maxBytes = std::numeric_limits<int64_t>::max();

} // namespace

void BlockReleaser::operator()(Block *block) const noexcept { block->pool->release(block); }

Pool::Pool(Driver &driver, Queue &queue, uint64_t limit, uint64_t excess)
    : driver(driver), queue(queue), limit(limit), excess(excess),
      bins(2 * (binFor(capacityFor(maxBytes)) + 1)) {}

BlockList &Pool::binOf(uint64_t capacity, bool isShared) {
  return bins[(2 * binFor(capacity)) + (isShared ? 1 : 0)];
}

OwnedBlock Pool::allocate(uint64_t bytes, FirstUse firstUse) {
  // The host reaches a device's own memory only by copies, which follow the queued work.
  OwnedBlock block =
      obtain(bytes, driver.info().hostAccessible ? firstUse : FirstUse::Queue, /*isShared=*/false);
  block->charge.begin(bytes);
  return block;
}

OwnedBlock Pool::allocateShared(uint64_t bytes) {
  return obtain(bytes, FirstUse::Host, /*isShared=*/!driver.info().hostAccessible);
}

OwnedBlock Pool::obtain(uint64_t bytes, FirstUse firstUse, bool isShared) {
  if (bytes > maxBytes)
    throw Error(Error::Kind::TooBig, "array is too big: its size in bytes does not fit in 63 bits");

  uint64_t capacity = capacityFor(bytes);
  OwnedBlock block(takeCached(capacity, firstUse, isShared));
  if (!block) {
    makeRoomFor(capacity);
    block.reset(allocateFresh(capacity, isShared));
  }
  if (!block) {
    trim(0);
    // The CPU's devices share the host's memory, and one GPU may be listed by two backends.
    emptyPools();
    block.reset(allocateFresh(capacity, isShared));
  }
  // Rounding up may be what passed the device's limit. Such a block later serves the bin below.
  if (!block && bytes > Driver::alignment && bytes < capacity)
    block.reset(allocateFresh(bytes, isShared));
  if (!block) {
    std::scoped_lock lock(mutex);
    throw Error(Error::Kind::OutOfMemory,
                std::format("cannot allocate {} bytes on {}, which has {} in all, of which dpex's "
                            "arrays take {}",
                            bytes, driver.info().name, driver.info().memoryBytes, used));
  }
  block->bytes = bytes;
  return block;
}

Block *Pool::takeCached(uint64_t capacity, FirstUse firstUse, bool isShared) {
  std::scoped_lock lock(mutex);
  BlockList &bin = binOf(capacity, isShared);
  // The newest is the likeliest to be in a cache, and the oldest to be idle.
  for (Block *block : {bin.back(), bin.front()}) {
    if (block && (firstUse == FirstUse::Queue || queue.hasReached(block->lastUse))) {
      bin.remove(block);
      cached -= block->capacity;
      mostUsed = std::max(mostUsed, used += block->capacity);
      return block;
    }
  }
  return nullptr;
}

/// Dead blocks of other sizes would otherwise add up to more than NumPy ever needs.
void Pool::makeRoomFor(uint64_t capacity) {
  if (!driver.info().hostAccessible)
    return;
  std::unique_lock lock(mutex);
  uint64_t room = excess + (mostUsed - std::min(mostUsed, used + capacity));
  lock.unlock();
  trim(room);
}

Block *Pool::allocateFresh(uint64_t capacity, bool isShared) {
  if (!driver.info().hostAccessible)
    queue.checkOpen();
  auto block = std::make_unique<Block>();
  block->data = isShared ? driver.allocateCommon(capacity) : driver.allocate(capacity);
  block->isShared = isShared;
  block->pool = this;
  block->capacity = capacity;
  if (!block->data)
    return nullptr;
  std::scoped_lock lock(mutex);
  mostUsed = std::max(mostUsed, used += capacity);
  return block.release();
}

void Pool::release(Block *block, Ticket lastUse) noexcept {
  block->charge.end();
  // An earlier owner's kernels may be queued still.
  block->lastUse = std::max(block->lastUse, lastUse);
  bool isOverLimit = false;
  {
    std::scoped_lock lock(mutex);
    // A block that can never be kept goes first, or it would push all the others out.
    block->releaseOrder = block->capacity > limit ? 0 : ++releases;
    binOf(block->capacity, block->isShared).pushBack(block);
    cached += block->capacity;
    used -= block->capacity;
    isOverLimit = cached > limit;
  }
  if (isOverLimit)
    trim(limit);
}

void Pool::disown(OwnedBlock block) noexcept {
  std::unique_ptr<Block> record(block.release());
  record->charge.end();
  std::scoped_lock lock(record->pool->mutex);
  record->pool->used -= record->capacity;
}

Block *Pool::takeOldestAbove(uint64_t bytes) {
  std::scoped_lock lock(mutex);
  if (cached <= bytes)
    return nullptr;
  Block *oldest = nullptr;
  for (const BlockList &bin : bins)
    if (bin.front() && (!oldest || bin.front()->releaseOrder < oldest->releaseOrder))
      oldest = bin.front();
  if (oldest) {
    binOf(oldest->capacity, oldest->isShared).remove(oldest);
    cached -= oldest->capacity;
  }
  return oldest;
}

/// After a failed wait a kernel may yet write the memory, so losing it is the lesser harm.
bool Pool::canFree(const Block &block) noexcept {
  if (driver.info().hostAccessible)
    return queue.hasReached(block.lastUse) || queue.tryWait();
  // A driver holds on to all that a launch points into, and an empty view may point anywhere.
  return !queue.isClosed() && queue.tryWait();
}

void Pool::trim(uint64_t bytes) noexcept {
  while (std::unique_ptr<Block> block{takeOldestAbove(bytes)}) {
    if (canFree(*block))
      driver.free(block->data, block->capacity);
  }
}

uint64_t Pool::cachedBytes() const {
  std::scoped_lock lock(mutex);
  return cached;
}

} // namespace dpex::runtime
