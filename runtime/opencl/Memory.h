// The kinds of memory that an OpenCL kernel can take a pointer to.
#ifndef DPEX_RUNTIME_OPENCL_MEMORY_H
#define DPEX_RUNTIME_OPENCL_MEMORY_H

#include "opencl/Context.h"
#include "opencl/Discovery.h"

#include <memory>
#include <string_view>

namespace dpex::runtime::opencl {

class Memory {
public:
  virtual ~Memory() = default;

  /// Gives null if there is no room.
  virtual void *allocate(size_t bytes, bool isCommon) = 0;
  virtual void free(void *data, size_t bytes) noexcept = 0;
  virtual void copy(void *destination, const void *source, size_t bytes) = 0;
  /// Whether the host may touch common memory. If not, that is the device's own, and needs copies.
  virtual bool mapsCommon() const = 0;
  /// Whether the driver sees only addresses. If not, one address may come to mean a new allocation.
  virtual bool isPlain() const { return false; }
  virtual void setArgument(cl_kernel kernel, std::string_view name, cl_uint index,
                           void *pointer) = 0;
};

bool supports(cl_device_id device, MemoryModel model);
std::unique_ptr<Memory> makeMemory(Context &context, MemoryModel model);

} // namespace dpex::runtime::opencl

#endif
