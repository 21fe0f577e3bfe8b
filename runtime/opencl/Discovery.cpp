// Finds the OpenCL devices that dpex can use, and ranks them.

#include "opencl/Discovery.h"

#include "dpex/runtime/Error.h"
#include "host/Machine.h"
#include "opencl/Api.h"
#include "opencl/Memory.h"
#include "opencl/OpenCLDriver.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <tuple>
#include <utility>

namespace dpex::runtime {
namespace {

using namespace opencl;

struct KnownPlatform {
  std::string_view prefix;
  double launchSeconds;
};

/// The fastest first. The last matches any name.
constexpr std::array<KnownPlatform, 3> knownPlatforms{
    {{"Intel", 15e-6}, {"Portable Computing Language", 35e-6}, {"", 35e-6}}};

constexpr double teamLaunchSeconds = 9e-6;

size_t rankOf(std::string_view platform) {
  size_t rank = 0;
  while (!platform.starts_with(knownPlatforms[rank].prefix))
    ++rank;
  return rank;
}

/// Asks a clGet*IDs function for its list. Having none is reported as a failure, so that is empty.
template <typename Id, typename Query, typename... Arguments>
std::vector<Id> queryIds(std::string_view function, std::string_view subject, Query query,
                         Arguments... arguments) {
  cl_uint count = 0;
  if (!isAnswered(query(arguments..., 0, nullptr, &count), function, subject) || count == 0)
    return {};
  std::vector<Id> ids(count);
  check(query(arguments..., count, ids.data(), nullptr), function, subject);
  return ids;
}

std::string queryDeviceText(cl_device_id device, cl_device_info query) {
  return queryText("clGetDeviceInfo", "a device", api().clGetDeviceInfo, device, query);
}

const char *typeOf(cl_device_id device) {
  auto type = queryDevice<cl_device_type>(device, CL_DEVICE_TYPE);
  if (type & CL_DEVICE_TYPE_CPU)
    return "cpu";
  return type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
}

MemoryModel chooseMemory(cl_device_id device, MemoryModel forCpus) {
  if (std::string_view(typeOf(device)) == "cpu")
    return forCpus;
  return supports(device, MemoryModel::Unified) ? MemoryModel::Unified : MemoryModel::Virtual;
}

/// Null if the device can be used.
const char *findObstacle(cl_device_id device, MemoryModel model) {
  if (queryDeviceText(device, CL_DEVICE_IL_VERSION).find("SPIR-V") == std::string::npos)
    return "its driver takes no SPIR-V";
  // One may take it by an extension, but the loader would call a function that it lacks.
  std::string version = queryDeviceText(device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.") || version.starts_with("OpenCL 2.0"))
    return "its driver is older than OpenCL 2.1";
  if (queryDevice<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) != 64)
    return "its pointers do not have 64 bits";
  if (!supports(device, model))
    return model == MemoryModel::Host
               ? "its driver takes no pointer to the host's own memory"
               : "its driver has neither unified shared memory nor shared virtual memory";
  return nullptr;
}

std::vector<int> querySubGroupSizes(cl_device_id device) {
  // Only an extension lists them, and no device has nearly this many.
  auto sizes = queryDevice<std::array<size_t, 16>>(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  return {sizes.begin(), std::ranges::find(sizes, 0)};
}

std::string queryArchitecture(cl_device_id device) {
  auto id = queryDevice<cl_uint>(device, CL_DEVICE_ID_INTEL);
  if (id == 0)
    return "unknown";
  return std::format("PCI {:04x}:{:04x}", queryDevice<cl_uint>(device, CL_DEVICE_VENDOR_ID), id);
}

const char *buildOptions(cl_device_id device) {
  // NumPy's float32 division and square root are correctly rounded, and OpenCL's need not be.
  auto float32 = queryDevice<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  return float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                                       : "";
}

/// Intel's CPU runtime 2025.3 runs a loop once too often if it vectorises it and its length is a
/// quotient, and 2026.2 does not. They call themselves 2026.20.1 and 2026.22.11.
bool miscountsVectorizedLoops(std::string_view platform, std::string_view version) {
  std::string_view rest = version.substr(version.find('.') + 1);
  int llvmRelease = 0;
  std::from_chars(rest.begin(), rest.end(), llvmRelease);
  return platform.starts_with("Intel") && llvmRelease < 22;
}

DeviceInfo describe(cl_device_id device, const std::string &platform, MemoryModel model) {
  std::string type = typeOf(device);
  bool isCpu = type == "cpu";
  std::string version = queryDeviceText(device, CL_DRIVER_VERSION);
  std::string extensions = " " + queryDeviceText(device, CL_DEVICE_EXTENSIONS) + " ";
  auto has = [&](const std::string &name) {
    return extensions.find(" " + name + " ") != std::string::npos;
  };
  bool runsOnCaller = model == MemoryModel::Host && has("cl_intel_exec_by_local_thread");
  auto floatAtomics = queryDevice<cl_bitfield>(device, CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT);
  auto itemSizes = queryDevice<std::array<size_t, 8>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return {
      .backend = "opencl",
      .type = type,
      .platform = platform,
      .name = queryDeviceText(device, CL_DEVICE_NAME),
      .computeUnits = std::max(queryDevice<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1U),
      .memoryBytes = model == MemoryModel::Host
                         ? machine::memoryBytes()
                         : queryDevice<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .vectorBytes = isCpu ? machine::vectorBytes() : 16,
      .launchSeconds =
          runsOnCaller ? teamLaunchSeconds : knownPlatforms[rankOf(platform)].launchSeconds,
      .launches = true,
      .hasFloat64 = queryDevice<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
      .hostAccessible = model == MemoryModel::Host,
      .vendor = isCpu ? machine::vendor() : queryDeviceText(device, CL_DEVICE_VENDOR),
      .architecture = isCpu ? machine::architecture() : queryArchitecture(device),
      .driverVersion = version,
      .maxGroupSize = static_cast<int64_t>(
          std::min(queryDevice<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), itemSizes[0])),
      .subGroupSizes = querySubGroupSizes(device),
      .localMemoryBytes = queryDevice<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
      .hasFloat16 = has("cl_khr_fp16"),
      .hasAtomics64 = has("cl_khr_int64_base_atomics"),
      .hasFloatAtomics = (floatAtomics & CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT) != 0,
      .buildOptions = buildOptions(device),
      .miscountsVectorizedLoops = isCpu && miscountsVectorizedLoops(platform, version),
      .runsOnCaller = runsOnCaller,
      .buildsByKernel = isCpu && platform.starts_with("Intel"),
      // It reads its library of built-in functions for the first program, in about 130 ms.
      .startsSlowly = isCpu && platform.starts_with("Intel"),
  };
}

/// Runs `search`, and records a failure, so that one broken driver or device hides no other.
template <typename Search>
void orOmit(Discovery &discovery, const std::string &subject, Search search) {
  try {
    search();
  } catch (const Error &error) {
    discovery.omissions.push_back(std::format("{}: {}", subject, error.what()));
  }
}

void addDevice(Discovery &discovery, cl_device_id device, const std::string &platform,
               MemoryModel model) {
  DeviceInfo info = describe(device, platform, model);
  orOmit(discovery, std::format("{} ({})", info.name, platform), [&] {
    if (const char *obstacle = findObstacle(device, model))
      throw Error(Error::Kind::Device, obstacle);
    discovery.drivers.push_back(makeDriver(device, info, model));
  });
}

void addPlatform(Discovery &discovery, cl_platform_id platform, MemoryModel forCpus) {
  std::string name = queryText("clGetPlatformInfo", "a platform", api().clGetPlatformInfo, platform,
                               CL_PLATFORM_NAME);
  auto devices = queryIds<cl_device_id>("clGetDeviceIDs", name, api().clGetDeviceIDs, platform,
                                        CL_DEVICE_TYPE_ALL);
  if (devices.empty())
    discovery.omissions.push_back(name + ": its driver found no device");
  for (cl_device_id device : devices)
    orOmit(discovery, name,
           [&] { addDevice(discovery, device, name, chooseMemory(device, forCpus)); });
}

} // namespace

Discovery discoverOpenCL() { return discover(MemoryModel::Host); }

Discovery opencl::discover(MemoryModel forCpus) {
  Discovery discovery;
  orOmit(discovery, "OpenCL", [&] {
    auto platforms =
        queryIds<cl_platform_id>("clGetPlatformIDs", "the loader", api().clGetPlatformIDs);
    if (platforms.empty())
      throw Error(Error::Kind::Device, "the loader found no driver");
    for (cl_platform_id platform : platforms)
      orOmit(discovery, "OpenCL", [&] { addPlatform(discovery, platform, forCpus); });
  });

  // The loader's order is that of a directory listing, which differs between installations.
  std::ranges::stable_sort(discovery.drivers, {}, [](const std::unique_ptr<Driver> &driver) {
    const DeviceInfo &info = driver->info();
    return std::tuple(info.type != "gpu", info.type != "cpu", rankOf(info.platform), info.platform,
                      info.name);
  });
  return discovery;
}

} // namespace dpex::runtime
