// Lends out events that the host can wait for, and resets them for their next use.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_EVENTS_H
#define DPEX_RUNTIME_LEVEL_ZERO_EVENTS_H

#include "level_zero/Hardware.h"

#include <mutex>
#include <vector>

namespace dpex::runtime::level_zero {

class Events {
public:
  Events(const Hardware &hardware, ze_context_handle_t context, ze_event_pool_flags_t flags)
      : hardware(hardware), context(context), flags(flags) {}

  /// It is not signalled.
  ze_event_handle_t take();
  /// No queued command may name the event. One that is never given back lasts as long as this.
  void giveBack(ze_event_handle_t event) noexcept;

private:
  static constexpr uint32_t poolSize = 64;

  const Hardware &hardware;
  ze_context_handle_t context;
  ze_event_pool_flags_t flags;

  std::mutex mutex;
  std::vector<EventPoolHandle> pools;
  std::vector<EventHandle> events; ///< After their pools, so as to go first.
  std::vector<ze_event_handle_t> spare;
};

} // namespace dpex::runtime::level_zero

#endif
