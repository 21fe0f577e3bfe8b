#include "cuda/CudaDriver.h"

#include "cuda/Context.h"
#include "cuda/Cublas.h"
#include "cuda/Events.h"
#include "cuda/Kernels.h"
#include "dpex/runtime/Error.h"

#include <bit>
#include <format>
#include <mutex>
#include <optional>
#include <utility>

namespace dpex::runtime::cuda {
namespace {

class CudaDriver final : public Driver, private Streams {
public:
  CudaDriver(RawDevice device, int64_t maxGroups, DeviceInfo info)
      : maxGroups(maxGroups), description(std::move(info)),
        context(device, std::format("{} (CUDA device {})", description.name, description.ordinal)) {
  }

  const DeviceInfo &info() const override { return description; }

  void *allocate(size_t bytes) override;
  void free(void *data, size_t) noexcept override {
    if (Context::Use use = context.useIfOpen())
      api().cuMemFree(std::bit_cast<Address>(data));
  }
  void copy(void *destination, const void *source, size_t bytes) override;
  // The failure record is in the device's own memory, since every thread of a kernel reads it.
  void copyCommon(void *destination, const void *source, size_t bytes) override {
    copy(destination, source, bytes);
  }

  std::unique_ptr<Program> build(const DpexModule &module) override {
    Context::Use use = context.use();
    return Kernels::build(context, module);
  }
  std::unique_ptr<Program> load(const DpexModule &module,
                                std::span<const std::byte> binary) override {
    Context::Use use = context.use();
    return Kernels::load(context, module, binary);
  }
  std::unique_ptr<Timer> launch(const Launch &launch) override;
  // The driver starts each launch by itself.
  void flush() override {}
  void wait() override {
    Context::Use use = context.use();
    context.check(api().cuStreamSynchronize(context.stream()), "cuStreamSynchronize");
  }
  void close() noexcept override { context.close(); }

  Streams *streams() override { return this; }
  Blas *blas() override {
    std::scoped_lock lock(blasMutex);
    if (!cublas)
      cublas = openCublas(context);
    return cublas->get();
  }

private:
  Stream own() override {
    Context::Use use = context.use();
    return std::bit_cast<Stream>(context.stream());
  }
  void order(Stream earlier, Stream later) override {
    Context::Use use = context.use();
    if (earlier != later)
      orderStreams(context, std::bit_cast<RawStream>(earlier), std::bit_cast<RawStream>(later));
  }
  void waitForAll() override {
    Context::Use use = context.use();
    context.check(api().cuCtxSynchronize(), "cuCtxSynchronize");
  }

  int64_t maxGroups;
  DeviceInfo description;
  Context context;
  std::mutex blasMutex;
  /// It is looked for once, so that a product rounds the same way each time.
  std::optional<std::unique_ptr<Blas>> cublas;
};

void *CudaDriver::allocate(size_t bytes) {
  if (bytes > description.memoryBytes)
    return nullptr;
  Context::Use use = context.use();
  Address address = 0;
  Status status = api().cuMemAlloc(&address, bytes);
  if (status == Status::OutOfMemory)
    return nullptr;
  context.check(status, "cuMemAlloc");
  return std::bit_cast<void *>(address);
}

// The plain cuMemcpy works on the default stream, and may return before the bytes have arrived.
void CudaDriver::copy(void *destination, const void *source, size_t bytes) {
  Context::Use use = context.use();
  context.check(api().cuMemcpyAsync(std::bit_cast<Address>(destination),
                                    std::bit_cast<Address>(source), bytes, context.stream()),
                "cuMemcpyAsync");
  Status status = api().cuStreamSynchronize(context.stream());
  // A copy that is left running would use memory that the caller frees.
  if (status != Status::Success)
    api().cuStreamSynchronize(context.stream());
  context.check(status, "cuStreamSynchronize");
}

std::unique_ptr<Timer> CudaDriver::launch(const Launch &launch) {
  if (launch.groups > maxGroups)
    throw Error(Error::Kind::Device,
                std::format("a kernel needs {} work-groups, but {} launches at most {}",
                            launch.groups, context.label(), maxGroups));
  Context::Use use = context.use();
  return static_cast<Kernels &>(*launch.program).launch(launch);
}

} // namespace

std::unique_ptr<Driver> makeDriver(RawDevice device, int64_t maxGroups, DeviceInfo info) {
  return std::make_unique<CudaDriver>(device, maxGroups, std::move(info));
}

} // namespace dpex::runtime::cuda
