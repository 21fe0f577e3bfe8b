#include "Distributions.h"

#include "dpex/runtime/Error.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace dpex::bindings {
namespace {

/// The parameters of one sample.
struct Row {
  DpexSlot whole(size_t k) const { return columns[k].data[index * columns[k].step]; }
  double real(size_t k) const { return std::bit_cast<double>(whole(k)); }

  const Columns &columns;
  intptr_t index;
};

template <typename Result, typename... Parameters>
Result call(void *function, Stream &stream, Parameters... parameters) {
  return reinterpret_cast<Result (*)(bitgen_t *, Parameters...)>(function)(stream.bits,
                                                                           parameters...);
}

/// A distribution whose `Sample` takes the function, the stream and a row.
template <auto Sample>
constexpr Distribution oneByOne(int parameterCount) {
  using Result = std::invoke_result_t<decltype(Sample), void *, Stream &, Row>;
  auto loop = [](void *function, Stream &stream, const Columns &columns, intptr_t count,
                 void *out) {
    for (intptr_t index = 0; index < count; ++index) {
      Result sample = Sample(function, stream, Row{columns, index});
      std::memcpy(static_cast<Result *>(out) + index, &sample, sizeof sample);
    }
  };
  return {loop, parameterCount, sizeof(Result)};
}

template <typename Result, size_t... Positions>
Result sampleOfReals(void *function, Stream &stream, [[maybe_unused]] Row row) {
  return call<Result>(function, stream, row.real(Positions)...);
}

template <typename Result, size_t... Positions>
constexpr Distribution ofReals =
    oneByOne<sampleOfReals<Result, Positions...>>(sizeof...(Positions));

float sampleOfFloat(void *function, Stream &stream, Row row) {
  return call<float>(function, stream, static_cast<float>(row.real(0)));
}

int64_t sampleBinomial(void *function, Stream &stream, Row row) {
  return call<int64_t>(function, stream, row.real(0), static_cast<int64_t>(row.whole(1)),
                       stream.binomialCache.data());
}

void fillWhole(void *function, Stream &stream, const Columns &, intptr_t count, void *out) {
  call<void>(function, stream, count, out);
}

/// The parameters are the least value, the span, and whether to reject by a mask.
template <typename Integer>
void fillBounded(void *function, Stream &stream, const Columns &columns, intptr_t count,
                 void *out) {
  Row row{columns, 0};
  call<void>(function, stream, static_cast<Integer>(row.whole(0)),
             static_cast<Integer>(row.whole(1)), count, row.whole(2) != 0, out);
}

/// Fisher and Yates's shuffle of the positions, from the last down.
void fillOrder(void *function, Stream &stream, const Columns &, intptr_t count, void *out) {
  std::span order(static_cast<int64_t *>(out), count);
  std::iota(order.begin(), order.end(), 0);
  for (uint64_t last = count - 1; last > 0; --last)
    std::swap(order[last], order[call<uint64_t>(function, stream, last)]);
}

// NumPy exports none of RandomState's functions, but has promised never to change their stream.

double nextUniform(Stream &stream) { return stream.bits->next_double(stream.bits->state); }

double legacyExponential(void *, Stream &stream, Row row) {
  return row.real(0) * -std::log(1 - nextUniform(stream));
}

/// Marsaglia's polar method. The last parameter is where the object keeps the spare of a pair.
double legacyNormal(void *, Stream &stream, Row row) {
  struct Spare {
    int isThere;
    double value;
  };
  auto &spare =
      *reinterpret_cast<Spare *>(reinterpret_cast<char *>(stream.generator) + row.whole(2));
  if (spare.isThere != 0)
    return row.real(0) + row.real(1) * std::exchange(spare, {}).value;
  while (true) {
    double x = 2 * nextUniform(stream) - 1;
    double y = 2 * nextUniform(stream) - 1;
    if (double square = x * x + y * y; square > 0 && square < 1) {
      double stretch = std::sqrt(-2 * std::log(square) / square);
      spare = {1, stretch * x};
      return row.real(0) + row.real(1) * (stretch * y);
    }
  }
}

double legacyLognormal(void *function, Stream &stream, Row row) {
  return std::exp(legacyNormal(function, stream, row));
}

/// In a signature of letters, the result comes first. A capital fills a whole array.
constexpr auto signatures = std::to_array<std::pair<std::string_view, Distribution>>({
    {"D", {fillWhole, 0, sizeof(double)}},
    {"F", {fillWhole, 0, sizeof(float)}},
    {"d", ofReals<double>},
    {"dd", ofReals<double, 0>},
    {"ddd", ofReals<double, 0, 1>},
    {"dddd", ofReals<double, 0, 1, 2>},
    {"ff", oneByOne<sampleOfFloat>(1)},
    {"ld", ofReals<int64_t, 0>},
    {"binomial", oneByOne<sampleBinomial>(2)},
    {"bounded1", {fillBounded<uint8_t>, 3, sizeof(uint8_t)}},
    {"bounded2", {fillBounded<uint16_t>, 3, sizeof(uint16_t)}},
    {"bounded4", {fillBounded<uint32_t>, 3, sizeof(uint32_t)}},
    {"bounded8", {fillBounded<uint64_t>, 3, sizeof(uint64_t)}},
    {"order", {fillOrder, 0, sizeof(int64_t)}},
    {"legacy_exponential", oneByOne<legacyExponential>(1)},
    {"legacy_normal", oneByOne<legacyNormal>(3)},
    {"legacy_lognormal", oneByOne<legacyLognormal>(3)},
});

void *findSymbol(const std::string &symbol) {
  // The GIL guards it. A static's own guard could deadlock with that during the import.
  static void *library = nullptr;
  if (!library) {
    py::object file = py::module_::import("numpy.random._generator").attr("__file__");
    auto path = py::module_::import("os").attr("fsencode")(file).cast<std::string>();
    library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }
  if (void *function = library ? dlsym(library, symbol.c_str()) : nullptr)
    return function;
  throw runtime::Error(runtime::Error::Kind::Module,
                       "this build of NumPy does not export " + symbol);
}

} // namespace

Distribution Distribution::named(std::string_view text) {
  size_t space = text.find(' ');
  const auto *found = std::ranges::find(signatures, text.substr(0, space),
                                        &std::pair<std::string_view, Distribution>::first);
  if (found == signatures.end())
    throw runtime::Error(runtime::Error::Kind::Module,
                         "this runtime has no distribution '" + std::string(text) + "'");
  Distribution distribution = found->second;
  if (space != std::string_view::npos)
    distribution.function = findSymbol(std::string(text.substr(space + 1)));
  return distribution;
}

} // namespace dpex::bindings
