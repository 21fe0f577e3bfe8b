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
  Context(cl_device_id device, std::string label) : device(device), label(std::move(label)) {}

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
  std::string label; ///< The device's name in errors.

private:
  void open();

  std::mutex mutex;
  std::atomic<bool> isOpen = false;
  ContextHandle context;
  QueueHandle commands;
};

} // namespace dpex::runtime::opencl

#endif
