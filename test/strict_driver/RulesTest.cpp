// Breaks each of the strict driver's rules, through the real loader.

#include "Control.h"
#include "Gpu.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

using namespace dpex::strict::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr ze_result_t ok = ZE_RESULT_SUCCESS;
constexpr int32_t seven = 7;
constexpr int32_t garbage = 0x7b7b7b7b;
const ze_device_mem_alloc_desc_t plainMemory{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
const ze_group_count_t oneGroup{1, 1, 1};

} // namespace

// These are hidden: each ends its process, or spoils it.
TEST_CASE_METHOD(Gpu, "host reads", "[.]") {
  int32_t *data = allocate(1);
  launch(makeKernel(), data, data);
  wait();
  CHECK(*data == garbage);
}

TEST_CASE_METHOD(Gpu, "kernel overruns", "[.]") {
  launch(makeKernel(), allocate(32), allocate(16), 17);
  wait();
}

TEST_CASE_METHOD(Gpu, "kernel strays", "[.]") {
  launch(makeKernel({.skipped = 1}), allocate(16), allocate(16) - 1);
  wait();
}

TEST_CASE_METHOD(Gpu, "program leaks", "[.]") {
  ze_context_desc_t description{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_context_handle_t leaked = nullptr;
  zeContextCreate(driver, &description, &leaked);
}

TEST_CASE("the host faults on device memory") {
  CHECK_THAT(runAlone("host reads"), ContainsSubstring("the host touched device memory"));
}

TEST_CASE("a kernel faults outside the memory that it is given") {
  CHECK_THAT(runAlone("kernel overruns"), ContainsSubstring("outside its allocation"));
  CHECK_THAT(runAlone("kernel strays"), ContainsSubstring("memory that it was not given"));
}

TEST_CASE("a leak is reported at exit") {
  CHECK_THAT(runAlone("program leaks"), ContainsSubstring("leaked 1 of the kind 'context'"));
}

TEST_CASE_METHOD(Gpu, "the loader's validation is on") {
  CHECK(zeMemAllocDevice(context, &plainMemory, 4, 0, device, nullptr) ==
        ZE_RESULT_ERROR_INVALID_NULL_POINTER);
}

TEST_CASE_METHOD(Gpu, "a kernel takes only the driver's pointers") {
  ze_kernel_handle_t kernel = makeKernel();
  int32_t *data = allocate(8);
  checkCaught(launch(kernel, data, &seven), "did not allocate");

  REQUIRE(copy(data + 2, &seven, 1) == ok);
  REQUIRE(launch(kernel, data + 5, data + 2) == ok);
  CHECK(read(data + 5) == 7);
  int32_t *emptyView = data + 100;
  CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof emptyView, &emptyView) == ok);
}

TEST_CASE_METHOD(Gpu, "new memory holds garbage") {
  CHECK(read(allocate(5000) + 2500) == garbage);
  CHECK(*allocate(1, ZE_MEMORY_TYPE_HOST) == garbage);
  CHECK(*allocate(1, ZE_MEMORY_TYPE_SHARED) == garbage);
}

TEST_CASE_METHOD(Gpu, "copies and writes stay inside their allocation") {
  checkCaught(copy(allocate(4), allocate(8), 5), "outside its allocation");
  void *data = nullptr;
  REQUIRE(zeMemAllocDevice(context, &plainMemory, 4, 0, device, &data) == ok);
  int32_t *source = allocate(2, ZE_MEMORY_TYPE_HOST);
  source[1] = 7;
  REQUIRE(launch(makeKernel(), data, source, 2) == ok);
  REQUIRE(wait() == ok);
  checkCaught(zeMemFree(context, data), "wrote outside");
}

TEST_CASE_METHOD(Gpu, "modules, memory and events belong to one context") {
  Gpu other;
  int32_t *data = allocate(1);
  int32_t *foreign = other.allocate(1);
  checkCaught(launch(other.makeKernel(), data, data), "module belongs to another context");
  checkCaught(launch(makeKernel(), data, foreign), "memory belongs to another context");
  checkCaught(copy(data, foreign, 1), "memory belongs to another context");
  checkCaught(zeMemFree(context, foreign), "memory belongs to another context");
  checkCaught(copy(data, &seven, 1, other.makeEvent()), "event belongs to another context");
}

TEST_CASE("two devices do not share memory") {
  Pose pose("DPEX_STRICT_DEVICES", "2");
  Gpu first(0);
  Gpu second(1);
  void *data = nullptr;
  REQUIRE(zeMemAllocDevice(first.context, &plainMemory, 4, 0, second.device, &data) == ok);
  checkCaught(first.copy(data, &seven, 1), "another device");
  CHECK(zeMemFree(first.context, data) == ok);
}

