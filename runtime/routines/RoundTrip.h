// Lends a routine host copies of operands that are in a device's own memory.
#ifndef DPEX_RUNTIME_ROUTINES_ROUNDTRIP_H
#define DPEX_RUNTIME_ROUTINES_ROUNDTRIP_H

#include "dpex/runtime/Device.h"
#include "routines/Scratch.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dpex::runtime::routines {

class RoundTrip {
public:
  /// The first `inputs` views are read by the routine, and the others written.
  RoundTrip(Device &device, int inputs) : device(device), inputsLeft(inputs) {}

  /// The host's address for the next view's first element. Strides count elements.
  void *mirror(void *data, size_t itemBytes, std::span<const int64_t> sizes,
               std::span<const int64_t> strides);
  void writeOutputs();

private:
  /// All from a view's lowest byte to its highest.
  struct Mirror {
    std::byte *onDevice;
    Scratch<std::byte> onHost;
    bool isOutput;
  };

  Device &device;
  int inputsLeft;
  std::vector<Mirror> mirrors;
};

} // namespace dpex::runtime::routines

#endif
