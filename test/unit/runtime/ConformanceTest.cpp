// What every backend must do, on each device that is installed.

#include "Harness.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Registry.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <thread>

using namespace dpex::runtime;
using namespace dpex::runtime::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Tens of milliseconds of SlowStore.
constexpr DpexSlot slow = 30'000'000;

Device &eachDevice() {
  Device *device = GENERATE(from_range(allDevices()));
  UNSCOPED_INFO(device->spec());
  return *device;
}

Device &eachLauncher() {
  std::vector<Device *> devices = allDevices();
  std::erase_if(devices, [](Device *device) { return !device->info().launches; });
  if (devices.empty())
    SKIP("no driver is installed");
  Device *device = GENERATE_COPY(from_range(devices));
  UNSCOPED_INFO(device->spec());
  return *device;
}

} // namespace

TEST_CASE("a device describes itself") {
  Device &device = eachDevice();
  CHECK(&selectDevice(device.spec()) == &device);
  CHECK_FALSE(device.info().name.empty());
  CHECK(device.info().computeUnits >= 1);
  CHECK(device.info().vectorBytes >= 16);
  CHECK((device.info().launchSeconds > 0) == device.info().launches);
}

TEST_CASE("memory is aligned, and keeps what is copied to it") {
  Device &device = eachDevice();
  for (size_t bytes : {0, 1, 65, 5000, 128 << 10, (2 << 20) + 1}) {
    CAPTURE(bytes);
    OwnedBlock block = device.pool().allocate(bytes, FirstUse::Queue);
    CHECK(slot(block->data) % 64 == 0);
    std::vector<uint8_t> sent(bytes);
    std::vector<uint8_t> received(bytes);
    std::iota(sent.begin(), sent.end(), 1);
    device.queue().copy(block->data, sent.data(), bytes);
    device.queue().copy(received.data(), block->data, bytes);
    CHECK((received == sent));
  }
}

TEST_CASE("large blocks start at different offsets in a page") {
  Device &device = eachDevice();
  OwnedBlock first = device.pool().allocate(3 << 20, FirstUse::Queue);
  OwnedBlock second = device.pool().allocate(3 << 20, FirstUse::Queue);
  CHECK(slot(first->data) % 4096 != slot(second->data) % 4096);
}

TEST_CASE("an impossible allocation gives its size") {
  CHECK_THROWS_WITH(eachDevice().pool().allocate(uint64_t{1} << 60, FirstUse::Queue),
                    ContainsSubstring("cannot allocate 1152921504606846976 bytes"));
}

TEST_CASE("kernels run in order, on the caller's memory and the pool's") {
  std::vector<int64_t> values(1 + (16 * 8));
  std::iota(values.begin(), values.end(), 0);
  run(eachLauncher(), [&](DpexCall *call) {
    // Aligned for an element and no more, as a slice is.
    DpexSlot ours = slot(&values[1]);
    DpexBuffer *buffer = call->services->allocate(call, 16 * 8 * sizeof(int64_t));
    return launch(call, Add, {slot(buffer->data), ours, 1000}, 16, 8) ||
           launch(call, Add, {ours, slot(buffer->data), 1000}, 128, 1);
  });
  CHECK(values[0] == 0);
  for (int64_t k = 1; k < std::ssize(values); ++k)
    REQUIRE(values[k] == k + 2000);
}

TEST_CASE("a scalar is the low bytes of its slot") {
  std::array<uint64_t, 4> out{};
  constexpr DpexSlot bits = 0x8877665544332211;
  run(eachLauncher(),
      [&](DpexCall *call) { return launch(call, Widen, {slot(&out), bits, bits, bits, bits}); });
  CHECK(out == std::array<uint64_t, 4>{0x11, 0x2211, 0x44332211, bits});
}

