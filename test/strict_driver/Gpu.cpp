#include "Gpu.h"

#include "Control.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <spirv-tools/libspirv.hpp>

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ranges>

namespace dpex::strict::test {
namespace {

void succeed(ze_result_t result) { REQUIRE(result == ZE_RESULT_SUCCESS); }

} // namespace

std::vector<uint32_t> assemble(Source source) {
  std::string text = "OpCapability Addresses OpCapability Kernel OpCapability Int64 ";
  if (source.usesFloat64)
    text += "OpCapability Float64 ";
  text += R"(OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %copy "copy" %ids )";
  if (source.requiredGroupSize != 0)
    text += "OpExecutionMode %copy LocalSize " + std::to_string(source.requiredGroupSize) + " 1 1";
  text += R"(
    OpDecorate %ids BuiltIn GlobalInvocationId
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %long3 = OpTypeVector %long 3
    %input = OpTypePointer Input %long3
    %global = OpTypePointer CrossWorkgroup %int
    %local = OpTypePointer Workgroup %int
    %type = OpTypeFunction %void %global %global)";
  text += source.takesLocalMemory ? " %local" : "";
  text += " %skipped = OpConstant %long " + std::to_string(source.skipped);
  text += R"(
    %ids = OpVariable %input Input
    %copy = OpFunction %void None %type
    %to = OpFunctionParameter %global
    %from = OpFunctionParameter %global)";
  text += source.takesLocalMemory ? " %scratch = OpFunctionParameter %local" : "";
  text += R"(
    %entry = OpLabel
    %id3 = OpLoad %long3 %ids
    %id = OpCompositeExtract %long %id3 0
    %index = OpIAdd %long %id %skipped
    %source = OpPtrAccessChain %global %from %index
    %destination = OpPtrAccessChain %global %to %id
    %value = OpLoad %int %source
    OpStore %destination %value
    OpReturn
    OpFunctionEnd)";
  std::vector<uint32_t> words;
  REQUIRE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_0).Assemble(text, &words));
  return words;
}

Gpu::Gpu(size_t deviceNumber) {
  succeed(zeInit(ZE_INIT_FLAG_GPU_ONLY));
  uint32_t count = 1;
  succeed(zeDriverGet(&count, &driver));
  std::array<ze_device_handle_t, 2> devices{};
  count = devices.size();
  succeed(zeDeviceGet(driver, &count, devices.data()));
  REQUIRE(deviceNumber < count);
  device = devices[deviceNumber];
  ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  succeed(zeContextCreate(driver, &description, &context));
  releases.emplace_back([this] { return zeContextDestroy(context); });
  list = makeList(1);
}

Gpu::~Gpu() {
  CHECK(wait() == ZE_RESULT_SUCCESS);
  for (const auto &release : std::views::reverse(releases))
    CHECK(release() == ZE_RESULT_SUCCESS);
  CHECK(std::string(dpex_strict_take_violations()).empty());
}

int32_t *Gpu::allocate(size_t count, ze_memory_type_t type) {
  ze_relaxed_allocation_limits_exp_desc_t relaxed{
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, nullptr,
      ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  ze_device_mem_alloc_desc_t onDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, &relaxed};
  ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void *data = nullptr;
  size_t size = count * sizeof(int32_t);
  if (type == ZE_MEMORY_TYPE_DEVICE)
    succeed(zeMemAllocDevice(context, &onDevice, size, 0, device, &data));
  else if (type == ZE_MEMORY_TYPE_SHARED)
    succeed(zeMemAllocShared(context, &onDevice, &onHost, size, 0, device, &data));
  else
    succeed(zeMemAllocHost(context, &onHost, size, 0, &data));
  releases.emplace_back([this, data] { return zeMemFree(context, data); });
  return static_cast<int32_t *>(data);
}

ze_command_list_handle_t Gpu::makeList(uint32_t ordinal, bool inOrder) {
  ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                      .ordinal = ordinal,
                                      .flags = inOrder ? 2U : 0U,
                                      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t made = nullptr;
  succeed(zeCommandListCreateImmediate(context, device, &description, &made));
  releases.emplace_back([made] { return zeCommandListDestroy(made); });
  return made;
}

