#include "dpex/runtime/Transfer.h"

#include "dpex/runtime/Profile.h"

namespace dpex::runtime {

void readMemory(Device &device, void *host, const void *source, size_t bytes) {
  device.queue().copy(host, source, bytes);
  if (bytes != 0 && !device.info().hostAccessible)
    Profile::noteTransfer({&device.listed(), nullptr, bytes});
}

void writeMemory(Device &device, void *destination, const void *host, size_t bytes) {
  device.queue().copy(destination, host, bytes);
  if (bytes != 0 && !device.info().hostAccessible)
    Profile::noteTransfer({nullptr, &device.listed(), bytes});
}

} // namespace dpex::runtime
