// Reads from a SPIR-V module what the driver's rules need to know.
#ifndef DPEX_TEST_STRICT_DRIVER_SPIRV_H
#define DPEX_TEST_STRICT_DRIVER_SPIRV_H

#include "Cpu.h"

#include <map>
#include <optional>
#include <vector>

namespace dpex::strict {

struct Signature {
  std::vector<cpu::Argument> parameters; ///< Their kinds and sizes.
  std::array<size_t, 3> requiredGroupSize{};
};

struct Interface {
  uint32_t version = 0; ///< In Level Zero's form.
  bool usesFloat64 = false;
  std::map<std::string, Signature> kernels;
};

/// Nothing if the module is not valid, and then `log` says why.
std::optional<Interface> readInterface(std::span<const uint32_t> words, std::string &log);

} // namespace dpex::strict

#endif
