#include "Modules.h"

#include "Memory.h"

#include <bit>
#include <cstring>

namespace dpex::strict {
namespace {

struct BuildLog : Object {
  BuildLog() : Object("build log") {}

  std::string text;
};

/// A native binary is the SPIR-V, then the two build options, then this.
constexpr uint32_t nativeMark = 0x5712c7ed;

void readInput(Module &module, const ze_module_desc_t &description) {
  std::vector<uint32_t> &words = module.spirv;
  words.resize(description.inputSize / sizeof(uint32_t));
  std::memcpy(words.data(), description.pInputModule, words.size() * sizeof(uint32_t));
  if (description.format == ZE_MODULE_FORMAT_IL_SPIRV) {
    std::string_view flags = description.pBuildFlags ? description.pBuildFlags : "";
    module.roundsCorrectly = flags.find("-fp32-correctly-rounded-divide-sqrt") != flags.npos;
    module.takesLargeBuffers = flags.find("-greater-than-4GB-buffer-required") != flags.npos;
    return;
  }
  if (words.size() < 3 || words.back() != nativeMark)
    throw Refusal{ZE_RESULT_ERROR_INVALID_NATIVE_BINARY};
  module.roundsCorrectly = words.end()[-3] != 0;
  module.takesLargeBuffers = words.end()[-2] != 0;
  words.resize(words.size() - 3);
}

/// Empty if the device can run the module.
std::string findObstacle(const Interface &interface) {
  if (interface.version > newestSpirv)
    return "the version of SPIR-V is too new for this device";
  if (interface.usesFloat64 && !pose::hasFloat64())
    return "this device has no float64";
  for (const auto &[name, signature] : interface.kernels) {
    size_t bytes = 0;
    for (const cpu::Argument &parameter : signature.parameters)
      bytes += parameter.size;
    if (bytes > maxArgumentBytes)
      return std::format("the arguments of {} are over maxArgumentsSize", name);
  }
  return {};
}

void createModule(ze_context_handle_t context, ze_device_handle_t device,
                  const ze_module_desc_t *description, ze_module_handle_t *handle,
                  ze_module_build_log_handle_t *logHandle) {
  checkStructure(description, ZE_STRUCTURE_TYPE_MODULE_DESC);
  auto module = std::make_unique<Module>();
  module->context = lookUp<Context>(context);
  module->device = &lookUpDevice(device).root();

  // The caller owns the log even when the build fails.
  auto ownedLog = std::make_unique<BuildLog>();
  std::string &log = ownedLog->text;
  if (logHandle)
    publish(std::move(ownedLog), logHandle);

  readInput(*module, *description);
  if (std::optional<Interface> interface = readInterface(module->spirv, log)) {
    module->interface = std::move(*interface);
    log = findObstacle(module->interface);
    if (log.empty())
      module->program = cpu::build(module->spirv, module->roundsCorrectly, log);
  }
  if (!module->program)
    throw Refusal{ZE_RESULT_ERROR_MODULE_BUILD_FAILURE};
  publish(std::move(module), handle);
}

void answerBytes(const void *bytes, size_t available, size_t *size, void *destination) {
  if (destination) {
    require(*size >= available, "a buffer is too small", ZE_RESULT_ERROR_INVALID_SIZE);
    std::memcpy(destination, bytes, available);
  }
  *size = available;
}

void getNativeBinary(ze_module_handle_t handle, size_t *size, uint8_t *binary) {
  const auto &module = lookUp<Module>(handle);
  std::vector<uint32_t> words = module.spirv;
  words.insert(words.end(), {module.roundsCorrectly, module.takesLargeBuffers, nativeMark});
  answerBytes(words.data(), words.size() * sizeof(uint32_t), size, binary);
}

void getLog(ze_module_build_log_handle_t handle, size_t *size, char *destination) {
  const std::string &text = lookUp<BuildLog>(handle).text;
  answerBytes(text.c_str(), text.size() + 1, size, destination);
}

void createKernel(ze_module_handle_t moduleHandle, const ze_kernel_desc_t *description,
                  ze_kernel_handle_t *handle) {
  checkStructure(description, ZE_STRUCTURE_TYPE_KERNEL_DESC);
  auto &module = lookUp<Module>(moduleHandle);
  auto found = module.interface.kernels.find(description->pKernelName);
  if (found == module.interface.kernels.end())
    throw Refusal{ZE_RESULT_ERROR_INVALID_KERNEL_NAME};
  auto kernel = std::make_unique<Kernel>();
  kernel->module = module;
  kernel->signature = &found->second;
  kernel->code = cpu::createKernel(module.program, found->first);
  kernel->localBytes = cpu::countLocalBytes(kernel->code);
  kernel->arguments.resize(found->second.parameters.size());
  publish(std::move(kernel), handle);
}

void setGroupSize(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
  auto &kernel = lookUp<Kernel>(handle);
  std::array<size_t, 3> size{x, y, z};
  require(std::ranges::min(size) > 0 && std::ranges::max(size) <= maxGroupSize &&
              x * y * z <= maxGroupSize,
          "a group is empty, or over maxTotalGroupSize",
          ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
  const auto &required = kernel.signature->requiredGroupSize;
  require(required[0] == 0 || required == size, "the kernel requires another size of group",
          ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
  kernel.groupSize = size;
}

void setArgument(ze_kernel_handle_t handle, uint32_t index, size_t size, const void *value) {
  using Kind = cpu::Argument::Kind;
  auto &kernel = lookUp<Kernel>(handle);
  require(index < kernel.arguments.size(), "the kernel has no such argument",
          ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
  cpu::Argument argument = kernel.signature->parameters[index];
  if (argument.kind == Kind::LocalMemory) {
    require(!value, "local memory takes a size and no value");
    argument.size = size;
  } else {
    require(size == argument.size, "an argument has the wrong size",
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
    if (value)
      std::memcpy(&argument.bits, value, size);
  }
  if (argument.kind == Kind::Pointer && argument.bits != 0)
    require(findAllocation(std::bit_cast<void *>(argument.bits)) != nullptr,
            "the driver did not allocate an argument's memory");
  kernel.arguments[index] = argument;
  kernel.setters[index] = std::this_thread::get_id();
}

void setIndirectAccess(ze_kernel_handle_t handle, ze_kernel_indirect_access_flags_t flags) {
  lookUp<Kernel>(handle).indirectAccess = flags;
}

void getKernelProperties(ze_kernel_handle_t handle, ze_kernel_properties_t *properties) {
  checkStructure(properties, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  const auto &kernel = lookUp<Kernel>(handle);
  auto [x, y, z] = kernel.signature->requiredGroupSize;
  *properties = {.stype = properties->stype,
                 .pNext = properties->pNext,
                 .numKernelArgs = static_cast<uint32_t>(kernel.arguments.size()),
                 .requiredGroupSizeX = static_cast<uint32_t>(x),
                 .requiredGroupSizeY = static_cast<uint32_t>(y),
                 .requiredGroupSizeZ = static_cast<uint32_t>(z),
                 .maxSubgroupSize = 32,
                 .maxNumSubgroups = maxGroupSize / 32,
                 .localMemSize = static_cast<uint32_t>(kernel.localBytes)};
}

} // namespace

DPEX_TABLE(Module, ze_module_dditable_t) {
  DPEX_OFFER(Module, Create, createModule);
  DPEX_OFFER(Module, Destroy, destroy<Module>);
  DPEX_OFFER(Module, GetNativeBinary, getNativeBinary);
  return ZE_RESULT_SUCCESS;
}

DPEX_TABLE(ModuleBuildLog, ze_module_build_log_dditable_t) {
  DPEX_OFFER(ModuleBuildLog, Destroy, destroy<BuildLog>);
  DPEX_OFFER(ModuleBuildLog, GetString, getLog);
  return ZE_RESULT_SUCCESS;
}

DPEX_TABLE(Kernel, ze_kernel_dditable_t) {
  DPEX_OFFER(Kernel, Create, createKernel);
  DPEX_OFFER(Kernel, Destroy, destroy<Kernel>);
  DPEX_OFFER(Kernel, SetGroupSize, setGroupSize);
  DPEX_OFFER(Kernel, SetArgumentValue, setArgument);
  DPEX_OFFER(Kernel, SetIndirectAccess, setIndirectAccess);
  DPEX_OFFER(Kernel, GetProperties, getKernelProperties);
  return ZE_RESULT_SUCCESS;
}

} // namespace dpex::strict
