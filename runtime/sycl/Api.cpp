#include "sycl/Api.h"

#include "core/Loader.h"

namespace dpex::runtime::sycl {

Api::Api(const std::string &library) {
  Loader loader(library.c_str());
  loader.find(contextOf, "DPCTLQueue_GetContext");
  loader.find(deviceOf, "DPCTLQueue_GetDevice");
  loader.find(deleteContext, "DPCTLContext_Delete");
  loader.find(deleteDevice, "DPCTLDevice_Delete");
  loader.find(createQueue, "DPCTLQueue_Create");
  loader.find(waitForQueue, "DPCTLQueue_Wait");
  loader.find(deleteQueue, "DPCTLQueue_Delete");
  loader.find(allocateDevice, "DPCTLaligned_alloc_device");
  loader.find(allocateShared, "DPCTLaligned_alloc_shared");
  loader.find(allocateHost, "DPCTLaligned_alloc_host");
  loader.find(free, "DPCTLfree_with_context");
  loader.find(pointerKind, "DPCTLUSM_GetPointerType");
  loader.find(copy, "DPCTLQueue_Memcpy");
  loader.find(build, "DPCTLKernelBundle_CreateFromSpirv");
  loader.find(kernelOf, "DPCTLKernelBundle_GetKernel");
  loader.find(deleteBundle, "DPCTLKernelBundle_Delete");
  loader.find(deleteKernel, "DPCTLKernel_Delete");
  loader.find(submit, "DPCTLQueue_SubmitNDRange");
  loader.find(waitForEvent, "DPCTLEvent_Wait");
  loader.find(startOf, "DPCTLEvent_GetProfilingInfoStart");
  loader.find(endOf, "DPCTLEvent_GetProfilingInfoEnd");
  loader.find(deleteEvent, "DPCTLEvent_Delete");
}

} // namespace dpex::runtime::sycl
