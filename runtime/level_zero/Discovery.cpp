// Finds Level Zero's drivers, their devices, and the parts of those.

#include "dpex/runtime/Driver.h"
#include "dpex/runtime/Error.h"
#include "level_zero/Kernels.h"
#include "level_zero/LevelZeroDriver.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <utility>

namespace dpex::runtime {
namespace {

using namespace level_zero;

constexpr uint32_t intelVendorId = 0x8086;
constexpr int maxDepth = 2;

/// Asks first for the number of items, and then for the items, which start as `blank`.
template <typename Item, typename Query, typename... Arguments>
std::vector<Item> queryList(const char *function, std::string_view subject, Item blank, Query query,
                            Arguments... arguments) {
  uint32_t count = 0;
  check(query(arguments..., &count, nullptr), function, subject);
  std::vector<Item> items(count, blank);
  if (count != 0)
    check(query(arguments..., &count, items.data()), function, subject);
  items.resize(count, blank);
  return items;
}

template <size_t Size>
std::string toText(const char (&name)[Size]) { // NOLINT(*-avoid-c-arrays): the API's own.
  return {name, strnlen(name, Size)};
}

/// What a driver's devices have in common.
struct Platform {
  ze_driver_handle_t handle;
  std::string version;
  std::vector<ze_driver_extension_properties_t> extensions;

