// The cuda backend on the double, which can pose as other devices and fail any call.

#include "Control.h"
#include "Harness.h"
#include "dpex/runtime/Blas.h"
#include "dpex/runtime/Cuda.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Profile.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cuda.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <optional>
#include <string>
#include <thread>
#include <vector>

using namespace dpex::runtime;
using namespace dpex::runtime::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Each test has a driver of its own, and must leave no handle behind and no rule broken.
class Backend {
public:
  Backend() { dpex_cuda_restart(); }
  Backend(const Backend &) = delete;
  Backend &operator=(const Backend &) = delete;
  ~Backend() {
    dpex_cuda_fail(nullptr, 0, 0);
    module.reset();
    device.reset();
    for (const char *name : poses)
      unsetenv(name);
    if (isTidy)
      CHECK(dpex_cuda_count_objects(nullptr) == 0);
    if (shared)
      cuDevicePrimaryCtxRelease(0);
    CHECK(std::string(dpex_cuda_take_violations()).empty());
  }

  void pose(const char *name, const char *value) { setenv(poses.emplace_back(name), value, 1); }

  /// Another library holds the context too, so its last release hides no leak.
  void open() {
    device.emplace("cuda:gpu:0", std::move(discoverCuda().drivers.at(0)));
    module.emplace(testCode(*device));
    cuDevicePrimaryCtxRetain(&shared, 0);
  }

  void run(const Body &body) {
    Call call(*module, *device);
    test::run(call, body);
  }

  /// Gives 2, by way of all that a call can ask of a driver.
  int64_t work() {
    DeviceIntegers value(*device, {1});
    run([&](DpexCall *call) {
      return launch(call, Check, {0, 0}) || launch(call, Add, {value.at(0), value.at(0), 1});
    });
    return value.read()[0];
  }

  std::vector<const char *> poses;
  std::optional<Device> device;
  std::optional<Module> module;
  CUcontext shared = nullptr;
  bool isTidy = true;
};

CUcontext currentContext() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

} // namespace

TEST_CASE_METHOD(Backend, "devices keep their ordinals, and finding them makes no context") {
  pose("DPEX_CUDA_DOUBLE_DEVICES", "61,86,120");
  int64_t contexts = dpex_cuda_count_calls("cuDevicePrimaryCtxRetain");
  Discovery discovery = discoverCuda();
  REQUIRE(discovery.drivers.size() == 2);
  const DeviceInfo &info = discovery.drivers[1]->info();
  CHECK(info.ordinal == 2);
  CHECK(info.architecture == "sm_120");
  CHECK(info.driverVersion == "13.0");
  CHECK(info.subGroupSizes == std::vector{32});
  CHECK(discovery.omissions ==
        std::vector<std::string>{
            "CUDA device 0: Test double 61 is sm_61, and dpex needs sm_70 or later"});
  CHECK(dpex_cuda_count_calls("cuDevicePrimaryCtxRetain") == contexts);
}

TEST_CASE_METHOD(Backend, "a broken CUDA device hides no other") {
  dpex_cuda_fail("cuDeviceTotalMem", 0, CUDA_ERROR_UNKNOWN);
  Discovery discovery = discoverCuda();
  CHECK(discovery.drivers.size() == 1);
  CHECK_THAT(discovery.omissions.at(0), ContainsSubstring("cuDeviceTotalMem failed"));
}

TEST_CASE_METHOD(Backend, "a driver that does not start says why") {
  dpex_cuda_fail("cuInit", 0, CUDA_ERROR_STUB_LIBRARY);
  CHECK_THROWS_WITH(discoverCuda(), ContainsSubstring("status 34. This libcuda.so.1 is the"));
  pose("CUDA_VISIBLE_DEVICES", "");
  CHECK_THROWS_WITH(discoverCuda(), ContainsSubstring("CUDA_ERROR_NO_DEVICE") &&
                                        ContainsSubstring("CUDA_VISIBLE_DEVICES is ''"));
}

TEST_CASE_METHOD(Backend, "any thread may call, and keeps its own context") {
  open();
  CUcontext other = nullptr;
  cuDevicePrimaryCtxRetain(&other, 1);
  cuCtxPushCurrent(other);
  CHECK(work() == 2);
  dpex_cuda_fail("cuLaunchKernel", 0, CUDA_ERROR_UNKNOWN);
  CHECK_THROWS(work());
  CHECK(currentContext() == other);
  std::thread([&] { CHECK((work() == 2 && !currentContext())); }).join();
  cuCtxPopCurrent(&other);
  cuDevicePrimaryCtxRelease(1);
}

TEST_CASE_METHOD(Backend, "a failed CUDA call is named in the driver's words") {
  open();
  dpex_cuda_fail("cuLaunchKernel", 0, CUDA_ERROR_UNKNOWN);
  CHECK_THROWS_WITH(
      work(), ContainsSubstring("cuLaunchKernel failed with CUDA_ERROR_UNKNOWN (from the test "
                                "double) on Test double 80 (CUDA device 0)"));
}

TEST_CASE_METHOD(Backend, "a poisoned context is reported, then and at each later call") {
  CUresult result = GENERATE(CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT,
                             CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_LAUNCH_FAILED);
  open();
  isTidy = false;
  DeviceIntegers earlier(*device, {1});
  dpex_cuda_fail("cuLaunchKernel", 1, result);
  CHECK_THROWS_WITH(work(), ContainsSubstring("poisoned"));
  auto later = ContainsSubstring("cannot be used: its context was poisoned when cuLaunchKernel");
  CHECK_THROWS_WITH(work(), later);
  CHECK_THROWS_WITH(earlier.read(), later);
  CHECK_THROWS_WITH(device->queue().stream(), later);
}

