#include "level_zero/Memory.h"

namespace dpex::runtime::level_zero {

Memory::~Memory() {
  for (auto [data, bytes] : allocations.takeAll())
    api().zeMemFree(context, data);
}

void *Memory::allocate(size_t bytes, bool isShared) {
  auto onDevice = tagged<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  auto onHost = tagged<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  auto larger = tagged<ze_relaxed_allocation_limits_exp_desc_t>(
      ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  larger.flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
  if (bytes > hardware.maxAllocationBytes) {
    if (!hardware.allowsLargerAllocations)
      return nullptr;
    onDevice.pNext = &larger;
  }

  void *data = nullptr;
  ze_result_t status = isShared ? api().zeMemAllocShared(context, &onDevice, &onHost, bytes,
                                                         Driver::alignment, hardware.device, &data)
                                : api().zeMemAllocDevice(context, &onDevice, bytes,
                                                         Driver::alignment, hardware.device, &data);
  if (status == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
      status == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY || status == ZE_RESULT_ERROR_UNSUPPORTED_SIZE)
    return nullptr;
  check(status, isShared ? "zeMemAllocShared" : "zeMemAllocDevice", hardware.label);
  allocations.add(data, bytes);
  return data;
}

void Memory::free(void *data) noexcept {
  allocations.remove(data);
  api().zeMemFree(context, data);
}

} // namespace dpex::runtime::level_zero
