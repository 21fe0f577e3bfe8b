#include "level_zero/Context.h"

#include "dpex/runtime/Error.h"

#include <unistd.h>

namespace dpex::runtime::level_zero {

static ContextHandle createContext(const Hardware &hardware) {
  auto request = tagged<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  ze_context_handle_t context = nullptr;
  check(api().zeContextCreate(hardware.driver, &request, &context), "zeContextCreate",
        hardware.label);
  return ContextHandle(context);
}

Resources::Resources(const Hardware &hardware)
    : context(createContext(hardware)), memory(hardware, context.get()),
      commands(hardware, context.get()) {}

Context::Context(const Hardware &hardware) : hardware(hardware), process(getpid()) {}

Context::Use Context::useIfOpen() noexcept {
  Use use;
  // Before the locks, which a thread lost in a fork may hold.
  if (getpid() != process)
    return use;
  use.lock = std::shared_lock(lifetime);
  std::scoped_lock lock(creation);
  use.resources = resources.get();
  return use;
}

Context::Use Context::use() {
  Use use = useIfOpen();
  if (use)
    return use;
  if (!use.lock || isClosed)
    throw Error(Error::Kind::Device, hardware.label + " cannot be used: the process " +
                                         (use.lock ? "is exiting" : "was forked"));
  std::scoped_lock lock(creation);
  if (!resources)
    resources = std::make_unique<Resources>(hardware);
  use.resources = resources.get();
  return use;
}

void Context::close() noexcept {
  std::scoped_lock lock(lifetime);
  isClosed = true;
  resources.reset();
}

} // namespace dpex::runtime::level_zero
