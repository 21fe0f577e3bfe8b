// A module's kernels, as an OpenCL driver has built them.
#ifndef DPEX_RUNTIME_OPENCL_KERNELS_H
#define DPEX_RUNTIME_OPENCL_KERNELS_H

#include "dpex/runtime/Driver.h"
#include "opencl/Context.h"
#include "opencl/Memory.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dpex::runtime::opencl {

class Kernels final : public Program {
public:
  enum class Format : uint8_t { Spirv, Binary };

  /// Builds them for one context, or throws.
  Kernels(const DpexModule &module, std::span<const std::byte> code, Format format,
          std::string options, Context &context);

  std::vector<std::byte> binary() const override;
  /// Sets a launch's arguments. In a context that is new to it, it first builds again.
  cl_kernel prepare(const Launch &launch, Context &context, Memory &memory);
  const std::string &nameOf(int64_t kernel) const { return signatures[kernel].name; }
  /// How long a kernel took the last time. Before the first it is taken to be long.
  double &lastSeconds(int64_t kernel) { return signatures[kernel].lastSeconds; }

private:
  struct Signature {
    std::string name;
    std::string parameters;
    double lastSeconds = 1;
  };
  struct Kernel {
    KernelHandle handle; ///< Made at its first launch: some kernels only ever run inline.
    std::vector<std::optional<DpexSlot>> arguments; ///< As the driver has them, if that is known.
  };
  struct Build {
    ProgramHandle handle;
    std::vector<Kernel> kernels;
  };

  Build &buildFor(Context &context);

  std::vector<Signature> signatures;
  std::vector<std::byte> code;
  Format format;
  std::string options;
  std::map<Context *, Build> builds;
  cl_program first; ///< Unlike `builds`, it may be read during a launch.
};

} // namespace dpex::runtime::opencl

#endif
