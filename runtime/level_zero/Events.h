// Lends out events that the host can wait for, and resets them for their next use.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_EVENTS_H
#define DPEX_RUNTIME_LEVEL_ZERO_EVENTS_H

#include "level_zero/Hardware.h"

#include <memory>
#include <mutex>
#include <type_traits>
#include <vector>

namespace dpex::runtime::level_zero {

class Events {
  struct GiveBack {
    void operator()(ze_event_handle_t event) const noexcept { lender->giveBack(event); }
    Events *lender;
  };

public:
  /// Holds an event until a command names it.
  using Lent = std::unique_ptr<std::remove_pointer_t<ze_event_handle_t>, GiveBack>;

  Events(const Hardware &hardware, ze_context_handle_t context, ze_event_pool_flags_t flags)
      : hardware(hardware), context(context), flags(flags) {}

  /// It is not signalled.
  Lent take();
  /// No queued command may name the event. One that is never given back lasts as long as this.
  void giveBack(ze_event_handle_t event) noexcept;

private:
  static constexpr uint32_t poolSize = 64;

  const Hardware &hardware;
  ze_context_handle_t context;
  ze_event_pool_flags_t flags;

  std::mutex mutex;
  std::vector<EventPoolHandle> pools;
  std::vector<EventHandle> events;      ///< After their pools, so as to go first.
  std::vector<ze_event_handle_t> spare; ///< Not yet reset.
};

} // namespace dpex::runtime::level_zero

#endif
