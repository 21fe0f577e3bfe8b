#include "dpex/runtime/Profile.h"

#include "dpex/runtime/Queue.h"

#include <algorithm>

namespace dpex::runtime {
namespace {

std::vector<std::shared_ptr<Profile>> &activeProfiles() {
  thread_local std::vector<std::shared_ptr<Profile>> profiles;
  return profiles;
}

} // namespace

void MemoryCharge::begin(uint64_t size) {
  bytes = size;
  for (const std::shared_ptr<Profile> &profile : activeProfiles()) {
    MemoryMeter &meter = *meters.emplace_back(profile->meter);
    // Only the profile's own thread raises the peak.
    meter.peak = std::max<uint64_t>(meter.peak, meter.live += bytes);
  }
}

void Profile::start() { activeProfiles().push_back(shared_from_this()); }

void Profile::stop() {
  std::shared_ptr<Profile> self = shared_from_this();
  std::erase(activeProfiles(), self);
  std::scoped_lock lock(mutex);
  readTimers(0);
}

void Profile::readTimers(size_t keep) {
  for (; unreadTimers.size() > keep; unreadTimers.pop_front())
    if (const std::shared_ptr<Timer> &timer = unreadTimers.front())
      launchRecords[launchRecords.size() - unreadTimers.size()].seconds = timer->seconds();
}

std::vector<KernelRecord> Profile::launches() {
  std::scoped_lock lock(mutex);
  readTimers(0);
  return launchRecords;
}

std::vector<KernelRecord> Profile::inlined() const {
  std::scoped_lock lock(mutex);
  return inlineRecords;
}

std::vector<TransferRecord> Profile::transfers() const {
  std::scoped_lock lock(mutex);
  return transferRecords;
}

std::vector<HostCallRecord> Profile::hostCalls() const {
  std::scoped_lock lock(mutex);
  return hostCallRecords;
}

bool Profile::isActive() { return !activeProfiles().empty(); }

void Profile::noteLaunch(const KernelRecord &record, const std::shared_ptr<Timer> &timer) {
  for (const std::shared_ptr<Profile> &profile : activeProfiles()) {
    std::scoped_lock lock(profile->mutex);
    profile->launchRecords.push_back(record);
    profile->unreadTimers.push_back(timer);
    profile->readTimers(Queue::maxDepth);
  }
}

void Profile::noteInline(const KernelRecord &record) {
  for (const std::shared_ptr<Profile> &profile : activeProfiles()) {
    std::scoped_lock lock(profile->mutex);
    profile->inlineRecords.push_back(record);
  }
}

void Profile::noteTransfer(const TransferRecord &record) {
  for (const std::shared_ptr<Profile> &profile : activeProfiles()) {
    std::scoped_lock lock(profile->mutex);
    profile->transferRecords.push_back(record);
  }
}

void Profile::noteHostCall(const HostCallRecord &record) {
  for (const std::shared_ptr<Profile> &profile : activeProfiles()) {
    std::scoped_lock lock(profile->mutex);
    profile->hostCallRecords.push_back(record);
  }
}

} // namespace dpex::runtime