TEST_CASE_METHOD(Gpu, "work runs only when it is waited for") {
  int32_t *host = allocate(2, ZE_MEMORY_TYPE_HOST);
  ze_event_handle_t event = makeEvent();
  REQUIRE(copy(host, &seven, 1, event) == ok);
  REQUIRE(launch(makeKernel(), host + 1, host) == ok);
  CHECK(zeEventQueryStatus(event) == ZE_RESULT_NOT_READY);
  CHECK(host[0] == garbage);
  CHECK(zeEventQueryStatus(event) == ok);
  CHECK(host[0] == 7);
  CHECK(host[1] == garbage);
  REQUIRE(wait() == ok);
  CHECK(host[1] == 7);
}

TEST_CASE_METHOD(Gpu, "a list keeps its order only by a flag or a barrier") {
  list = makeList(1, /*inOrder=*/false);
  int32_t *data = allocate(2);
  REQUIRE(copy(data, &seven, 1) == ok);
  CHECK(read(data) == garbage);
  REQUIRE(copy(data + 1, &seven, 1) == ok);
  REQUIRE(zeCommandListAppendBarrier(list, nullptr, 0, nullptr) == ok);
  CHECK(read(data + 1) == 7);
}

TEST_CASE_METHOD(Gpu, "a source must outlive its copy") {
  int32_t source = 1;
  REQUIRE(copy(allocate(1), &source, 1) == ok);
  source = 2;
  checkCaught(wait(), "changed before the copy ran");
}

TEST_CASE_METHOD(Gpu, "nothing that waiting work needs may be destroyed") {
  ze_kernel_handle_t kernel = makeKernel();
  ze_event_handle_t event = makeEvent();
  int32_t *data = allocate(1);
  REQUIRE(launch(kernel, data, data) == ok);
  REQUIRE(zeCommandListAppendSignalEvent(list, event) == ok);
  checkCaught(zeMemFree(context, data), "memory is still in use");
  checkCaught(zeKernelDestroy(kernel), "kernel is still in use");
  checkCaught(zeModuleDestroy(module), "module is still in use");
  checkCaught(zeEventDestroy(event), "event is still in use");
  checkCaught(zeCommandListDestroy(list), "list is still in use");
  checkCaught(zeContextDestroy(context), "context is still in use");
}

TEST_CASE_METHOD(Gpu, "an event needs a reset") {
  ze_event_handle_t event = makeEvent();
  checkCaught(zeEventHostSynchronize(event, UINT64_MAX), "would never end");
  REQUIRE(zeCommandListAppendSignalEvent(list, event) == ok);
  checkCaught(zeEventHostReset(event), "still in use");
  REQUIRE(wait() == ok);
  checkCaught(zeCommandListAppendSignalEvent(list, event), "without a reset");
  REQUIRE(zeEventHostReset(event) == ok);
  CHECK(zeCommandListAppendSignalEvent(list, event) == ok);
}

