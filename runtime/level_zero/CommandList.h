// An immediate command list that runs its commands in order, for any number of threads.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_COMMANDLIST_H
#define DPEX_RUNTIME_LEVEL_ZERO_COMMANDLIST_H

#include "level_zero/Events.h"

#include <mutex>
#include <optional>
#include <string_view>

namespace dpex::runtime::level_zero {

/// Barriers keep the order. The flag that asks a driver to keep it came only with version 1.7.
class CommandList {
public:
  CommandList(const Hardware &hardware, ze_context_handle_t context);

  /// If `timed`, gives an event for `finishTiming`.
  ze_event_handle_t launch(ze_kernel_handle_t kernel, std::string_view name, uint32_t groups,
                           bool timed);
  /// Waits for the launch, and takes the event back.
  std::optional<double> finishTiming(ze_event_handle_t event) noexcept;
  /// Returns when it is done, so the host's side of it need not outlive the call.
  void copy(void *destination, const void *source, size_t bytes);
  void wait();

private:
  /// Appends a command after all earlier ones.
  template <typename Append>
  void inOrder(Append append);
  void finish(ze_event_handle_t event);

  const Hardware &hardware;
  Events signals;
  Events timestamps;

  std::mutex mutex;
  CommandListHandle list;
  bool needsBarrier = false;
};

} // namespace dpex::runtime::level_zero

#endif
