#include "faults/Sweep.h"

#include "Harness.h"
#include "doubles/Ledger.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Profile.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <exception>
#include <map>
#include <memory>
#include <optional>

namespace dpex::runtime::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Counts = std::map<const char *, int64_t>;

Counts countCallsIn(const FaultyBackend &backend, const std::function<void()> &scenario) {
  Counts counts;
  for (const char *function : backend.functions)
    counts[function] = -backend.countCalls(function);
  scenario();
  for (const char *function : backend.functions)
    counts[function] += backend.countCalls(function);
  return counts;
}

/// Calls `trial` once for each of the counted calls, with that one about to fail.
void failEach(const FaultyBackend &backend, const Counts &counts,
              const std::function<void(const std::string &function)> &trial) {
  int64_t trials = 0;
  for (auto [function, count] : counts) {
    for (int64_t skipped = 0; skipped < count; ++skipped, ++trials) {
      CAPTURE(function, skipped);
      int64_t before = backend.countCalls(function);
      backend.fail(function, skipped);
      trial(function);
      REQUIRE(backend.countCalls(function) > before + skipped);
    }
  }
  CHECK(trials > 0);
}

/// A line for each device, with the facts that decide its code, and for each omission.
std::string survey(const FaultyBackend &backend) try {
  Discovery discovery = backend.discover();
  std::string text;
  for (const std::unique_ptr<Driver> &driver : discovery.drivers) {
    const DeviceInfo &info = driver->info();
    text += info.name + " " + info.type + " " + info.platform + " " + info.buildOptions;
    for (uint64_t fact : std::initializer_list<uint64_t>{
             info.memoryBytes, info.localMemoryBytes, info.hasFloat64, info.hasAtomics64,
             info.hasFloatAtomics, info.miscountsVectorizedLoops, info.subGroupSizes.size()})
      text += " " + std::to_string(fact);
    text += " " + std::to_string(info.maxGroupSize) + "\n";
  }
  for (const std::string &omission : discovery.omissions)
    text += omission + "\n";
  return text;
} catch (const Error &error) {
  return error.what();
}

/// Allocates, copies, builds, loads, launches, profiles, waits and frees.
void work(Device &device, const FaultyBackend &backend) {
  struct Profiling {
    Profiling() { profile->start(); }
    Profiling(const Profiling &) = delete;
    Profiling &operator=(const Profiling &) = delete;
    ~Profiling() { profile->stop(); }

    std::shared_ptr<Profile> profile = std::make_shared<Profile>();
  };

  DeviceIntegers values(device, {1, 2});
  auto addOne = [&](Module &module, int64_t groupSize, Completion completion) {
    Call call(module, device);
    auto body = [&](DpexCall *call) {
      return launch(call, Check, {0, 0}) ||
             launch(call, Add, {values.at(0), values.at(0), 1}, 2 / groupSize, groupSize);
    };
    run(call, body, completion);
  };
  std::vector<std::byte> binary;
  {
    Profiling profiling;
    Module built(testCode(device));
    built.shareBinary(device, {});
    addOne(built, 1, Completion::Finished);
    binary = built.takeNewBinary();
  }
  {
    // It is dropped while its kernels are queued.
    Module loaded(testCode(device));
    loaded.shareBinary(device, binary);
    addOne(loaded, 2, Completion::Queued);
  }
  backend.ownWork(device);
  Integers found = values.read();
  CHECK(found == Integers{3, 4});
}

struct Outcome {
  std::optional<Error> error;
  std::string deviceName;
  int64_t idleObjects = 0; ///< How many more there are once the work is over and the pool empty.
};

Outcome live(std::unique_ptr<Driver> driver, const FaultyBackend &backend) {
  int64_t objectsBefore = backend.countObjects();
  Device device("faulty", std::move(driver));
  Outcome outcome{std::nullopt, device.info().name};
  try {
    work(device, backend);
  } catch (const Error &error) {
    outcome.error = error;
    CHECK_NOTHROW(work(device, backend));
  }
  device.pool().trim(0);
  outcome.idleObjects = backend.countObjects() - objectsBefore;
  return outcome;
}

} // namespace

void sweepDiscovery(const FaultyBackend &backend) {
  std::string usual;
  Counts counts = countCallsIn(backend, [&] { usual = survey(backend); });
  failEach(backend, counts, [&](const std::string &function) {
    if (std::string found = survey(backend); found != usual)
      CHECK_THAT(found, ContainsSubstring(function));
  });
  CHECK(survey(backend) == usual);
}

void sweepWork(const FaultyBackend &backend) {
  int64_t objectsBefore = backend.countObjects();
  auto open = [&] { return std::move(backend.discover().drivers.at(0)); };
  std::unique_ptr<Driver> driver = open();
  Outcome usual;
  Counts counts = countCallsIn(backend, [&] { usual = live(std::move(driver), backend); });
  REQUIRE_FALSE(usual.error.has_value());

  driver = open();
  failEach(backend, counts, [&](const std::string &function) {
    Outcome outcome = live(std::move(driver), backend);
    if (outcome.error) {
      CHECK(outcome.error->kind == Error::Kind::Device);
      CHECK_THAT(outcome.error->what(),
                 ContainsSubstring(function) && ContainsSubstring(outcome.deviceName));
    } else {
      CHECK((backend.dispensable.contains(function) || doubles::Ledger::releases(function)));
    }
    CHECK(outcome.idleObjects <= usual.idleObjects);
    CHECK(backend.countObjects() == objectsBefore);
    objectsBefore = backend.countObjects();
    driver = open();
  });
}

} // namespace dpex::runtime::test
