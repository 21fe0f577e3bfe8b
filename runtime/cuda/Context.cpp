#include "cuda/Context.h"

#include "dpex/runtime/Error.h"

#include <unistd.h>

#include <format>
#include <utility>

namespace dpex::runtime::cuda {

static constexpr std::string_view consequence =
    "Its arrays are lost, and no library can use the device until the process starts again";

void Context::Pop::operator()(RawContext) const noexcept {
  RawContext popped = nullptr;
  api().cuCtxPopCurrent(&popped);
}

Context::Context(RawDevice device, std::string label)
    : device(device), name(std::move(label)), process(getpid()) {}

Context::~Context() {
  if (Use use = useIfOpen())
    api().cuStreamDestroy(ownStream);
  close();
}

void Context::refuse(std::string_view cause) const {
  throw Error(Error::Kind::Device, std::format("{} cannot be used: {}", name, cause));
}

Context::Use Context::use() {
  // Before the locks, which a thread lost in a fork may hold.
  if (getpid() != process)
    refuse("the process was forked");
  if (isPoisoned)
    refuse(std::format("its context was poisoned when {}. {}", poison, consequence));
  Use use;
  use.lock = std::shared_lock(lifetime);
  if (isClosed)
    refuse("the process is exiting");
  if (isReady)
    push(use);
  else
    open(use);
  return use;
}

Context::Use Context::useIfOpen() noexcept {
  // Without it the caller leaks what it came to free, which one passing fault should not cost.
  for (int attempt = 0; attempt < 2 && isReady; ++attempt) {
    try {
      return use();
    } catch (const std::exception &) {
      continue;
    }
  }
  return {};
}

void Context::push(Use &use) {
  check(api().cuCtxPushCurrent(primary), "cuCtxPushCurrent");
  use.current.reset(primary);
}

void Context::open(Use &use) {
  std::scoped_lock lock(creation);
  if (!primary) {
    RawContext retained = nullptr;
    check(api().cuDevicePrimaryCtxRetain(&retained, device), "cuDevicePrimaryCtxRetain");
    primary = retained;
  }
  push(use);
  if (isReady)
    return;
  // Without flags it takes turns with the legacy default stream, where CuPy and PyTorch work.
  check(api().cuStreamCreate(&ownStream, 0), "cuStreamCreate");
  isReady = true;
}

void Context::close() noexcept {
  if (getpid() != process)
    return;
  std::scoped_lock lock(lifetime);
  isClosed = true;
  if (std::exchange(primary, nullptr))
    api().cuDevicePrimaryCtxRelease(device);
}

void Context::check(Status status, std::string_view function, std::string_view detail) {
  if (status == Status::Success)
    return;
  std::string failure = describeFailure(status, function);
  std::string message = std::format("{} on {}", failure, name);
  if (poisonsContext(status)) {
    std::call_once(poisoning, [&] { poison = failure; });
    isPoisoned = true;
    // The fault may be that of any earlier kernel, so the detail would mislead.
    message += std::format(". That has poisoned the context. {}", consequence);
  } else if (!detail.empty()) {
    message += std::format(":\n{}", detail);
  }
  throw Error(Error::Kind::Device, message);
}

} // namespace dpex::runtime::cuda
