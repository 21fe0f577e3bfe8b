#ifndef DPEX_RUNTIME_CORE_KEPTSIGNALS_H
#define DPEX_RUNTIME_CORE_KEPTSIGNALS_H

#include <array>
#include <csignal>
#include <cstddef>

namespace dpex::runtime {

/// Puts the process's signal handlers back at the end of a scope. Loading PoCL installs LLVM's,
/// which swallow SIGUSR1, and at any other signal undo each handler that was set since.
///
/// The signals of faults are left out, since drivers do their work in those handlers.
class KeptSignals {
public:
  KeptSignals() {
    for (size_t k = 0; k < numbers.size(); ++k)
      sigaction(numbers[k], nullptr, &actions[k]);
  }
  KeptSignals(const KeptSignals &) = delete;
  KeptSignals &operator=(const KeptSignals &) = delete;
  ~KeptSignals() {
    for (size_t k = 0; k < numbers.size(); ++k)
      sigaction(numbers[k], &actions[k], nullptr);
  }

private:
  static constexpr std::array numbers{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                      SIGPIPE, SIGXCPU, SIGXFSZ, SIGABRT, SIGTRAP, SIGSYS};
  std::array<struct sigaction, numbers.size()> actions{};
};

} // namespace dpex::runtime

#endif
