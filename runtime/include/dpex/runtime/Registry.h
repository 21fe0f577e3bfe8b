// The devices of this process. A backend is loaded when first needed, and devices are never freed.
#ifndef DPEX_RUNTIME_REGISTRY_H
#define DPEX_RUNTIME_REGISTRY_H

#include "dpex/runtime/Device.h"

#include <string>
#include <string_view>
#include <vector>

namespace dpex::runtime {

/// Those that ONEAPI_DEVICE_SELECTOR allows, the best first. The host is always there, and last.
/// CUDA's are never among them: only a spec that names that backend loads it, or matches them.
std::vector<Device *> allDevices();

/// `spec` is "backend:type:number", of which any part may be left out. The number counts the
/// devices that match the rest. Of alternatives joined by commas, the best device is taken. If
/// there is no match, throws an Error that lists each device and what excluded it.
Device &selectDevice(std::string_view spec);
/// All that match, the best first. There may be none.
std::vector<Device *> matchingDevices(std::string_view spec);

/// What one backend found.
struct Survey {
  std::vector<Device *> devices;
  /// How ONEAPI_DEVICE_SELECTOR names each of those, such as "level_zero:0.1". Empty for the host.
  std::vector<std::string> selectorNames;
  /// What was left out, and why.
  std::vector<std::string> omissions;
};

std::vector<std::string_view> backendNames();
/// Loads that backend and no other.
const Survey &surveyBackend(std::string_view name);

/// Waits for each device that has work.
void synchronizeAll();

/// Frees the memory that each device keeps for reuse.
void emptyPools() noexcept;

/// Finishes all work and refuses more. It runs at exit, but a program should call it sooner if it
/// can: a driver's own exit handlers may come first.
void shutDown() noexcept;

} // namespace dpex::runtime

#endif
