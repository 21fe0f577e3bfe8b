#include "dpex/runtime/Module.h"

#include <format>
#include <string_view>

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
  auto found = programs.find(&device);
  if (found == programs.end())
    found = programs.emplace(&device, device.queue().build(compiled)).first;
  return *found->second;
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
