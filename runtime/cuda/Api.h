// The part of CUDA's driver API that dpex uses. It is declared here, so that a build needs no CUDA.
// test/cuda_driver/DeclarationsTest.cpp compares it with cuda.h.
#ifndef DPEX_RUNTIME_CUDA_API_H
#define DPEX_RUNTIME_CUDA_API_H

#include "core/Handle.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUlinkState_st;
struct CUmod_st;
struct CUstream_st;

namespace dpex::runtime::cuda {

using Address = unsigned long long;
using RawContext = CUctx_st *;
using RawDevice = int;
using RawEvent = CUevent_st *;
using RawFunction = CUfunc_st *;
using RawLink = CUlinkState_st *;
using RawModule = CUmod_st *;
using RawStream = CUstream_st *;

enum class Status : unsigned {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  StubLibrary = 34,
  NoDevice = 100,
  InvalidContext = 201,
  JitCompilerNotFound = 221,
  UnsupportedPtxVersion = 222,
  Contained = 226,
  IllegalAddress = 700,
  LaunchTimeout = 702,
  Assert = 710,
  HardwareStackError = 714,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  InvalidAddressSpace = 717,
  InvalidPc = 718,
  LaunchFailed = 719,
  TensorMemoryLeak = 721,
  SystemDriverMismatch = 803,
  MpsClientTerminated = 810,
  ExternalDevice = 911,
};

enum class DeviceAttribute : unsigned {
  MaxThreadsPerBlock = 1,
  MaxGridWidth = 5,
  MaxSharedMemoryPerBlock = 8,
  WarpSize = 10,
  MultiprocessorCount = 16,
  ComputeMode = 20,
  UnifiedAddressing = 41,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
};

enum class FunctionAttribute : unsigned { MaxThreadsPerBlock = 0 };
enum class PointerAttribute : unsigned { MemoryType = 2, IsManaged = 8, DeviceOrdinal = 9 };
enum class JitOption : unsigned { ErrorLog = 5, ErrorLogBytes = 6 };
enum class JitInput : unsigned { Ptx = 1 };
enum class LaunchSetting : uintptr_t { End = 0, Buffer = 1, BufferBytes = 2 };

constexpr int prohibitedComputeMode = 2;
constexpr unsigned deviceMemoryType = 2;
constexpr unsigned eventWithoutTiming = 2;

// Each has its name, the suffix of its symbol, and its parameters. All are in CUDA 11.0.
#define DPEX_CUDA_FUNCTIONS(X)                                                                     \
  X(cuCtxPopCurrent, "_v2", RawContext *)                                                          \
  X(cuCtxPushCurrent, "_v2", RawContext)                                                           \
  X(cuCtxSynchronize, "", void)                                                                    \
  X(cuDeviceGet, "", RawDevice *, int)                                                             \
  X(cuDeviceGetAttribute, "", int *, DeviceAttribute, RawDevice)                                   \
  X(cuDeviceGetCount, "", int *)                                                                   \
  X(cuDeviceGetName, "", char *, int, RawDevice)                                                   \
  X(cuDevicePrimaryCtxRelease, "_v2", RawDevice)                                                   \
  X(cuDevicePrimaryCtxRetain, "", RawContext *, RawDevice)                                         \
  X(cuDeviceTotalMem, "_v2", size_t *, RawDevice)                                                  \
  X(cuDriverGetVersion, "", int *)                                                                 \
  X(cuEventCreate, "", RawEvent *, unsigned)                                                       \
  X(cuEventDestroy, "_v2", RawEvent)                                                               \
  X(cuEventRecord, "", RawEvent, RawStream)                                                        \
  X(cuEventSynchronize, "", RawEvent)                                                              \
  X(cuFuncGetAttribute, "", int *, FunctionAttribute, RawFunction)                                 \
  X(cuGetErrorName, "", Status, const char **)                                                     \
  X(cuGetErrorString, "", Status, const char **)                                                   \
  X(cuInit, "", unsigned)                                                                          \
  X(cuLaunchKernel, "", RawFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
    unsigned, RawStream, void **, void **)                                                         \
  X(cuLinkAddData, "_v2", RawLink, JitInput, void *, size_t, const char *, unsigned, JitOption *,  \
    void **)                                                                                       \
  X(cuLinkComplete, "", RawLink, void **, size_t *)                                                \
  X(cuLinkCreate, "_v2", unsigned, JitOption *, void **, RawLink *)                                \
  X(cuLinkDestroy, "", RawLink)                                                                    \
  X(cuMemAlloc, "_v2", Address *, size_t)                                                          \
  X(cuMemFree, "_v2", Address)                                                                     \
  X(cuMemcpyAsync, "", Address, Address, size_t, RawStream)                                        \
  X(cuModuleGetFunction, "", RawFunction *, RawModule, const char *)                               \
  X(cuModuleLoadData, "", RawModule *, const void *)                                               \
  X(cuModuleUnload, "", RawModule)                                                                 \
  X(cuPointerGetAttributes, "", unsigned, PointerAttribute *, void **, Address)                    \
  X(cuStreamCreate, "", RawStream *, unsigned)                                                     \
  X(cuStreamDestroy, "_v2", RawStream)                                                             \
  X(cuStreamSynchronize, "", RawStream)                                                            \
  X(cuStreamWaitEvent, "", RawStream, RawEvent, unsigned)

// Older drivers have these only without the suffix, and with the same parameters.
#define DPEX_CUDA_RENEWED_FUNCTIONS(X) X(cuEventElapsedTime, "_v2", float *, RawEvent, RawEvent)

struct Api {
#define DPEX_DECLARE(name, suffix, ...) std::add_pointer_t<Status(__VA_ARGS__)> name = nullptr;
  DPEX_CUDA_FUNCTIONS(DPEX_DECLARE)
  DPEX_CUDA_RENEWED_FUNCTIONS(DPEX_DECLARE)
#undef DPEX_DECLARE
};

/// Opens the driver's library the first time. Throws if there is none.
const Api &api();

/// These may go only while their context is in use. An event may go before it has been reached.
using Event = DriverHandle<RawEvent, api, &Api::cuEventDestroy>;
using Link = DriverHandle<RawLink, api, &Api::cuLinkDestroy>;

/// Whether all later work in the context fails too, for every library, until the process ends.
bool poisonsContext(Status status);

/// Names the function and the status, with the driver's words for it.
std::string describeFailure(Status status, std::string_view function);

/// Throws an Error unless the status is success. Calls in a context go through `Context::check`.
void check(Status status, std::string_view function);

} // namespace dpex::runtime::cuda

#endif
