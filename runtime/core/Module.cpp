#include "dpex/runtime/Module.h"

#include "core/OneKernel.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <iterator>
#include <new>
#include <string_view>
#include <tuple>
#include <utility>

namespace dpex::runtime {

/// A driver builds this much in about 100 ms, and each further build costs it 11 ms.
static constexpr int64_t largeImageBytes = 10'000;

static void checkImageSuits(const DpexModule &code, const Device &device) {
  bool isPtx = dpexImageIsPtx(&code) != 0;
  if (isPtx != (device.info().computeCapability != 0))
    throw Error(Error::Kind::Module, std::format("the module's kernels are {}, which {} cannot run",
                                                 isPtx ? "PTX" : "SPIR-V", device.spec()));
}

/// Keeps a program for good, where a leak checker sees that it was not lost. A lock would not
/// survive a fork.
static void abandon(std::unique_ptr<Program> program) {
  struct Abandoned {
    Program *program;
    Abandoned *earlier;
  };
  static std::atomic<Abandoned *> latest;
  if (auto *node = new (std::nothrow) Abandoned{program.get(), nullptr})
    node->earlier = latest.exchange(node);
  std::ignore = program.release();
}

Module::Module(const DpexModule &code) : compiled(code) {
  if (code.abiVersion < 1 || code.abiVersion > DPEX_ABI_VERSION)
    throw Error(Error::Kind::Module,
                std::format("the module was compiled for ABI version {}, but this runtime has {}",
                            code.abiVersion, DPEX_ABI_VERSION));
}

Module::~Module() {
  // Queued launches need their program, and a driver that is gone cannot free one.
  for (auto &[device, own] : parts)
    for (Part &part : own)
      if (part.program && (device->queue().isClosed() || !device->queue().tryWait()))
        abandon(std::move(part.program));
}

bool Module::isBuiltByKernel(const Device &device) const {
  return device.info().buildsByKernel && compiled.kernelCount > 1 &&
         compiled.imageBytes > largeImageBytes;
}

std::vector<Module::Part> &Module::partsFor(Device &device) {
  size_t count = isBuiltByKernel(device) ? compiled.kernelCount : 1;
  return parts.try_emplace(&device, count).first->second;
}

Program *Module::obtain(Device &device, int64_t kernel, bool mayBeAbsent) {
  std::scoped_lock lock(mutex);
  checkImageSuits(compiled, device);
  Part &part = partsFor(device)[isBuiltByKernel(device) ? kernel : 0];
  if (!part.program && !part.stored.empty())
    part.program = device.queue().load(compiled, std::exchange(part.stored, {}));
  if (part.program)
    return part.program.get();

  DpexModule code = compiled;
  std::vector<uint32_t> image;
  if (isBuiltByKernel(device)) {
    image = extractKernel(
        {static_cast<const std::byte *>(code.image), static_cast<size_t>(code.imageBytes)},
        code.kernels[kernel].name);
    if (image.empty() && mayBeAbsent)
      return nullptr;
  }
  // Otherwise the driver says what is wrong with the whole.
  if (!image.empty()) {
    code.image = image.data();
    code.imageBytes = static_cast<int64_t>(std::span(image).size_bytes());
  }
  part.program = device.queue().build(code);
  if (&device == sharedDevice)
    isBinaryNew = true;
  return part.program.get();
}

Program &Module::programFor(Device &device, int64_t kernel) {
  return *obtain(device, kernel, /*mayBeAbsent=*/false);
}

void Module::buildAll(Device &device) {
  // A kernel that only ever runs inline is not in the image.
  for (int64_t kernel = 0; kernel < compiled.kernelCount; ++kernel)
    obtain(device, kernel, /*mayBeAbsent=*/true);
}

// The binary of a module that is built by kernel has each one's size, and then its bytes.
void Module::shareBinary(Device &device, std::span<const std::byte> stored) {
  std::scoped_lock lock(mutex);
  sharedDevice = &device;
  for (Part &part : partsFor(device)) {
    uint64_t size = stored.size();
    if (isBuiltByKernel(device)) {
      if (stored.size() < sizeof size)
        return;
      std::memcpy(&size, stored.data(), sizeof size);
      stored = stored.subspan(sizeof size);
    }
    if (size > stored.size())
      return;
    part.stored.assign(stored.data(), stored.data() + size);
    stored = stored.subspan(size);
  }
}

std::vector<std::byte> Module::takeNewBinary() {
  if (!isBinaryNew.exchange(false) || sharedDevice->queue().isClosed())
    return {};
  std::scoped_lock lock(mutex);
  std::vector<std::byte> whole;
  try {
    for (const Part &part : partsFor(*sharedDevice)) {
      std::vector<std::byte> binary = part.program ? part.program->binary() : part.stored;
      if (uint64_t size = binary.size(); isBuiltByKernel(*sharedDevice))
        std::ranges::copy(std::as_bytes(std::span(&size, 1)), std::back_inserter(whole));
      whole.insert(whole.end(), binary.begin(), binary.end());
    }
  } catch (const Error &) {
    // The kernels work all the same.
    return {};
  }
  return whole;
}

CheckFailure Module::describe(const DpexFailure &failure) const {
  if (failure.site < 1 || failure.site > compiled.siteCount)
    throw Error(Error::Kind::Module, std::format("check {} failed, but the module has only {}",
                                                 failure.site, compiled.siteCount));
  const DpexSite &site = compiled.sites[failure.site - 1];
  std::string message;
  size_t used = 0;
  for (std::string_view rest = site.message; !rest.empty();) {
    bool isValue = rest.starts_with("{}") && used < DPEX_MAX_FAILURE_VALUES;
    if (isValue)
      message += std::to_string(failure.values[used++]);
    else
      message += rest.front();
    rest.remove_prefix(isValue || rest.starts_with("{{") || rest.starts_with("}}") ? 2 : 1);
  }
  return {site, message};
}

} // namespace dpex::runtime
