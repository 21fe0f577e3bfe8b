// Compiled code, and what drivers have built from it.
#ifndef DPEX_RUNTIME_MODULE_H
#define DPEX_RUNTIME_MODULE_H

#include "dpex/abi.h"
#include "dpex/runtime/Device.h"
#include "dpex/runtime/Error.h"

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace dpex::runtime {

class Module {
public:
  /// `code` must outlive this. Throws if it was compiled for a later ABI.
  explicit Module(const DpexModule &code);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  ~Module();

  const DpexModule &code() const { return compiled; }
  /// Builds the kernels the first time, which takes a driver tenths of a second.
  Program &programFor(Device &device);
  /// For a cache, before `programFor`: that device tries `stored`, unless it is empty. If it has to
  /// build after all, there is a new binary.
  void shareBinary(Device &device, std::span<const std::byte> stored);
  bool hasNewBinary() const { return newlyBuilt != nullptr; }
  /// Empty if there is none, or the driver gives none.
  std::vector<std::byte> takeNewBinary();
  /// Fills the failed site's message with the recorded values.
  CheckFailure describe(const DpexFailure &failure) const;

private:
  const DpexModule &compiled;
  std::mutex mutex;
  std::map<Device *, std::unique_ptr<Program>> programs;
  Device *sharedDevice = nullptr;
  std::vector<std::byte> storedBinary;
  std::atomic<Program *> newlyBuilt = nullptr;
};

} // namespace dpex::runtime

#endif
