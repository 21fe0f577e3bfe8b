#include "level_zero/LevelZeroDriver.h"

#include "dpex/runtime/Error.h"
#include "level_zero/Context.h"

#include <cstring>
#include <format>
#include <utility>

namespace dpex::runtime::level_zero {
namespace {

/// The context owns the module, so that it can destroy it at exit.
class LevelZeroProgram final : public Program {
public:
  LevelZeroProgram(Context &context, std::list<Kernels>::iterator kernels)
      : kernels(kernels), context(context) {}
  LevelZeroProgram(const LevelZeroProgram &) = delete;
  LevelZeroProgram &operator=(const LevelZeroProgram &) = delete;
  ~LevelZeroProgram() override {
    if (Context::Use use = context.useIfOpen()) {
      std::scoped_lock lock(use->modulesMutex);
      use->modules.erase(kernels);
    }
  }

  std::vector<std::byte> binary() const override {
    Context::Use use = context.use();
    return kernels->binary();
  }

  const std::list<Kernels>::iterator kernels;

private:
  Context &context;
};

class LevelZeroTimer final : public Timer {
public:
  LevelZeroTimer(Context &context, ze_event_handle_t event) : context(context), event(event) {}
  LevelZeroTimer(const LevelZeroTimer &) = delete;
  LevelZeroTimer &operator=(const LevelZeroTimer &) = delete;
  ~LevelZeroTimer() override { seconds(); }

  std::optional<double> seconds() noexcept override {
    // Nested profiles share a timer, and each asks it.
    std::scoped_lock lock(mutex);
    if (ze_event_handle_t unread = std::exchange(event, nullptr))
      if (Context::Use use = context.useIfOpen())
        taken = use->commands.finishTiming(unread);
    return taken;
  }

private:
  Context &context;
  std::mutex mutex;
  ze_event_handle_t event;
  std::optional<double> taken;
};

class LevelZeroDriver final : public Driver {
public:
  LevelZeroDriver(Hardware hardware, DeviceInfo info)
      : hardware(std::move(hardware)), description(std::move(info)), context(this->hardware) {}

  const DeviceInfo &info() const override { return description; }

  void *allocate(size_t bytes) override {
    // A driver may promise more than there is, and fail only at a launch.
    return bytes > description.memoryBytes
               ? nullptr
               : context.use()->memory.allocate(bytes, /*isShared=*/false);
  }
  void *allocateCommon(size_t bytes) override {
    // Atomic operations seldom reach the host's memory, so the device's own stands in.
    if (!hardware.hasSharedAtomics)
      return allocate(bytes);
    return context.use()->memory.allocate(bytes, /*isShared=*/true);
  }
  void free(void *data, size_t) noexcept override {
    if (Context::Use use = context.useIfOpen())
      use->memory.free(data);
  }
  void copy(void *destination, const void *source, size_t bytes) override {
    context.use()->commands.copy(destination, source, bytes);
  }
  void copyCommon(void *destination, const void *source, size_t bytes) override {
    if (!hardware.hasSharedAtomics)
      return copy(destination, source, bytes);
    // Or the memory could be freed meanwhile, at exit.
    Context::Use use = context.use();
    std::memcpy(destination, source, bytes);
  }

  std::unique_ptr<Program> build(const DpexModule &module) override {
    return create(
        module, ZE_MODULE_FORMAT_IL_SPIRV,
        {static_cast<const std::byte *>(module.image), static_cast<size_t>(module.imageBytes)});
  }
  std::unique_ptr<Program> load(const DpexModule &module,
                                std::span<const std::byte> binary) override;
  std::unique_ptr<Timer> launch(const Launch &launch) override;
  // An immediate list submits each command as it is appended.
  void flush() override {}
  void wait() override { context.use()->commands.wait(); }
  void close() noexcept override { context.close(); }

private:
  std::unique_ptr<Program> create(const DpexModule &module, ze_module_format_t format,
                                  std::span<const std::byte> input);

  Hardware hardware;
  DeviceInfo description;
  Context context;
};

std::unique_ptr<Program> LevelZeroDriver::create(const DpexModule &module,
                                                 ze_module_format_t format,
                                                 std::span<const std::byte> input) {
  Context::Use use = context.use();
  // Apart from the others, so that a build holds no lock.
  std::list<Kernels> built;
  built.emplace_back(hardware, use->context.get(), module, format, input);
  auto program = std::make_unique<LevelZeroProgram>(context, built.begin());
  std::scoped_lock lock(use->modulesMutex);
  use->modules.splice(use->modules.end(), built);
  return program;
}

std::unique_ptr<Program> LevelZeroDriver::load(const DpexModule &module,
                                               std::span<const std::byte> binary) {
  try {
    return binary.empty() ? nullptr : create(module, ZE_MODULE_FORMAT_NATIVE, binary);
  } catch (const Error &) {
    // If the fault is the device's, building from SPIR-V will report it.
    return nullptr;
  }
}

std::unique_ptr<Timer> LevelZeroDriver::launch(const Launch &launch) {
  Context::Use use = context.use();
  const Kernels::Kernel &kernel =
      static_cast<LevelZeroProgram &>(*launch.program).kernels->prepare(launch, use->memory);
  if (std::cmp_greater(launch.groups, hardware.maxGroups))
    throw Error(Error::Kind::Device,
                std::format("{} needs {} work-groups, but {} launches at most {}", kernel.name,
                            launch.groups, hardware.label, hardware.maxGroups));
  ze_event_handle_t event = use->commands.launch(
      kernel.handle.get(), kernel.name, static_cast<uint32_t>(launch.groups), launch.timed);
  return event ? std::make_unique<LevelZeroTimer>(context, event) : nullptr;
}

} // namespace

std::unique_ptr<Driver> makeDriver(Hardware hardware, DeviceInfo info) {
  return std::make_unique<LevelZeroDriver>(std::move(hardware), std::move(info));
}

} // namespace dpex::runtime::level_zero
