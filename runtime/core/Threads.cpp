#include "dpex/runtime/Threads.h"

#include "dpex/runtime/Settings.h"
#include "host/Machine.h"
#include "host/Quota.h"

#include <algorithm>
#include <atomic>

namespace dpex::runtime {
namespace {

/// Zero until it is set or first asked for.
constinit std::atomic<int64_t> limit = 0;

int64_t withinAffinity(int64_t count) {
  static const int64_t cpus = machine::usableCpus();
  return std::min(count, cpus);
}

int64_t findDefault() {
  if (std::optional<int64_t> asked = readThreadCount())
    return *asked;
  return std::min(readOpenMpThreadCount().value_or(INT64_MAX),
                  machine::cpuQuota().value_or(INT64_MAX));
}

} // namespace

int64_t threadLimit() {
  if (int64_t unset = 0; limit == unset)
    limit.compare_exchange_strong(unset, withinAffinity(findDefault()));
  return limit;
}

void setThreadLimit(int64_t count) { limit = withinAffinity(count); }

} // namespace dpex::runtime