TEST_CASE("a copy comes after queued work") {
  Device &device = eachLauncher();
  OwnedBlock block = device.pool().allocate(16, FirstUse::Queue);
  run(
      device, [&](DpexCall *call) { return launch(call, SlowStore, {slot(block->data), 7, slow}); },
      Completion::Queued);
  CHECK_FALSE(device.queue().isIdle());
  int64_t value = 0;
  device.queue().copy(&value, block->data, sizeof value);
  CHECK(value == 7);
}

TEST_CASE("the first failed check is the call's error, and the next call is clean") {
  Device &device = eachLauncher();
  auto failThrice = [](DpexCall *call) {
    launch(call, Check, {DpexSlot(-5), 0}, 4, 2);
    launch(call, Check, {DpexSlot(-6), 0});
    std::array<int64_t, 2> values{1, 2};
    call->services->fail(call, HostSite, values.data(), values.size());
    return 1;
  };
  CHECK_THROWS_WITH(run(device, failThrice), "index -5 is negative");
  CHECK_NOTHROW(run(device, [](DpexCall *call) { return launch(call, Check, {5, 0}); }));
  CHECK_THROWS_AS(run(device, [](DpexCall *call) { return launch(call, Check, {~0ULL, 0}); }),
                  CheckFailure);
}

TEST_CASE("a call that fails has finished with its arguments") {
  std::array<int64_t, 2> out{};
  auto body = [&](DpexCall *call) {
    launch(call, SlowStore, {slot(&out), 7, slow});
    return call->services->allocate(call, UINT64_MAX) ? 0 : 1;
  };
  Device &device = eachLauncher();
  CHECK_THROWS_WITH(run(device, body, Completion::Queued), ContainsSubstring("too big"));
  CHECK(out[0] == 7);
}

TEST_CASE("a driver's fault names the function and the device") {
  Device &device = eachLauncher();
  CHECK_THROWS_WITH(run(device, [](DpexCall *call) { return launch(call, Missing, {}); }),
                    ContainsSubstring("Kernel") && ContainsSubstring("missing") &&
                        ContainsSubstring(device.info().name));
}

TEST_CASE("a profile has each launch and its time") {
  Device &device = eachLauncher();
  std::array<int64_t, 2> out{};
  auto profile = std::make_shared<Profile>();
  profile->start();
  run(device, [&](DpexCall *call) {
    return launch(call, SlowStore, {slot(&out), 7, slow}) || launch(call, Check, {0, 0});
  });
  profile->stop();
  std::vector<KernelRecord> launches = profile->launches();
  REQUIRE(launches.size() == 2);
  CHECK(launches[0].name == "slow_store");
  CHECK(launches[0].device == &device);
  CHECK(launches[0].seconds > 1e-3);
  CHECK(launches[1].seconds >= 0.0);
  CHECK(profile->peakBytes() == 0);
}

TEST_CASE("threads share a device, its kernels and its pool") {
  Device &device = eachLauncher();
  std::atomic<int> mistakes = 0;
  auto work = [&](int64_t thread) {
    for (int round = 0; round < 200; ++round) {
      auto body = [&](DpexCall *call) {
        const DpexServices &services = *call->services;
        DpexBuffer *buffer = services.allocate(call, 8);
        DpexStatus status = call->pending ? services.wait(call) : 0;
        DpexSlot data = slot(buffer->data);
        *elements(buffer) = thread;
        status |= launch(call, Add, {data, data, DpexSlot(thread)});
        status |= services.wait(call);
        mistakes += *elements(buffer) != 2 * thread;
        // This is still queued when the block goes back, and would spoil a hasty new owner's value.
        status |= launch(call, Add, {data, data, 1000});
        services.release(call, buffer);
        return status;
      };
      run(device, body, Completion::Queued);
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int64_t thread = 1; thread <= 4; ++thread)
      threads.emplace_back(work, thread);
  }
  synchronizeAll();
  CHECK(mistakes == 0);
  CHECK(device.queue().isIdle());
}

TEST_CASE("the host refuses to launch") {
  CHECK_THROWS_WITH(
      run(selectDevice("host"), [](DpexCall *call) { return launch(call, Check, {0, 0}); }),
      ContainsSubstring("the host cannot launch kernels"));
}
