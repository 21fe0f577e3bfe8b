#include "dpex/runtime/Pool.h"

#include "dpex/runtime/Error.h"

#include <algorithm>
#include <bit>
#include <format>
#include <limits>

namespace dpex::runtime {
namespace {

constexpr uint64_t maxBytes = std::numeric_limits<int64_t>::max();

// Capacities have three significant bits: four to each doubling, wasting under a quarter.
constexpr int significantBits = 3;
constexpr size_t binsPerDoubling = 1U << (significantBits - 1);

uint64_t capacityFor(uint64_t bytes) {
  uint64_t step = std::max<uint64_t>(Driver::alignment, std::bit_floor(bytes) / binsPerDoubling);
  return std::max(step, (bytes + step - 1) & ~(step - 1));
}

size_t binFor(uint64_t capacity) {
  size_t shift = std::bit_width(capacity) - significantBits;
  return (shift * binsPerDoubling) + (capacity >> shift);
}

} // namespace

void BlockReleaser::operator()(Block *block) const noexcept { block->pool->release(block); }

Pool::Pool(Driver &driver, Queue &queue, uint64_t limit)
    : driver(driver), queue(queue), limit(limit), bins(binFor(capacityFor(maxBytes)) + 1) {}

OwnedBlock Pool::allocate(uint64_t bytes, FirstUse firstUse, Counted counted) {
  if (bytes > maxBytes)
    throw Error(Error::Kind::TooBig, "array is too big: its size in bytes does not fit in 63 bits");

  uint64_t capacity = capacityFor(bytes);
  OwnedBlock block(takeCached(capacity, firstUse));
  if (!block)
    block.reset(allocateFresh(capacity));
  if (!block) {
    trim(0);
    block.reset(allocateFresh(capacity));
  }
  if (!block)
    throw Error(Error::Kind::OutOfMemory,
                std::format("cannot allocate {} bytes on {}, which has {} in all", bytes,
                            driver.info().name, driver.info().memoryBytes));
  block->bytes = bytes;
  if (counted == Counted::Yes)
    block->charge.begin(bytes);
  return block;
}

Block *Pool::takeCached(uint64_t capacity, FirstUse firstUse) {
  std::scoped_lock lock(mutex);
  BlockList &bin = bins[binFor(capacity)];
  // The newest is the likeliest to be in a cache, and the oldest to be idle.
  for (Block *block : {bin.back(), bin.front()}) {
    if (block && (firstUse == FirstUse::Queue || queue.hasReached(block->lastUse))) {
      bin.remove(block);
      cached -= capacity;
      return block;
    }
  }
  return nullptr;
}

Block *Pool::allocateFresh(uint64_t capacity) {
  auto block = std::make_unique<Block>();
  block->data = driver.allocate(capacity);
  block->pool = this;
  block->capacity = capacity;
  return block->data ? block.release() : nullptr;
}

void Pool::release(Block *block, Ticket lastUse) noexcept {
  block->charge.end();
  block->lastUse = lastUse;
  bool isOverLimit = false;
  {
    std::scoped_lock lock(mutex);
    // A block that can never be kept goes first, or it would push all the others out.
    block->releaseOrder = block->capacity > limit ? 0 : ++releases;
    bins[binFor(block->capacity)].pushBack(block);
    cached += block->capacity;
    isOverLimit = cached > limit;
  }
  if (isOverLimit)
    trim(limit);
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
    bins[binFor(oldest->capacity)].remove(oldest);
    cached -= oldest->capacity;
  }
  return oldest;
}

void Pool::trim(uint64_t bytes) noexcept {
  while (std::unique_ptr<Block> block{takeOldestAbove(bytes)}) {
    // After a failed wait a kernel may yet write the memory, so losing it is the lesser harm.
    if (queue.hasReached(block->lastUse) || queue.tryWait())
      driver.free(block->data, block->capacity);
  }
}

uint64_t Pool::cachedBytes() const {
  std::scoped_lock lock(mutex);
  return cached;
}

} // namespace dpex::runtime
