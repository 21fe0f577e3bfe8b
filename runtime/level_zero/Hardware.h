// What the backend knows of a device, beyond what users see.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_HARDWARE_H
#define DPEX_RUNTIME_LEVEL_ZERO_HARDWARE_H

#include "level_zero/Api.h"

#include <cstdint>
#include <string>

namespace dpex::runtime::level_zero {

struct Hardware {
  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  std::string label;         ///< Its name in errors.
  uint32_t computeGroup = 0; ///< The first group of queues may only copy.
  uint32_t maxGroups = 0;    ///< In one launch.
  uint64_t maxAllocationBytes = 0;
  bool allowsLargerAllocations = false;
  bool hasSharedAtomics = false;
  bool roundsDivision = false; ///< It can round float32 quotients and square roots correctly.
  double secondsPerTick = 0;
  uint64_t timestampMask = 0; ///< Timestamps wrap around.
};

} // namespace dpex::runtime::level_zero

#endif
