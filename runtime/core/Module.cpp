#include "dpex/runtime/Module.h"

#include <format>
#include <string_view>
#include <utility>

namespace dpex::runtime {

Module::Module(const DpexModule &code) : compiled(code) {
  if (code.abiVersion < 1 || code.abiVersion > DPEX_ABI_VERSION)
    throw Error(Error::Kind::Module,
                std::format("the module was compiled for ABI version {}, but this runtime has {}",
                            code.abiVersion, DPEX_ABI_VERSION));
}

Module::~Module() {
  // Queued launches need their program, and a driver that is gone cannot free one.
  for (auto &[device, program] : programs)
    if (device->queue().isClosed() || !device->queue().tryWait()) [[maybe_unused]]
      Program *abandoned = program.release();
}

Program &Module::programFor(Device &device) {
  std::scoped_lock lock(mutex);
  if (auto found = programs.find(&device); found != programs.end())
    return *found->second;
  bool isShared = &device == sharedDevice;
  std::unique_ptr<Program> program;
  if (isShared && !storedBinary.empty())
    program = device.queue().load(compiled, std::exchange(storedBinary, {}));
  bool isNew = !program;
  if (isNew)
    program = device.queue().build(compiled);
  Program &kept = *programs.emplace(&device, std::move(program)).first->second;
  if (isShared && isNew)
    newlyBuilt = &kept;
  return kept;
}

void Module::shareBinary(Device &device, std::span<const std::byte> stored) {
  std::scoped_lock lock(mutex);
  sharedDevice = &device;
  storedBinary.assign(stored.begin(), stored.end());
}

std::vector<std::byte> Module::takeNewBinary() {
  Program *program = newlyBuilt.exchange(nullptr);
  if (!program || sharedDevice->queue().isClosed())
    return {};
  try {
    return program->binary();
  } catch (const Error &) {
    // The kernels work all the same.
    return {};
  }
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
