// Runs SPIR-V in a SYCL context, whichever backend lies below it.
#ifndef DPEX_RUNTIME_SYCL_SYCLDRIVER_H
#define DPEX_RUNTIME_SYCL_SYCLDRIVER_H

#include "dpex/runtime/Driver.h"
#include "dpex/runtime/Sycl.h"

#include <memory>

namespace dpex::runtime::sycl {

std::unique_ptr<Driver> makeDriver(DeviceInfo info, const SyclTarget &target);

} // namespace dpex::runtime::sycl

#endif