  bool has(std::string_view name) const {
    return std::ranges::any_of(extensions, [&](auto &each) { return toText(each.name) == name; });
  }
};

Platform describePlatform(ze_driver_handle_t handle, std::string_view label) {
  auto properties = tagged<ze_driver_properties_t>(ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
  check(api().zeDriverGetProperties(handle, &properties), "zeDriverGetProperties", label);
  // The specification leaves the encoding open. This is Intel's.
  uint32_t version = properties.driverVersion;
  return {handle, std::format("{}.{}.{}", version >> 24, (version >> 16) & 0xff, version & 0xffff),
          queryList("zeDriverGetExtensionProperties", label, ze_driver_extension_properties_t{},
                    api().zeDriverGetExtensionProperties, handle)};
}

const char *typeName(ze_device_type_t type) {
  if (type == ZE_DEVICE_TYPE_GPU)
    return "gpu";
  return type == ZE_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

void describeIdentity(Hardware &hardware, DeviceInfo &info) {
  // Under this tag the timer's resolution is in nanoseconds, in all versions of the API but 1.1.
  auto device = tagged<ze_device_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  check(api().zeDeviceGetProperties(hardware.device, &device), "zeDeviceGetProperties",
        hardware.label);
  info.type = typeName(device.type);
  info.name = toText(device.name);
  info.vendor =
      device.vendorId == intelVendorId ? "Intel" : std::format("PCI {:#06x}", device.vendorId);
  info.architecture = std::format("PCI {:04x}:{:04x}", device.vendorId, device.deviceId);
  info.computeUnits = std::max<int64_t>(
      int64_t{device.numSlices} * device.numSubslicesPerSlice * device.numEUsPerSubslice, 1);
  hardware.label = info.name + " (" + info.platform + ")";
  hardware.maxAllocationBytes = device.maxMemAllocSize;
  hardware.secondsPerTick = static_cast<double>(device.timerResolution) * 1e-9;
  uint32_t bits = device.kernelTimestampValidBits;
  hardware.timestampMask = bits == 0 || bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1;
}

void describeKernels(const Platform &platform, Hardware &hardware, DeviceInfo &info) {
  auto module = tagged<ze_device_module_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  auto atomics =
      tagged<ze_float_atomic_ext_properties_t>(ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES);
  if (platform.has(ZE_FLOAT_ATOMICS_EXT_NAME))
    module.pNext = &atomics;
  check(api().zeDeviceGetModuleProperties(hardware.device, &module), "zeDeviceGetModuleProperties",
        hardware.label);
  if (module.spirvVersionSupported == 0)
    throw Error(Error::Kind::Device, hardware.label + ": its driver takes no SPIR-V");
  info.hasFloat16 = (module.flags & ZE_DEVICE_MODULE_FLAG_FP16) != 0;
  info.hasFloat64 = (module.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0;
  info.hasAtomics64 = (module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) != 0;
  info.hasFloatAtomics = (atomics.fp32Flags & ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD) != 0;
  hardware.roundsDivision = (module.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT) != 0;

  auto limits = tagged<ze_device_compute_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  check(api().zeDeviceGetComputeProperties(hardware.device, &limits),
        "zeDeviceGetComputeProperties", hardware.label);
  info.maxGroupSize = std::min(limits.maxTotalGroupSize, limits.maxGroupSizeX);
  info.localMemoryBytes = limits.maxSharedLocalMemory;
  for (uint32_t k = 0; k < std::min<uint32_t>(limits.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT); ++k)
    info.subGroupSizes.push_back(static_cast<int>(limits.subGroupSizes[k]));
  hardware.maxGroups = limits.maxGroupCountX;
}

void describeMemory(const Platform &platform, Hardware &hardware, DeviceInfo &info) {
  auto memories =
      queryList("zeDeviceGetMemoryProperties", hardware.label,
                tagged<ze_device_memory_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES),
                api().zeDeviceGetMemoryProperties, hardware.device);
  for (const ze_device_memory_properties_t &memory : memories)
    info.memoryBytes += memory.totalSize;
  hardware.allowsLargerAllocations = platform.has(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME) &&
                                     info.memoryBytes > hardware.maxAllocationBytes;

  auto access = tagged<ze_device_memory_access_properties_t>(
      ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
  check(api().zeDeviceGetMemoryAccessProperties(hardware.device, &access),
        "zeDeviceGetMemoryAccessProperties", hardware.label);
  hardware.hasSharedAtomics =
      (access.sharedSingleDeviceAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC) != 0;
}

uint32_t findComputeGroup(const Hardware &hardware) {
  auto groups = queryList(
      "zeDeviceGetCommandQueueGroupProperties", hardware.label,
      tagged<ze_command_queue_group_properties_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES),
      api().zeDeviceGetCommandQueueGroupProperties, hardware.device);
  for (uint32_t k = 0; k < groups.size(); ++k)
    if (groups[k].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
      return k;
  throw Error(Error::Kind::Device, hardware.label + ": none of its queues runs kernels");
}

/// Runs `search`, and records a failure, so that one broken driver or device hides no other.
template <typename Search>
void orOmit(Discovery &discovery, Search search) {
  try {
    search();
  } catch (const Error &error) {
    discovery.omissions.push_back(std::format("Level Zero: {}", error.what()));
  }
}

void addDevice(Discovery &discovery, const Platform &platform, ze_device_handle_t device,
               int depth) {
  DeviceInfo info;
  info.backend = "level_zero";
  info.platform = "Level Zero";
  info.driverVersion = platform.version;
  info.vectorBytes = 16;
  info.launchSeconds = 15e-6;
  info.launches = true;
  info.depth = depth;
  Hardware hardware{.driver = platform.handle, .device = device, .label = "a device"};
  describeIdentity(hardware, info);
  describeKernels(platform, hardware, info);
  describeMemory(platform, hardware, info);
  hardware.computeGroup = findComputeGroup(hardware);
  info.buildOptions = buildFlags(hardware);
  discovery.drivers.push_back(makeDriver(hardware, std::move(info)));

  if (depth < maxDepth)
    for (ze_device_handle_t part :
         queryList("zeDeviceGetSubDevices", hardware.label, ze_device_handle_t{},
                   api().zeDeviceGetSubDevices, device))
      orOmit(discovery, [&] { addDevice(discovery, platform, part, depth + 1); });
}

void addDriver(Discovery &discovery, ze_driver_handle_t driver, const std::string &label) {
  Platform platform = describePlatform(driver, label);
  auto devices = queryList("zeDeviceGet", label, ze_device_handle_t{}, api().zeDeviceGet, driver);
  if (devices.empty())
    throw Error(Error::Kind::Device, label + " found no device");
  for (ze_device_handle_t device : devices)
    orOmit(discovery, [&] { addDevice(discovery, platform, device, 0); });
}

std::vector<ze_driver_handle_t> findDrivers() {
  ze_result_t status = api().zeInit(ZE_INIT_FLAG_GPU_ONLY);
  std::vector<ze_driver_handle_t> drivers;
  if (status != ZE_RESULT_ERROR_UNINITIALIZED) {
    check(status, "zeInit", "the loader");
    drivers = queryList("zeDriverGet", "the loader", ze_driver_handle_t{}, api().zeDriverGet);
  }
  if (drivers.empty())
    throw Error(Error::Kind::Device, "the loader found no driver");
  return drivers;
}

} // namespace

Discovery discoverLevelZero() {
  Discovery discovery;
  orOmit(discovery, [&] {
    int number = 0;
    for (ze_driver_handle_t driver : findDrivers())
      orOmit(discovery, [&] { addDriver(discovery, driver, std::format("driver {}", number++)); });
  });
  return discovery;
}

} // namespace dpex::runtime
