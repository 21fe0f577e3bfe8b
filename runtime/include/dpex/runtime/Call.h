// One run of compiled code, and the services that it calls.
#ifndef DPEX_RUNTIME_CALL_H
#define DPEX_RUNTIME_CALL_H

#include "dpex/abi.h"
#include "dpex/runtime/Device.h"
#include "dpex/runtime/Module.h"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string_view>

namespace dpex::runtime {

enum class Completion : uint8_t {
  Finished, ///< The call waits for its kernels, and so sees their failures.
  Queued,   ///< Kernels may run on after it. Their memory must come from the device's pool.
};

/// Serves the routines that draw from a caller's random generators. They may throw.
class Drawer {
public:
  virtual ~Drawer() = default;
  /// "draw" touches no array, and must take only nanoseconds.
  virtual int64_t draw(const char *text, const DpexSlot *arguments) = 0;
  virtual void fill(const char *text, const DpexSlot *arguments) = 0;
};

/// Ends a call's running kernels from outside, as a signal handler must. Only on a CPU, and only
/// their `while` loops and the work that has not begun.
class KernelStopper {
public:
  virtual ~KernelStopper() = default;
  /// Kernels are about to run, and `stop` may be called on their record until `unwatch`. Tells
  /// whether an interrupt may have come already.
  virtual bool watch(DpexFailure &record) = 0;
  virtual void unwatch() noexcept = 0;

  /// The call then throws that it was interrupted.
  static void stop(DpexFailure &record) { std::atomic_ref(record.site).store(stoppedSite); }
  static constexpr int32_t stoppedSite = -1;
};

class Call : private DpexCall {
public:
  /// Tells whether to stop. It is asked at most every 50 ms, so it may be slow.
  using InterruptCheck = std::function<bool()>;
  /// Serves the routines "print" and "python". It may throw, and may call compiled code.
  using Interpreter =
      std::function<int64_t(std::string_view name, const char *text, const DpexSlot *arguments)>;

  Call(Module &module, Device &device, InterruptCheck isInterrupted = nullptr,
       Interpreter interpret = nullptr, Drawer *drawer = nullptr, KernelStopper *stopper = nullptr);
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  /// Frees all that the call allocated and nobody took.
  ~Call();

  /// Buffers among the arguments are `Buffer`s. When it throws, its kernels have ended.
  void run(const DpexSlot *arguments, DpexSlot *results, Completion completion);

  /// Takes a block that is among the results, once, however many results share it.
  OwnedBlock take(Block *block);

private:
  using Clock = std::chrono::steady_clock;

  /// Runs a service, keeping any exception from compiled code, which cannot unwind.
  template <typename Service>
  static DpexStatus serve(DpexCall *call, Service service) noexcept;
  static const DpexServices serviceTable;

  Block *allocate(uint64_t bytes);
  void release(Block *block) noexcept;
  void returnToPool(Block *block) noexcept;
  template <typename Enqueue>
  void queue(const char *name, int64_t groups, int64_t groupSize, const Enqueue &enqueue);
  void launch(Launch launch);
  bool queueMatmul(char elementType, const DpexSlot *arguments);
  DpexFailure *failureRecord();
  void throttle();
  void wait();
  int64_t callRoutine(std::string_view name, const char *text, const DpexSlot *arguments);
  void poll();
  void checkInterrupt(Clock::time_point now);
  void stopIfInterrupted();
  [[noreturn]] void throwInterrupt();
  [[noreturn]] void throwFirstError();

  Module &module;
  Device &device;
  InterruptCheck isInterrupted;
  Interpreter interpret;
  Drawer *drawer;
  KernelStopper *stopper;

  BlockList blocks;
  /// A loop's small temporaries stay among the `blocks` between its rounds, out of the pool's lock.
  /// The table is made once there have been enough releases to pay for it.
  static constexpr uint64_t maxSpareBytes = 64 << 10;
  std::optional<std::array<Block *, Pool::binFor(maxSpareBytes) + 1>> spares;
  int64_t releases = 0;
  OwnedBlock failureBlock; ///< From the pool, since kernels may read it after the call.
  std::exception_ptr error;
  bool wasInterrupted = false;

  // Both start small, and grow while the work between two checks proves to be short.
  int64_t pollInterval = 16;
  int64_t launchWindow = 8;
  int64_t launchesSinceWait = 0;
  Clock::time_point windowStart;
  Clock::time_point lastPoll;
  std::optional<Clock::time_point> lastInterruptCheck;
};

} // namespace dpex::runtime

#endif
