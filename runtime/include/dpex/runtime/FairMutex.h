#ifndef DPEX_RUNTIME_FAIRMUTEX_H
#define DPEX_RUNTIME_FAIRMUTEX_H

#include <atomic>
#include <cstdint>

namespace dpex::runtime {

/// Serves threads in the order that they came. With a plain mutex, one that takes it again at once,
/// as a loop of launches does, could keep the others out until its loop ends.
class FairMutex {
public:
  void lock() noexcept {
    uint32_t ticket = issued++;
    for (uint32_t now = served; now != ticket; now = served)
      served.wait(now);
  }
  void unlock() noexcept {
    if (uint32_t next = ++served; next != issued)
      served.notify_all();
  }

private:
  std::atomic<uint32_t> issued = 0;
  std::atomic<uint32_t> served = 0;
};

} // namespace dpex::runtime

#endif
