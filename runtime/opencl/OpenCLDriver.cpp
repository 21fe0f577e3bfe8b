#include "opencl/OpenCLDriver.h"

#include "dpex/runtime/Error.h"
#include "dpex/runtime/Threads.h"
#include "opencl/Kernels.h"
#include "opencl/Memory.h"
#include "opencl/TeamQueue.h"

#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

namespace dpex::runtime::opencl {
namespace {

/// SPIR-V 1.0 with one kernel, which does nothing.
constexpr auto emptyModule = std::to_array<uint32_t>({
    0x07230203, 0x00010000, 0, 5,   0, // the header
    0x00020011, 4,                     // OpCapability Addresses
    0x00020011, 6,                     // OpCapability Kernel
    0x0003000e, 2,          2,         // OpMemoryModel Physical64 OpenCL
    0x0004000f, 6,          1, 'k',    // OpEntryPoint Kernel %1 "k"
    0x00020013, 2,                     // %2 = OpTypeVoid
    0x00030021, 3,          2,         // %3 = OpTypeFunction %2
    0x00050036, 2,          1, 0,   3, // %1 = OpFunction %2 None %3
    0x000200f8, 4,                     // %4 = OpLabel
    0x000100fd,                        // OpReturn
    0x00010038,                        // OpFunctionEnd
});

class OpenCLTimer final : public Timer {
public:
  explicit OpenCLTimer(EventHandle event) : event(std::move(event)) {}

  std::optional<double> seconds() noexcept override {
    cl_event raw = event.get();
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (api().clWaitForEvents(1, &raw) != CL_SUCCESS || !read(CL_PROFILING_COMMAND_START, start) ||
        !read(CL_PROFILING_COMMAND_END, end))
      return std::nullopt;
    return static_cast<double>(end - start) * 1e-9;
  }

private:
  bool read(cl_profiling_info moment, cl_ulong &nanoseconds) const {
    return api().clGetEventProfilingInfo(event.get(), moment, sizeof nanoseconds, &nanoseconds,
                                         nullptr) == CL_SUCCESS;
  }

  EventHandle event;
};

class StoppedTimer final : public Timer {
public:
  explicit StoppedTimer(double taken) : taken(taken) {}

  std::optional<double> seconds() noexcept override { return taken; }

private:
  double taken;
};

class OpenCLDriver final : public Driver {
public:
  OpenCLDriver(cl_device_id device, DeviceInfo info, MemoryModel model)
      : description(std::move(info)), label(description.name + " (" + description.platform + ")"),
        context(device, label), memory(makeMemory(context, model)) {}

  const DeviceInfo &info() const override { return description; }

  void *allocate(size_t bytes) override { return memory->allocate(bytes, /*isCommon=*/false); }
  void *allocateCommon(size_t bytes) override { return memory->allocate(bytes, /*isCommon=*/true); }
  void free(void *data, size_t bytes) noexcept override { memory->free(data, bytes); }
  void copy(void *destination, const void *source, size_t bytes) override {
    memory->copy(destination, source, bytes);
  }
  void copyCommon(void *destination, const void *source, size_t bytes) override {
    if (memory->mapsCommon())
      std::memcpy(destination, source, bytes);
    else
      memory->copy(destination, source, bytes);
  }

  void warmUp() override;
  std::unique_ptr<Program> build(const DpexModule &module) override;
  std::unique_ptr<Program> load(const DpexModule &module,
                                std::span<const std::byte> binary) override;
  std::unique_ptr<Timer> launch(const Launch &launch) override;
  void flush() override {
    if (Context *busy = active)
      check(api().clFlush(busy->queue()), "clFlush", label);
  }
  void wait() override {
    if (Context *busy = active)
      check(api().clFinish(busy->queue()), "clFinish", label);
  }

private:
  Context &contextWithinLimit();
  void switchTo(Context *next);
  std::unique_ptr<Timer> runOnTeam(const Launch &launch);
  std::unique_ptr<Program> compile(const DpexModule &module, std::span<const std::byte> code,
                                   Kernels::Format format);

  DeviceInfo description;
  std::string label;
  Context context;
  std::unique_ptr<Memory> memory;
  TeamQueue team{context};

