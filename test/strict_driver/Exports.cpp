// The functions that the loader looks for. They have a library to themselves, because the loader
// has functions of these names too: in a test that linked them, they would displace its layers.

#include "Entry.h"

#define DPEX_EXPORT(Group, Table, result)                                                          \
  extern "C" __attribute__((visibility("default"))) ze_result_t zeGet##Group##ProcAddrTable(       \
      ze_api_version_t version, Table *table) {                                                    \
    return result;                                                                                 \
  }

#define DPEX_FILLED(Group, Table)                                                                  \
  namespace dpex::strict {                                                                         \
  DPEX_TABLE(Group, Table);                                                                        \
  }                                                                                                \
  DPEX_EXPORT(Group, Table, dpex::strict::fill##Group##Table(version, table))

DPEX_FILLED(CommandList, ze_command_list_dditable_t)
DPEX_FILLED(Context, ze_context_dditable_t)
DPEX_FILLED(Device, ze_device_dditable_t)
DPEX_FILLED(Driver, ze_driver_dditable_t)
DPEX_FILLED(Event, ze_event_dditable_t)
DPEX_FILLED(EventPool, ze_event_pool_dditable_t)
DPEX_FILLED(Global, ze_global_dditable_t)
DPEX_FILLED(Kernel, ze_kernel_dditable_t)
DPEX_FILLED(Mem, ze_mem_dditable_t)
DPEX_FILLED(Module, ze_module_dditable_t)
DPEX_FILLED(ModuleBuildLog, ze_module_build_log_dditable_t)

// The loader itself refuses calls of the functions of these.
DPEX_EXPORT(CommandQueue, ze_command_queue_dditable_t, ZE_RESULT_SUCCESS)
DPEX_EXPORT(Fence, ze_fence_dditable_t, ZE_RESULT_SUCCESS)
DPEX_EXPORT(Image, ze_image_dditable_t, ZE_RESULT_SUCCESS)
DPEX_EXPORT(PhysicalMem, ze_physical_mem_dditable_t, ZE_RESULT_SUCCESS)
DPEX_EXPORT(Sampler, ze_sampler_dditable_t, ZE_RESULT_SUCCESS)
DPEX_EXPORT(VirtualMem, ze_virtual_mem_dditable_t, ZE_RESULT_SUCCESS)
