// The devices of this process. A backend is loaded when first needed, and devices are never freed.
#ifndef DPEX_RUNTIME_REGISTRY_H
#define DPEX_RUNTIME_REGISTRY_H

#include "dpex/runtime/Device.h"

#include <string_view>
#include <vector>

namespace dpex::runtime {

/// In order of preference. The host is always there, and last.
std::vector<Device *> allDevices();

/// `spec` is "backend:type:number", of which any part may be left out. The number counts the
/// devices that match the rest. Throws an Error that lists the devices if there is no match.
Device &selectDevice(std::string_view spec);

/// Waits for each device that has work.
void synchronizeAll();

/// Finishes all work and refuses more. It runs at exit, but a program should call it sooner if it
/// can: a driver's own exit handlers may come first.
void shutDown() noexcept;

} // namespace dpex::runtime

#endif
