#include "level_zero/Events.h"

namespace dpex::runtime::level_zero {

Events::Lent Events::take() {
  std::scoped_lock lock(mutex);
  if (!spare.empty()) {
    ze_event_handle_t event = spare.back();
    check(api().zeEventHostReset(event), "zeEventHostReset", hardware.label);
    spare.pop_back();
    return {event, {this}};
  }

  if (events.size() == pools.size() * poolSize) {
    // So that giving one back never allocates.
    spare.reserve(events.size() + poolSize);
    auto request = tagged<ze_event_pool_desc_t>(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
    request.flags = flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
    request.count = poolSize;
    ze_device_handle_t device = hardware.device;
    ze_event_pool_handle_t pool = nullptr;
    check(api().zeEventPoolCreate(context, &request, 1, &device, &pool), "zeEventPoolCreate",
          hardware.label);
    pools.emplace_back(pool);
  }
  auto request = tagged<ze_event_desc_t>(ZE_STRUCTURE_TYPE_EVENT_DESC);
  request.index = static_cast<uint32_t>(events.size() % poolSize);
  // The device's caches are flushed before the signal, so the host sees what was written.
  request.signal = ZE_EVENT_SCOPE_FLAG_HOST;
  ze_event_handle_t event = nullptr;
  check(api().zeEventCreate(pools.back().get(), &request, &event), "zeEventCreate", hardware.label);
  return {events.emplace_back(event).get(), {this}};
}

void Events::giveBack(ze_event_handle_t event) noexcept {
  std::scoped_lock lock(mutex);
  spare.push_back(event);
}

} // namespace dpex::runtime::level_zero
