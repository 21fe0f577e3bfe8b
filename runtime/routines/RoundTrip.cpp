#include "routines/RoundTrip.h"

#include "dpex/runtime/Transfer.h"

namespace dpex::runtime::routines {

void *RoundTrip::mirror(void *data, size_t itemBytes, std::span<const int64_t> sizes,
                        std::span<const int64_t> strides) {
  bool isOutput = inputsLeft-- <= 0;
  int64_t below = 0;
  int64_t span = 1;
  uint64_t count = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 0)
      return data;
    int64_t reach = strides[axis] * (sizes[axis] - 1);
    below += reach < 0 ? -reach : 0;
    span += reach < 0 ? -reach : reach;
    count *= sizes[axis];
  }
  size_t offset = below * itemBytes;
  size_t bytes = span * itemBytes;
  std::byte *lowest = static_cast<std::byte *>(data) - offset;

  // Matmul knows a product of a matrix and its own transpose by their addresses.
  for (Mirror &earlier : mirrors)
    if (!isOutput && earlier.onDevice == lowest && earlier.onHost.size() == bytes)
      return earlier.onHost.data() + offset;

  Mirror &added = mirrors.emplace_back(lowest, Scratch<std::byte>(bytes), isOutput);
  // The gaps between an output's elements go back with it.
  if (!isOutput || count * itemBytes != bytes)
    readMemory(device, added.onHost.data(), lowest, bytes);
  return added.onHost.data() + offset;
}

void RoundTrip::writeOutputs() {
  for (const Mirror &mirror : mirrors)
    if (mirror.isOutput)
      writeMemory(device, mirror.onDevice, mirror.onHost.data(), mirror.onHost.size());
}

} // namespace dpex::runtime::routines
