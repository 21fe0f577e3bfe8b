#include "opencl/TeamQueue.h"

#include "core/Team.h"
#include "dpex/runtime/Threads.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <utility>

namespace dpex::runtime::opencl {

/// A thread takes groups that last about this long. Each piece costs it some 3 microseconds.
static constexpr double pieceSeconds = 100e-6;

void TeamQueue::openQueues(int64_t count) {
  std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES,
                                                CL_QUEUE_THREAD_LOCAL_EXEC_ENABLE_INTEL, 0};
  while (std::cmp_less(shares.size(), count)) {
    cl_int status = CL_SUCCESS;
    QueueHandle queue(api().clCreateCommandQueueWithProperties(context.handle(), context.device,
                                                               properties.data(), &status));
    check(status, "clCreateCommandQueueWithProperties", context.label);
    shares.emplace_back().queue = std::move(queue);
  }
}

double TeamQueue::run(cl_kernel kernel, std::string_view name, int64_t groups,
                      double expectedSeconds) {
  int64_t threads = gatherTeam(std::min(threadLimit(), groups));
  openQueues(threads);
  for (int64_t k = 0; k < threads; ++k) {
    shares[k].next.store(groups * k / threads, std::memory_order_relaxed);
    shares[k].end = groups * (k + 1) / threads;
  }
  double pieces = threads == 1 ? 1 : std::max(std::round(expectedSeconds / pieceSeconds), 1.0);
  auto grain =
      std::max<int64_t>(static_cast<int64_t>(std::ceil(static_cast<double>(groups) /
                                                       (pieces * static_cast<double>(threads)))),
                        1);

  std::atomic<cl_int> fault = CL_SUCCESS;
  auto work = [&](int64_t thread) {
    for (int64_t k = 0; k < threads; ++k) {
      Share &share = shares[(thread + k) % threads];
      while (share.next < share.end) {
        int64_t first = share.next.fetch_add(grain);
        if (first >= share.end)
          break;
        size_t offset = first;
        size_t count = std::min(grain, share.end - first);
        size_t one = 1;
        if (cl_int status = api().clEnqueueNDRangeKernel(
                shares[thread].queue.get(), kernel, 1, &offset, &count, &one, 0, nullptr, nullptr))
          fault = status;
      }
    }
  };
  auto start = std::chrono::steady_clock::now();
  runTeam(threads, Attendance::Punctual, std::ref(work));
  check(fault, "clEnqueueNDRangeKernel", context.label, name);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace dpex::runtime::opencl
