#include "cuda/Kernels.h"

#include "cuda/Events.h"
#include "dpex/runtime/Error.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <format>
#include <iterator>

namespace dpex::runtime::cuda {
namespace {

static_assert(std::endian::native == std::endian::little, "a scalar is at the start of its slot");

constexpr size_t logBytes = 16 << 10;

std::string explain(Status status, const char *log) {
  std::string text = log;
  text.erase(text.find_last_not_of(" \n") + 1);
  const char *separator = text.empty() ? "" : "\n";
  if (status == Status::UnsupportedPtxVersion)
    return text + separator + "The driver is too old for this PTX.";
  if (status == Status::JitCompilerNotFound)
    return text + separator + "The driver lacks its compiler, libnvidia-ptxjitcompiler.so.1.";
  return text;
}

/// Aligns each parameter to its size, as PTX does. Gives the end of the last.
size_t pack(const std::string &parameters, const Launch &launch, std::vector<DpexSlot> &buffer) {
  buffer.resize(parameters.size());
  size_t end = 0;
  for (size_t k = 0; k < parameters.size(); ++k) {
    char code = parameters[k];
    size_t bytes = code == 'p' || code == 'f' ? sizeof(DpexSlot) : static_cast<size_t>(code - '0');
    DpexSlot value = code == 'f' ? std::bit_cast<DpexSlot>(launch.failure) : launch.arguments[k];
    size_t start = (end + bytes - 1) / bytes * bytes;
    std::memcpy(reinterpret_cast<std::byte *>(buffer.data()) + start, &value, bytes);
    end = start + bytes;
  }
  return end;
}

} // namespace

// Loading the PTX itself would be shorter, but only the linker gives the cubin out.
std::unique_ptr<Kernels> Kernels::build(Context &context, const DpexModule &code) {
  std::string ptx(static_cast<const char *>(code.image), static_cast<size_t>(code.imageBytes));
  std::string log(logBytes, '\0');
  // The driver writes to these for as long as the link lasts.
  std::array options{JitOption::ErrorLog, JitOption::ErrorLogBytes};
  std::array<void *, 2> values{log.data(), std::bit_cast<void *>(logBytes)};
  auto check = [&](Status status, const char *function) {
    context.check(status, function, explain(status, log.c_str()));
  };

  RawLink created = nullptr;
  check(api().cuLinkCreate(options.size(), options.data(), values.data(), &created),
        "cuLinkCreate");
  Link link(created);
  check(api().cuLinkAddData(link.get(), JitInput::Ptx, ptx.data(), ptx.size() + 1, "dpex.ptx", 0,
                            nullptr, nullptr),
        "cuLinkAddData");
  void *cubin = nullptr;
  size_t bytes = 0;
  check(api().cuLinkComplete(link.get(), &cubin, &bytes), "cuLinkComplete");
  return std::make_unique<Kernels>(context, code,
                                   std::span(static_cast<const std::byte *>(cubin), bytes));
}

std::unique_ptr<Kernels> Kernels::load(Context &context, const DpexModule &code,
                                       std::span<const std::byte> binary) {
  uint64_t bytes = 0;
  if (binary.size() <= sizeof bytes)
    return nullptr;
  std::memcpy(&bytes, binary.last(sizeof bytes).data(), sizeof bytes);
  if (bytes != binary.size() - sizeof bytes)
    return nullptr;
  try {
    return std::make_unique<Kernels>(context, code, binary.first(bytes));
  } catch (const Error &) {
    // If the fault is the device's, building from PTX will report it.
    return nullptr;
  }
}

Kernels::Kernels(Context &context, const DpexModule &code, std::span<const std::byte> cubin)
    : context(context), cubin(cubin.begin(), cubin.end()) {
  for (const DpexKernel &kernel : std::span(code.kernels, code.kernelCount))
    kernels.push_back({kernel.name, kernel.parameters});
  context.check(api().cuModuleLoadData(&module, this->cubin.data()), "cuModuleLoadData");
}

Kernels::~Kernels() {
  if (Context::Use use = context.useIfOpen())
    api().cuModuleUnload(module);
}

std::vector<std::byte> Kernels::binary() const {
  std::vector<std::byte> whole = cubin;
  uint64_t bytes = cubin.size();
  std::ranges::copy(std::as_bytes(std::span(&bytes, 1)), std::back_inserter(whole));
  return whole;
}

const Kernels::Kernel &Kernels::prepare(int64_t index) {
  Kernel &kernel = kernels[static_cast<size_t>(index)];
  if (kernel.function)
    return kernel;
  RawFunction function = nullptr;
  context.check(api().cuModuleGetFunction(&function, module, kernel.name.c_str()),
                "cuModuleGetFunction", "Kernel " + kernel.name);
  context.check(api().cuFuncGetAttribute(&kernel.maxGroupSize,
                                         FunctionAttribute::MaxThreadsPerBlock, function),
                "cuFuncGetAttribute", "Kernel " + kernel.name);
  kernel.function = function;
  return kernel;
}

std::unique_ptr<Timer> Kernels::launch(const Launch &launch) {
  const Kernel &kernel = prepare(launch.kernel);
  if (launch.groupSize > kernel.maxGroupSize)
    throw Error(Error::Kind::Device,
                std::format("{} needs {} items in a work-group, but {} runs it with at most {}",
                            kernel.name, launch.groupSize, context.label(), kernel.maxGroupSize));
  // With all the parameters in one buffer, the driver can compare its size with the kernel's.
  size_t bytes = pack(kernel.parameters, launch, buffer);
  std::array<void *, 5> extra{std::bit_cast<void *>(LaunchSetting::Buffer), buffer.data(),
                              std::bit_cast<void *>(LaunchSetting::BufferBytes), &bytes,
                              std::bit_cast<void *>(LaunchSetting::End)};
  return enqueueTimed(context, launch.timed, [&] {
    context.check(api().cuLaunchKernel(kernel.function, static_cast<unsigned>(launch.groups), 1, 1,
                                       static_cast<unsigned>(launch.groupSize), 1, 1, 0,
                                       context.stream(), nullptr, bytes ? extra.data() : nullptr),
                  "cuLaunchKernel", kernel.name);
  });
}

} // namespace dpex::runtime::cuda
