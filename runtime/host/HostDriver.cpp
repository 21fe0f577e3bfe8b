// The backend that needs no driver. Code compiled for it runs all its kernels inline.

#include "dpex/runtime/Driver.h"
#include "dpex/runtime/Error.h"
#include "host/Machine.h"

#include <cstring>

namespace dpex::runtime {
namespace {

class HostDriver final : public Driver {
public:
  const DeviceInfo &info() const override { return description; }
  void *allocate(size_t bytes) override { return machine::allocate(bytes); }
  void free(void *data, size_t bytes) noexcept override { machine::free(data, bytes); }
  void copy(void *destination, const void *source, size_t bytes) override {
    std::memcpy(destination, source, bytes);
  }
  std::unique_ptr<Program> build(const DpexModule &) override { refuseKernels(); }
  std::unique_ptr<Timer> launch(const Launch &) override { refuseKernels(); }
  void flush() override {}
  void wait() override {}

private:
  [[noreturn]] static void refuseKernels() {
    throw Error(Error::Kind::Device,
                "the host cannot launch kernels: this code was compiled for another device");
  }

  DeviceInfo description{.backend = "host",
                         .type = "cpu",
                         .platform = "native code",
                         .name = machine::processorName(),
                         .memoryBytes = machine::memoryBytes(),
                         .vectorBytes = machine::vectorBytes(),
                         .hasFloat64 = true,
                         .hostAccessible = true,
                         .vendor = machine::vendor(),
                         .architecture = machine::architecture(),
                         .hasAtomics64 = true};
};

} // namespace

Discovery discoverHost() {
  Discovery discovery;
  discovery.drivers.push_back(std::make_unique<HostDriver>());
  return discovery;
}

} // namespace dpex::runtime
