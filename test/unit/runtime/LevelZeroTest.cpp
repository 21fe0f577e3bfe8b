// The level_zero backend on the strict driver, which can pose as other devices and fail any call.

#include "Harness.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Registry.h"
#include "strict_driver/Control.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <level_zero/ze_api.h>

#include <array>
#include <cstdlib>
#include <optional>

using namespace dpex::runtime;
using namespace dpex::runtime::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr uint64_t gibibyte = uint64_t{1} << 30;

/// Each test has devices of its own, and must leave no handle behind and no rule broken.
class Strict {
public:
  Strict() {
    // A lack of memory would empty them during the test.
    emptyPools();
    objectsBefore = dpex_strict_count_objects();
  }
  Strict(const Strict &) = delete;
  Strict &operator=(const Strict &) = delete;
  ~Strict() {
    dpex_strict_fail(nullptr, 0, 0);
    module.reset();
    device.reset();
    for (const char *name : poses)
      unsetenv(name);
    CHECK(dpex_strict_count_objects() == objectsBefore);
    CHECK(std::string(dpex_strict_take_violations()).empty());
  }

  void pose(const char *name, uint64_t value) {
    setenv(poses.emplace_back(name), std::to_string(value).c_str(), 1);
  }

  Driver &open() {
    Discovery discovery = discoverLevelZero();
    REQUIRE_FALSE(discovery.drivers.empty());
    Driver &driver = *discovery.drivers.back();
    device.emplace("strict", std::move(discovery.drivers.back()));
    return driver;
  }

  /// Adds one to the number at `address`, by way of all that a call can ask of a driver.
  void increment(DpexSlot address) {
    Call call(*module, *device);
    run(call, [&](DpexCall *call) {
      return launch(call, Check, {0, 0}) || launch(call, Add, {address, address, 1});
    });
  }

  int64_t objectsBefore = 0;
  std::vector<const char *> poses;
  std::optional<Device> device;
  std::optional<Module> module{testCode()};
};

} // namespace

TEST_CASE_METHOD(Strict, "the strict GPU is among the devices that all tests run on", "[.strict]") {
  const DeviceInfo &info = selectDevice("level_zero:gpu:0").info();
  CHECK(&info == &allDevices().front()->info());
  CHECK(info.name == "Strict test GPU");
  CHECK(info.vendor == "Intel");
  CHECK(info.subGroupSizes == std::vector{8, 16, 32});
  CHECK_FALSE(info.hostAccessible);
}

TEST_CASE_METHOD(Strict, "sub-devices follow their device, and run kernels", "[.strict]") {
  pose("DPEX_STRICT_DEVICES", 2);
  pose("DPEX_STRICT_SUB_DEVICES", 2);
  std::vector<int> depths;
  for (const std::unique_ptr<Driver> &driver : discoverLevelZero().drivers)
    depths.push_back(driver->info().depth);
  CHECK(depths == std::vector{0, 1, 1, 0, 1, 1});

  open();
  DeviceIntegers value(*device, {1});
  increment(value.at(0));
  CHECK(value.read() == Integers{2});
}

TEST_CASE_METHOD(Strict, "a broken device hides no other", "[.strict]") {
  pose("DPEX_STRICT_DEVICES", 2);
  dpex_strict_fail("zeDeviceGetComputeProperties", 0, ZE_RESULT_ERROR_DEVICE_LOST);
  Discovery discovery = discoverLevelZero();
  CHECK(discovery.drivers.size() == 1);
  REQUIRE(discovery.omissions.size() == 1);
  CHECK_THAT(discovery.omissions[0],
             ContainsSubstring("zeDeviceGetComputeProperties failed with "
                               "ZE_RESULT_ERROR_DEVICE_LOST on Strict test GPU"));
}

TEST_CASE_METHOD(Strict, "the host and kernels use shared memory in place", "[.strict]") {
  Driver &driver = open();
  auto *value = static_cast<int64_t *>(driver.allocateCommon(sizeof(int64_t)));
  *value = 6;
  increment(slot(value));
  CHECK(*value == 7);
  driver.free(value, sizeof *value);
}

TEST_CASE_METHOD(Strict, "an allocation may be over 4 GB, but not over the memory", "[.strict]") {
  pose("DPEX_STRICT_MEMORY", (9 * gibibyte) / 2);
  open();
  // The pool would round this up to more than there is.
  constexpr uint64_t bytes = (4 * gibibyte) + 64;
  OwnedBlock block = device->pool().allocate(bytes, FirstUse::Queue);
  auto *last = static_cast<int64_t *>(block->data) + (bytes / sizeof(int64_t)) - 1;
  int64_t value = 8;
  device->queue().copy(last, &value, sizeof value);
  increment(slot(last));
  device->queue().copy(&value, last, sizeof value);
  CHECK(value == 9);
  CHECK_THROWS_WITH(device->pool().allocate(gibibyte, FirstUse::Queue),
                    ContainsSubstring("cannot allocate 1073741824 bytes on Strict test GPU"));
}

TEST_CASE_METHOD(Strict, "a failed build gives the driver's log", "[.strict]") {
  open();
  DpexModule code = testCode();
  std::vector<char> image(static_cast<const char *>(code.image),
                          static_cast<const char *>(code.image) + code.imageBytes);
  image[5] = 6; // The minor version of SPIR-V.
  code.image = image.data();
  CHECK_THROWS_WITH(device->queue().build(code),
                    ContainsSubstring("zeModuleCreate failed with "
                                      "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE on Strict test GPU "
                                      "(Level Zero):\n"));
}

TEST_CASE_METHOD(Strict, "events are used again, and launches do not wait", "[.strict]") {
  open();
  DeviceIntegers value(*device, {0});
  increment(value.at(0));
  int64_t events = dpex_strict_count_calls("zeEventCreate");
  int64_t waits = dpex_strict_count_calls("zeEventHostSynchronize");
  for (int round = 0; round < 10; ++round)
    increment(value.at(0));
  CHECK(dpex_strict_count_calls("zeEventCreate") == events);
  CHECK(dpex_strict_count_calls("zeEventHostSynchronize") == waits + 10);
  CHECK(value.read() == Integers{11});
}

TEST_CASE_METHOD(Strict, "all is freed at exit, though arrays and modules live on", "[.strict]") {
  open();
  DeviceIntegers value(*device, {0});
  increment(value.at(0));
  device->queue().closeForExit();
  CHECK(dpex_strict_count_objects() == objectsBefore);
  CHECK_THROWS_WITH(value.read(), ContainsSubstring("the process is exiting"));
}
