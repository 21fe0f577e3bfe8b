// Runs SPIR-V on Intel's OpenCL runtime for CPUs.
#ifndef DPEX_TEST_STRICT_DRIVER_CPU_H
#define DPEX_TEST_STRICT_DRIVER_CPU_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <array>
#include <memory>
#include <span>
#include <string>

namespace dpex::strict::cpu {

struct Releaser {
  void operator()(cl_program program) const { clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
};
using Program = std::shared_ptr<_cl_program>;
using Kernel = std::unique_ptr<_cl_kernel, Releaser>;

struct Argument {
  enum class Kind { Value, Pointer, LocalMemory };

  Kind kind = Kind::Value;
  size_t size = 0;
  uint64_t bits = 0;
};

void open();

/// Null if the build fails, and then `log` says why.
Program build(std::span<const uint32_t> spirv, bool roundsCorrectly, std::string &log);

Kernel createKernel(const Program &program, const std::string &name);

size_t countLocalBytes(const Kernel &kernel);

/// Returns when the kernel has finished.
void run(const Kernel &kernel, std::span<const Argument> arguments, std::array<size_t, 3> groups,
         std::array<size_t, 3> groupSize);

bool isRunning();

} // namespace dpex::strict::cpu

#endif
