// Device specs and settings.

#include "dpex/runtime/Registry.h"
#include "dpex/runtime/Settings.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cstdlib>
#include <optional>

using namespace dpex::runtime;
using Catch::Matchers::ContainsSubstring;

namespace {

class ScopedVariable {
public:
  ScopedVariable(const char *name, const char *value) : name(name) {
    if (const char *text = std::getenv(name))
      saved = text;
    setenv(name, value, 1);
  }
  ~ScopedVariable() { saved ? setenv(name, saved->c_str(), 1) : unsetenv(name); }

private:
  const char *name;
  std::optional<std::string> saved;
};

} // namespace

TEST_CASE("a number counts the devices that match the rest of a spec") {
  std::vector<Device *> devices = allDevices();
  std::erase_if(devices, [](Device *device) { return device->info().type != "cpu"; });
  CHECK(&selectDevice("cpu") == devices.front());
  for (const char *spec : {"host", "host:cpu", "host:0", "host:cpu:0"})
    CHECK(&selectDevice(spec) == devices.back());
  for (size_t k = 0; k < devices.size(); ++k)
    CHECK(&selectDevice("cpu:" + std::to_string(k)) == devices[k]);
}

TEST_CASE("a malformed spec is refused") {
  const char *spec = GENERATE("", ":", "cpu:", "cpu:host", "cpu:-1", "cpu:0x", "cpu:0:0", "CPU",
                              "cpu:99999999999999999999999");
  CHECK_THROWS_WITH(selectDevice(spec),
                    ContainsSubstring("is not of the form backend:type:number"));
}

TEST_CASE("a failed choice lists the devices") {
  for (Device *device : allDevices())
    CHECK_THROWS_WITH(selectDevice("host:1"), ContainsSubstring("no device matches 'host:1'") &&
                                                  ContainsSubstring(device->spec()));
}

TEST_CASE("settings come from the environment") {
  ScopedVariable offload("DPEX_OFFLOAD", "always");
  ScopedVariable schedule("DPEX_SCHEDULE", "gpu");
  ScopedVariable fusion("DPEX_FUSION", "0");
  ScopedVariable debug("DPEX_DEBUG", "");
  Settings settings = readSettings();
  CHECK(settings.offloadAlways);
  CHECK(settings.gpuSchedule);
  CHECK_FALSE(settings.fusion);
  CHECK_FALSE(settings.debug);
}

TEST_CASE("a bad setting lists the good ones") {
  ScopedVariable offload("DPEX_OFFLOAD", "never");
  CHECK_THROWS_WITH(readSettings(), "DPEX_OFFLOAD is 'never', but must be 'auto' or 'always'");
}

TEST_CASE("overrides last until they are replaced") {
  Settings before = currentSettings();
  Device &usual = defaultDevice();
  Device &host = selectDevice("host");
  overrideSettings({&host, !before.offloadAlways, std::nullopt});
  CHECK(&defaultDevice() == &host);
  CHECK(currentSettings().offloadAlways != before.offloadAlways);
  CHECK(currentSettings().fusion == before.fusion);
  overrideSettings({});
  CHECK(&defaultDevice() == &usual);
  CHECK(currentSettings().offloadAlways == before.offloadAlways);
}
