// Knows how far a device has got with its work.
#ifndef DPEX_RUNTIME_QUEUE_H
#define DPEX_RUNTIME_QUEUE_H

#include "dpex/runtime/Driver.h"
#include "dpex/runtime/FairMutex.h"

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace dpex::runtime {

/// A place in a queue: the number of launches before it. Zero has always been reached.
using Ticket = uint64_t;

/// A device's one in-order queue, which all threads share.
class Queue {
public:
  /// Queued launches take memory in the driver, so a launch waits when there are this many.
  static constexpr uint64_t maxDepth = 1024;

  explicit Queue(Driver &driver) : driver(driver) {}

  /// A fault is left for `build` to report.
  void warmUp() noexcept;
  std::unique_ptr<Program> build(const DpexModule &module);
  std::unique_ptr<Program> load(const DpexModule &module, std::span<const std::byte> binary);
  std::unique_ptr<Timer> launch(const Launch &launch);
  /// Queues other work than a kernel of ours. It counts as a launch.
  void submit(const std::function<void()> &enqueue);
  void copy(void *destination, const void *source, size_t bytes);
  /// Does not wait: see `Driver::copyCommon`.
  void copyCommon(void *destination, const void *source, size_t bytes);
  void flush();
  /// Finishes all that has been launched so far.
  void wait();
  /// The same, for clean-up. Tells whether the work is known to have ended.
  bool tryWait() noexcept;

  // These four throw unless it is a CUDA device's. Only the last blocks the host.
  /// The stream that this queue is. It is never 0, 1 or 2.
  Stream stream();
  /// Later work here, `copy` and `wait` included, follows all that `other` holds now.
  void follow(Stream other);
  /// Later work on `other` follows all that is queued here now.
  void precede(Stream other);
  /// Finishes every library's work on the device.
  void waitForAllStreams();

  /// Its products go through `submit`.
  Blas *blas();

  Ticket end() const { return submitted; }
  bool hasReached(Ticket ticket) const { return ticket <= completed; }
  bool isIdle() const { return hasReached(end()); }

  /// Until `forget`, exit stops the kernels that use this record, whose loops may never end.
  void stopAtExit(DpexFailure &record);
  void forget(DpexFailure &record) noexcept;

  /// Finishes queued work and refuses more, since drivers crash if they exit while running.
  void closeForExit() noexcept;
  /// A driver's threads do not exist in a child process, so waiting there would never end.
  void closeAfterFork() noexcept;
  bool isClosed() const { return closedBecause != nullptr; }
  /// Throws an Error that says why, if it is closed.
  void checkOpen() const;

private:
  template <typename Enqueue>
  void countAsLaunch(const Enqueue &enqueue);
  Streams &streams();
  std::shared_lock<std::shared_mutex> beginBuild();

  Driver &driver;
  FairMutex launchMutex;
  /// Builds share it, so that exit can wait for them.
  std::shared_mutex buildMutex;
  std::mutex recordsMutex;
  std::vector<DpexFailure *> records;
  bool isExiting = false;
  std::atomic<Ticket> submitted = 0;
  std::atomic<Ticket> completed = 0;
  std::atomic<const char *> closedBecause = nullptr;
};

} // namespace dpex::runtime

#endif
