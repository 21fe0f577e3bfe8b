#include "faults/Sweep.h"
#include "level_zero/Api.h"
#include "strict_driver/Control.h"

#include <catch2/catch_test_macros.hpp>

#include <string>

using namespace dpex::runtime;
using namespace dpex::runtime::test;

TEST_CASE("each call of Level Zero may fail", "[level_zero]") {
  FaultyBackend backend{
      .discover = discoverLevelZero,
#define DPEX_NAME(name) #name,
      .functions = {DPEX_LEVEL_ZERO_FUNCTIONS(DPEX_NAME)},
#undef DPEX_NAME
      .dispensable = {"zeCommandListAppendBarrier", "zeEventHostReset", "zeEventHostSynchronize",
                      "zeEventQueryKernelTimestamp", "zeModuleCreate", "zeModuleGetNativeBinary"},
      .fail = [](const char *function,
                 int64_t skipped) { dpex_strict_fail(function, skipped, ZE_RESULT_ERROR_UNKNOWN); },
      .countCalls = dpex_strict_count_calls,
      .countObjects = dpex_strict_count_objects};
  // The loader makes calls of its own the first time.
  REQUIRE(discoverLevelZero().drivers.size() == 1);
  SECTION("in discovery") { sweepDiscovery(backend); }
  SECTION("at work") { sweepWork(backend); }
  CHECK(std::string(dpex_strict_take_violations()).empty());
}
