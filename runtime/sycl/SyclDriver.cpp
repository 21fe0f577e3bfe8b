#include "sycl/SyclDriver.h"

#include "dpex/runtime/Error.h"
#include "host/Machine.h"
#include "sycl/Api.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <format>
#include <mutex>
#include <string_view>
#include <utility>

namespace dpex::runtime::sycl {
namespace {

static_assert(std::endian::native == std::endian::little, "a scalar is at the start of its slot");

struct SyclProgram final : Program {
  struct Kernel {
    std::string name;
    std::string parameters;
    Handle handle; ///< Made at its first launch: some kernels only ever run inline.
  };

  explicit SyclProgram(Handle bundle) : bundle(std::move(bundle)) {}

  Handle bundle;
  std::vector<Kernel> kernels;
};

class SyclTimer final : public Timer {
public:
  SyclTimer(const Api &api, Handle event) : api(api), event(std::move(event)) {}

  std::optional<double> seconds() noexcept override {
    api.waitForEvent(event.get());
    uint64_t start = api.startOf(event.get());
    uint64_t end = api.endOf(event.get());
    if (end == 0 || end < start)
      return std::nullopt;
    return static_cast<double>(end - start) * 1e-9;
  }

private:
  const Api &api;
  Handle event;
};

ArgumentType scalarType(char bytes) {
  if (bytes == '8')
    return ArgumentType::UInt64;
  if (bytes == '4')
    return ArgumentType::UInt32;
  return bytes == '2' ? ArgumentType::UInt16 : ArgumentType::UInt8;
}

class SyclDriver final : public Driver {
public:
  SyclDriver(DeviceInfo info, const SyclTarget &target)
      : api(target.library), description(std::move(info)), kind(target.kind),
        context(own(api.contextOf(target.queue), api.deleteContext, "reading a queue's context")),
        device(own(api.deviceOf(target.queue), api.deleteDevice, "reading a queue's device")) {}

  const DeviceInfo &info() const override { return description; }

  void *allocate(size_t bytes) override;
  // Only the device's own memory is sure to take atomic operations.
  void *allocateCommon(size_t bytes) override {
    return api.allocateDevice(alignment, bytes, queue());
  }
  void free(void *data, size_t) noexcept override { api.free(data, context.get()); }
  void copy(void *destination, const void *source, size_t bytes) override;
  void copyCommon(void *destination, const void *source, size_t bytes) override {
    copy(destination, source, bytes);
  }

  std::unique_ptr<Program> build(const DpexModule &module) override;
  std::unique_ptr<Timer> launch(const Launch &launch) override;
  // SYCL has no way to, and calls on its memory always wait.
  void flush() override {}
  void wait() override;

private:
  Handle own(Ref made, void (*destroy)(Ref), std::string_view action,
             std::string_view subject = {}) const;
  Ref queue();
  void *asArgument(void *pointer) const;

