#include "opencl/Context.h"

#include <array>

namespace dpex::runtime::opencl {

void Context::open() {
  std::scoped_lock lock(mutex);
  if (isOpen)
    return;
  cl_int status = CL_SUCCESS;
  context.reset(api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  check(status, "clCreateContext", label);
  std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  commands.reset(
      api().clCreateCommandQueueWithProperties(context.get(), device, properties.data(), &status));
  check(status, "clCreateCommandQueueWithProperties", label);
  isOpen = true;
}

} // namespace dpex::runtime::opencl
