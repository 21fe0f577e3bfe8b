// Allocations. Those of a device are closed to all, except while a command that names them runs.
#ifndef DPEX_TEST_STRICT_DRIVER_MEMORY_H
#define DPEX_TEST_STRICT_DRIVER_MEMORY_H

#include "Devices.h"
#include "Objects.h"

#include <span>
#include <vector>

namespace dpex::strict {

struct Allocation : Object {
  Allocation(Context &context, ze_memory_type_t type, Device *device, size_t size,
             size_t alignment);
  ~Allocation() override;

  bool contains(const void *address) const {
    return address >= bytes.data() && address < bytes.data() + bytes.size();
  }
  /// Does nothing to host and shared memory, which is always open.
  void setOpen(bool open) const;

  Use<Context> context;
  ze_memory_type_t type;
  Device *device; ///< The root device, or null.
  std::span<char> bytes;
  std::span<char> pages;
};

/// The allocation that holds the address, or whose margins do. Null for the program's own memory.
Allocation *findAllocation(const void *address);

/// All that a kernel could reach through pointers that it reads from memory.
std::vector<Allocation *> listAllocations(const Use<Context> &context, Device &device);

void requireAccess(const Allocation &allocation, const Use<Context> &context, Device &device);

/// Makes a fault on the driver's memory say which rule was broken, before it ends the process.
void explainFaults();

} // namespace dpex::strict

#endif
