// Pins what stored modules and users' C programs have compiled in. Lines are only ever added.

#include "dpex/abi.h"
#include "dpex/dpex.h"
#include "dpex/format.h"

#include <cstddef>
#include <string_view>
#include <type_traits>

#define PROMISE(...)                                                                               \
  static_assert(__VA_ARGS__, "This is promised to modules and programs that users have built. "    \
                             "Undo the change, and add to the end instead.")
#define FIELD(Struct, name, offset, ...)                                                           \
  PROMISE(offsetof(Struct, name) == (offset) && std::is_same_v<decltype(Struct::name), __VA_ARGS__>)
#define FUNCTION(name, ...) PROMISE(std::is_same_v<decltype(name), __VA_ARGS__>)

using Text = const char *;

// dpex.h
PROMISE(DPEX_OK == 0 && DPEX_RAISED == 1 && DPEX_BAD_ARGUMENT == 2 && DPEX_BAD_MODULE == 3);
PROMISE(DPEX_DEVICE_ERROR == 4 && DPEX_OUT_OF_MEMORY == 5 && DPEX_OTHER_ERROR == 6);
PROMISE(sizeof(DpexComplex64) == 8 && sizeof(DpexComplex128) == 16);
FIELD(DpexComplex64, real, 0, float);
FIELD(DpexComplex64, imag, 4, float);
FIELD(DpexComplex128, real, 0, double);
FIELD(DpexComplex128, imag, 8, double);
FUNCTION(dpex_api_version, int());
FUNCTION(dpex_error_message, Text());
FUNCTION(dpex_error_class, Text());
FUNCTION(dpex_open, int(Text, const DpexLibrary **));
FUNCTION(dpex_call, int(const DpexLibrary *, Text, const void *const *, void *const *));
FUNCTION(dpex_device, int(Text, DLDevice *));
FUNCTION(dpex_empty, int(DLDevice, DLDataType, int32_t, const int64_t *, DLManagedTensor **));
FUNCTION(dpex_copy, int(const DLTensor *, const DLTensor *));

// dltensor.h
PROMISE(kDLCPU == 1 && kDLCUDA == 2 && kDLExtDev == 12);
PROMISE(kDLInt == 0 && kDLUInt == 1 && kDLFloat == 2 && kDLComplex == 5 && kDLBool == 6);
PROMISE(sizeof(DLDevice) == 8 && sizeof(DLDataType) == 4);
PROMISE(sizeof(DLTensor) == 48 && sizeof(DLManagedTensor) == 64);
FIELD(DLDevice, device_type, 0, DLDeviceType);
FIELD(DLDevice, device_id, 4, int32_t);
FIELD(DLDataType, code, 0, uint8_t);
FIELD(DLDataType, bits, 1, uint8_t);
FIELD(DLDataType, lanes, 2, uint16_t);
FIELD(DLTensor, data, 0, void *);
FIELD(DLTensor, device, 8, DLDevice);
FIELD(DLTensor, ndim, 16, int32_t);
FIELD(DLTensor, dtype, 20, DLDataType);
FIELD(DLTensor, shape, 24, int64_t *);
FIELD(DLTensor, strides, 32, int64_t *);
FIELD(DLTensor, byte_offset, 40, uint64_t);
FIELD(DLManagedTensor, dl_tensor, 0, DLTensor);
FIELD(DLManagedTensor, manager_ctx, 48, void *);
FIELD(DLManagedTensor, deleter, 56, void (*)(DLManagedTensor *));

