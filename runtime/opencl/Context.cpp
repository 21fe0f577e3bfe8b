#include "opencl/Context.h"

#include <array>
#include <bit>

namespace dpex::runtime::opencl {

void Context::open() {
  std::scoped_lock lock(mutex);
  if (isOpen)
    return;
  cl_int status = CL_SUCCESS;
  // Without this, the specification leaves the platform to the loader.
  std::array<cl_context_properties, 3> owner{CL_CONTEXT_PLATFORM,
                                             std::bit_cast<cl_context_properties>(platform), 0};
  context.reset(api().clCreateContext(owner.data(), 1, &device, nullptr, nullptr, &status));
  check(status, "clCreateContext", label);
  std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  commands.reset(
      api().clCreateCommandQueueWithProperties(context.get(), device, properties.data(), &status));
  check(status, "clCreateCommandQueueWithProperties", label);
  isOpen = true;
}

} // namespace dpex::runtime::opencl
