// Runs SPIR-V on a Level Zero device, whose memory is its own.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_LEVELZERODRIVER_H
#define DPEX_RUNTIME_LEVEL_ZERO_LEVELZERODRIVER_H

#include "dpex/runtime/Driver.h"
#include "level_zero/Hardware.h"

#include <memory>

namespace dpex::runtime::level_zero {

std::unique_ptr<Driver> makeDriver(Hardware hardware, DeviceInfo info);

} // namespace dpex::runtime::level_zero

#endif
