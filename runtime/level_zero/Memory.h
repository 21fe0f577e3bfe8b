// A context's unified shared memory: the device's own, and that shared with the host.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_MEMORY_H
#define DPEX_RUNTIME_LEVEL_ZERO_MEMORY_H

#include "core/Allocations.h"
#include "dpex/runtime/Driver.h"
#include "level_zero/Hardware.h"

namespace dpex::runtime::level_zero {

class Memory {
public:
  Memory(const Hardware &hardware, ze_context_handle_t context)
      : hardware(hardware), context(context) {}
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  /// Frees what is left.
  ~Memory();

  /// Gives null if there is no room.
  void *allocate(size_t bytes, bool isShared);
  void free(void *data) noexcept;
  void *asArgument(void *pointer) const { return allocations.asArgument(pointer); }

private:
  const Hardware &hardware;
  ze_context_handle_t context;
  Allocations allocations;
};

} // namespace dpex::runtime::level_zero

#endif
