// Calls the C functions behind numpy.random, each by its signature.
#ifndef DPEX_BINDINGS_RUNTIME_DISTRIBUTIONS_H
#define DPEX_BINDINGS_RUNTIME_DISTRIBUTIONS_H

#include "Support.h"
#include "dpex/abi.h"

#include <numpy/random/bitgen.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace dpex::bindings {

struct Stream {
  PyObject *generator;
  bitgen_t *bits;
  /// Room to spare for NumPy's `binomial_t`, which only saves it from working constants out again.
  std::array<double, 32> binomialCache{};
};

/// A parameter's value for each sample. With a step of zero they all have the same.
struct Column {
  const DpexSlot *data;
  intptr_t step;
};

constexpr int maxParameters = 3;
using Columns = std::array<Column, maxParameters>;

struct Distribution {
  /// Reads "SIGNATURE SYMBOL", or the name of one of RandomState's that we have. Needs the GIL.
  static Distribution named(std::string_view text);

  void fill(Stream &stream, const Columns &parameters, intptr_t count, void *out) const {
    loop(function, stream, parameters, count, out);
  }

  void (*loop)(void *function, Stream &, const Columns &, intptr_t count, void *out);
  int parameterCount;
  size_t sampleBytes;
  void *function = nullptr;
};

} // namespace dpex::bindings

#endif
