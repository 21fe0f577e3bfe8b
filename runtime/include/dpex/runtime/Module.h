// Compiled code, and what drivers have built from it.
#ifndef DPEX_RUNTIME_MODULE_H
#define DPEX_RUNTIME_MODULE_H

#include "dpex/abi.h"
#include "dpex/runtime/Device.h"
#include "dpex/runtime/Error.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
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
  /// Builds the kernel the first time, which takes a driver up to tenths of a second. Where it
  /// pays, the other kernels are left until they are needed, as many never are.
  Program &programFor(Device &device, int64_t kernel);
  void buildAll(Device &device);
  /// For a cache, before `programFor`: that device tries `stored`, unless it is empty. Each time
  /// that it has to build after all, there is a new binary.
  void shareBinary(Device &device, std::span<const std::byte> stored);
  bool hasNewBinary() const { return isBinaryNew; }
  /// Empty if there is none, or the driver gives none.
  std::vector<std::byte> takeNewBinary();
  /// Fills the failed site's message with the recorded values.
  CheckFailure describe(const DpexFailure &failure) const;

private:
  /// One kernel, or all of them.
  struct Part {
    std::unique_ptr<Program> program;
    std::vector<std::byte> stored; ///< To try, until there is a program.
  };

  bool isBuiltByKernel(const Device &device) const;
  std::vector<Part> &partsFor(Device &device);
  Program *obtain(Device &device, int64_t kernel, bool mayBeAbsent);

  const DpexModule &compiled;
  std::mutex mutex;
  std::map<Device *, std::vector<Part>> parts;
  Device *sharedDevice = nullptr;
  std::atomic<bool> isBinaryNew = false;
};

} // namespace dpex::runtime

#endif
