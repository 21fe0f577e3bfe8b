// Runs a kernel's groups on our own team, where a CPU's driver has cl_intel_exec_by_local_thread.
//
// That costs a third of a launch on the driver's threads. Each thread also gets the same groups at
// each launch, and so finds their data in its cache.
#ifndef DPEX_RUNTIME_OPENCL_TEAMQUEUE_H
#define DPEX_RUNTIME_OPENCL_TEAMQUEUE_H

#include "opencl/Context.h"

#include <atomic>
#include <cstdint>
#include <deque>
#include <string_view>

namespace dpex::runtime::opencl {

class TeamQueue {
public:
  explicit TeamQueue(Context &context) : context(context) {}

  /// Runs groups of one item, and gives the seconds that they took. `expectedSeconds` decides only
  /// how finely the threads share them. Calls must not overlap.
  double run(cl_kernel kernel, std::string_view name, int64_t groups, double expectedSeconds);

private:
  /// A thread's queue, and the groups that it runs unless another thread gets to them first.
  struct alignas(128) Share {
    QueueHandle queue;
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  void openQueues(int64_t count);

  Context &context;
  std::deque<Share> shares;
};

} // namespace dpex::runtime::opencl

#endif