  std::mutex partsMutex;
  /// By their number of compute units. Null where the driver cannot make one.
  std::map<int64_t, std::unique_ptr<Context>> parts;
  std::atomic<Context *> active = nullptr; ///< The only one whose queue may hold work.
  std::atomic<bool> isWarm = false;
};

/// A sub-device bounds the threads of our kernels alone, and at any time, where the drivers' own
/// variables bind the whole process once. It needs a context, which plain memory does not mind.
Context &OpenCLDriver::contextWithinLimit() {
  int64_t units = memory->isPlain() ? threadLimit() : description.computeUnits;
  if (units >= description.computeUnits)
    return context;
  std::scoped_lock lock(partsMutex);
  auto [entry, isNew] = parts.try_emplace(units);
  std::array<cl_device_partition_property, 4> counts{CL_DEVICE_PARTITION_BY_COUNTS, units,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  cl_device_id part = nullptr;
  if (isNew &&
      api().clCreateSubDevices(context.device, counts.data(), 1, &part, nullptr) == CL_SUCCESS)
    entry->second = std::make_unique<Context>(DeviceHandle(part), context);
  return entry->second ? *entry->second : context;
}

std::unique_ptr<Program> OpenCLDriver::compile(const DpexModule &module,
                                               std::span<const std::byte> code,
                                               Kernels::Format format) {
  isWarm = true;
  return std::make_unique<Kernels>(module, code, format, description.buildOptions,
                                   description.runsOnCaller ? context : contextWithinLimit());
}

void OpenCLDriver::warmUp() {
  DpexModule module{};
  module.abiVersion = DPEX_ABI_VERSION;
  if (!isWarm)
    compile(module, std::as_bytes(std::span(emptyModule)), Kernels::Format::Spirv);
}

std::unique_ptr<Program> OpenCLDriver::build(const DpexModule &module) {
  std::span image(static_cast<const std::byte *>(module.image), module.imageBytes);
  return compile(module, image, Kernels::Format::Spirv);
}

std::unique_ptr<Program> OpenCLDriver::load(const DpexModule &module,
                                            std::span<const std::byte> binary) {
  try {
    return compile(module, binary, Kernels::Format::Binary);
  } catch (const Error &) {
    // If the fault is the device's, building from SPIR-V will report it.
    return nullptr;
  }
}

void OpenCLDriver::switchTo(Context *next) {
  if (next == active)
    return;
  wait();
  active = next;
}

std::unique_ptr<Timer> OpenCLDriver::runOnTeam(const Launch &launch) {
  auto &kernels = static_cast<Kernels &>(*launch.program);
  switchTo(nullptr);
  double &seconds = kernels.lastSeconds(launch.kernel);
  seconds = team.run(kernels.prepare(launch, context, *memory), kernels.nameOf(launch.kernel),
                     launch.groups, seconds);
  return launch.timed ? std::make_unique<StoppedTimer>(seconds) : nullptr;
}

std::unique_ptr<Timer> OpenCLDriver::launch(const Launch &launch) {
  auto &kernels = static_cast<Kernels &>(*launch.program);
  if (description.runsOnCaller && launch.groupSize == 1)
    return runOnTeam(launch);
  Context &chosen = contextWithinLimit();
  // A context that cannot be opened must not become the one to wait for.
  cl_command_queue queue = chosen.queue();
  switchTo(&chosen);
  cl_kernel kernel = kernels.prepare(launch, chosen, *memory);

  auto groupSize = static_cast<size_t>(launch.groupSize);
  size_t items = static_cast<size_t>(launch.groups) * groupSize;
  cl_event event = nullptr;
  check(api().clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &groupSize, 0, nullptr,
                                     launch.timed ? &event : nullptr),
        "clEnqueueNDRangeKernel", label, kernels.nameOf(launch.kernel));
  return event ? std::make_unique<OpenCLTimer>(EventHandle(event)) : nullptr;
}

} // namespace

std::unique_ptr<Driver> makeDriver(cl_device_id device, DeviceInfo info, MemoryModel model) {
  return std::make_unique<OpenCLDriver>(device, std::move(info), model);
}

} // namespace dpex::runtime::opencl