TEST_CASE_METHOD(Backend, "a full device gives back what the pool keeps, and then refuses") {
  pose("DPEX_CUDA_DOUBLE_MEMORY", "1048576");
  open();
  device->pool().allocate(64 << 10, FirstUse::Queue);
  REQUIRE(device->pool().cachedBytes() != 0);
  OwnedBlock all = device->pool().allocate(1 << 20, FirstUse::Queue);
  CHECK_THROWS_WITH(device->pool().allocate(1, FirstUse::Queue),
                    ContainsSubstring("cannot allocate 1 bytes on Test double 80"));
}

TEST_CASE_METHOD(Backend, "a failed build gives the log, and SPIR-V never reaches the driver") {
  open();
  std::string ptx = ".version 99.0\n.target sm_70\n";
  DpexModule code = testCode();
  CHECK_THROWS_WITH(Module(code).buildAll(*device),
                    "the module's kernels are SPIR-V, which cuda:gpu:0 cannot run");
  code.image = ptx.data();
  code.imageBytes = std::ssize(ptx);
  CHECK_THROWS_WITH(device->queue().build(code),
                    ContainsSubstring(":\nerror: the .version is too new\nThe driver is too old"));
  FakeDevice other;
  CHECK_THROWS_WITH(module->buildAll(other.device), ContainsSubstring("PTX, which fake cannot"));
}

TEST_CASE_METHOD(Backend, "a cubin that is cut short, or another GPU's, is refused") {
  open();
  std::vector<std::byte> binary = module->programFor(*device, Add).binary();
  const DpexModule &code = module->code();
  CHECK(device->queue().load(code, binary));
  CHECK_FALSE(device->queue().load(code, std::span(binary).first(binary.size() - 1)));
  CHECK_FALSE(discoverCuda().drivers.at(1)->load(code, binary));
}

TEST_CASE_METHOD(Backend, "a launch beyond the limits never reaches the driver") {
  open();
  auto check = [&](int64_t groups, int64_t groupSize) {
    run([&](DpexCall *call) { return launch(call, Check, {0, 0}, groups, groupSize); });
  };
  CHECK_NOTHROW(check(INT32_MAX, 1024));
  CHECK_THROWS_WITH(check(int64_t{1} << 32, 1), ContainsSubstring("needs 4294967296 work-groups"));
  CHECK_THROWS_WITH(check(1, 1025), ContainsSubstring("check needs 1025 items in a work-group"));
}

TEST_CASE_METHOD(Backend, "a time that cannot be taken loses no launch and no event") {
  const char *function = GENERATE("cuEventRecord", "cuEventSynchronize", "cuEventElapsedTime");
  open();
  auto profile = std::make_shared<Profile>();
  profile->start();
  dpex_cuda_fail(function, 1, CUDA_ERROR_UNKNOWN);
  CHECK(work() == 2);
  profile->stop();
  std::vector<KernelRecord> launches = profile->launches();
  CHECK(launches.at(0).seconds.has_value() != launches.at(1).seconds.has_value());
}

TEST_CASE_METHOD(Backend, "another library's stream is followed and preceded without a wait") {
  open();
  DeviceIntegers value(*device, {0});
  cuCtxPushCurrent(shared);
  CUstream stream = nullptr;
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  int64_t sent = 40, received = 0;
  int64_t waits = dpex_cuda_count_calls("cuStreamSynchronize");
  cuMemcpyAsync(value.at(0), slot(&sent), sizeof sent, stream);
  device->queue().follow(std::bit_cast<Stream>(stream));
  CHECK_FALSE(device->queue().isIdle());
  std::array<DpexSlot, 3> arguments{value.at(0), value.at(0), 2};
  device->queue().launch(
      {.program = &module->programFor(*device, Add), .kernel = Add, .arguments = arguments.data()});
  device->queue().precede(std::bit_cast<Stream>(stream));
  cuMemcpyAsync(slot(&received), value.at(0), sizeof received, stream);
  CHECK(dpex_cuda_count_calls("cuStreamSynchronize") == waits);
  device->queue().waitForAllStreams();
  CHECK(received == 42);
  cuStreamDestroy(stream);
  cuCtxPopCurrent(&shared);

  CHECK(cudaOrdinalOf(std::bit_cast<void *>(value.at(1))) == 0);
  CHECK_FALSE(cudaOrdinalOf(&sent).has_value());
}

TEST_CASE_METHOD(Backend, "at exit the memory stays for a library that shares the context") {
  open();
  isTidy = false;
  DeviceIntegers value(*device, {0});
  device->queue().closeForExit();
  CHECK_THROWS_WITH(value.read(), ContainsSubstring("the process is exiting"));
  CHECK(dpex_cuda_count_objects("allocation") == 1);
  cuDevicePrimaryCtxRelease(0);
  shared = nullptr;
  CHECK(dpex_cuda_count_objects(nullptr) == 0);
}

TEST_CASE_METHOD(Backend, "DPEX_CUBLAS turns cuBLAS off, or names one that must work") {
  open();
  SECTION("off") {
    pose("DPEX_CUBLAS", "0");
    CHECK(device->queue().blas() == nullptr);
  }
  SECTION("named") {
    pose("DPEX_CUBLAS", "libm.so.6");
    CHECK_THROWS_WITH(device->queue().blas(), ContainsSubstring("DPEX_CUBLAS must be 0 or"));
    pose("DPEX_CUBLAS", "libcublas.so.13");
    dpex_cuda_fail("cublasSetStream", 0, 1);
    CHECK_THROWS_WITH(device->queue().blas(), ContainsSubstring("CUBLAS_STATUS_NOT_INITIALIZED"));
    CHECK_THAT(device->queue().blas()->path(), ContainsSubstring("cuda_driver/libcublas.so"));
  }
}
