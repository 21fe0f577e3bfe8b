// The memory that a driver has allocated on a device.
#ifndef DPEX_RUNTIME_CORE_ALLOCATIONS_H
#define DPEX_RUNTIME_CORE_ALLOCATIONS_H

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

namespace dpex::runtime {

class Allocations {
public:
  using Sizes = std::map<void *, size_t>;

  void add(void *data, size_t bytes) {
    std::scoped_lock lock(mutex);
    sizes.emplace(data, bytes);
  }

  void remove(void *data) {
    std::scoped_lock lock(mutex);
    sizes.erase(data);
  }

  Sizes takeAll() {
    std::scoped_lock lock(mutex);
    return std::exchange(sizes, {});
  }

  /// An empty view may point outside its allocation. Drivers refuse such an argument, but take
  /// null.
  void *asArgument(void *pointer) const {
    std::scoped_lock lock(mutex);
    auto after = sizes.upper_bound(pointer);
    if (after == sizes.begin())
      return nullptr;
    auto [start, bytes] = *std::prev(after);
    uintptr_t offset = reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(start);
    return offset < bytes ? pointer : nullptr;
  }

private:
  mutable std::mutex mutex;
  Sizes sizes;
};

} // namespace dpex::runtime

#endif
