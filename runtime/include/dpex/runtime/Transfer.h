// Copies between the host's memory and a device's.
#ifndef DPEX_RUNTIME_TRANSFER_H
#define DPEX_RUNTIME_TRANSFER_H

#include "dpex/runtime/Device.h"

#include <cstddef>

namespace dpex::runtime {

/// Both follow the queued work, and have finished when they return. Profiles see a transfer only if
/// the host cannot reach the device's memory.
void readMemory(Device &device, void *host, const void *source, size_t bytes);
void writeMemory(Device &device, void *destination, const void *host, size_t bytes);

} // namespace dpex::runtime

#endif
