// A device's context and its in-order queue.
#ifndef DPEX_RUNTIME_OPENCL_CONTEXT_H
#define DPEX_RUNTIME_OPENCL_CONTEXT_H

#include "opencl/Api.h"

#include <atomic>
#include <mutex>
#include <string>
#include <utility>

namespace dpex::runtime::opencl {

/// Both are made at first use, so that calls which run inline never start the driver's threads.
class Context {
public:
  Context(cl_device_id device, std::string label)
      : device(device), platform(queryDevice<cl_platform_id>(device, CL_DEVICE_PLATFORM)),
        label(std::move(label)) {}
  /// For a part of another's device.
  Context(DeviceHandle part, const Context &whole)
      : device(part.get()), platform(whole.platform), label(whole.label), part(std::move(part)) {}

  cl_context handle() {
    if (!isOpen)
      open();
    return context.get();
  }
  cl_command_queue queue() {
    if (!isOpen)
      open();
    return commands.get();
  }

  cl_device_id device;
  cl_platform_id platform;
  std::string label; ///< The device's name in errors.

private:
  void open();

  std::mutex mutex;
  std::atomic<bool> isOpen = false;
  DeviceHandle part;
  ContextHandle context;
  QueueHandle commands;
};

} // namespace dpex::runtime::opencl

#endif
