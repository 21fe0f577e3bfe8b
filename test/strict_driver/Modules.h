// Modules, and kernels with the arguments that have been set.
#ifndef DPEX_TEST_STRICT_DRIVER_MODULES_H
#define DPEX_TEST_STRICT_DRIVER_MODULES_H

#include "Devices.h"
#include "Objects.h"
#include "Spirv.h"

#include <thread>

namespace dpex::strict {

struct Module : Object {
  Module() : Object("module") {}

  Use<Context> context;
  Device *device = nullptr;
  std::vector<uint32_t> spirv;
  bool roundsCorrectly = false;
  bool takesLargeBuffers = false;
  Interface interface;
  cpu::Program program;
};

struct Kernel : Object {
  Kernel() : Object("kernel") {}

  Use<Module> module;
  const Signature *signature = nullptr;
  cpu::Kernel code;
  size_t localBytes = 0;
  std::vector<std::optional<cpu::Argument>> arguments;
  /// For each argument, the thread that has set it since the last launch.
  std::map<uint32_t, std::thread::id> setters;
  std::array<size_t, 3> groupSize{};
  ze_kernel_indirect_access_flags_t indirectAccess = 0;
};

} // namespace dpex::strict

#endif
