// A device's context and its in-order queue.
#ifndef DPEX_RUNTIME_OPENCL_CONTEXT_H
#define DPEX_RUNTIME_OPENCL_CONTEXT_H

#include "opencl/Api.h"

#include <array>
#include <mutex>
#include <string>
#include <utility>

namespace dpex::runtime::opencl {

/// Both are made at first use, so that calls which run inline never start the driver's threads.
class Context {
public:
  Context(cl_device_id device, std::string label) : device(device), label(std::move(label)) {}

  cl_context handle() {
    open();
    return context.get();
  }
  cl_command_queue queue() {
    open();
    return commands.get();
  }

  cl_device_id device;
  std::string label; ///< The device's name in errors.

private:
  void open() {
    std::scoped_lock lock(mutex);
    if (commands)
      return;
    cl_int status = CL_SUCCESS;
    context.reset(api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
    check(status, "clCreateContext", label);
    std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE,
                                                  0};
    commands.reset(api().clCreateCommandQueueWithProperties(context.get(), device,
                                                            properties.data(), &status));
    check(status, "clCreateCommandQueueWithProperties", label);
  }

  std::mutex mutex;
  ContextHandle context;
  QueueHandle commands;
};

} // namespace dpex::runtime::opencl

#endif
