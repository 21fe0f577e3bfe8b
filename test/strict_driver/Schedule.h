// Command lists and events. A command runs only when the host waits for something that needs it.
#ifndef DPEX_TEST_STRICT_DRIVER_SCHEDULE_H
#define DPEX_TEST_STRICT_DRIVER_SCHEDULE_H

#include "Devices.h"
#include "Objects.h"

#include <vector>

namespace dpex::strict {

struct List;

struct EventPool : Object {
  EventPool() : Object("event pool") {}

  Use<Context> context;
  ze_event_pool_flags_t flags = 0;
  std::vector<bool> taken;
};

struct Event : Object {
  Event() : Object("event") {}
  ~Event() override { pool->taken[index] = false; }

  Use<EventPool> pool;
  uint32_t index = 0;
  bool signalled = false;
  bool polled = false;
  /// The list whose command `signaller` is yet to signal this, if there is one.
  List *list = nullptr;
  uint64_t signaller = 0;
  ze_kernel_timestamp_data_t ticks{};
};

struct Command {
  std::function<void()> work;
  bool isBarrier = false;
  std::vector<Use<Object>> uses;
  std::vector<Use<Event>> waits;
  Use<Event> signal;
};

struct List : Object {
  List() : Object("command list") {}

  void append(Command command, ze_event_handle_t signal, uint32_t waitCount,
              const ze_event_handle_t *waits);
  /// Runs a command, after only those that must come before it.
  void run(uint64_t number);
  void runBefore(uint64_t number);

  Use<Context> context;
  Device *device = nullptr;
  bool computes = false;
  bool inOrder = false;
  bool synchronous = false;
  bool polled = false;
  uint64_t appended = 0;
  std::map<uint64_t, Command> pending;
};

/// Runs what signals the event.
void complete(Event &event);

/// Ends a wait with no patience as not ready, unless it is a repeat: polling must make progress.
void refuseFirstPoll(bool &polled, uint64_t timeout);

} // namespace dpex::strict

#endif
