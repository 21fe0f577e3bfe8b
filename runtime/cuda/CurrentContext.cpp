// Lends a device's primary context to another library's code, on this thread.

#include "cuda/Api.h"
#include "dpex/runtime/Cuda.h"
#include "dpex/runtime/Error.h"

#include <memory>

namespace dpex::runtime {

using namespace cuda;

void withCudaContext(Device &device, const std::function<void()> &body) {
  // This refuses a poisoned or forked device. It also opens the context, so that it outlives
  // `body`.
  device.queue().stream();
  auto check = [&](Status status, const char *function) {
    if (status != Status::Success)
      throw Error(Error::Kind::Device,
                  describeFailure(status, function) + " on " + device.info().name);
  };
  RawDevice raw = 0;
  check(api().cuDeviceGet(&raw, device.info().ordinal), "cuDeviceGet");
  RawContext primary = nullptr;
  check(api().cuDevicePrimaryCtxRetain(&primary, raw), "cuDevicePrimaryCtxRetain");
  auto release = [raw](RawContext) { api().cuDevicePrimaryCtxRelease(raw); };
  std::unique_ptr<CUctx_st, decltype(release)> retained(primary, release);

  check(api().cuCtxPushCurrent(primary), "cuCtxPushCurrent");
  auto pop = [](RawContext popped) { api().cuCtxPopCurrent(&popped); };
  std::unique_ptr<CUctx_st, decltype(pop)> current(primary, pop);
  body();
}

} // namespace dpex::runtime
