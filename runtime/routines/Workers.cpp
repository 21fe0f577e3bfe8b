#include "routines/Workers.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace dpex::runtime::routines {
namespace {

class Workers {
public:
  /// They are never destroyed, for their threads sleep until the process ends.
  static Workers &instance() {
    static Workers *current = [] {
      pthread_atfork(nullptr, nullptr, [] { current = new Workers; });
      return new Workers;
    }();
    return *current;
  }

  /// Gives false, having done nothing, if they are busy.
  bool run(int64_t count, int64_t helpers, const std::function<void(int64_t)> &task) {
    std::unique_lock lock(mutex);
    if (work)
      return false;
    hire(helpers);
    work = &task;
    next = 0;
    pieces = unfinished = count;
    vacancies = helpers;
    for (int64_t woken = 0; woken < helpers; ++woken)
      posted.notify_one();
    takePieces(lock);
    vacancies = 0;
    finished.wait(lock, [&] { return unfinished == 0; });
    work = nullptr;
    return true;
  }

private:
  void hire(int64_t wanted) {
    try {
      for (; hired < wanted; ++hired)
        std::thread([this] { serve(); }).detach();
    } catch (const std::exception &) {
      return; // Fewer threads do the same work.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      posted.wait(lock, [&] { return vacancies > 0; });
      --vacancies;
      takePieces(lock);
    }
  }

  void takePieces(std::unique_lock<std::mutex> &lock) {
    while (next < pieces) {
      int64_t index = next++;
      lock.unlock();
      (*work)(index);
      lock.lock();
      if (--unfinished == 0)
        finished.notify_one();
    }
  }

  std::mutex mutex;
  std::condition_variable posted;
  std::condition_variable finished;
  const std::function<void(int64_t)> *work = nullptr;
  int64_t hired = 0;
  int64_t vacancies = 0;
  int64_t next = 0;
  int64_t pieces = 0;
  int64_t unfinished = 0;
};

} // namespace

void runInParallel(int64_t pieces, int64_t threads, const std::function<void(int64_t)> &work) {
  int64_t helpers = std::min(pieces, threads) - 1;
  if (helpers > 0 && Workers::instance().run(pieces, helpers, work))
    return;
  for (int64_t index = 0; index < pieces; ++index)
    work(index);
}

} // namespace dpex::runtime::routines
