#include "dpex/runtime/Device.h"

#include "dpex/runtime/Threads.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace dpex::runtime {

/// The pool keeps at most one part in this many of the device's memory unused.
static constexpr uint64_t poolShare = 8;

Device::Device(std::string spec, std::unique_ptr<Driver> driver, Device *listed)
    : fullSpec(std::move(spec)), original(listed), driver(std::move(driver)),
      workQueue(*this->driver),
      memoryPool(*this->driver, workQueue, info().memoryBytes / poolShare) {}

int64_t Device::usableUnits() const {
  // Another library's queue has its own threads.
  return original || isGpu() ? info().computeUnits : std::min(info().computeUnits, threadLimit());
}

int64_t Device::groupSize() const {
  if (!isGpu())
    return 64;
  int64_t limit = std::clamp<int64_t>(info().maxGroupSize, 1, 256);
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(limit)));
}

} // namespace dpex::runtime
