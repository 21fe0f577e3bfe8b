// Keeps freed memory for reuse, since fresh pages can cost as much as the kernel that fills them.
#ifndef DPEX_RUNTIME_POOL_H
#define DPEX_RUNTIME_POOL_H

#include "dpex/abi.h"
#include "dpex/runtime/MemoryCharge.h"
#include "dpex/runtime/Queue.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace dpex::runtime {

class Pool;

/// What a DpexBuffer points at. Without a pool it is an argument, which the caller keeps alive.
struct Buffer : DpexBuffer {
  explicit Buffer(void *data) : DpexBuffer{data} {}

  Pool *pool = nullptr;
};

/// A pool's allocation.
struct Block : Buffer {
  Block() : Buffer(nullptr) {}

  uint64_t bytes = 0; ///< As requested.
  uint64_t capacity = 0;
  bool isShared = false;
  MemoryCharge charge;

  // While a call holds it.
  int64_t references = 0;
  Block *nextSpare = nullptr;
  // While it is cached.
  Ticket lastUse = 0;
  uint64_t releaseOrder = 0;
  // In the BlockList of either.
  Block *previous = nullptr;
  Block *next = nullptr;
};

/// A list that never allocates, so that releasing memory cannot fail.
class BlockList {
public:
  Block *front() const { return first; }
  Block *back() const { return last; }

  void pushBack(Block *block) {
    block->previous = last;
    block->next = nullptr;
    (last ? last->next : first) = block;
    last = block;
  }

  void remove(Block *block) {
    (block->previous ? block->previous->next : first) = block->next;
    (block->next ? block->next->previous : last) = block->previous;
  }

private:
  Block *first = nullptr;
  Block *last = nullptr;
};

/// Releases a block behind all the work that is queued now.
struct BlockReleaser {
  void operator()(Block *block) const noexcept;
};
using OwnedBlock = std::unique_ptr<Block, BlockReleaser>;

/// Who touches new memory first.
enum class FirstUse : uint8_t {
  Host,  ///< At once, so no queued kernel may still be using it.
  Queue, ///< A later kernel, or the host after a wait.
};

class Pool {
public:
  /// At most `limit` bytes are kept unused. Of the host's memory it also never holds more than
  /// `excess` beyond the most that has been in use at once.
  Pool(Driver &driver, Queue &queue, uint64_t limit, uint64_t excess = uint64_t{64} << 20);
  Pool(const Pool &) = delete;
  Pool &operator=(const Pool &) = delete;
  ~Pool() { trim(0); }

  /// Capacities have three significant bits: four to each doubling, wasting under a quarter.
  static constexpr uint64_t capacityFor(uint64_t bytes) {
    uint64_t step = std::max<uint64_t>(Driver::alignment, std::bit_floor(bytes) / binsPerDoubling);
    return std::max(step, (bytes + step - 1) & ~(step - 1));
  }
  /// That of the largest regular capacity that is no more than this one.
  static constexpr size_t binFor(uint64_t capacity) {
    size_t shift = std::bit_width(capacity) - significantBits;
    return (shift * binsPerDoubling) + (capacity >> shift);
  }

  OwnedBlock allocate(uint64_t bytes, FirstUse firstUse);
  /// For the runtime's own records, which profiles do not see. The host may use it at once, through
  /// `Queue::copyCommon`.
  OwnedBlock allocateShared(uint64_t bytes);
  /// Kernels before `lastUse` may still be using the block.
  void release(Block *block, Ticket lastUse) noexcept;
  void release(Block *block) noexcept { release(block, queue.end()); }
  /// Forgets a block, whose memory something else will free.
  static void disown(OwnedBlock block) noexcept;
  /// Frees the blocks that have been unused for longest, until at most `bytes` are cached.
  void trim(uint64_t bytes) noexcept;
  uint64_t cachedBytes() const;
  /// These two stand around a fork, so that the child does not get the lists half changed.
  void freeze() { mutex.lock(); }
  void thaw() { mutex.unlock(); }

private:
  static constexpr int significantBits = 3;
  static constexpr size_t binsPerDoubling = 1U << (significantBits - 1);

  OwnedBlock obtain(uint64_t bytes, FirstUse firstUse, bool isShared);
  BlockList &binOf(uint64_t capacity, bool isShared);
  Block *takeCached(uint64_t capacity, FirstUse firstUse, bool isShared);
  Block *takeOldestAbove(uint64_t bytes);
  void makeRoomFor(uint64_t capacity);
  Block *allocateFresh(uint64_t capacity, bool isShared);
  bool canFree(const Block &block) noexcept;

  Driver &driver;
  Queue &queue;
  uint64_t limit;
  uint64_t excess;

  mutable std::mutex mutex;
  std::vector<BlockList> bins; ///< Two for each capacity, in order of release.
  uint64_t cached = 0;
  uint64_t used = 0;
  uint64_t mostUsed = 0;
  uint64_t releases = 0;
};

} // namespace dpex::runtime

#endif
