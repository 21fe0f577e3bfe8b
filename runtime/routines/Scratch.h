// The routines' working memory, which can be as large as their operands.
#ifndef DPEX_RUNTIME_ROUTINES_SCRATCH_H
#define DPEX_RUNTIME_ROUTINES_SCRATCH_H

#include "dpex/runtime/Error.h"
#include "dpex/runtime/Registry.h"

#include <cstddef>
#include <new>
#include <string>
#include <vector>

namespace dpex::runtime::routines {

template <typename T>
struct ScratchAllocator {
  using value_type = T; // NOLINT(readability-identifier-naming): the standard's name.

  static T *allocate(size_t count) {
    size_t bytes = count * sizeof(T);
    void *data = ::operator new(bytes, std::nothrow);
    if (!data) {
      emptyPools();
      data = ::operator new(bytes, std::nothrow);
    }
    if (!data)
      throw Error(Error::Kind::OutOfMemory,
                  "cannot allocate " + std::to_string(bytes) + " bytes of scratch on the host");
    return static_cast<T *>(data);
  }
  static void deallocate(T *data, size_t) noexcept { ::operator delete(data); }
  bool operator==(const ScratchAllocator &) const = default;
};

template <typename T>
using Scratch = std::vector<T, ScratchAllocator<T>>;

} // namespace dpex::runtime::routines

#endif
