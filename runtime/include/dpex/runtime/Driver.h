// What a backend provides. Ordering, pooling and profiling are written once, above this.
#ifndef DPEX_RUNTIME_DRIVER_H
#define DPEX_RUNTIME_DRIVER_H

#include "dpex/abi.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dpex::runtime {

struct DeviceInfo {
  std::string backend;
  std::string type; ///< "cpu", "gpu" or "accelerator".
  std::string platform;
  std::string name;
  int64_t computeUnits = 1;
  uint64_t memoryBytes = 0;
  int vectorBytes = 0;
  double launchSeconds = 0; ///< The rough cost of a launch and a wait.
  bool launches = false;
  bool hasFloat64 = false;
  bool hostAccessible = false; ///< Host code and kernels can use each other's memory in place.
  std::string vendor = "unknown";
  std::string architecture = "unknown"; ///< Such as "x86_64", or a GPU's IP version.
  std::string driverVersion = "unknown";
  int64_t maxGroupSize = 1;
  std::vector<int> subGroupSizes = {}; // NOLINT(*-redundant-member-init): it may be left out.
  uint64_t localMemoryBytes = 0;
  bool hasFloat16 = false;
  bool hasAtomics64 = false;    ///< On 64-bit integers. Every device has those on 32 bits.
  bool hasFloatAtomics = false; ///< Native addition of floats in global memory.
  /// 1 for a sub-device and 2 for a part of one. Only ONEAPI_DEVICE_SELECTOR exposes these.
  int depth = 0;
  std::string buildOptions = {}; // NOLINT(*-redundant-member-init): it may be left out.
  bool miscountsVectorizedLoops = false;
  bool runsOnCaller = false;   ///< Its driver can run a kernel on the thread that launches it.
  bool buildsByKernel = false; ///< A build costs little beyond the kernels in it.
  bool startsSlowly = false;   ///< `Driver::warmUp` is worth a thread.
  /// For CUDA: the device's number among those that CUDA_VISIBLE_DEVICES leaves, as DLPack has it.
  int ordinal = -1;
  /// For CUDA, whose kernels are PTX: 90 for sm_90. Zero on a device that takes SPIR-V.
  int computeCapability = 0;
};

/// A module's kernels, built for one device.
class Program {
public:
  virtual ~Program() = default;
  /// The driver's own form of the kernels, which `Driver::load` takes. Empty if it has none.
  virtual std::vector<std::byte> binary() const { return {}; }
};

/// Measures one launch.
class Timer {
public:
  virtual ~Timer() = default;
  /// Waits for the launch. Gives nothing if the driver cannot tell.
  virtual std::optional<double> seconds() noexcept = 0;
};

struct Launch {
  Program *program = nullptr;
  int64_t kernel = 0;
  int64_t groups = 1;
  int64_t groupSize = 1;
  const DpexSlot *arguments = nullptr;
  DpexFailure *failure = nullptr;
  bool timed = false;
};

/// A CUDA stream, as DLPack and the CUDA array interface number them: 1 is the legacy default
/// stream, 2 the calling thread's default stream, and any other a handle.
using Stream = uintptr_t;

/// Orders a device's queue with the work of other libraries that share its memory.
class Streams {
public:
  virtual ~Streams() = default;
  virtual Stream own() = 0;
  /// What is queued on `later` from now on waits for all that `earlier` holds now.
  virtual void order(Stream earlier, Stream later) = 0;
  virtual void waitForAll() = 0;
};

class Blas;

/// One device and its in-order queue. Faults are thrown as Error. Calls of `launch` never overlap
/// each other; anything else may be called from any thread at any time.
class Driver {
public:
  static constexpr size_t alignment = 64;

  virtual ~Driver() = default;

  virtual const DeviceInfo &info() const = 0;
  /// Gives null if there is no room.
  virtual void *allocate(size_t bytes) = 0;
  /// The same, for memory that takes a kernel's atomic operations, and that the host uses through
  /// `copyCommon`.
  virtual void *allocateCommon(size_t bytes) { return allocate(bytes); }
  virtual void free(void *data, size_t bytes) noexcept = 0;
  /// Copies to, from or within the device, and returns when it is done. The queue is not waited
  /// for.
  virtual void copy(void *destination, const void *source, size_t bytes) = 0;
  /// Copies between the host's memory and common memory that no queued kernel is using.
  virtual void copyCommon(void *destination, const void *source, size_t bytes) {
    std::memcpy(destination, source, bytes);
  }
  /// Does the set-up that the first `build` or `load` would otherwise wait for.
  virtual void warmUp() {}
  virtual std::unique_ptr<Program> build(const DpexModule &module) = 0;
  /// Builds from a `Program::binary`. Gives null if the driver refuses it, as after an upgrade.
  virtual std::unique_ptr<Program> load(const DpexModule &, std::span<const std::byte>) {
    return nullptr;
  }
  /// Gives a timer if the launch asks for one. The kernel may have ended when it returns.
  virtual std::unique_ptr<Timer> launch(const Launch &launch) = 0;
  /// Makes sure that queued work starts. This and `wait` are called only after a launch.
  virtual void flush() = 0;
  virtual void wait() = 0;
  /// At exit, with nothing queued, frees all that the driver holds. Later work is refused.
  virtual void close() noexcept {}
  /// Null unless other libraries have streams on this device.
  virtual Streams *streams() { return nullptr; }
  /// Null unless a library that multiplies matrices on this device is installed.
  virtual Blas *blas() { return nullptr; }
};

/// The outcome of a backend's search for devices.
struct Discovery {
  /// The best first, in an order that is the same in each process. The sub-devices of a device
  /// follow it at once, depth first.
  std::vector<std::unique_ptr<Driver>> drivers;
  /// What was left out, and why.
  std::vector<std::string> omissions;
};

Discovery discoverCuda();
Discovery discoverHost();
Discovery discoverLevelZero();
Discovery discoverOpenCL();

} // namespace dpex::runtime

#endif
