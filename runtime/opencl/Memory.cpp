#include "opencl/Memory.h"

#include "core/Allocations.h"
#include "dpex/runtime/Error.h"
#include "host/Machine.h"

#include <atomic>
#include <cstring>
#include <format>

namespace dpex::runtime::opencl {
namespace {

/// On a CPU, kernels run as fast on plain memory as on USM, and it needs no context.
class HostMemory final : public Memory {
public:
  explicit HostMemory(const Context &context) : context(context) {}

  void *allocate(size_t bytes, bool) override { return machine::allocate(bytes); }
  void free(void *data, size_t bytes) noexcept override { machine::free(data, bytes); }
  void copy(void *destination, const void *source, size_t bytes) override {
    std::memcpy(destination, source, bytes);
  }
  bool mapsCommon() const override { return true; }
  bool isPlain() const override { return true; }
  void setArgument(cl_kernel kernel, std::string_view name, cl_uint index, void *pointer) override {
    check(api().clSetKernelArgSVMPointer(kernel, index, pointer), "clSetKernelArgSVMPointer",
          context.label, name);
  }

private:
  const Context &context;
};

/// What the two kinds of a device's own memory have in common.
class DeviceMemory : public Memory {
public:
  void *allocate(size_t bytes, bool isCommon) final {
    if (bytes > maxBytes)
      return nullptr;
    owner = context.handle();
    void *data = acquire(bytes, isCommon && mapsCommon());
    if (data)
      allocations.add(data, bytes);
    return data;
  }
  void free(void *data, size_t) noexcept final {
    allocations.remove(data);
    release(data);
  }

protected:
  explicit DeviceMemory(Context &context)
      : context(context),
        maxBytes(queryDevice<cl_ulong>(context.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)) {}

  virtual void *acquire(size_t bytes, bool isMapped) = 0;
  virtual void release(void *data) noexcept = 0;

  Context &context;
  std::atomic<cl_context> owner = nullptr; ///< Known once there is something to free.
  Allocations allocations;

private:
  cl_ulong maxBytes;
};

cl_bitfield unifiedCapabilities(cl_device_id device, cl_device_info query) {
  return queryDevice<cl_device_unified_shared_memory_capabilities_intel>(device, query);
}

class UnifiedMemory final : public DeviceMemory {
public:
  explicit UnifiedMemory(Context &context)
      : DeviceMemory(context),
        hasSharedAtomics(
            (unifiedCapabilities(context.device,
                                 CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) &
             CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL) != 0) {
    find(allocateOnDevice, "clDeviceMemAllocINTEL");
    find(allocateShared, "clSharedMemAllocINTEL");
    find(freeMemory, "clMemFreeINTEL");
    find(enqueueCopy, "clEnqueueMemcpyINTEL");
    find(setPointer, "clSetKernelArgMemPointerINTEL");
  }

  void copy(void *destination, const void *source, size_t bytes) override {
    check(enqueueCopy(context.queue(), CL_TRUE, destination, source, bytes, 0, nullptr, nullptr),
          "clEnqueueMemcpyINTEL", context.label);
  }
  bool mapsCommon() const override { return hasSharedAtomics; }
  void setArgument(cl_kernel kernel, std::string_view name, cl_uint index, void *pointer) override {
    check(setPointer(kernel, index, allocations.asArgument(pointer)),
          "clSetKernelArgMemPointerINTEL", context.label, name);
  }

private:
  template <typename Function>
  void find(Function &function, const char *name) const {
    function = reinterpret_cast<Function>(
        api().clGetExtensionFunctionAddressForPlatform(context.platform, name));
    if (!function)
      throw Error(Error::Kind::Device, std::format("its driver has no {}", name));
  }

  void *acquire(size_t bytes, bool isMapped) override {
    cl_int status = CL_SUCCESS;
    void *data = (isMapped ? allocateShared : allocateOnDevice)(owner, context.device, nullptr,
                                                                bytes, Driver::alignment, &status);
    if (status != CL_OUT_OF_RESOURCES && status != CL_OUT_OF_HOST_MEMORY &&
        status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_INVALID_BUFFER_SIZE)
      check(status, isMapped ? "clSharedMemAllocINTEL" : "clDeviceMemAllocINTEL", context.label);
    return data;
  }
  void release(void *data) noexcept override { freeMemory(owner, data); }

  bool hasSharedAtomics;
  clDeviceMemAllocINTEL_fn allocateOnDevice = nullptr;
  clSharedMemAllocINTEL_fn allocateShared = nullptr;
  clMemFreeINTEL_fn freeMemory = nullptr;
  clEnqueueMemcpyINTEL_fn enqueueCopy = nullptr;
  clSetKernelArgMemPointerINTEL_fn setPointer = nullptr;
};

cl_bitfield virtualCapabilities(cl_device_id device) {
  return queryDevice<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
}

class VirtualMemory final : public DeviceMemory {
public:
  explicit VirtualMemory(Context &context)
      : DeviceMemory(context),
        hasFineGrain((virtualCapabilities(context.device) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0) {
  }

  void copy(void *destination, const void *source, size_t bytes) override {
    check(api().clEnqueueSVMMemcpy(context.queue(), CL_TRUE, destination, source, bytes, 0, nullptr,
                                   nullptr),
          "clEnqueueSVMMemcpy", context.label);
  }
  bool mapsCommon() const override { return hasFineGrain; }
  void setArgument(cl_kernel kernel, std::string_view name, cl_uint index, void *pointer) override {
    check(api().clSetKernelArgSVMPointer(kernel, index, allocations.asArgument(pointer)),
          "clSetKernelArgSVMPointer", context.label, name);
  }

private:
  void *acquire(size_t bytes, bool isMapped) override {
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE | (isMapped ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
    return api().clSVMAlloc(owner, flags, bytes, Driver::alignment);
  }
  void release(void *data) noexcept override { api().clSVMFree(owner, data); }

  bool hasFineGrain;
};

} // namespace

bool supports(cl_device_id device, MemoryModel model) {
  if (model == MemoryModel::Unified)
    return (unifiedCapabilities(device, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL) &
            CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL) != 0;
  // Plain memory is passed as shared virtual memory, which it is only on such a device.
  if (model == MemoryModel::Host)
    return (virtualCapabilities(device) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  return virtualCapabilities(device) != 0;
}

std::unique_ptr<Memory> makeMemory(Context &context, MemoryModel model) {
  if (model == MemoryModel::Unified)
    return std::make_unique<UnifiedMemory>(context);
  if (model == MemoryModel::Virtual)
    return std::make_unique<VirtualMemory>(context);
  return std::make_unique<HostMemory>(context);
}

} // namespace dpex::runtime::opencl
