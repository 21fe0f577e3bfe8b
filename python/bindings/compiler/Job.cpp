#include "Job.h"

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace dpex::bindings {
namespace {

using namespace std::chrono_literals;

constexpr auto interruptPeriod = 50ms;
/// The passes recurse, and the caller's stack may be small. Only what is touched takes memory.
constexpr size_t stackBytes = size_t{32} << 20;

struct Job {
  std::string source;
  CompileOptions options;
  std::stop_source stopper;
  std::optional<Outcome> outcome;
  bool hasEnded = false;
};

struct Jobs {
  std::mutex mutex;
  std::condition_variable ended;
  std::list<std::shared_ptr<Job>> running;
  bool isClosed = false;
  bool lostSomeInFork = false;
};

/// Never freed, as daemon threads outlast the destructors. A forked child starts afresh.
Jobs &jobs() {
  static Jobs *current = [] {
    pthread_atfork(nullptr, nullptr, [] {
      bool lostSome = current->lostSomeInFork || !current->running.empty();
      current = new Jobs;
      current->lostSomeInFork = lostSome;
    });
    return new Jobs;
  }();
  return *current;
}

void *run(void *argument) {
  Job &job = *static_cast<Job *>(argument);
  try {
    job.outcome = compile(job.source, job.options);
  } catch (const std::bad_alloc &) {
    job.outcome = CompileFailure{.lacksMemory = true};
  }
  Jobs &all = jobs();
  std::scoped_lock lock(all.mutex);
  job.hasEnded = true;
  all.running.remove_if([&](const std::shared_ptr<Job> &other) { return other.get() == &job; });
  all.ended.notify_all();
  return nullptr;
}

bool startThread(Job &job) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread{};
  int code = pthread_create(&thread, &attributes, run, &job);
  pthread_attr_destroy(&attributes);
  return code == 0;
}

} // namespace

std::optional<Outcome> compileAside(std::string source, CompileOptions options,
                                    const std::function<bool()> &isInterrupted) {
  auto job = std::make_shared<Job>(std::move(source), std::move(options));
  job->options.stop = job->stopper.get_token();
  Jobs &all = jobs();
  std::unique_lock lock(all.mutex);
  all.ended.wait(lock, [&] { return !all.isClosed; });
  all.running.push_back(job);
  lock.unlock();
  if (!startThread(*job))
    run(job.get());
  while (true) {
    lock.lock();
    if (all.ended.wait_for(lock, interruptPeriod, [&] { return job->hasEnded; }))
      return std::move(job->outcome);
    lock.unlock();
    if (isInterrupted()) {
      job->stopper.request_stop();
      return std::nullopt;
    }
  }
}

void stopCompiling() {
  Jobs &all = jobs();
  std::unique_lock lock(all.mutex);
  all.isClosed = true;
  for (const std::shared_ptr<Job> &job : all.running)
    job->stopper.request_stop();
  all.ended.wait(lock, [&] { return all.running.empty(); });
}

void waitUntilIdle(double seconds) {
  Jobs &all = jobs();
  std::unique_lock lock(all.mutex);
  all.ended.wait_for(lock, std::chrono::duration<double>(seconds),
                     [&] { return all.running.empty(); });
}

bool wasForkedWhileCompiling() { return jobs().lostSomeInFork; }

} // namespace dpex::bindings
