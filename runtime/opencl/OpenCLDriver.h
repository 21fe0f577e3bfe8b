// Runs SPIR-V on an OpenCL device.
#ifndef DPEX_RUNTIME_OPENCL_OPENCLDRIVER_H
#define DPEX_RUNTIME_OPENCL_OPENCLDRIVER_H

#include "dpex/runtime/Driver.h"
#include "opencl/Api.h"
#include "opencl/Discovery.h"

#include <memory>

namespace dpex::runtime::opencl {

std::unique_ptr<Driver> makeDriver(cl_device_id device, DeviceInfo info, MemoryModel model);

} // namespace dpex::runtime::opencl

#endif
