#include "dpex/runtime/Queue.h"

#include "core/ScalarLoops.h"
#include "dpex/runtime/Call.h"
#include "dpex/runtime/Error.h"

#include <mutex>

namespace dpex::runtime {

void Queue::checkOpen() const {
  if (const char *reason = closedBecause)
    throw Error(Error::Kind::Device, driver.info().name + " cannot be used: " + reason);
}

std::shared_lock<std::shared_mutex> Queue::beginBuild() {
  // Before the lock too, which a thread lost in a fork may hold.
  checkOpen();
  std::shared_lock building(buildMutex);
  checkOpen();
  return building;
}

void Queue::warmUp() noexcept try {
  std::shared_lock building = beginBuild();
  driver.warmUp();
} catch (const std::exception &) {
  return;
}

std::unique_ptr<Program> Queue::build(const DpexModule &module) {
  std::shared_lock building = beginBuild();
  if (!driver.info().miscountsVectorizedLoops)
    return driver.build(module);
  // Our kernels bring their own vectors, so little is lost.
  std::vector<uint32_t> image = keepLoopsScalar(
      {static_cast<const std::byte *>(module.image), static_cast<size_t>(module.imageBytes)});
  DpexModule guarded = module;
  guarded.image = image.data();
  guarded.imageBytes = static_cast<int64_t>(std::span(image).size_bytes());
  return driver.build(guarded);
}

std::unique_ptr<Program> Queue::load(const DpexModule &module, std::span<const std::byte> binary) {
  std::shared_lock building = beginBuild();
  return driver.load(module, binary);
}

template <typename Enqueue>
void Queue::countAsLaunch(const Enqueue &enqueue) {
  // Before the lock too, which a thread lost in a fork may hold.
  checkOpen();
  if (Ticket reached = completed; end() - reached >= maxDepth)
    wait();
  std::scoped_lock lock(launchMutex);
  checkOpen();
  enqueue();
  ++submitted;
}

std::unique_ptr<Timer> Queue::launch(const Launch &launch) {
  std::unique_ptr<Timer> timer;
  countAsLaunch([&] { timer = driver.launch(launch); });
  return timer;
}

void Queue::submit(const std::function<void()> &enqueue) { countAsLaunch(enqueue); }

Streams &Queue::streams() {
  checkOpen();
  if (Streams *found = driver.streams())
    return *found;
  throw Error(Error::Kind::Device, driver.info().name + " has no CUDA streams");
}

Stream Queue::stream() { return streams().own(); }

void Queue::follow(Stream other) {
  countAsLaunch([&] { streams().order(other, stream()); });
}

void Queue::precede(Stream other) { streams().order(stream(), other); }

void Queue::waitForAllStreams() {
  wait();
  streams().waitForAll();
}

Blas *Queue::blas() {
  checkOpen();
  return driver.blas();
}

void Queue::copy(void *destination, const void *source, size_t bytes) {
  checkOpen();
  wait();
  if (bytes != 0)
    driver.copy(destination, source, bytes);
}

void Queue::copyCommon(void *destination, const void *source, size_t bytes) {
  checkOpen();
  driver.copyCommon(destination, source, bytes);
}

void Queue::flush() {
  if (!isIdle())
    driver.flush();
}

void Queue::wait() {
  Ticket target = end();
  if (hasReached(target))
    return;
  checkOpen();
  driver.wait();
  // Another thread may have waited for more in the meantime.
  Ticket reached = completed;
  while (reached < target && !completed.compare_exchange_weak(reached, target)) {
  }
}

bool Queue::tryWait() noexcept {
  // Callers give up memory and programs for good, which one passing fault should not cost.
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      wait();
      return true;
    } catch (const std::exception &) {
      continue;
    }
  }
  return false;
}

void Queue::stopAtExit(DpexFailure &record) {
  std::scoped_lock lock(recordsMutex);
  records.push_back(&record);
  if (isExiting)
    KernelStopper::stop(record);
}

void Queue::forget(DpexFailure &record) noexcept {
  // A thread lost in a fork may hold the lock.
  if (closedBecause)
    return;
  std::scoped_lock lock(recordsMutex);
  std::erase(records, &record);
}

void Queue::closeForExit() noexcept {
  if (closedBecause)
    return;
  {
    std::scoped_lock lock(recordsMutex);
    isExiting = true;
    for (DpexFailure *record : records)
      KernelStopper::stop(*record);
  }
  std::scoped_lock lock(launchMutex);
  bool hasEnded = tryWait();
  closedBecause = "the process is exiting";
  std::scoped_lock noBuilds(buildMutex);
  if (hasEnded)
    driver.close();
}

void Queue::closeAfterFork() noexcept {
  if (driver.info().launches)
    closedBecause = "its driver does not survive a fork. Start processes by spawn or forkserver, "
                    "or use the device 'host'";
}

} // namespace dpex::runtime