  Api api;
  DeviceInfo description;
  UsmKind kind;
  Handle context;
  Handle device;
  std::once_flag queueMade;
  /// Our own, since dpnp's is out of order and takes no times.
  Handle commands{nullptr, nullptr};
  // Launches never overlap, so they share these.
  std::vector<void *> arguments;
  std::vector<ArgumentType> types;
};

Handle SyclDriver::own(Ref made, void (*destroy)(Ref), std::string_view action,
                       std::string_view subject) const {
  if (!made)
    throw Error(Error::Kind::Device,
                std::format("{}{} failed in dpctl on {} ({}). With DPCTL_VERBOSITY=error it prints "
                            "the cause.",
                            action, subject, description.name, description.platform));
  return {made, destroy};
}

Ref SyclDriver::queue() {
  std::call_once(queueMade, [this] {
    commands = own(
        api.createQueue(context.get(), device.get(), nullptr, queueInOrder | queueWithProfiling),
        api.deleteQueue, "making a queue");
  });
  return commands.get();
}

void *SyclDriver::allocate(size_t bytes) {
  // A driver may promise more than there is, and fail only at a launch.
  if (bytes > description.memoryBytes)
    return nullptr;
  Api::Allocator allocator = kind == UsmKind::Device   ? api.allocateDevice
                             : kind == UsmKind::Shared ? api.allocateShared
                                                       : api.allocateHost;
  void *data = allocator(alignment, bytes, queue());
  if (data && description.hostAccessible)
    machine::preferHugePages(data, bytes);
  return data;
}

void SyclDriver::copy(void *destination, const void *source, size_t bytes) {
  if (description.hostAccessible)
    std::memcpy(destination, source, bytes);
  else
    api.waitForEvent(
        own(api.copy(queue(), destination, source, bytes), api.deleteEvent, "a copy").get());
}

std::unique_ptr<Program> SyclDriver::build(const DpexModule &module) {
  auto program = std::make_unique<SyclProgram>(
      own(api.build(context.get(), device.get(), module.image,
                    static_cast<size_t>(module.imageBytes), description.buildOptions.c_str()),
          api.deleteBundle, "building SPIR-V"));
  for (const DpexKernel &kernel : std::span(module.kernels, module.kernelCount))
    program->kernels.push_back({kernel.name, kernel.parameters, {nullptr, nullptr}});
  return program;
}

/// An empty view may point outside its allocation. A GPU's driver refuses that, but takes null.
void *SyclDriver::asArgument(void *pointer) const {
  bool isUsable = description.hostAccessible || !pointer ||
                  api.pointerKind(pointer, context.get()) != unknownPointer;
  return isUsable ? pointer : nullptr;
}

std::unique_ptr<Timer> SyclDriver::launch(const Launch &launch) {
  auto &program = static_cast<SyclProgram &>(*launch.program);
  SyclProgram::Kernel &kernel = program.kernels[static_cast<size_t>(launch.kernel)];
  if (!kernel.handle)
    kernel.handle = own(api.kernelOf(program.bundle.get(), kernel.name.c_str()), api.deleteKernel,
                        "making the kernel ", kernel.name);

  arguments.clear();
  types.clear();
  for (size_t k = 0; k < kernel.parameters.size(); ++k) {
    char code = kernel.parameters[k];
    if (code == 'f')
      arguments.push_back(launch.failure);
    else if (code == 'p')
      arguments.push_back(asArgument(std::bit_cast<void *>(launch.arguments[k])));
    else
      arguments.push_back(const_cast<DpexSlot *>(&launch.arguments[k]));
    types.push_back(code == 'f' || code == 'p' ? ArgumentType::Pointer : scalarType(code));
  }

  auto groupSize = static_cast<size_t>(launch.groupSize);
  size_t items = static_cast<size_t>(launch.groups) * groupSize;
  Handle event = own(api.submit(kernel.handle.get(), queue(), arguments.data(), types.data(),
                                arguments.size(), &items, &groupSize, 1, nullptr, 0),
                     api.deleteEvent, "launching ", kernel.name);
  return launch.timed ? std::make_unique<SyclTimer>(api, std::move(event)) : nullptr;
}

void SyclDriver::wait() {
  Ref waited = queue();
  try {
    api.waitForQueue(waited);
  } catch (const std::exception &error) {
    // Unlike dpctl's other functions, this one lets SYCL's exceptions through.
    throw Error(Error::Kind::Device,
                std::format("waiting for {} failed: {}", description.name, error.what()));
  }
}

} // namespace

std::unique_ptr<Driver> makeDriver(DeviceInfo info, const SyclTarget &target) {
  info.computeUnits = target.computeUnits;
  info.hostAccessible = target.hostAccessible;
  // Launches go through SYCL's queue and the driver's own threads.
  info.launchSeconds = std::max(info.launchSeconds, 15e-6);
  info.runsOnCaller = info.buildsByKernel = info.startsSlowly = false;
  return std::make_unique<SyclDriver>(std::move(info), target);
}

} // namespace dpex::runtime::sycl
