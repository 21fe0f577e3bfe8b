#include "cuda/Events.h"

#include <optional>
#include <utility>

namespace dpex::runtime::cuda {
namespace {

Event createEvent(Context &context, unsigned flags) {
  RawEvent event = nullptr;
  context.check(api().cuEventCreate(&event, flags), "cuEventCreate");
  return Event(event);
}

class EventTimer final : public Timer {
public:
  EventTimer(Context &context, Event start, Event end)
      : context(context), start(start.release()), end(end.release()) {}
  EventTimer(const EventTimer &) = delete;
  EventTimer &operator=(const EventTimer &) = delete;
  ~EventTimer() override {
    if (Context::Use use = context.useIfOpen()) {
      api().cuEventDestroy(start);
      api().cuEventDestroy(end);
    }
  }

  std::optional<double> seconds() noexcept override {
    Context::Use use = context.useIfOpen();
    float milliseconds = 0;
    if (!use || api().cuEventSynchronize(end) != Status::Success ||
        api().cuEventElapsedTime(&milliseconds, start, end) != Status::Success)
      return std::nullopt;
    return milliseconds * 1e-3;
  }

private:
  Context &context;
  RawEvent start;
  RawEvent end;
};

} // namespace

void orderStreams(Context &context, RawStream earlier, RawStream later) {
  Event event = createEvent(context, eventWithoutTiming);
  context.check(api().cuEventRecord(event.get(), earlier), "cuEventRecord");
  context.check(api().cuStreamWaitEvent(later, event.get(), 0), "cuStreamWaitEvent");
}

std::unique_ptr<Timer> enqueueTimed(Context &context, bool timed,
                                    const std::function<void()> &enqueue) {
  if (!timed) {
    enqueue();
    return nullptr;
  }
  Event start = createEvent(context, 0);
  Event end = createEvent(context, 0);
  context.check(api().cuEventRecord(start.get(), context.stream()), "cuEventRecord");
  enqueue();
  // The work is queued now, and the queue would not know of it if this threw.
  if (api().cuEventRecord(end.get(), context.stream()) != Status::Success)
    return nullptr;
  return std::make_unique<EventTimer>(context, std::move(start), std::move(end));
}

} // namespace dpex::runtime::cuda
