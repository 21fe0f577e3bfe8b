// Threads that help a routine. They start when first needed, and sleep between jobs.
#ifndef DPEX_RUNTIME_ROUTINES_WORKERS_H
#define DPEX_RUNTIME_ROUTINES_WORKERS_H

#include <cstdint>
#include <functional>

namespace dpex::runtime::routines {

/// Runs `work`, which must not throw, on each index below `pieces`. At most `threads` take part,
/// this one among them. It works alone while another caller has the workers.
void runInParallel(int64_t pieces, int64_t threads, const std::function<void(int64_t)> &work);

} // namespace dpex::runtime::routines

#endif
