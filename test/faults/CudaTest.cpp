#include "dpex/runtime/Cuda.h"
#include "cuda/Api.h"
#include "cuda_driver/Control.h"
#include "faults/Sweep.h"

#include <catch2/catch_test_macros.hpp>
#include <cuda.h>

#include <string>

using namespace dpex::runtime;
using namespace dpex::runtime::test;

static void shareWithAnotherLibrary(Device &device) {
  constexpr Stream legacy = 1;
  device.queue().follow(legacy);
  device.queue().precede(legacy);
  device.queue().waitForAllStreams();
  withCudaContext(device, [] {});
}

TEST_CASE("each call of CUDA may fail", "[cuda]") {
  dpex_cuda_restart();
  FaultyBackend backend{
      .discover = discoverCuda,
#define DPEX_NAME(name, ...) #name,
      .functions = {DPEX_CUDA_FUNCTIONS(DPEX_NAME) DPEX_CUDA_RENEWED_FUNCTIONS(DPEX_NAME)},
#undef DPEX_NAME
      .dispensable = {"cuCtxPushCurrent", "cuEventElapsedTime", "cuEventRecord",
                      "cuEventSynchronize", "cuModuleLoadData", "cuStreamSynchronize"},
      .fail = [](const char *function,
                 int64_t skipped) { dpex_cuda_fail(function, skipped, CUDA_ERROR_UNKNOWN); },
      .countCalls = dpex_cuda_count_calls,
      .countObjects = [] { return dpex_cuda_count_objects(nullptr); },
      .ownWork = shareWithAnotherLibrary};
  SECTION("in discovery") { sweepDiscovery(backend); }
  SECTION("at work") {
    // The context's last release would hide a leak.
    CUcontext shared = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&shared, 0);
    sweepWork(backend);
    cuDevicePrimaryCtxRelease(0);
  }
  CHECK(std::string(dpex_cuda_take_violations()).empty());
}
