#include "level_zero/Kernels.h"

#include <bit>

namespace dpex::runtime::level_zero {
namespace {

static_assert(std::endian::native == std::endian::little, "a scalar is at the start of its slot");

std::string readLog(ze_module_build_log_handle_t log) {
  size_t size = 0;
  if (!log || api().zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS)
    return {};
  std::string text(size, '\0');
  if (api().zeModuleBuildLogGetString(log, &size, text.data()) != ZE_RESULT_SUCCESS)
    return {};
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

} // namespace

std::string buildFlags(const Hardware &hardware) {
  std::string flags;
  // Without it, kernels may address memory by offsets of 32 bits.
  if (hardware.allowsLargerAllocations)
    flags = "-ze-opt-greater-than-4GB-buffer-required";
  // NumPy's float32 division and square root are correctly rounded, and a GPU's need not be.
  if (hardware.roundsDivision)
    flags += std::string(flags.empty() ? "" : " ") + "-ze-fp32-correctly-rounded-divide-sqrt";
  return flags;
}

Kernels::Kernels(const Hardware &hardware, ze_context_handle_t context, const DpexModule &code,
                 ze_module_format_t format, std::span<const std::byte> input)
    : hardware(hardware) {
  std::string flags = buildFlags(hardware);
  auto request = tagged<ze_module_desc_t>(ZE_STRUCTURE_TYPE_MODULE_DESC);
  request.format = format;
  request.inputSize = input.size();
  request.pInputModule = reinterpret_cast<const uint8_t *>(input.data());
  request.pBuildFlags = flags.c_str();
  ze_module_handle_t created = nullptr;
  ze_module_build_log_handle_t rawLog = nullptr;
  ze_result_t status = api().zeModuleCreate(context, hardware.device, &request, &created, &rawLog);
  BuildLogHandle log(rawLog);
  if (status != ZE_RESULT_SUCCESS)
    check(status, "zeModuleCreate", hardware.label, readLog(log.get()));
  module.reset(created);

  for (const DpexKernel &kernel : std::span(code.kernels, code.kernelCount))
    kernels.push_back({kernel.name, kernel.parameters, nullptr});
}

const Kernels::Kernel &Kernels::prepare(const Launch &launch, const Memory &memory) {
  Kernel &kernel = kernels[static_cast<size_t>(launch.kernel)];
  if (!kernel.handle) {
    auto request = tagged<ze_kernel_desc_t>(ZE_STRUCTURE_TYPE_KERNEL_DESC);
    request.pKernelName = kernel.name.c_str();
    ze_kernel_handle_t created = nullptr;
    check(api().zeKernelCreate(module.get(), &request, &created), "zeKernelCreate", hardware.label,
          kernel.name);
    kernel.handle.reset(created);
  }
  if (kernel.groupSize != launch.groupSize) {
    check(api().zeKernelSetGroupSize(kernel.handle.get(), static_cast<uint32_t>(launch.groupSize),
                                     1, 1),
          "zeKernelSetGroupSize", hardware.label, kernel.name);
    kernel.groupSize = launch.groupSize;
  }

  for (uint32_t k = 0; k < kernel.parameters.size(); ++k) {
    char code = kernel.parameters[k];
    void *pointer = launch.failure;
    const void *value = static_cast<const void *>(&pointer);
    size_t bytes = sizeof pointer;
    if (code == 'p') {
      pointer = memory.asArgument(std::bit_cast<void *>(launch.arguments[k]));
      // This is how the specification spells a null argument.
      value = pointer ? value : nullptr;
    } else if (code != 'f') {
      value = &launch.arguments[k];
      bytes = static_cast<size_t>(code - '0');
    }
    check(api().zeKernelSetArgumentValue(kernel.handle.get(), k, bytes, value),
          "zeKernelSetArgumentValue", hardware.label, kernel.name);
  }
  return kernel;
}

std::vector<std::byte> Kernels::binary() const {
  size_t size = 0;
  check(api().zeModuleGetNativeBinary(module.get(), &size, nullptr), "zeModuleGetNativeBinary",
        hardware.label);
  std::vector<std::byte> bytes(size);
  check(
      api().zeModuleGetNativeBinary(module.get(), &size, reinterpret_cast<uint8_t *>(bytes.data())),
      "zeModuleGetNativeBinary", hardware.label);
  return bytes;
}

} // namespace dpex::runtime::level_zero
