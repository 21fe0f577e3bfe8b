// Finds OpenCL's devices.
#ifndef DPEX_RUNTIME_OPENCL_DISCOVERY_H
#define DPEX_RUNTIME_OPENCL_DISCOVERY_H

#include "dpex/runtime/Driver.h"

namespace dpex::runtime::opencl {

/// Where a device's arrays are.
enum class MemoryModel : uint8_t {
  Host,    ///< In plain memory, which only a CPU can use.
  Unified, ///< In device memory of cl_intel_unified_shared_memory.
  Virtual, ///< In coarse-grained shared virtual memory.
};

/// `discoverOpenCL` gives CPUs the host's memory. With another model they are driven as GPUs are.
Discovery discover(MemoryModel forCpus);

} // namespace dpex::runtime::opencl

#endif
