#include "dpex/runtime/Registry.h"

#include "core/Filter.h"
#include "core/KeptSignals.h"
#include "core/Selector.h"
#include "dpex/runtime/Cuda.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Settings.h"
#include "dpex/runtime/Sycl.h"
#include "sycl/SyclDriver.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace dpex::runtime {
namespace {

struct Backend {
  std::string_view name;
  Discovery (*discover)();
  /// It has not run on hardware, so it is loaded and used only for those who ask for it.
  bool needsNaming = false;
  /// Null until it is loaded. Never freed, since arrays may be released during exit.
  std::atomic<const Survey *> found = nullptr;
};

/// In order of preference, among devices of one type.
constinit std::array<Backend, 4> backends{{{"cuda", discoverCuda, /*needsNaming=*/true},
                                           {"level_zero", discoverLevelZero},
                                           {"opencl", discoverOpenCL},
                                           {"host", discoverHost}}};

/// A list that is read without a lock.
struct Adopted {
  Device device;
  Adopted *next = nullptr;
};
constinit std::atomic<Adopted *> lastAdopted = nullptr;

template <typename Action>
void forEachLoadedDevice(Action action) {
  for (Adopted *adopted = lastAdopted; adopted; adopted = adopted->next)
    action(adopted->device);
  for (const Backend &backend : backends)
    if (const Survey *found = backend.found)
      for (Device *device : found->devices)
        action(*device);
}

/// Held while a backend loads, which takes too long for a fork to wait, and may itself fork.
constinit std::mutex loadingMutex;
constinit std::atomic<Backend *> loading = nullptr;
/// Held while devices are added, and during a fork.
constinit std::mutex devicesMutex;

void prepareFork() {
  devicesMutex.lock();
  forEachLoadedDevice([](Device &device) { device.pool().freeze(); });
}

void resumeAfterFork() {
  forEachLoadedDevice([](Device &device) { device.pool().thaw(); });
  devicesMutex.unlock();
}

/// A driver's destructors would wait for its threads, which the child does not have. So the child
/// runs only the exit handlers that it registers itself.
void skipInheritedExitHandlers() {
  on_exit(
      [](int status, void *) {
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
}

void resumeInChild() {
  resumeAfterFork();
  bool hasDriver = false;
  forEachLoadedDevice([&](Device &device) {
    device.queue().closeAfterFork();
    hasDriver |= device.info().launches;
  });
  std::construct_at(&loadingMutex);
  Backend *halfLoaded = loading.exchange(nullptr);
  if (halfLoaded && !halfLoaded->found && halfLoaded->name != "host") {
    hasDriver = true;
    halfLoaded->found = new Survey{
        {}, {}, {std::format("{}: the process was forked while it loaded", halfLoaded->name)}};
  }
  if (hasDriver)
    skipInheritedExitHandlers();
}

const Selector &selector() {
  static const Selector environment(readDeviceSelector());
  return environment;
}

/// The lowest is the best. An accelerator is often only the emulator of an FPGA.
int rankOf(const DeviceInfo &info) {
  if (!info.launches)
    return 3;
  return info.type == "gpu" ? 0 : info.type == "cpu" ? 1 : 2;
}

void sortByRank(std::vector<Device *> &devices) {
  std::ranges::stable_sort(devices, {},
                           [](const Device *device) { return rankOf(device->info()); });
}

/// A backend that fails must not hide the others.
Discovery discover(const Backend &backend) {
  KeptSignals kept;
  try {
    return backend.discover();
  } catch (const std::exception &error) {
    return {{}, {std::format("{}: {}", backend.name, error.what())}};
  }
}

/// Steps through a depth-first list of devices: 0, 0.0, 0.1, 1.
void stepPath(std::vector<size_t> &path, size_t depth) {
  if (depth < path.size())
    ++path[depth];
  path.resize(depth + 1);
}

std::string selectorName(std::string_view backend, const std::vector<size_t> &path) {
  std::string name(backend);
  for (size_t level = 0; level < path.size(); ++level)
    name += std::format("{}{}", level == 0 ? ':' : '.', path[level]);
  return name;
}

/// Makes a Device of each driver that the selector allows.
Survey admit(Discovery discovery, const Selector &allowed) {
  std::ranges::stable_sort(discovery.drivers, {}, [](const std::unique_ptr<Driver> &driver) {
    return rankOf(driver->info());
  });
  Survey survey{{}, {}, std::move(discovery.omissions)};
  std::map<std::string, int> counts;
  std::vector<size_t> path;
  for (std::unique_ptr<Driver> &driver : discovery.drivers) {
    const DeviceInfo &info = driver->info();
    std::string spec = info.backend;
    std::string term;
    if (info.launches) {
      stepPath(path, info.depth);
      term = selectorName(info.backend, path);
      if (auto reason = allowed.whyExcluded(info.backend, info.type, path)) {
        survey.omissions.push_back(
            std::format("{} {}, {} ({}): {}", term, info.type, info.name, info.platform, *reason));
        continue;
      }
      spec += std::format(":{}:{}", info.type, counts[info.type]++);
    }
    survey.devices.push_back(new Device(std::move(spec), std::move(driver)));
    survey.selectorNames.push_back(std::move(term));
  }
  return survey;
}

const Survey &load(Backend &backend) {
  if (const Survey *found = backend.found)
    return *found;
  const Selector &allowed = selector();
  [[maybe_unused]] static const int registered =
      pthread_atfork(prepareFork, resumeAfterFork, resumeInChild);
  std::scoped_lock lock(loadingMutex);
  if (const Survey *found = backend.found)
    return *found;

  loading = &backend;
  auto found = std::make_unique<Survey>(admit(discover(backend), allowed));
  // Registered after each backend's own handlers, so as to run before them.
  std::atexit(shutDown);
  std::scoped_lock adding(devicesMutex);
  backend.found = found.release();
  return *backend.found;
}

/// The best first, whatever the filter's number. Loads only the backends that could have one.
std::vector<Device *> candidates(const Filter &filter) {
  std::vector<Device *> devices;
  for (Backend &backend : backends) {
    if (filter.backend.empty() ? backend.needsNaming : filter.backend != backend.name)
      continue;
    if (backend.name != "host" && !selector().mayAccept(backend.name))
      continue;
    for (Device *device : load(backend).devices)
      if (filter.type.empty() || filter.type == device->info().type)
        devices.push_back(device);
  }
  sortByRank(devices);
  return devices;
}

/// The devices that any of the filters matches, the best first.
std::vector<Device *> findDevices(const std::vector<Filter> &filters) {
  std::vector<Device *> matches;
  for (const Filter &filter : filters) {
    std::vector<Device *> devices = candidates(filter);
    if (!filter.number)
      matches.insert(matches.end(), devices.begin(), devices.end());
    else if (*filter.number < devices.size())
      matches.push_back(devices[*filter.number]);
  }
  std::vector<Device *> ordered;
  for (const Backend &backend : backends)
    if (const Survey *found = backend.found)
      for (Device *device : found->devices)
        if (std::ranges::count(matches, device) != 0)
          ordered.push_back(device);
  sortByRank(ordered);
  return ordered;
}

std::string whyUnmatched(const Device &device, const Filter &filter) {
  const DeviceInfo &info = device.info();
  if (!filter.backend.empty() && filter.backend != info.backend)
    return std::format("its backend is not {}", filter.backend);
  if (!filter.type.empty() && filter.type != info.type)
    return std::format("its type is not {}", filter.type);
  std::vector<Device *> devices = candidates(filter);
  auto position = std::ranges::find(devices, &device);
  if (position == devices.end())
    return "its backend is not named";
  return std::format("its number is {}, not {}", position - devices.begin(),
                     filter.number.value_or(0));
}

std::string listDevices(const std::vector<Filter> &filters) {
  std::vector<Filter> listed(1);
  for (const Filter &filter : filters)
    listed.push_back({filter.backend, "", std::nullopt});
  std::string text = "The devices are:";
  for (const Device *device : findDevices(listed)) {
    text += std::format("\n  {:<18}{} ({})", device->spec(), device->info().name,
                        device->info().platform);
    for (const Filter &filter : filters)
      text += (&filter == filters.data() ? ": " : "; ") + whyUnmatched(*device, filter);
  }
  for (Backend &backend : backends) {
    if (backend.needsNaming && std::ranges::count(filters, backend.name, &Filter::backend) == 0)
      text += std::format("\nThe {0} backend is used only where it is named, as in '{0}:gpu:0'.",
                          backend.name);
    else
      for (const std::string &omission : load(backend).omissions)
        text += "\nLeft out: " + omission;
  }
  for (const Filter &filter : filters)
    if (!filter.backend.empty() &&
        std::ranges::count(backends, filter.backend, &Backend::name) == 0)
      text += std::format("\ndpex has no {} backend.", filter.backend);
  return text + "\n`python -m dpex doctor` tells more.";
}

std::vector<Filter> parseSpec(std::string_view spec) try {
  return parseFilters(spec);
} catch (const Error &error) {
  throw Error(error.kind, std::format("{}. {}", error.what(), listDevices({})));
}

} // namespace

std::vector<Device *> allDevices() { return candidates({}); }

Device &selectDevice(std::string_view spec) {
  std::vector<Filter> filters = parseSpec(spec);
  if (std::vector<Device *> devices = findDevices(filters); !devices.empty())
    return *devices.front();
  throw Error(Error::Kind::Device,
              std::format("no device matches '{}'. {}", spec, listDevices(filters)));
}

std::vector<Device *> matchingDevices(std::string_view spec) {
  return findDevices(parseSpec(spec));
}

Device &cudaDevice(int ordinal) {
  const Survey &survey = surveyBackend("cuda");
  for (Device *device : survey.devices)
    if (device->info().ordinal == ordinal)
      return *device;
  std::string text = std::format("dpex has no CUDA device {}.", ordinal);
  for (const std::string &omission : survey.omissions)
    text += "\nLeft out: " + omission;
  throw Error(Error::Kind::Device, text + "\n`python -m dpex doctor` tells more.");
}

std::vector<std::string_view> backendNames() {
  std::vector<std::string_view> names;
  std::ranges::transform(backends, std::back_inserter(names), &Backend::name);
  return names;
}

const Survey &surveyBackend(std::string_view name) {
  for (Backend &backend : backends)
    if (backend.name == name)
      return load(backend);
  throw Error(Error::Kind::Device, std::format("dpex has no {} backend", name));
}

Device &adoptSyclContext(Device &listed, const SyclTarget &target) {
  auto *adopted = new Adopted{{listed.spec(), sycl::makeDriver(listed.info(), target), &listed}};
  std::scoped_lock adding(devicesMutex);
  adopted->next = lastAdopted;
  lastAdopted = adopted;
  return adopted->device;
}

void synchronizeAll() {
  forEachLoadedDevice([](Device &device) { device.queue().wait(); });
}

void emptyPools() noexcept {
  forEachLoadedDevice([](Device &device) { device.pool().trim(0); });
}

void shutDown() noexcept {
  forEachLoadedDevice([](Device &device) { device.queue().closeForExit(); });
}

} // namespace dpex::runtime
