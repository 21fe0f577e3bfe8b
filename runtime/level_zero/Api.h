// Level Zero's functions, from a loader that is opened at run time.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_API_H
#define DPEX_RUNTIME_LEVEL_ZERO_API_H

#include "core/Handle.h"

#include <level_zero/ze_api.h>

#include <string>
#include <string_view>

// All are from version 1.0, so any loader has them.
#define DPEX_LEVEL_ZERO_FUNCTIONS(X)                                                               \
  X(zeCommandListAppendBarrier)                                                                    \
  X(zeCommandListAppendLaunchKernel)                                                               \
  X(zeCommandListAppendMemoryCopy)                                                                 \
  X(zeCommandListCreateImmediate)                                                                  \
  X(zeCommandListDestroy)                                                                          \
  X(zeContextCreate)                                                                               \
  X(zeContextDestroy)                                                                              \
  X(zeDeviceGet)                                                                                   \
  X(zeDeviceGetCommandQueueGroupProperties)                                                        \
  X(zeDeviceGetComputeProperties)                                                                  \
  X(zeDeviceGetMemoryAccessProperties)                                                             \
  X(zeDeviceGetMemoryProperties)                                                                   \
  X(zeDeviceGetModuleProperties)                                                                   \
  X(zeDeviceGetProperties)                                                                         \
  X(zeDeviceGetSubDevices)                                                                         \
  X(zeDriverGet)                                                                                   \
  X(zeDriverGetExtensionProperties)                                                                \
  X(zeDriverGetProperties)                                                                         \
  X(zeEventCreate)                                                                                 \
  X(zeEventDestroy)                                                                                \
  X(zeEventHostReset)                                                                              \
  X(zeEventHostSynchronize)                                                                        \
  X(zeEventPoolCreate)                                                                             \
  X(zeEventPoolDestroy)                                                                            \
  X(zeEventQueryKernelTimestamp)                                                                   \
  X(zeInit)                                                                                        \
  X(zeKernelCreate)                                                                                \
  X(zeKernelDestroy)                                                                               \
  X(zeKernelSetArgumentValue)                                                                      \
  X(zeKernelSetGroupSize)                                                                          \
  X(zeMemAllocDevice)                                                                              \
  X(zeMemAllocShared)                                                                              \
  X(zeMemFree)                                                                                     \
  X(zeModuleBuildLogDestroy)                                                                       \
  X(zeModuleBuildLogGetString)                                                                     \
  X(zeModuleCreate)                                                                                \
  X(zeModuleDestroy)                                                                               \
  X(zeModuleGetNativeBinary)

namespace dpex::runtime::level_zero {

struct Api {
#define DPEX_DECLARE(name) decltype(&::name) name = nullptr;
  DPEX_LEVEL_ZERO_FUNCTIONS(DPEX_DECLARE)
#undef DPEX_DECLARE
};

/// Opens the loader the first time. Throws if there is none.
const Api &api();

std::string statusName(ze_result_t status);

/// Throws an Error that names the function, the device and the status, unless that is success.
void check(ze_result_t status, std::string_view function, std::string_view device,
           std::string_view detail = {});

/// An empty structure that tells the driver its type.
template <typename Structure>
Structure tagged(ze_structure_type_t type) {
  Structure structure{};
  structure.stype = type;
  return structure;
}

template <typename Raw, auto Destroy>
using Handle = DriverHandle<Raw, api, Destroy>;

using BuildLogHandle = Handle<ze_module_build_log_handle_t, &Api::zeModuleBuildLogDestroy>;
using CommandListHandle = Handle<ze_command_list_handle_t, &Api::zeCommandListDestroy>;
using ContextHandle = Handle<ze_context_handle_t, &Api::zeContextDestroy>;
using EventHandle = Handle<ze_event_handle_t, &Api::zeEventDestroy>;
using EventPoolHandle = Handle<ze_event_pool_handle_t, &Api::zeEventPoolDestroy>;
using KernelHandle = Handle<ze_kernel_handle_t, &Api::zeKernelDestroy>;
using ModuleHandle = Handle<ze_module_handle_t, &Api::zeModuleDestroy>;

} // namespace dpex::runtime::level_zero

#endif
