#include "opencl/Kernels.h"

#include <bit>
#include <utility>

namespace dpex::runtime::opencl {

static_assert(std::endian::native == std::endian::little, "a scalar is at the start of its slot");

Kernels::Kernels(const DpexModule &module, std::span<const std::byte> code, Format format,
                 std::string options, Context &context)
    : code(code.begin(), code.end()), format(format), options(std::move(options)) {
  for (const DpexKernel &kernel : std::span(module.kernels, module.kernelCount))
    signatures.push_back({kernel.name, kernel.parameters});
  first = buildFor(context).handle.get();
}

Kernels::Build &Kernels::buildFor(Context &context) {
  if (auto found = builds.find(&context); found != builds.end())
    return found->second;

  cl_int status = CL_SUCCESS;
  ProgramHandle handle;
  const auto *data = reinterpret_cast<const unsigned char *>(code.data());
  size_t size = code.size();
  if (format == Format::Spirv) {
    handle.reset(api().clCreateProgramWithIL(context.handle(), data, size, &status));
    check(status, "clCreateProgramWithIL", context.label);
  } else {
    handle.reset(api().clCreateProgramWithBinary(context.handle(), 1, &context.device, &size, &data,
                                                 nullptr, &status));
    check(status, "clCreateProgramWithBinary", context.label);
  }
  status =
      api().clBuildProgram(handle.get(), 1, &context.device, options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS)
    check(status, "clBuildProgram", context.label,
          queryText("clGetProgramBuildInfo", context.label, api().clGetProgramBuildInfo,
                    handle.get(), context.device, CL_PROGRAM_BUILD_LOG));
  return builds[&context] = {std::move(handle), std::vector<Kernel>(signatures.size())};
}

std::vector<std::byte> Kernels::binary() const {
  size_t size = 0;
  if (api().clGetProgramInfo(first, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) !=
      CL_SUCCESS)
    return {};
  std::vector<std::byte> bytes(size);
  std::byte *data = bytes.data();
  if (api().clGetProgramInfo(first, CL_PROGRAM_BINARIES, sizeof data, static_cast<void *>(&data),
                             nullptr) != CL_SUCCESS)
    return {};
  return bytes;
}

cl_kernel Kernels::prepare(const Launch &launch, Context &context, Memory &memory) {
  const std::string &name = nameOf(launch.kernel);
  const std::string &parameters = signatures[launch.kernel].parameters;
  Build &build = buildFor(context);
  Kernel &kernel = build.kernels[launch.kernel];
  if (!kernel.handle) {
    kernel.arguments.resize(parameters.size());
    cl_int status = CL_SUCCESS;
    kernel.handle.reset(api().clCreateKernel(build.handle.get(), name.c_str(), &status));
    check(status, "clCreateKernel", context.label, name);
  }

  // Setting a few arguments costs as much as the launch, and in a time loop they seldom change.
  for (cl_uint k = 0; k < parameters.size(); ++k) {
    char kind = parameters[k];
    bool isPointer = kind == 'p' || kind == 'f';
    size_t bytes = isPointer ? sizeof(void *) : static_cast<size_t>(kind - '0');
    DpexSlot value = kind == 'f' ? std::bit_cast<DpexSlot>(launch.failure)
                                 : launch.arguments[k] & (UINT64_MAX >> (64 - (8 * bytes)));
    if (kernel.arguments[k] == value)
      continue;
    kernel.arguments[k].reset();
    if (isPointer)
      memory.setArgument(kernel.handle.get(), name, k, std::bit_cast<void *>(value));
    else
      check(api().clSetKernelArg(kernel.handle.get(), k, bytes, &value), "clSetKernelArg",
            context.label, name);
    if (!isPointer || memory.isPlain())
      kernel.arguments[k] = value;
  }
  return kernel.handle.get();
}

} // namespace dpex::runtime::opencl
