#include "level_zero/CommandList.h"

namespace dpex::runtime::level_zero {

/// A copy that is left running would use memory that its caller frees. So after a failure this
/// waits again, and gives the event back if that works. If it fails too, the device is lost.
static ze_result_t await(ze_event_handle_t event, Events &lender) noexcept {
  ze_result_t status = api().zeEventHostSynchronize(event, UINT64_MAX);
  if (status != ZE_RESULT_SUCCESS &&
      api().zeEventHostSynchronize(event, UINT64_MAX) == ZE_RESULT_SUCCESS)
    lender.giveBack(event);
  return status;
}

CommandList::CommandList(const Hardware &hardware, ze_context_handle_t context)
    : hardware(hardware), signals(hardware, context, 0),
      timestamps(hardware, context, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) {
  auto request = tagged<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  request.ordinal = hardware.computeGroup;
  request.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
  ze_command_list_handle_t created = nullptr;
  check(api().zeCommandListCreateImmediate(context, hardware.device, &request, &created),
        "zeCommandListCreateImmediate", hardware.label);
  list.reset(created);
}

template <typename Append>
void CommandList::inOrder(Append append) {
  std::scoped_lock lock(mutex);
  // Before the command and not after, so that a failure never leaves a kernel queued unawares.
  if (needsBarrier)
    check(api().zeCommandListAppendBarrier(list.get(), nullptr, 0, nullptr),
          "zeCommandListAppendBarrier", hardware.label);
  append();
  needsBarrier = true;
}

ze_event_handle_t CommandList::launch(ze_kernel_handle_t kernel, std::string_view name,
                                      uint32_t groups, bool timed) {
  Events::Lent event = timed ? timestamps.take() : nullptr;
  ze_group_count_t count{groups, 1, 1};
  inOrder([&] {
    check(
        api().zeCommandListAppendLaunchKernel(list.get(), kernel, &count, event.get(), 0, nullptr),
        "zeCommandListAppendLaunchKernel", hardware.label, name);
  });
  return event.release();
}

std::optional<double> CommandList::finishTiming(ze_event_handle_t event) noexcept {
  if (await(event, timestamps) != ZE_RESULT_SUCCESS)
    return std::nullopt;
  ze_kernel_timestamp_result_t times{};
  ze_result_t status = api().zeEventQueryKernelTimestamp(event, &times);
  timestamps.giveBack(event);
  if (status != ZE_RESULT_SUCCESS)
    return std::nullopt;
  uint64_t ticks = (times.global.kernelEnd - times.global.kernelStart) & hardware.timestampMask;
  return static_cast<double>(ticks) * hardware.secondsPerTick;
}

void CommandList::copy(void *destination, const void *source, size_t bytes) {
  Events::Lent event = signals.take();
  inOrder([&] {
    check(api().zeCommandListAppendMemoryCopy(list.get(), destination, source, bytes, event.get(),
                                              0, nullptr),
          "zeCommandListAppendMemoryCopy", hardware.label);
  });
  finish(event.release());
}

void CommandList::wait() {
  Events::Lent event = signals.take();
  {
    std::scoped_lock lock(mutex);
    check(api().zeCommandListAppendBarrier(list.get(), event.get(), 0, nullptr),
          "zeCommandListAppendBarrier", hardware.label);
    needsBarrier = false;
  }
  finish(event.release());
}

void CommandList::finish(ze_event_handle_t event) {
  check(await(event, signals), "zeEventHostSynchronize", hardware.label);
  signals.giveBack(event);
}

} // namespace dpex::runtime::level_zero