// format.h
PROMISE(std::string_view(DPEX_NOTE_OWNER) == "dpex" && DPEX_NOTE_TYPE == 1);
PROMISE(sizeof(DpexNote) == 8 && sizeof(DpexChecksums) == 40);
FIELD(DpexNote, formatVersion, 0, uint32_t);
FIELD(DpexNote, abiVersion, 4, uint32_t);
FIELD(DpexChecksums, tablesStart, 0, uint64_t);
FIELD(DpexChecksums, contentsStart, 8, uint64_t);
FIELD(DpexChecksums, contentsEnd, 16, uint64_t);
FIELD(DpexChecksums, contents, 24, uint64_t);
FIELD(DpexChecksums, linkage, 32, uint64_t);
FIELD(DpexLibrary, versions, 0, DpexNote);
FIELD(DpexLibrary, manifest, 8, Text);
FIELD(DpexLibrary, addresses, 16, const void *const *);
FIELD(DpexLibrary, addressCount, 24, int64_t);

// abi.h. Modules hold arrays of sites and of kernels, so those two cannot even grow.
PROMISE(std::is_same_v<DpexStatus, int32_t> &&std::is_same_v<DpexSlot, uint64_t>);
PROMISE(sizeof(DpexSite) == 32 && sizeof(DpexKernel) == 16 && DPEX_MAX_FAILURE_VALUES >= 16);
FIELD(DpexBuffer, data, 0, void *);
FIELD(DpexSite, exception, 0, Text);
FIELD(DpexSite, message, 8, Text);
FIELD(DpexSite, file, 16, Text);
FIELD(DpexSite, line, 24, int64_t);
FIELD(DpexFailure, site, 0, int32_t);
PROMISE(offsetof(DpexFailure, values) == 8 && sizeof(DpexFailure::values[0]) == 8);
FIELD(DpexKernel, name, 0, Text);
FIELD(DpexKernel, parameters, 8, Text);
FIELD(DpexServices, allocate, 0, DpexBuffer *(*)(DpexCall *, uint64_t));
FIELD(DpexServices, retain, 8, void (*)(DpexCall *, DpexBuffer *));
FIELD(DpexServices, release, 16, void (*)(DpexCall *, DpexBuffer *));
FIELD(DpexServices, launch, 24,
      DpexStatus (*)(DpexCall *, int64_t, int64_t, int64_t, const DpexSlot *));
FIELD(DpexServices, wait, 32, DpexStatus (*)(DpexCall *));
FIELD(DpexServices, poll, 40, DpexStatus (*)(DpexCall *));
FIELD(DpexServices, noteInline, 48, void (*)(DpexCall *, int64_t));
FIELD(DpexServices, fail, 56, void (*)(DpexCall *, int64_t, const int64_t *, int64_t));
FIELD(DpexServices, callRoutine, 64,
      DpexStatus (*)(DpexCall *, Text, Text, const DpexSlot *, int64_t *));
FIELD(DpexServices, read, 72, DpexStatus (*)(DpexCall *, void *, const void *, int64_t));
FIELD(DpexServices, write, 80, DpexStatus (*)(DpexCall *, void *, const void *, int64_t));
FIELD(DpexServices, noteWork, 88, void (*)(DpexCall *, Text, int64_t, int64_t));
FIELD(DpexServices, noteInlineEnd, 96, void (*)(DpexCall *));
FIELD(DpexCall, services, 0, const DpexServices *);
FIELD(DpexCall, pending, 8, int64_t);
FIELD(DpexCall, pollCountdown, 16, int64_t);
FIELD(DpexCall, profiling, 24, int64_t);
FIELD(DpexCall, computeUnits, 32, int64_t);
FIELD(DpexModule, abiVersion, 0, int64_t);
FIELD(DpexModule, entry, 8, DpexStatus (*)(DpexCall *, const DpexSlot *, DpexSlot *));
FIELD(DpexModule, image, 16, const void *);
FIELD(DpexModule, imageBytes, 24, int64_t);
FIELD(DpexModule, kernels, 32, const DpexKernel *);
FIELD(DpexModule, kernelCount, 40, int64_t);
FIELD(DpexModule, sites, 48, const DpexSite *);
FIELD(DpexModule, siteCount, 56, int64_t);
