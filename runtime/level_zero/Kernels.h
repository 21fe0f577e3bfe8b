// A module that a driver has built, and its kernels.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_KERNELS_H
#define DPEX_RUNTIME_LEVEL_ZERO_KERNELS_H

#include "dpex/runtime/Driver.h"
#include "level_zero/Memory.h"

#include <span>
#include <string>
#include <vector>

namespace dpex::runtime::level_zero {

std::string buildFlags(const Hardware &hardware);

class Kernels {
public:
  struct Kernel {
    std::string name;
    std::string parameters;
    KernelHandle handle;   ///< Made at its first launch.
    int64_t groupSize = 0; ///< The one that the handle is set to.
  };

  /// An error has the driver's build log.
  Kernels(const Hardware &hardware, ze_context_handle_t context, const DpexModule &code,
          ze_module_format_t format, std::span<const std::byte> input);

  /// Sets a kernel's group size and arguments. Calls must not overlap, up to their launches.
  const Kernel &prepare(const Launch &launch, const Memory &memory);
  std::vector<std::byte> binary() const;

private:
  const Hardware &hardware;
  ModuleHandle module;
  std::vector<Kernel> kernels; ///< After the module, so as to go first.
};

} // namespace dpex::runtime::level_zero

#endif
