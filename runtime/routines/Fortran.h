// Finds and calls the subroutines of BLAS and LAPACK, whatever their names and integers' width.
#ifndef DPEX_RUNTIME_ROUTINES_FORTRAN_H
#define DPEX_RUNTIME_ROUTINES_FORTRAN_H

#include "routines/BlasThreads.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

namespace dpex::runtime::routines {

// So that a library with 32-bit integers can read an int64_t, and write one that starts as zero.
static_assert(std::endian::native == std::endian::little);

class Subroutine {
public:
  /// Searches the preferred library, then the system's. Throws if none has it.
  explicit Subroutine(const std::string &name);
  Subroutine(const std::string &name, std::span<const std::string> libraries);

  /// Pointers are passed as they are, and anything else by reference. Arrays of integers are
  /// int64_t, which has room for either width.
  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    // Each character argument has a hidden length at the end. Spare ones do no harm.
    using Function = void (*)(decltype(reference(arguments))..., size_t, size_t);
    BlasThreads threads(openBlas);
    reinterpret_cast<Function>(address)(reference(arguments)..., 1, 1);
  }

  /// Reads an array of integers that the subroutine wrote.
  int64_t integerAt(const int64_t *integers, int64_t index) const;

private:
  template <typename T>
  const void *reference(T &argument) const {
    static_assert(!std::is_same_v<T, int>, "a library with 64-bit integers would read beyond it");
    if constexpr (std::is_same_v<T, int64_t>)
      requireFit(argument);
    if constexpr (std::is_pointer_v<T>)
      return argument;
    else
      return &argument;
  }

  void requireFit(int64_t size) const;

  void *address = nullptr;
  OpenBlas *openBlas = nullptr;
  bool hasWideIntegers = false;
};

} // namespace dpex::runtime::routines

#endif
