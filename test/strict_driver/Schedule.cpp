#include "Schedule.h"

#include <chrono>

namespace dpex::strict {
namespace {

uint64_t readClock() {
  std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return now.count() / nanosecondsPerTick;
}

Event &lookUpEvent(ze_event_handle_t handle, const List &list) {
  auto &event = lookUp<Event>(handle);
  requireOneContext(event.pool->context, list.context, "event");
  return event;
}

void createPool(ze_context_handle_t context, const ze_event_pool_desc_t *description, uint32_t,
                ze_device_handle_t *, ze_event_pool_handle_t *handle) {
  checkStructure(description, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  auto pool = std::make_unique<EventPool>();
  pool->context = lookUp<Context>(context);
  pool->flags = description->flags;
  pool->taken.resize(description->count);
  publish(std::move(pool), handle);
}

void createEvent(ze_event_pool_handle_t poolHandle, const ze_event_desc_t *description,
                 ze_event_handle_t *handle) {
  checkStructure(description, ZE_STRUCTURE_TYPE_EVENT_DESC);
  auto &pool = lookUp<EventPool>(poolHandle);
  require(description->index < pool.taken.size() && !pool.taken[description->index],
          "the index is outside the pool, or taken");
  auto event = std::make_unique<Event>();
  event->pool = pool;
  event->index = description->index;
  pool.taken[event->index] = true;
  publish(std::move(event), handle);
}

void synchronize(ze_event_handle_t handle, uint64_t timeout) {
  auto &event = lookUp<Event>(handle);
  // No flags at all mean that the events are visible.
  require(event.pool->flags == 0 || (event.pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE),
          "the event is not visible to the host");
  if (event.signalled)
    return;
  if (!event.list && timeout != UINT64_MAX)
    throw Refusal{ZE_RESULT_NOT_READY};
  refuseFirstPoll(event.polled, timeout);
  complete(event);
}

void queryStatus(ze_event_handle_t handle) { synchronize(handle, 0); }

void signalFromHost(ze_event_handle_t handle) { lookUp<Event>(handle).signalled = true; }

void reset(ze_event_handle_t handle) {
  auto &event = lookUp<Event>(handle);
  require(event.users == 0, "the event is still in use", ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
  event.signalled = event.polled = false;
}

void queryTimestamp(ze_event_handle_t handle, ze_kernel_timestamp_result_t *result) {
  const auto &event = lookUp<Event>(handle);
  require(event.pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, "the event has no timestamps");
  if (!event.signalled)
    throw Refusal{ZE_RESULT_NOT_READY};
  *result = {event.ticks, event.ticks};
}

} // namespace

void List::append(Command command, ze_event_handle_t signal, uint32_t waitCount,
                  const ze_event_handle_t *waits) {
  for (uint32_t k = 0; k < waitCount; ++k)
    command.waits.emplace_back(lookUpEvent(waits[k], *this));
  if (signal) {
    Event &event = lookUpEvent(signal, *this);
    require(!event.signalled && !event.list, "the event is used again without a reset",
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
    event.list = this;
    event.signaller = appended;
    command.signal = event;
  }
  command.uses.emplace_back(*this);
  pending.emplace(appended++, std::move(command));
  polled = false;
  if (synchronous)
    runBefore(appended);
}

void List::runBefore(uint64_t number) {
  // The last first, where the order is free, since that is what a careless program least expects.
  while (!pending.empty() && pending.begin()->first < number)
    run((inOrder ? pending.begin() : std::prev(pending.lower_bound(number)))->first);
}

void List::run(uint64_t number) {
  if (inOrder || pending.at(number).isBarrier) {
    runBefore(number);
  } else {
    auto barrier = std::find_if(std::reverse_iterator(pending.find(number)), pending.rend(),
                                [](const auto &item) { return item.second.isBarrier; });
    if (barrier != pending.rend())
      run(barrier->first);
  }
  Command command = std::move(pending.extract(number).mapped());
  Event *signal = command.signal.get();
  if (signal)
    signal->list = nullptr;
  for (const Use<Event> &event : command.waits)
    complete(*event.get());

  uint64_t start = readClock();
  if (command.work)
    command.work();
  if (signal) {
    // Each command starts on the timer's last tick, so that each wraps around.
    uint64_t last = (uint64_t{1} << timestampBits) - 1;
    signal->ticks = {last, (readClock() - start) & last};
    signal->signalled = true;
  }
}

void complete(Event &event) {
  if (event.signalled)
    return;
  require(event.list != nullptr, "nothing will signal the event, so the wait would never end",
          ZE_RESULT_ERROR_DEVICE_LOST);
  event.list->run(event.signaller);
}

void refuseFirstPoll(bool &polled, uint64_t timeout) {
  if (timeout == 0 && !std::exchange(polled, true))
    throw Refusal{ZE_RESULT_NOT_READY};
}

DPEX_TABLE(EventPool, ze_event_pool_dditable_t) {
  DPEX_OFFER(EventPool, Create, createPool);
  DPEX_OFFER(EventPool, Destroy, destroy<EventPool>);
  return ZE_RESULT_SUCCESS;
}

DPEX_TABLE(Event, ze_event_dditable_t) {
  DPEX_OFFER(Event, Create, createEvent);
  DPEX_OFFER(Event, Destroy, destroy<Event>);
  DPEX_OFFER(Event, HostSignal, signalFromHost);
  DPEX_OFFER(Event, HostSynchronize, synchronize);
  DPEX_OFFER(Event, QueryStatus, queryStatus);
  DPEX_OFFER(Event, HostReset, reset);
  DPEX_OFFER(Event, QueryKernelTimestamp, queryTimestamp);
  return ZE_RESULT_SUCCESS;
}

} // namespace dpex::strict
