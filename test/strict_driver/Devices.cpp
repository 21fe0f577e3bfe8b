#include "Devices.h"

#include "Cpu.h"
#include "Memory.h"
#include "Objects.h"

#include <array>
#include <cstdlib>

namespace dpex::strict {
namespace {

uint64_t readVariable(const char *name, uint64_t fallback) {
  const char *text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 0) : fallback;
}

constexpr uint32_t maxRoots = 2;
constexpr uint32_t maxChildren = 2;
constinit std::array<Device, maxRoots * (1 + maxChildren)> devices;

Device &childOf(const Device &root, uint32_t k) {
  return devices[maxRoots + root.number * maxChildren + k];
}

void initialize(ze_init_flags_t flags) {
  if (flags != 0 && !(flags & ZE_INIT_FLAG_GPU_ONLY))
    throw Refusal{ZE_RESULT_ERROR_UNINITIALIZED};
  cpu::open();
  explainFaults();
  for (uint32_t k = 0; k < devices.size(); ++k) {
    devices[k].number = k;
    devices[k].parent = k < maxRoots ? nullptr : &devices[(k - maxRoots) / maxChildren];
  }
}

void getDrivers(uint32_t *count, ze_driver_handle_t *handles) {
  static std::array<void *, 8> driver{};
  answerList(1, count, handles,
             [&](uint32_t k) { handles[k] = reinterpret_cast<ze_driver_handle_t>(&driver); });
}

void getApiVersion(ze_driver_handle_t, ze_api_version_t *version) {
  *version = static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, (pose::hasInOrderLists() ? 9 : 3)));
}

void getDriverProperties(ze_driver_handle_t, ze_driver_properties_t *properties) {
  properties->uuid = {{'s', 't', 'r', 'i', 'c', 't'}};
  properties->driverVersion = 1;
}

void getExtensions(ze_driver_handle_t, uint32_t *count, ze_driver_extension_properties_t *items) {
  static constexpr std::array<ze_driver_extension_properties_t, 2> extensions{
      {{ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
       {ZE_FLOAT_ATOMICS_EXT_NAME, ZE_MAKE_VERSION(1, 0)}}};
  answerList(extensions.size(), count, items, [&](uint32_t k) { items[k] = extensions[k]; });
}

void getExtensionFunction(ze_driver_handle_t, const char *, void **) {
  throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT};
}

void getDevices(ze_driver_handle_t, uint32_t *count, ze_device_handle_t *handles) {
  answerList(std::min<uint64_t>(readVariable("DPEX_STRICT_DEVICES", 1), maxRoots), count, handles,
             [&](uint32_t k) { handles[k] = reinterpret_cast<ze_device_handle_t>(&devices[k]); });
}

void getSubDevices(ze_device_handle_t handle, uint32_t *count, ze_device_handle_t *handles) {
  const Device &device = lookUpDevice(handle);
  uint64_t children = device.parent ? 0 : readVariable("DPEX_STRICT_SUB_DEVICES", 0);
  answerList(std::min<uint64_t>(children, maxChildren), count, handles, [&](uint32_t k) {
    handles[k] = reinterpret_cast<ze_device_handle_t>(&childOf(device, k));
  });
}

