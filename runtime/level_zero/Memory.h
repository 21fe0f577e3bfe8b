// A context's unified shared memory: the device's own, shared, and the host's.
#ifndef DPEX_RUNTIME_LEVEL_ZERO_MEMORY_H
#define DPEX_RUNTIME_LEVEL_ZERO_MEMORY_H

#include "core/Allocations.h"
#include "dpex/runtime/Driver.h"
#include "level_zero/Hardware.h"

#include <optional>

namespace dpex::runtime::level_zero {

class Memory {
public:
  Memory(const Hardware &hardware, ze_context_handle_t context)
      : hardware(hardware), context(context) {}
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;
  /// Frees what is left.
  ~Memory();

  /// Without a residence it is the device's own. Gives null if there is no room.
  void *allocate(size_t bytes, std::optional<Residence> residence);
  void free(void *data) noexcept;
  void *asArgument(void *pointer) const { return allocations.asArgument(pointer); }

private:
  const Hardware &hardware;
  ze_context_handle_t context;
  Allocations allocations;
};

} // namespace dpex::runtime::level_zero

#endif