ze_event_handle_t Gpu::makeEvent(ze_event_pool_flags_t flags) {
  ze_event_pool_desc_t poolDescription{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, flags, 1};
  ze_event_pool_handle_t pool = nullptr;
  succeed(zeEventPoolCreate(context, &poolDescription, 1, &device, &pool));
  releases.emplace_back([pool] { return zeEventPoolDestroy(pool); });
  ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                              .signal = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = nullptr;
  succeed(zeEventCreate(pool, &description, &event));
  releases.emplace_back([event] { return zeEventDestroy(event); });
  return event;
}

ze_result_t Gpu::build(const std::vector<uint32_t> &words, std::string &log,
                       ze_module_format_t format) {
  ze_module_desc_t description{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, format,
                               words.size() * sizeof(uint32_t),
                               reinterpret_cast<const uint8_t *>(words.data())};
  ze_module_build_log_handle_t logHandle = nullptr;
  ze_result_t result = zeModuleCreate(context, device, &description, &module, &logHandle);
  if (result == ZE_RESULT_SUCCESS)
    releases.emplace_back([made = module] { return zeModuleDestroy(made); });
  size_t size = 0;
  succeed(zeModuleBuildLogGetString(logHandle, &size, nullptr));
  log.resize(size);
  succeed(zeModuleBuildLogGetString(logHandle, &size, log.data()));
  log.pop_back();
  succeed(zeModuleBuildLogDestroy(logHandle));
  return result;
}

ze_kernel_handle_t Gpu::makeKernel(Source source) {
  std::string log;
  succeed(build(assemble(source), log));
  ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "copy"};
  ze_kernel_handle_t kernel = nullptr;
  succeed(zeKernelCreate(module, &description, &kernel));
  releases.emplace_back([kernel] { return zeKernelDestroy(kernel); });
  succeed(zeKernelSetGroupSize(kernel, std::max(source.requiredGroupSize, 1), 1, 1));
  return kernel;
}

ze_result_t Gpu::copy(void *to, const void *from, size_t count, ze_event_handle_t signal) {
  return zeCommandListAppendMemoryCopy(list, to, from, count * sizeof(int32_t), signal, 0, nullptr);
}

ze_result_t Gpu::launch(ze_kernel_handle_t kernel, void *to, const void *from, uint32_t count) {
  if (ze_result_t result = zeKernelSetArgumentValue(kernel, 0, sizeof to, &to))
    return result;
  if (ze_result_t result = zeKernelSetArgumentValue(kernel, 1, sizeof from, &from))
    return result;
  ze_group_count_t groups{count, 1, 1};
  return zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr);
}

ze_result_t Gpu::wait() {
  ze_event_handle_t event = makeEvent();
  succeed(zeCommandListAppendBarrier(list, event, 0, nullptr));
  ze_result_t result = zeEventHostSynchronize(event, UINT64_MAX);
  if (result != ZE_RESULT_SUCCESS)
    succeed(zeEventHostSynchronize(event, UINT64_MAX));
  return result;
}

int32_t Gpu::read(const int32_t *from) {
  int32_t value = 0;
  succeed(copy(&value, from, 1));
  succeed(wait());
  return value;
}

Pose::Pose(const char *name, const char *value) : name(name) { setenv(name, value, 1); }
Pose::~Pose() { unsetenv(name); }

void checkCaught(ze_result_t result, const std::string &words) {
  CHECK(result != ZE_RESULT_SUCCESS);
  CHECK_THAT(dpex_strict_take_violations(), Catch::Matchers::ContainsSubstring(words));
}

std::string runAlone(const std::string &testCase) {
  std::string command =
      "ulimit -c 0; exec /proc/" + std::to_string(getpid()) + "/exe '" + testCase + "' 2>&1";
  FILE *pipe = popen(command.c_str(), "r"); // NOLINT(bugprone-command-processor)
  REQUIRE(pipe);
  std::string output;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe))
    output += static_cast<char>(letter);
  pclose(pipe);
  return output;
}

} // namespace dpex::strict::test
