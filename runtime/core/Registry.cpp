#include "dpex/runtime/Registry.h"

#include "dpex/runtime/Error.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <format>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

namespace dpex::runtime {
namespace {

struct Found {
  std::vector<Device *> devices;
  std::vector<std::string> omissions;
};

struct Backend {
  std::string_view name;
  Discovery (*discover)();
  /// Null until it is loaded. Never freed, since arrays may be released during exit.
  std::atomic<const Found *> found = nullptr;
};

/// In order of preference.
constinit std::array<Backend, 2> backends{{{"opencl", discoverOpenCL}, {"host", discoverHost}}};

template <typename Action>
void forEachLoadedQueue(Action action) {
  for (const Backend &backend : backends)
    if (const Found *found = backend.found)
      for (Device *device : found->devices)
        action(device->queue());
}

void closeAfterFork() {
  forEachLoadedQueue([](Queue &queue) { queue.closeAfterFork(); });
}

const Found &load(Backend &backend) {
  static std::mutex mutex;
  if (const Found *found = backend.found)
    return *found;
  std::scoped_lock lock(mutex);
  if (const Found *found = backend.found)
    return *found;

  Discovery discovery = backend.discover();
  auto found = std::make_unique<Found>();
  found->omissions = std::move(discovery.omissions);
  std::map<std::string, int> counts;
  for (std::unique_ptr<Driver> &driver : discovery.drivers) {
    const DeviceInfo &info = driver->info();
    std::string spec = info.backend;
    if (info.launches)
      spec += std::format(":{}:{}", info.type, counts[info.type]++);
    found->devices.push_back(new Device(std::move(spec), std::move(driver)));
  }
  // Registered after each backend's own handlers, so as to run before them.
  std::atexit(shutDown);
  pthread_atfork(nullptr, nullptr, closeAfterFork);
  backend.found = found.release();
  return *backend.found;
}

struct Filter {
  std::string_view backend;
  std::string_view type;
  size_t number = 0;
};

std::optional<Filter> parseFilter(std::string_view spec) {
  std::vector<std::string_view> parts;
  for (auto part : std::views::split(spec, ':'))
    parts.emplace_back(part.begin(), part.end());

  Filter filter;
  auto part = parts.begin();
  if (part != parts.end() && std::ranges::count(backends, *part, &Backend::name) != 0)
    filter.backend = *part++;
  if (part != parts.end() && (*part == "cpu" || *part == "gpu"))
    filter.type = *part++;
  if (part != parts.end()) {
    const char *begin = std::to_address(part->begin());
    const char *end = std::to_address(part->end());
    auto [stop, error] = std::from_chars(begin, end, filter.number);
    if (error == std::errc() && stop == end)
      ++part;
  }
  if (parts.empty() || part != parts.end())
    return std::nullopt;
  return filter;
}

Device *findDevice(Filter filter) {
  for (Backend &backend : backends)
    if (filter.backend.empty() || filter.backend == backend.name)
      for (Device *device : load(backend).devices)
        if ((filter.type.empty() || filter.type == device->info().type) && filter.number-- == 0)
          return device;
  return nullptr;
}

std::string listDevices() {
  std::string text = "The devices are:";
  for (const Device *device : allDevices())
    text += std::format("\n  {:<14}{} ({})", device->spec(), device->info().name,
                        device->info().platform);
  for (Backend &backend : backends)
    for (const std::string &omission : load(backend).omissions)
      text += "\nLeft out: " + omission;
  return text;
}

} // namespace

std::vector<Device *> allDevices() {
  std::vector<Device *> devices;
  for (Backend &backend : backends)
    std::ranges::copy(load(backend).devices, std::back_inserter(devices));
  return devices;
}

Device &selectDevice(std::string_view spec) {
  std::optional<Filter> filter = parseFilter(spec);
  if (!filter)
    throw Error(Error::Kind::Device,
                std::format("'{}' is not of the form backend:type:number, or a part of it. {}",
                            spec, listDevices()));
  if (Device *device = findDevice(*filter))
    return *device;
  throw Error(Error::Kind::Device, std::format("no device matches '{}'. {}", spec, listDevices()));
}

void synchronizeAll() {
  forEachLoadedQueue([](Queue &queue) { queue.wait(); });
}

void shutDown() noexcept {
  forEachLoadedQueue([](Queue &queue) { queue.closeForExit(); });
}

} // namespace dpex::runtime
