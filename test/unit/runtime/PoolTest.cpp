#include "Harness.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Profile.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace dpex::runtime;
using namespace dpex::runtime::test;

namespace {

constexpr uint64_t kibibyte = 1024;

struct PoolFixture : FakeDevice {
  OwnedBlock allocate(uint64_t bytes, FirstUse firstUse = FirstUse::Host) {
    return device.pool().allocate(bytes, firstUse);
  }
  /// Allocates and releases.
  void *cycle(uint64_t bytes, FirstUse firstUse = FirstUse::Host) {
    return allocate(bytes, firstUse)->data;
  }
};

} // namespace

TEST_CASE_METHOD(PoolFixture, "a block is at most a quarter larger than asked") {
  for (uint64_t bytes = 0; bytes < 100 * kibibyte; bytes += 1 + (bytes / 37)) {
    OwnedBlock block = allocate(bytes);
    REQUIRE(block->capacity >= bytes);
    REQUIRE(block->capacity <= bytes + std::max<uint64_t>(64, bytes / 4));
  }
}

TEST_CASE_METHOD(PoolFixture, "a released block serves the next of about its size") {
  void *data = cycle(1000);
  CHECK(cycle(990) == data);
  CHECK(cycle(2000) != data);
  CHECK(driver->allocations.size() == 2);
}

TEST_CASE_METHOD(PoolFixture, "a block released behind queued work is for kernels only") {
  OwnedBlock block = allocate(1000);
  void *data = block->data;
  device.queue().launch({});
  block.reset();

  OwnedBlock forHost = allocate(1000, FirstUse::Host);
  CHECK(forHost->data != data);
  CHECK(cycle(1000, FirstUse::Queue) == data);
  device.queue().wait();
  CHECK(cycle(1000, FirstUse::Host) == data);
}

TEST_CASE_METHOD(PoolFixture, "the oldest blocks go when the pool is full") {
  void *oldest = cycle(512 * kibibyte);
  void *newer = cycle(384 * kibibyte);
  cycle(256 * kibibyte);
  CHECK(device.pool().cachedBytes() == 640 * kibibyte);
  CHECK_FALSE(driver->allocations.contains(oldest));
  CHECK(driver->allocations.contains(newer));
}

TEST_CASE_METHOD(PoolFixture, "dead blocks add only a fixed amount to the peak") {
  Pool pool(*driver, device.queue(), 8192 * kibibyte, 100 * kibibyte);
  for (uint64_t size : {1024, 896, 768, 640, 512, 448, 64}) {
    pool.allocate(size * kibibyte, FirstUse::Host);
    CHECK(driver->allocatedBytes <= (1024 + 100) * kibibyte);
  }
  CHECK(pool.cachedBytes() == (512 + 448 + 64) * kibibyte);
}

TEST_CASE_METHOD(PoolFixture, "a block above the limit pushes no other out") {
  cycle(512 * kibibyte);
  cycle(2048 * kibibyte);
  CHECK(driver->allocatedBytes == 512 * kibibyte);
}

TEST_CASE_METHOD(PoolFixture, "memory is not freed under a queued kernel") {
  OwnedBlock block = allocate(2048 * kibibyte);
  device.queue().launch({});
  SECTION("the pool waits") {
    block.reset();
    CHECK(driver->allocations.empty());
  }
  SECTION("or gives the memory up if it cannot") {
    driver->failsToWait = true;
    block.reset();
    CHECK(driver->allocations.size() == 1);
  }
  CHECK(driver->freesWhileBusy == 0);
}

TEST_CASE_METHOD(PoolFixture, "the pool is emptied before memory is said to be exhausted") {
  cycle(512 * kibibyte);
  OwnedBlock all = allocate(8192 * kibibyte);
  CHECK(device.pool().cachedBytes() == 0);
  CHECK_THROWS_WITH(allocate(100), "cannot allocate 100 bytes on fake, which has 8388608 in all, "
                                   "of which dpex's arrays take 8388608");
}

TEST_CASE_METHOD(PoolFixture, "nested profiles each see the peak of their own blocks") {
  OwnedBlock earlier = allocate(5000);
  auto outer = std::make_shared<Profile>();
  auto inner = std::make_shared<Profile>();
  outer->start();
  OwnedBlock kept = allocate(100);
  inner->start();
  earlier.reset();
  cycle(30);
  cycle(20);
  inner->stop();
  outer->stop();
  cycle(9000);
  CHECK(inner->peakBytes() == 30);
  CHECK(outer->peakBytes() == 130);
}
