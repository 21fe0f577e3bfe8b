#include "routines/BlasThreads.h"

#include "core/Team.h"
#include "dpex/runtime/Threads.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

namespace dpex::runtime::routines {

using Job = void (*)(int slot, void *job, int data);
using Callback = void (*)(int isSynchronous, Job run, int count, size_t jobBytes, void *jobs,
                          int data);

struct OpenBlas {
  int (*getThreads)() = nullptr;
  void (*setThreads)(int) = nullptr;
  void (*setCallback)(Callback) = nullptr; ///< Null if we cannot use it.
  Callback *callback = nullptr;            ///< Some builds hide it.
  int cpus = 0;
  int slots = 0;

  int users = 0;
  int theirThreads = 0;
  int ourThreads = 0;
  bool isRedirected = false;
};

namespace {

/// Guards `governed`. Our calls all go to one BLAS, but for a NumPy that lacks some subroutine.
std::mutex mutex;
OpenBlas governed;

/// NumPy's wheels rename the symbols.
template <typename Pointer>
bool find(Pointer &pointer, void *library, const std::string &name) {
  for (const char *prefix : {"scipy_openblas_", "openblas_"})
    for (const char *suffix : {"64_", ""})
      if (void *address = dlsym(library, (prefix + name + suffix).c_str()))
        return (pointer = reinterpret_cast<Pointer>(address));
  return false;
}

/// A slot has a work buffer. OpenBLAS's own threads hold the first slots, and may be at work for
/// another caller, so we take the last. Other callers' jobs come here too while ours run.
void runOnTeam(int, Job run, int count, size_t jobBytes, void *jobs, int data) {
  auto job = [&](int64_t k) {
    run(governed.slots - 1 - static_cast<int>(k), static_cast<char *>(jobs) + (k * jobBytes), data);
  };
  // The jobs wait for each other. OpenBLAS, too, gives up if it cannot have its threads.
  if (gatherTeam(count) < count) {
    std::fputs("dpex: cannot start a thread for BLAS\n", stderr);
    std::abort();
  }
  runTeam(count, Attendance::All, std::ref(job));
}

void findCallback(OpenBlas &blas, void *library) {
  constexpr int withPthreads = 1;
  int (*getParallel)() = nullptr;
  int (*getCpus)() = nullptr;
  const char *(*getConfig)() = nullptr;
  if (!find(getParallel, library, "get_parallel") || getParallel() != withPthreads ||
      !find(getCpus, library, "get_num_procs") || !find(getConfig, library, "get_config"))
    return;
  const char *config = getConfig();
  const char *slots = std::strstr(config, "MAX_THREADS=");
  int major = 0;
  int minor = 0;
  int patch = 0;
  // NOLINTBEGIN(*-err34-c, *-unchecked-string-to-number-conversion): the numbers are small.
  if (!slots || std::sscanf(slots, "MAX_THREADS=%d", &blas.slots) != 1 ||
      std::sscanf(config, "OpenBLAS %d.%d.%d", &major, &minor, &patch) != 3)
    return;
  // NOLINTEND(*-err34-c, *-unchecked-string-to-number-conversion)
  // From this release on, a slot gets its buffer when it is first used.
  if (std::tuple(major, minor, patch) < std::tuple(0, 3, 29))
    return;
  blas.cpus = getCpus();
  find(blas.setCallback, library, "set_threads_callback_function");
  find(blas.callback, library, "threads_callback_");
}

bool canRedirect(const OpenBlas &blas) {
  bool hasSpareSlots = std::max(blas.cpus, blas.theirThreads) + blas.theirThreads <= blas.slots;
  return blas.setCallback && blas.ourThreads > 1 && hasSpareSlots &&
         (!blas.callback || !*blas.callback);
}

} // namespace

OpenBlas *findOpenBlas(void *library) {
  OpenBlas found;
  if (!find(found.getThreads, library, "get_num_threads") ||
      !find(found.setThreads, library, "set_num_threads"))
    return nullptr;
  findCallback(found, library);
  std::scoped_lock lock(mutex);
  if (!governed.getThreads) {
    governed = found;
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                   [] {
                     // The users were other threads, which the child does not have.
                     if (std::exchange(governed.users, 0) != 0 && governed.isRedirected)
                       governed.setCallback(nullptr);
                     mutex.unlock();
                   });
  }
  return governed.getThreads == found.getThreads ? &governed : nullptr;
}

BlasThreads::BlasThreads(OpenBlas *blas) : blas(blas) {
  if (!blas)
    return;
  int64_t limit = threadLimit();
  std::scoped_lock lock(mutex);
  if (blas->users++ != 0)
    return;
  blas->theirThreads = blas->getThreads();
  blas->ourThreads = static_cast<int>(std::min<int64_t>(blas->theirThreads, limit));
  if (blas->ourThreads != blas->theirThreads)
    blas->setThreads(blas->ourThreads);
  blas->isRedirected = canRedirect(*blas);
  if (blas->isRedirected)
    blas->setCallback(runOnTeam);
}

BlasThreads::~BlasThreads() {
  if (!blas)
    return;
  std::scoped_lock lock(mutex);
  if (--blas->users != 0)
    return;
  if (blas->isRedirected)
    blas->setCallback(nullptr);
  // Unless another thread has made a choice of its own meanwhile.
  if (blas->ourThreads != blas->theirThreads && blas->getThreads() == blas->ourThreads)
    blas->setThreads(blas->theirThreads);
}

} // namespace dpex::runtime::routines
