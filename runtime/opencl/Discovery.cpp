// Finds the OpenCL devices that dpex can use, and ranks them.

#include "dpex/runtime/Driver.h"
#include "dpex/runtime/Error.h"
#include "host/Machine.h"
#include "opencl/Api.h"
#include "opencl/OpenCLDriver.h"

#include <algorithm>
#include <array>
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

size_t rankOf(std::string_view platform) {
  size_t rank = 0;
  while (!platform.starts_with(knownPlatforms[rank].prefix))
    ++rank;
  return rank;
}

/// Asks a clGet*IDs function for its list. Having none is reported as a failure, so that is empty.
template <typename Id, typename Query, typename... Arguments>
std::vector<Id> queryIds(Query query, Arguments... arguments) {
  cl_uint count = 0;
  if (query(arguments..., 0, nullptr, &count) != CL_SUCCESS)
    return {};
  std::vector<Id> ids(count);
  if (query(arguments..., count, ids.data(), nullptr) != CL_SUCCESS)
    return {};
  return ids;
}

/// Null if the device can be used.
const char *findObstacle(cl_device_id device) {
  if (!(queryDevice<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
    return "only CPU devices are supported";
  if (queryText(api().clGetDeviceInfo, device, CL_DEVICE_IL_VERSION).find("SPIR-V") ==
      std::string::npos)
    return "its driver takes no SPIR-V";
  if (queryDevice<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) == 0)
    return "its driver has no shared virtual memory";
  return nullptr;
}

DeviceInfo describe(cl_device_id device, const std::string &platform) {
  return {
      .backend = "opencl",
      .type = "cpu",
      .platform = platform,
      .name = queryText(api().clGetDeviceInfo, device, CL_DEVICE_NAME),
      .computeUnits = std::max(queryDevice<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1U),
      .memoryBytes = machine::memoryBytes(),
      .vectorBytes = machine::vectorBytes(),
      .launchSeconds = knownPlatforms[rankOf(platform)].launchSeconds,
      .launches = true,
      .hasFloat64 = queryDevice<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
      .hostAccessible = true,
  };
}

} // namespace

Discovery discoverOpenCL() {
  Discovery discovery;
  try {
    api();
  } catch (const Error &error) {
    discovery.omissions.push_back(std::format("OpenCL: {}", error.what()));
    return discovery;
  }

  auto platforms = queryIds<cl_platform_id>(api().clGetPlatformIDs);
  if (platforms.empty())
    discovery.omissions.emplace_back("OpenCL: the loader found no driver");
  for (cl_platform_id platform : platforms) {
    std::string name = queryText(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    auto devices = queryIds<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    if (devices.empty())
      discovery.omissions.push_back(name + ": its driver found no device");
    for (cl_device_id device : devices) {
      DeviceInfo info = describe(device, name);
      if (const char *obstacle = findObstacle(device))
        discovery.omissions.push_back(std::format("{} ({}): {}", info.name, name, obstacle));
      else
        discovery.drivers.push_back(makeDriver(device, std::move(info)));
    }
  }

  // The loader's order is that of a directory listing, which differs between installations.
  std::ranges::stable_sort(discovery.drivers, {}, [](const std::unique_ptr<Driver> &driver) {
    const DeviceInfo &info = driver->info();
    return std::tuple(rankOf(info.platform), info.platform, info.name);
  });
  return discovery;
}

} // namespace dpex::runtime
