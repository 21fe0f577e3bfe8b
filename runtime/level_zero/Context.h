// All that the backend holds on one device, and the rule for when it may be used.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_CONTEXT_H
#define DPEX_RUNTIME_LEVEL_ZERO_CONTEXT_H

#include "level_zero/CommandList.h"
#include "level_zero/Kernels.h"
#include "level_zero/Memory.h"

#include <sys/types.h>

#include <list>
#include <memory>
#include <mutex>
#include <shared_mutex>

namespace dpex::runtime::level_zero {

/// Members go in the reverse of this order, which is one that the API allows.
struct Resources {
  explicit Resources(const Hardware &hardware);

  ContextHandle context;
  Memory memory;
  std::mutex modulesMutex;
  std::list<Kernels> modules;
  CommandList commands;
};

/// Creates the resources at first use, and destroys them at exit. Arrays, programs and timers may
/// outlive them, and other threads may still be at work.
class Context {
public:
  /// Keeps the resources alive for a scope.
  class Use {
  public:
    Resources *operator->() const { return resources; }
    explicit operator bool() const { return resources != nullptr; }

  private:
    friend class Context;

    std::shared_lock<std::shared_mutex> lock;
    Resources *resources = nullptr;
  };

  explicit Context(const Hardware &hardware);

  /// Throws after `close`, or in a forked process.
  Use use();
  /// For clean-up of something that `use` led to. It is empty where that would throw.
  Use useIfOpen() noexcept;
  void close() noexcept;

private:
  const Hardware &hardware;
  pid_t process;
  std::shared_mutex lifetime;
  bool isClosed = false;
  std::mutex creation;
  std::unique_ptr<Resources> resources;
};

} // namespace dpex::runtime::level_zero

#endif
