// Ctrl-C in compiled code.
#ifndef DPEX_BINDINGS_RUNTIME_INTERRUPTS_H
#define DPEX_BINDINGS_RUNTIME_INTERRUPTS_H

#include "Support.h"
#include "dpex/runtime/Call.h"

#include <optional>

namespace dpex::bindings {

/// Python runs signal handlers only on its main thread. Others never take the GIL to look for them.
bool isMainThread();

/// Python cannot run a handler while the main thread is in a kernel. So a handler in C goes in
/// front of Python's, and ends the kernel if it knows that a KeyboardInterrupt will follow.
class SigintStopper final : public runtime::KernelStopper {
public:
  /// The scope is that in which the call will run.
  explicit SigintStopper(std::optional<WithoutGil> &scope) : scope(scope) {}
  SigintStopper(const SigintStopper &) = delete;
  SigintStopper &operator=(const SigintStopper &) = delete;
  ~SigintStopper() override {
    if (isWatching)
      unwatch();
  }

  bool watch(DpexFailure &record) override;
  void unwatch() noexcept override;

private:
  /// Tells whether it had to.
  bool install();

  std::optional<WithoutGil> &scope;
  bool isWatching = false;
  bool hasLooked = false;
};

void setUpInterrupts();

} // namespace dpex::bindings

#endif
