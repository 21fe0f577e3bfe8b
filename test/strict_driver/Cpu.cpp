#include "Cpu.h"

#include "Entry.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <format>
#include <vector>

namespace dpex::strict::cpu {
namespace {

// These last as long as the process.
cl_device_id device = nullptr;
cl_context context = nullptr;
cl_command_queue queue = nullptr;

std::atomic<bool> running = false;

struct Built {
  std::vector<uint32_t> spirv;
  bool roundsCorrectly = false;
  Program program;
};

void check(cl_int status, const char *function) {
  if (status != CL_SUCCESS)
    throw Refusal{ZE_RESULT_ERROR_UNKNOWN, std::format("{} failed with {}", function, status)};
}

cl_device_id findDevice() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  for (cl_platform_id platform : std::span(platforms).first(std::min<size_t>(count, 16))) {
    std::array<char, 256> name{};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    cl_device_id found = nullptr;
    if (std::string_view(name.data()).starts_with("Intel") &&
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &found, nullptr) == CL_SUCCESS)
      return found;
  }
  throw Refusal{ZE_RESULT_ERROR_UNINITIALIZED, "Intel's OpenCL runtime for CPUs was not found"};
}

cl_int setArgument(cl_kernel kernel, cl_uint index, const Argument &argument) {
  if (argument.kind == Argument::Kind::Pointer)
    return clSetKernelArgSVMPointer(kernel, index, std::bit_cast<void *>(argument.bits));
  return clSetKernelArg(kernel, index, argument.size,
                        argument.kind == Argument::Kind::Value ? &argument.bits : nullptr);
}

} // namespace

void open() {
  if (queue)
    return;
  // The vectoriser of Intel's runtime 2025.3 miscounts some loops.
  setenv("CL_CONFIG_CPU_VECTORIZER_MODE", "1", /*replace=*/0);
  device = findDevice();
  cl_int status = CL_SUCCESS;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  queue = clCreateCommandQueueWithProperties(context, device, nullptr, &status);
  check(status, "clCreateCommandQueueWithProperties");
}

Program build(std::span<const uint32_t> spirv, bool roundsCorrectly, std::string &log) {
  // A test of faults builds one module hundreds of times.
  static auto &last = *new Built;
  if (last.program && last.roundsCorrectly == roundsCorrectly &&
      std::ranges::equal(last.spirv, spirv))
    return last.program;
  cl_int status = CL_SUCCESS;
  Program program(clCreateProgramWithIL(context, spirv.data(), spirv.size_bytes(), &status),
                  Releaser());
  check(status, "clCreateProgramWithIL");
  cl_device_fp_config float32 = 0;
  clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof float32, &float32, nullptr);
  const char *options = roundsCorrectly && (float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
                            ? "-cl-fp32-correctly-rounded-divide-sqrt"
                            : "";
  if (clBuildProgram(program.get(), 1, &device, options, nullptr, nullptr) == CL_SUCCESS) {
    last = {{spirv.begin(), spirv.end()}, roundsCorrectly, program};
    return program;
  }
  size_t size = 0;
  clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  log.resize(size);
  clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return nullptr;
}

Kernel createKernel(const Program &program, const std::string &name) {
  cl_int status = CL_SUCCESS;
  Kernel kernel(clCreateKernel(program.get(), name.c_str(), &status));
  check(status, "clCreateKernel");
  return kernel;
}

size_t countLocalBytes(const Kernel &kernel) {
  cl_ulong bytes = 0;
  check(clGetKernelWorkGroupInfo(kernel.get(), device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                 &bytes, nullptr),
        "clGetKernelWorkGroupInfo");
  return bytes;
}

void run(const Kernel &kernel, std::span<const Argument> arguments, std::array<size_t, 3> groups,
         std::array<size_t, 3> groupSize) {
  for (cl_uint k = 0; k < arguments.size(); ++k)
    check(setArgument(kernel.get(), k, arguments[k]), "clSetKernelArg");
  std::array<size_t, 3> items{};
  std::ranges::transform(groups, groupSize, items.begin(), std::multiplies());
  running = true;
  cl_int status = clEnqueueNDRangeKernel(queue, kernel.get(), 3, nullptr, items.data(),
                                         groupSize.data(), 0, nullptr, nullptr);
  if (status == CL_SUCCESS)
    status = clFinish(queue);
  running = false;
  check(status, "clEnqueueNDRangeKernel");
}

bool isRunning() { return running; }

} // namespace dpex::strict::cpu
