#include "dpex/runtime/Device.h"

#include <utility>

namespace dpex::runtime {

/// The pool keeps at most one part in this many of the device's memory unused.
static constexpr uint64_t poolShare = 8;

Device::Device(std::string spec, std::unique_ptr<Driver> driver)
    : fullSpec(std::move(spec)), driver(std::move(driver)), workQueue(*this->driver),
      memoryPool(*this->driver, workQueue, info().memoryBytes / poolShare) {}

} // namespace dpex::runtime