TEST_CASE_METHOD(Gpu, "an event has only what its pool's flags give, and timestamps wrap") {
  ze_kernel_timestamp_result_t stamps{};
  checkCaught(zeEventQueryKernelTimestamp(makeEvent(), &stamps), "no timestamps");
  ze_event_handle_t event = makeEvent(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  checkCaught(zeEventQueryStatus(event), "not visible to the host");
  REQUIRE(copy(allocate(1000), allocate(1000), 1000, event) == ok);
  REQUIRE(wait() == ok);
  REQUIRE(zeEventQueryKernelTimestamp(event, &stamps) == ok);
  CHECK(stamps.global.kernelEnd < stamps.global.kernelStart);
}

TEST_CASE_METHOD(Gpu, "a launch takes a snapshot of the arguments") {
  ze_kernel_handle_t kernel = makeKernel();
  int32_t *data = allocate(3);
  REQUIRE(copy(data, &seven, 1) == ok);
  REQUIRE(launch(kernel, data + 1, data) == ok);
  int32_t *later = data + 2;
  REQUIRE(zeKernelSetArgumentValue(kernel, 0, sizeof later, &later) == ok);
  CHECK(read(data + 1) == 7);
  CHECK(read(later) == garbage);
}

TEST_CASE_METHOD(Gpu, "arguments are all set, in their sizes, by the thread that launches") {
  ze_kernel_handle_t kernel = makeKernel();
  int32_t *data = allocate(1);
  auto set = [&](uint32_t k) { return zeKernelSetArgumentValue(kernel, k, sizeof data, &data); };
  auto append = [&] {
    return zeCommandListAppendLaunchKernel(list, kernel, &oneGroup, nullptr, 0, nullptr);
  };
  checkCaught(append(), "not set");
  checkCaught(set(2), "no such argument");
  checkCaught(zeKernelSetArgumentValue(kernel, 0, 4, &data), "wrong size");
  REQUIRE(set(0) == ok);
  std::thread(set, 1).join();
  checkCaught(append(), "another thread");
}

TEST_CASE_METHOD(Gpu, "a launch is a whole number of small groups") {
  ze_kernel_handle_t kernel = makeKernel({.takesLocalMemory = true});
  int32_t *data = allocate(1);
  checkCaught(zeKernelSetGroupSize(kernel, 257, 1, 1), "maxTotalGroupSize");
  checkCaught(zeKernelSetGroupSize(kernel, 32, 16, 1), "maxTotalGroupSize");
  checkCaught(zeKernelSetGroupSize(makeKernel({.requiredGroupSize = 8}), 4, 1, 1), "requires");
  checkCaught(launch(kernel, data, data, 0), "no groups");
  REQUIRE(zeKernelSetArgumentValue(kernel, 2, (64 << 10) + 4, nullptr) == ok);
  checkCaught(launch(kernel, data, data), "maxSharedLocalMemory");
}

TEST_CASE_METHOD(Gpu, "going over 4 GB needs an extension and a build option") {
  constexpr size_t count = (size_t{1} << 30) + 1;
  void *data = nullptr;
  checkCaught(zeMemAllocDevice(context, &plainMemory, count * 4, 0, device, &data),
              "maxMemAllocSize");
  checkCaught(launch(makeKernel(), allocate(count), allocate(1)), "over 4 GB");
}

TEST_CASE_METHOD(Gpu, "a device may have little memory") {
  Pose pose("DPEX_STRICT_MEMORY", "1000");
  allocate(200);
  void *data = nullptr;
  CHECK(zeMemAllocDevice(context, &plainMemory, 201, 0, device, &data) ==
        ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST_CASE_METHOD(Gpu, "a device may have no float64") {
  Pose pose("DPEX_STRICT_FLOAT64", "0");
  ze_device_module_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  REQUIRE(zeDeviceGetModuleProperties(device, &properties) == ok);
  CHECK_FALSE(properties.flags & ZE_DEVICE_MODULE_FLAG_FP64);
  std::string log;
  CHECK(build(assemble({.usesFloat64 = true}), log) == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
  CHECK(log == "this device has no float64");
}

TEST_CASE_METHOD(Gpu, "a module is valid SPIR-V or the driver's own binary") {
  std::string log;
  std::vector<uint32_t> words = assemble();
  CHECK(build(words, log, ZE_MODULE_FORMAT_NATIVE) == ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
  CHECK(build({words.begin(), words.end() - 1}, log) == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
  CHECK_THAT(log, ContainsSubstring("OpFunctionEnd"));

  REQUIRE(build(words, log) == ok);
  size_t size = 0;
  REQUIRE(zeModuleGetNativeBinary(module, &size, nullptr) == ok);
  words.resize(size / sizeof(uint32_t));
  REQUIRE(zeModuleGetNativeBinary(module, &size, reinterpret_cast<uint8_t *>(words.data())) == ok);
  CHECK(build(words, log, ZE_MODULE_FORMAT_NATIVE) == ok);
}

TEST_CASE_METHOD(Gpu, "the first group of queues only copies") {
  list = makeList(0);
  int32_t *data = allocate(1);
  checkCaught(launch(makeKernel(), data, data), "only copies");
  REQUIRE(zeCommandListAppendMemoryFill(list, data, &seven, 4, 4, nullptr, 0, nullptr) == ok);
  CHECK(read(data) == 7);
}

TEST_CASE_METHOD(Gpu, "a structure needs its tag") {
  ze_device_compute_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  checkCaught(zeDeviceGetComputeProperties(device, &properties), "wrong stype");
}

TEST_CASE_METHOD(Gpu, "nothing survives fork") {
  int32_t *data = allocate(1);
  pid_t child = fork();
  if (child == 0)
    _exit(copy(data, &seven, 1) == ZE_RESULT_ERROR_UNINITIALIZED ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE_METHOD(Gpu, "a call fails on request") {
  int32_t *data = allocate(1);
  dpex_strict_fail("zeCommandListAppendMemoryCopy", 1, ZE_RESULT_ERROR_DEVICE_LOST);
  CHECK(copy(data, &seven, 1) == ok);
  CHECK(copy(data, &garbage, 1) == ZE_RESULT_ERROR_DEVICE_LOST);
  CHECK(read(data) == 7);
}
