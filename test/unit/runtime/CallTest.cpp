#include "Harness.h"
#include "core/OneKernel.h"
#include "dpex/runtime/Error.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <array>
#include <chrono>
#include <span>
#include <vector>

using namespace dpex::runtime;
using namespace dpex::runtime::test;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

namespace {

struct CallFixture : FakeDevice {
  void call(const Body &body, Completion completion = Completion::Finished) {
    Call call(module, device);
    run(call, body, completion);
  }
  uint64_t liveBytes() { return driver->allocatedBytes - device.pool().cachedBytes(); }
};

DpexStatus launchOnce(DpexCall *call) { return launch(call, Add, {0, 0, 0}); }

} // namespace

TEST_CASE_METHOD(CallFixture, "a buffer lives until its last release") {
  call([&](DpexCall *call) {
    DpexBuffer *buffer = call->services->allocate(call, 64);
    call->services->retain(call, buffer);
    call->services->release(call, buffer);
    CHECK(liveBytes() == 64);
    call->services->release(call, buffer);
    CHECK(liveBytes() == 0);
    return 0;
  });
}

TEST_CASE_METHOD(CallFixture, "a loop's temporaries are distinct, reused, and all given back") {
  OwnedBlock result;
  {
    Call call(module, device);
    DpexBuffer *kept = nullptr;
    run(call, [&](DpexCall *call) {
      for (uint64_t round = 0; round < 100; ++round) {
        DpexBuffer *first = call->services->allocate(call, 1000);
        DpexBuffer *second = call->services->allocate(call, 1000 - round);
        REQUIRE(first->data != second->data);
        call->services->release(call, first);
        call->services->release(call, second);
      }
      return !(kept = call->services->allocate(call, 999));
    });
    result = call.take(static_cast<Block *>(kept));
  }
  CHECK(driver->allocations.size() == 2);
  CHECK(result->bytes == 999);
  CHECK(liveBytes() == result->capacity);
}

TEST_CASE_METHOD(CallFixture, "an argument's buffer stays out of the pool") {
  int64_t element = 0;
  Buffer argument(&element);
  call([&](DpexCall *call) {
    call->services->retain(call, &argument);
    call->services->release(call, &argument);
    call->services->release(call, &argument);
    return 0;
  });
  CHECK(device.pool().cachedBytes() == 0);
}

TEST_CASE_METHOD(CallFixture, "a result outlives its call") {
  OwnedBlock result;
  {
    Call call(module, device);
    DpexBuffer *buffer = nullptr;
    run(call, [&](DpexCall *call) { return !(buffer = call->services->allocate(call, 64)); });
    result = call.take(static_cast<Block *>(buffer));
  }
  CHECK(liveBytes() == 64);
  result.reset();
  CHECK(liveBytes() == 0);
}

TEST_CASE_METHOD(CallFixture, "a failed check tells its site and values, and frees everything") {
  try {
    call([](DpexCall *call) {
      call->services->retain(call, call->services->allocate(call, 64));
      launch(call, Check, {0, 0});
      std::array<int64_t, 2> values{-1, INT64_MAX};
      call->services->fail(call, HostSite, values.data(), values.size());
      return 1;
    });
    FAIL("the call succeeded");
  } catch (const CheckFailure &failure) {
    CHECK(std::string(failure.what()) == "{-1} is not 9223372036854775807");
    CHECK(failure.exception == "model:Trouble");
    CHECK(failure.file == "other.py");
    CHECK(failure.line == 3);
  }
  CHECK(liveBytes() == 0);
  CHECK(driver->queued == 0);
}

TEST_CASE_METHOD(CallFixture, "work that one call leaves is pending in the next") {
  call(launchOnce, Completion::Queued);
  CHECK(driver->queued == 1);
  CHECK(driver->flushes == 1);
  call([](DpexCall *call) {
    CHECK(call->pending != 0);
    DpexStatus status = call->services->wait(call);
    CHECK(call->pending == 0);
    return status;
  });
}

TEST_CASE_METHOD(CallFixture, "a module is built once, at its first launch") {
  call([](DpexCall *) { return 0; });
  CHECK(driver->builds == 0);
  call(launchOnce);
  call(launchOnce);
  CHECK(driver->builds == 1);
}

TEST_CASE("one kernel can be taken out of a module") {
  const DpexModule &code = testCode();
  std::span image(static_cast<const std::byte *>(code.image), code.imageBytes);
  std::vector<uint32_t> words = extractKernel(image, "add");
  std::span<const std::byte> part = std::as_bytes(std::span(words));
  CHECK(part.size() < image.size());
  CHECK(extractKernel(part, "add") == words);
  CHECK(extractKernel(part, "slow_store").empty());
  CHECK_FALSE(extractKernel(image, "slow_store").empty());
  CHECK(extractKernel(image, "slow").empty());
  CHECK(extractKernel(image.first(30), "add").empty());
}

TEST_CASE_METHOD(CallFixture, "the queue and its memory are bounded") {
  auto step = [](DpexCall *call) {
    DpexBuffer *buffer = call->services->allocate(call, 4096);
    DpexStatus status = launchOnce(call);
    call->services->release(call, buffer);
    return status;
  };
  SECTION("in one call") {
    call([&](DpexCall *call) {
      DpexStatus status = 0;
      for (int k = 0; k < 5000; ++k)
        status |= step(call);
      return status;
    });
  }
  SECTION("over many") {
    for (int k = 0; k < 5000; ++k)
      call(step, Completion::Queued);
  }
  CHECK(driver->mostQueued == Queue::maxDepth);
  CHECK(driver->allocations.size() == 1);
}

TEST_CASE_METHOD(CallFixture, "a long loop can be interrupted, and asks seldom") {
  int questions = 0;
  Call call(module, device, [&] { return ++questions == 3; });
  Body step = launchOnce;
  SECTION("by its launches") {}
  SECTION("by polling") {
    step = [](DpexCall *call) {
      return --call->pollCountdown < 0 ? call->services->poll(call) : 0;
    };
  }
  auto forever = [&](DpexCall *call) {
    while (step(call) == 0) {
    }
    return 1;
  };
  auto start = std::chrono::steady_clock::now();
  CHECK_THROWS_WITH(run(call, forever), "the call was interrupted");
  CHECK(std::chrono::steady_clock::now() - start >= 150ms);
  CHECK(driver->queued == 0);
}

TEST_CASE_METHOD(CallFixture, "a fault while waiting is the call's error") {
  driver->failsToWait = true;
  CHECK_THROWS_WITH(call(launchOnce), "the device was lost");
  driver->failsToWait = false;
}

TEST_CASE_METHOD(CallFixture, "a closed queue has finished its work and takes no more") {
  call(launchOnce, Completion::Queued);
  device.queue().closeForExit();
  CHECK(driver->queued == 0);
  CHECK_THROWS_WITH(call(launchOnce), ContainsSubstring("the process is exiting"));
}

TEST_CASE_METHOD(CallFixture, "after a fork, the parent's work is not waited for") {
  driver->description.launches = true;
  call(launchOnce, Completion::Queued);
  device.queue().closeAfterFork();
  CHECK_THROWS_WITH(call(launchOnce), ContainsSubstring("does not survive a fork"));
  device.queue().closeForExit();
  CHECK(driver->queued == 1);
}

TEST_CASE("a module for another ABI is refused") {
  DpexModule code = testCode();
  code.abiVersion = 999;
  CHECK_THROWS_WITH(Module(code), ContainsSubstring("ABI version 999"));
}