void getProperties(ze_device_handle_t handle, ze_device_properties_t *properties) {
  const Device &device = lookUpDevice(handle);
  // The tag chooses the unit of the timer's resolution.
  bool inHertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  if (!inHertz)
    checkStructure(properties, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  *properties = {
      .stype = properties->stype,
      .pNext = properties->pNext,
      .type = ZE_DEVICE_TYPE_GPU,
      .vendorId = 0x8086,
      .flags = device.parent ? ze_device_property_flags_t{ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE} : 0,
      .subdeviceId = device.parent ? device.number % maxChildren : 0,
      .coreClockRate = 1000,
      .maxMemAllocSize = pose::maxAllocationBytes(),
      .maxHardwareContexts = 64,
      .numThreadsPerEU = 7,
      .physicalEUSimdWidth = 8,
      .numEUsPerSubslice = 8,
      .numSubslicesPerSlice = 3,
      .numSlices = 1,
      .timerResolution = inHertz ? 1'000'000'000 / nanosecondsPerTick : nanosecondsPerTick,
      .timestampValidBits = timestampBits,
      .kernelTimestampValidBits = timestampBits,
      .uuid = {{static_cast<uint8_t>(device.number + 1)}},
      .name = "Strict test GPU",
  };
}

void getComputeProperties(ze_device_handle_t, ze_device_compute_properties_t *properties) {
  checkStructure(properties, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  properties->maxTotalGroupSize = maxGroupSize;
  properties->maxGroupSizeX = properties->maxGroupSizeY = properties->maxGroupSizeZ = maxGroupSize;
  properties->maxGroupCountX = properties->maxGroupCountY = properties->maxGroupCountZ = UINT32_MAX;
  properties->maxSharedLocalMemory = maxLocalBytes;
  properties->numSubGroupSizes = 3;
  std::ranges::copy(std::array{8, 16, 32}, properties->subGroupSizes);
}

void getModuleProperties(ze_device_handle_t, ze_device_module_properties_t *properties) {
  if (auto *atomics = static_cast<ze_float_atomic_ext_properties_t *>(
          checkStructure(properties, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
                         ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES)))
    atomics->fp16Flags = atomics->fp32Flags = atomics->fp64Flags = 0;
  ze_device_fp_flags_t ieee = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                              ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA;
  properties->spirvVersionSupported = newestSpirv;
  properties->flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
                      (pose::hasFloat64() ? ZE_DEVICE_MODULE_FLAG_FP64 : 0);
  properties->fp16flags = ieee;
  properties->fp32flags = ieee | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
  properties->fp64flags = pose::hasFloat64() ? ieee : 0;
  properties->maxArgumentsSize = maxArgumentBytes;
  properties->printfBufferSize = 0;
  properties->nativeKernelSupported = {};
}

void getQueueGroups(ze_device_handle_t, uint32_t *count,
                    ze_command_queue_group_properties_t *groups) {
  answerList(GroupCount, count, groups, [&](uint32_t k) {
    checkStructure(&groups[k], ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
    groups[k].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                      (k == ComputeGroup ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
    groups[k].maxMemoryFillPatternSize = 16;
    groups[k].numQueues = 1;
  });
}

void getMemories(ze_device_handle_t, uint32_t *count, ze_device_memory_properties_t *memories) {
  answerList(1, count, memories, [&](uint32_t k) {
    checkStructure(&memories[k], ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
    memories[k] = {.stype = memories[k].stype,
                   .pNext = memories[k].pNext,
                   .totalSize = pose::memoryBytes(),
                   .name = "DDR"};
  });
}

void getMemoryAccess(ze_device_handle_t, ze_device_memory_access_properties_t *properties) {
  checkStructure(properties, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
  properties->hostAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
  properties->deviceAllocCapabilities = properties->sharedSingleDeviceAllocCapabilities =
      ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  properties->sharedCrossDeviceAllocCapabilities = properties->sharedSystemAllocCapabilities = 0;
}

void canAccessPeer(ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t *answer) {
  *answer = &lookUpDevice(device).root() == &lookUpDevice(peer).root();
}

void createContext(ze_driver_handle_t, const ze_context_desc_t *description,
                   ze_context_handle_t *handle) {
  checkStructure(description, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  publish(std::make_unique<Context>(), handle);
}

void createContextFor(ze_driver_handle_t driver, const ze_context_desc_t *description, uint32_t,
                      ze_device_handle_t *, ze_context_handle_t *handle) {
  createContext(driver, description, handle);
}

} // namespace

bool pose::hasFloat64() { return readVariable("DPEX_STRICT_FLOAT64", 1) != 0; }
bool pose::hasInOrderLists() { return readVariable("DPEX_STRICT_IN_ORDER", 1) != 0; }
uint64_t pose::memoryBytes() { return readVariable("DPEX_STRICT_MEMORY", 2 * fourGigabytes); }
uint64_t pose::maxAllocationBytes() {
  return readVariable("DPEX_STRICT_MAX_ALLOCATION", std::min(fourGigabytes, memoryBytes()));
}

Device &lookUpDevice(ze_device_handle_t handle) {
  auto *device = reinterpret_cast<Device *>(handle);
  require(std::ranges::any_of(devices, [&](const Device &known) { return &known == device; }),
          "a handle is not a device's", ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  return *device;
}

DPEX_TABLE(Global, ze_global_dditable_t) {
  DPEX_OFFER(, Init, initialize);
  return ZE_RESULT_SUCCESS;
}

DPEX_TABLE(Driver, ze_driver_dditable_t) {
  DPEX_OFFER(Driver, Get, getDrivers);
  DPEX_OFFER(Driver, GetApiVersion, getApiVersion);
  DPEX_OFFER(Driver, GetProperties, getDriverProperties);
  DPEX_OFFER(Driver, GetExtensionProperties, getExtensions);
  DPEX_OFFER(Driver, GetExtensionFunctionAddress, getExtensionFunction);
  return ZE_RESULT_SUCCESS;
}

DPEX_TABLE(Device, ze_device_dditable_t) {
  DPEX_OFFER(Device, Get, getDevices);
  DPEX_OFFER(Device, GetSubDevices, getSubDevices);
  DPEX_OFFER(Device, GetProperties, getProperties);
  DPEX_OFFER(Device, GetComputeProperties, getComputeProperties);
  DPEX_OFFER(Device, GetModuleProperties, getModuleProperties);
  DPEX_OFFER(Device, GetCommandQueueGroupProperties, getQueueGroups);
  DPEX_OFFER(Device, GetMemoryProperties, getMemories);
  DPEX_OFFER(Device, GetMemoryAccessProperties, getMemoryAccess);
  DPEX_OFFER(Device, CanAccessPeer, canAccessPeer);
  return ZE_RESULT_SUCCESS;
}

DPEX_TABLE(Context, ze_context_dditable_t) {
  DPEX_OFFER(Context, Create, createContext);
  DPEX_OFFER(Context, CreateEx, createContextFor);
  DPEX_OFFER(Context, Destroy, destroy<Context>);
  return ZE_RESULT_SUCCESS;
}

} // namespace dpex::strict
