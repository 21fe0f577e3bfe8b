// Works in a SYCL context, where dpnp keeps its arrays. No other context knows their pointers.
#ifndef DPEX_RUNTIME_SYCL_H
#define DPEX_RUNTIME_SYCL_H

#include "dpex/runtime/Device.h"

#include <cstdint>
#include <string>

namespace dpex::runtime {

/// The kinds of unified shared memory. Where operands differ, dpnp's result has the lowest.
enum class UsmKind : uint8_t { Device, Shared, Host };

struct SyclTarget {
  std::string library;   ///< The path of dpctl's C library.
  void *queue = nullptr; ///< A DPCTLSyclQueueRef. Only its context and its device are kept.
  UsmKind kind = UsmKind::Device; ///< What the pool allocates.
  int64_t computeUnits = 1;       ///< A sub-device has fewer than its root.
  bool hostAccessible = false;
};

/// Makes a device that drives the hardware of `listed` in that context. It is never freed.
Device &adoptSyclContext(Device &listed, const SyclTarget &target);

} // namespace dpex::runtime

#endif
