#include "opencl/OpenCLDriver.h"

#include "dpex/runtime/Error.h"
#include "opencl/Memory.h"

#include <bit>
#include <cstring>
#include <utility>

namespace dpex::runtime::opencl {
namespace {

static_assert(std::endian::native == std::endian::little, "a scalar is at the start of its slot");

struct OpenCLProgram final : Program {
  struct Kernel {
    std::string name;
    std::string parameters;
    KernelHandle handle; ///< Made at its first launch: some kernels only ever run inline.
  };

  std::vector<std::byte> binary() const override {
    size_t size = 0;
    if (api().clGetProgramInfo(handle.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                               nullptr) != CL_SUCCESS)
      return {};
    std::vector<std::byte> bytes(size);
    std::byte *data = bytes.data();
    if (api().clGetProgramInfo(handle.get(), CL_PROGRAM_BINARIES, sizeof data,
                               static_cast<void *>(&data), nullptr) != CL_SUCCESS)
      return {};
    return bytes;
  }

  ProgramHandle handle;
  std::vector<Kernel> kernels;
};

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

class OpenCLDriver final : public Driver {
public:
  OpenCLDriver(cl_device_id device, DeviceInfo info, MemoryModel model)
      : device(device), description(std::move(info)),
        label(description.name + " (" + description.platform + ")"), context(device, label),
        memory(makeMemory(context, model)) {}

  const DeviceInfo &info() const override { return description; }

  void *allocate(size_t bytes) override { return memory->allocate(bytes, /*isCommon=*/false); }
  void *allocateCommon(size_t bytes, Residence) override {
    return memory->allocate(bytes, /*isCommon=*/true);
  }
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

  std::unique_ptr<Program> build(const DpexModule &module) override;
  std::unique_ptr<Program> load(const DpexModule &module,
                                std::span<const std::byte> binary) override;
  std::unique_ptr<Timer> launch(const Launch &launch) override;
  void flush() override { check(api().clFlush(context.queue()), "clFlush", label); }
  void wait() override { check(api().clFinish(context.queue()), "clFinish", label); }

private:
  std::unique_ptr<Program> compile(const DpexModule &module, ProgramHandle handle) const;
  void setArguments(const OpenCLProgram::Kernel &kernel, const Launch &launch) const;

  cl_device_id device;
  DeviceInfo description;
  std::string label;
  Context context;
  std::unique_ptr<Memory> memory;
};

std::unique_ptr<Program> OpenCLDriver::build(const DpexModule &module) {
  cl_int status = CL_SUCCESS;
  ProgramHandle handle(api().clCreateProgramWithIL(
      context.handle(), module.image, static_cast<size_t>(module.imageBytes), &status));
  check(status, "clCreateProgramWithIL", label);
  return compile(module, std::move(handle));
}

std::unique_ptr<Program> OpenCLDriver::load(const DpexModule &module,
                                            std::span<const std::byte> binary) {
  const auto *data = reinterpret_cast<const unsigned char *>(binary.data());
  size_t size = binary.size();
  try {
    ProgramHandle handle(api().clCreateProgramWithBinary(context.handle(), 1, &device, &size, &data,
                                                         nullptr, nullptr));
    return handle ? compile(module, std::move(handle)) : nullptr;
  } catch (const Error &) {
    // If the fault is the device's, building from SPIR-V will report it.
    return nullptr;
  }
}

std::unique_ptr<Program> OpenCLDriver::compile(const DpexModule &module,
                                               ProgramHandle handle) const {
  auto program = std::make_unique<OpenCLProgram>();
  program->handle = std::move(handle);
  const char *options = description.buildOptions.c_str();
  cl_int status =
      api().clBuildProgram(program->handle.get(), 1, &device, options, nullptr, nullptr);
  if (status != CL_SUCCESS)
    check(status, "clBuildProgram", label,
          queryText(api().clGetProgramBuildInfo, program->handle.get(), device,
                    CL_PROGRAM_BUILD_LOG));

  for (int64_t k = 0; k < module.kernelCount; ++k)
    program->kernels.push_back({module.kernels[k].name, module.kernels[k].parameters, nullptr});
  return program;
}

void OpenCLDriver::setArguments(const OpenCLProgram::Kernel &kernel, const Launch &launch) const {
  for (cl_uint k = 0; k < kernel.parameters.size(); ++k) {
    char code = kernel.parameters[k];
    if (code == 'p' || code == 'f') {
      void *pointer = code == 'f' ? launch.failure : std::bit_cast<void *>(launch.arguments[k]);
      memory->setArgument(kernel.handle.get(), kernel.name, k, pointer);
    } else {
      auto bytes = static_cast<size_t>(code - '0');
      check(api().clSetKernelArg(kernel.handle.get(), k, bytes, &launch.arguments[k]),
            "clSetKernelArg", label, kernel.name);
    }
  }
}

std::unique_ptr<Timer> OpenCLDriver::launch(const Launch &launch) {
  auto &program = static_cast<OpenCLProgram &>(*launch.program);
  OpenCLProgram::Kernel &kernel = program.kernels[static_cast<size_t>(launch.kernel)];
  if (!kernel.handle) {
    cl_int status = CL_SUCCESS;
    kernel.handle.reset(api().clCreateKernel(program.handle.get(), kernel.name.c_str(), &status));
    check(status, "clCreateKernel", label, kernel.name);
  }
  setArguments(kernel, launch);

  auto groupSize = static_cast<size_t>(launch.groupSize);
  size_t items = static_cast<size_t>(launch.groups) * groupSize;
  cl_event event = nullptr;
  check(api().clEnqueueNDRangeKernel(context.queue(), kernel.handle.get(), 1, nullptr, &items,
                                     &groupSize, 0, nullptr, launch.timed ? &event : nullptr),
        "clEnqueueNDRangeKernel", label, kernel.name);
  return event ? std::make_unique<OpenCLTimer>(EventHandle(event)) : nullptr;
}

} // namespace

std::unique_ptr<Driver> makeDriver(cl_device_id device, DeviceInfo info, MemoryModel model) {
  return std::make_unique<OpenCLDriver>(device, std::move(info), model);
}

} // namespace dpex::runtime::opencl
