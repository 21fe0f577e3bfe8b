// A device, with its queue and its memory.
#ifndef DPEX_RUNTIME_DEVICE_H
#define DPEX_RUNTIME_DEVICE_H

#include "dpex/runtime/Driver.h"
#include "dpex/runtime/Pool.h"
#include "dpex/runtime/Queue.h"

#include <memory>
#include <string>

namespace dpex::runtime {

class Device {
public:
  Device(std::string spec, std::unique_ptr<Driver> driver, Device *listed = nullptr);

  /// The text that selects this device, such as "opencl:cpu:0".
  const std::string &spec() const { return fullSpec; }
  const DeviceInfo &info() const { return driver->info(); }
  /// Whether it needs the GPU schedule: it is no CPU, or the host cannot reach its memory.
  bool isGpu() const { return info().type != "cpu" || !info().hostAccessible; }
  /// How many work-groups run at once, within the limit on threads.
  int64_t usableUnits() const;
  /// The size of a work-group under the GPU schedule. A power of two.
  int64_t groupSize() const;
  /// Itself, unless it drives a listed device's hardware in another library's context.
  Device &listed() { return original ? *original : *this; }
  Queue &queue() { return workQueue; }
  Pool &pool() { return memoryPool; }

private:
  std::string fullSpec;
  Device *original;
  std::unique_ptr<Driver> driver;
  Queue workQueue;
  Pool memoryPool;
};

} // namespace dpex::runtime

#endif
