// The one team of threads. Kernels, BLAS and FFTs share it, so they never fight for cores.
#ifndef DPEX_RUNTIME_CORE_TEAM_H
#define DPEX_RUNTIME_CORE_TEAM_H

#include <cstdint>
#include <functional>

namespace dpex::runtime {

/// Starts the threads that a team of `size` lacks. Gives less if the system refuses some.
int64_t gatherTeam(int64_t size) noexcept;

enum class Attendance : uint8_t {
  All,      ///< All the jobs run at once, so they may wait for each other.
  Punctual, ///< A job that has not begun when job 0 ends is dropped. Waking a thread is slow.
};

/// Runs `job(0)` on this thread, and `job(1)` to `job(size - 1)` each on its own member of a team
/// that has been gathered. A job must not throw, nor call this. Callers take turns.
void runTeam(int64_t size, Attendance attendance, const std::function<void(int64_t)> &job) noexcept;

} // namespace dpex::runtime

#endif
