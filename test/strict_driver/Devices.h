// The GPUs that the driver poses as.
#ifndef DPEX_TEST_STRICT_DRIVER_DEVICES_H
#define DPEX_TEST_STRICT_DRIVER_DEVICES_H

#include <level_zero/ze_api.h>

#include <cstdint>

namespace dpex::strict {

// The smallest limits among Intel's GPUs.
constexpr uint32_t maxGroupSize = 256;
constexpr uint32_t maxLocalBytes = 64 << 10;
constexpr uint32_t maxArgumentBytes = 2048;
constexpr uint32_t timestampBits = 32;

constexpr uint32_t nanosecondsPerTick = 80;
constexpr uint32_t newestSpirv = ZE_MAKE_VERSION(1, 4);
constexpr uint64_t fourGigabytes = uint64_t{4} << 30;

/// The groups of queues. A program that takes the first without asking cannot launch.
enum QueueGroup : uint32_t { CopyGroup, ComputeGroup, GroupCount };

/// The DPEX_STRICT_* variables. They are read at each use, so that a test can change them.
namespace pose {
bool hasFloat64();
bool hasInOrderLists();
uint64_t memoryBytes();
uint64_t maxAllocationBytes();
} // namespace pose

struct Device {
  uint32_t number = 0;
  Device *parent = nullptr;
  uint64_t usedBytes = 0;

  /// A sub-device shares the memory and the modules of its parent.
  Device &root() { return parent ? *parent : *this; }
};

Device &lookUpDevice(ze_device_handle_t handle);

} // namespace dpex::strict

#endif
