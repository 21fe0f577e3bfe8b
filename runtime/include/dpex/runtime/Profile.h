// Records what one thread launches, runs inline, copies and allocates.
#ifndef DPEX_RUNTIME_PROFILE_H
#define DPEX_RUNTIME_PROFILE_H

#include "dpex/runtime/Driver.h"

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dpex::runtime {

class Device;

struct KernelRecord {
  std::string name;
  Device *device = nullptr;
  std::optional<double> seconds;
  /// Both are zero if it ran inline.
  int64_t groups = 0;
  int64_t groupSize = 0;
};

/// A null device is the host's own memory.
struct TransferRecord {
  Device *source = nullptr;
  Device *destination = nullptr;
  uint64_t bytes = 0;
};

/// One run of a Python function, by `dpex.host_call`.
struct HostCallRecord {
  std::string name;
  double seconds = 0;
};

/// Shared with blocks, which may outlive their profile and be freed by any thread.
struct MemoryMeter {
  std::atomic<uint64_t> live = 0;
  std::atomic<uint64_t> peak = 0;
};

/// Counts a block as live in each profile that was active when it was allocated.
class MemoryCharge {
public:
  void begin(uint64_t size);
  void end() noexcept {
    for (const std::shared_ptr<MemoryMeter> &meter : meters)
      meter->live -= bytes;
    meters.clear();
  }

private:
  std::vector<std::shared_ptr<MemoryMeter>> meters;
  uint64_t bytes = 0;
};

class Profile : public std::enable_shared_from_this<Profile> {
public:
  /// Both act on the calling thread.
  void start();
  void stop();

  /// Waits for the launches, to learn their times.
  std::vector<KernelRecord> launches();
  std::vector<KernelRecord> inlined() const;
  std::vector<TransferRecord> transfers() const;
  std::vector<HostCallRecord> hostCalls() const;
  uint64_t peakBytes() const { return meter->peak; }

  /// These concern all the profiles that are active on the calling thread.
  static bool isActive();
  static void noteLaunch(const KernelRecord &record, const std::shared_ptr<Timer> &timer);
  static void noteInline(const KernelRecord &record);
  static void noteTransfer(const TransferRecord &record);
  static void noteHostCall(const HostCallRecord &record);

private:
  friend class MemoryCharge;

  void readTimers(size_t keep);

  mutable std::mutex mutex;
  std::vector<KernelRecord> launchRecords;
  std::vector<KernelRecord> inlineRecords;
  std::vector<TransferRecord> transferRecords;
  std::vector<HostCallRecord> hostCallRecords;
  /// Those of the last launches. Reading each at once would make every launch wait.
  std::deque<std::shared_ptr<Timer>> unreadTimers;
  std::shared_ptr<MemoryMeter> meter = std::make_shared<MemoryMeter>();
};

} // namespace dpex::runtime

#endif
