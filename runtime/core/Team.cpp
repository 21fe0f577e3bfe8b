#include "core/Team.h"

#include "dpex/runtime/FairMutex.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <deque>
#include <exception>
#include <mutex>
#include <ranges>
#include <thread>

namespace dpex::runtime {
namespace {

using namespace std::chrono_literals;

/// How long a thread spins before it sleeps. Waking it takes about a tenth of this.
constexpr auto patience = 500us;
constexpr int spinsPerReading = 64; // of the clock

enum class State : int32_t { Idle, Offered, Working }; // NOLINT(*-enum-size): that of a futex.

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

/// Moves this thread to another of its CPUs, if it has one, and leaves it free to move again.
void leaveCpu(int cpu) {
  std::array<cpu_set_t, 8> allowed{};
  if (cpu < 0 || sched_getaffinity(0, sizeof allowed, allowed.data()) != 0)
    return;
  std::array<cpu_set_t, 8> others = allowed;
  CPU_CLR_S(cpu, sizeof others, others.data());
  if (sched_setaffinity(0, sizeof others, others.data()) == 0)
    sched_setaffinity(0, sizeof allowed, allowed.data());
}

struct alignas(128) Member {
  std::atomic<State> state = State::Idle;
  std::atomic<int> sleepers = 0;
  std::atomic<int> callersCpu = -1;
  const std::function<void(int64_t)> *job = nullptr;

  void serve(int64_t position);
  void announce(State next);
  void waitWhile(State value);
};

void Member::announce(State next) {
  state = next;
  if (sleepers != 0)
    syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

/// It never yields, which would lose the core to any other process for milliseconds. After a
/// wake-up it spins again, since an offer that came and went is a sign of more to come.
void Member::waitWhile(State value) {
  auto deadline = std::chrono::steady_clock::now() + patience;
  for (uint64_t spins = 1; state == value; ++spins) {
    relax();
    if (spins % spinsPerReading != 0 || std::chrono::steady_clock::now() < deadline)
      continue;
    ++sleepers;
    syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
    --sleepers;
    deadline = std::chrono::steady_clock::now() + patience;
  }
}

void Member::serve(int64_t position) {
  pthread_setname_np(pthread_self(), "dpex-team");
  while (true) {
    waitWhile(State::Idle);
    // When no CPU is idle, Linux may wake a thread beside its waker, and leave it there for long.
    if (int cpu = sched_getcpu(); cpu == callersCpu)
      leaveCpu(cpu);
    if (State offered = State::Offered; state.compare_exchange_strong(offered, State::Working)) {
      (*job)(position);
      announce(State::Idle);
    }
  }
}

struct Team {
  FairMutex mutex;
  std::deque<Member> members;
  std::atomic<int64_t> size = 1;
};

/// Never freed, as its threads never end. A forked child has none of them, and starts afresh.
Team &team() {
  static Team *current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new Team; });
    return new Team;
  }();
  return *current;
}

} // namespace

int64_t gatherTeam(int64_t size) noexcept {
  Team &all = team();
  if (all.size >= size)
    return size;
  std::scoped_lock lock(all.mutex);
  try {
    all.members.resize(std::max<size_t>(all.members.size(), size - 1));
    for (; all.size < size; ++all.size)
      std::thread(&Member::serve, &all.members[all.size - 1], all.size.load()).detach();
    return size;
  } catch (const std::exception &) {
    return all.size;
  }
}

void runTeam(int64_t size, Attendance attendance,
             const std::function<void(int64_t)> &job) noexcept {
  if (size <= 1)
    return job(0);
  Team &all = team();
  std::scoped_lock lock(all.mutex);
  int cpu = sched_getcpu();
  auto members = all.members | std::views::take(size - 1);
  for (Member &member : members) {
    member.job = &job;
    member.callersCpu.store(cpu, std::memory_order_relaxed);
    member.announce(State::Offered);
  }
  job(0);
  for (Member &member : members) {
    if (State offered = State::Offered; attendance == Attendance::Punctual)
      member.state.compare_exchange_strong(offered, State::Idle);
    member.waitWhile(State::Offered);
    member.waitWhile(State::Working);
  }
}

} // namespace dpex::runtime
