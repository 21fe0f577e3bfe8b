// Fails each of the calls that a backend makes to its driver, one at a time.
#ifndef DPEX_TEST_FAULTS_SWEEP_H
#define DPEX_TEST_FAULTS_SWEEP_H

#include "dpex/runtime/Device.h"

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace dpex::runtime::test {

/// A backend, over a driver that fails on request.
struct FaultyBackend {
  std::function<Discovery()> discover;
  std::vector<const char *> functions;
  /// Those whose failure costs only a time, a cached binary or a repeat, and so may go unreported.
  /// That of a function which releases something may too.
  std::set<std::string> dispensable;
  /// After `skipped` more calls of the function, the next one fails.
  std::function<void(const char *function, int64_t skipped)> fail;
  std::function<int64_t(const char *function)> countCalls;
  std::function<int64_t()> countObjects;
  /// What only this backend can do.
  std::function<void(Device &)> ownWork = [](Device &) {};
};

/// Each fault must be named among the omissions, unless the devices are found as they always are.
void sweepDiscovery(const FaultyBackend &backend);

/// Over the life of the first device: each fault must be an error that names the function and the
/// device, the same work must then succeed, and the driver must hold no more than without a fault.
void sweepWork(const FaultyBackend &backend);

} // namespace dpex::runtime::test

#endif
