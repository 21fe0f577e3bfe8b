// The DPEX_* environment variables. They are read here and nowhere else, once, at first use.
#ifndef DPEX_RUNTIME_SETTINGS_H
#define DPEX_RUNTIME_SETTINGS_H

#include "dpex/runtime/Device.h"

#include <cstdint>
#include <optional>

namespace dpex::runtime {

enum class Schedule : uint8_t { Auto, Cpu };

struct Settings {
  Schedule schedule = Schedule::Auto;
  bool offloadAlways = false;
  bool fusion = true;
  bool debug = false;
};

/// Values that take the place of the environment's.
struct Overrides {
  Device *device = nullptr;
  std::optional<bool> offloadAlways;
  std::optional<bool> fusion;
};

/// Reads the environment as it is now. Throws an Error that lists the good values of a bad one.
Settings readSettings();

Settings currentSettings();
/// Apart from the other settings, since finding it loads drivers.
Device &defaultDevice();
/// Replaces all earlier overrides, for all threads.
void overrideSettings(const Overrides &overrides);

} // namespace dpex::runtime

#endif
