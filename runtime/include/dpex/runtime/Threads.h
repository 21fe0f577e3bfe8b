// How many threads compute at once, in a CPU's driver and in BLAS.
#ifndef DPEX_RUNTIME_THREADS_H
#define DPEX_RUNTIME_THREADS_H

#include <cstdint>

namespace dpex::runtime {

/// At least one, and no more than the CPUs that the process could use when this was first asked.
/// Throws if DPEX_NUM_THREADS has a bad value.
int64_t threadLimit();
/// For the whole process. `count` must be positive.
void setThreadLimit(int64_t count);

} // namespace dpex::runtime

#endif
