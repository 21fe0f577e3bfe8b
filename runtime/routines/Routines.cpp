#include "dpex/runtime/Routines.h"

#include "dpex/runtime/Error.h"
#include "routines/Lapack.h"
#include "routines/Matmul.h"

#include <array>
#include <format>

namespace dpex::runtime {
namespace {

using routines::Arguments;
using routines::Complex;
using routines::Lapack;

struct Routine {
  std::string_view name;
  char elementType;
  int64_t (*run)(std::string_view options, Arguments arguments);
};

template <typename T>
int64_t matmul(std::string_view, Arguments arguments) {
  routines::multiplyMatrices<T>(arguments);
  return 0;
}

constexpr auto table = std::to_array<Routine>({
    {"matmul", 'd', matmul<double>},
    {"matmul", 'f', matmul<float>},
    {"matmul", 'D', matmul<Complex>},
    {"matmul", 'F', matmul<std::complex<float>>},
    {"solve", 'd', Lapack<double>::solve},
    {"solve", 'D', Lapack<Complex>::solve},
    {"det", 'd', Lapack<double>::det},
    {"det", 'D', Lapack<Complex>::det},
    {"cholesky", 'd', Lapack<double>::cholesky},
    {"cholesky", 'D', Lapack<Complex>::cholesky},
    {"eig", 'd', Lapack<double>::eig},
    {"eig", 'D', Lapack<Complex>::eig},
    {"eigh", 'd', Lapack<double>::eigh},
    {"eigh", 'D', Lapack<Complex>::eigh},
    {"svd", 'd', Lapack<double>::svd},
    {"svd", 'D', Lapack<Complex>::svd},
    {"qr", 'd', Lapack<double>::qr},
    {"qr", 'D', Lapack<Complex>::qr},
    {"lstsq", 'd', Lapack<double>::lstsq},
    {"lstsq", 'D', Lapack<Complex>::lstsq},
});

} // namespace

int64_t runRoutine(std::string_view name, std::string_view text, const DpexSlot *arguments) {
  for (const Routine &routine : table)
    if (routine.name == name && text.starts_with(routine.elementType))
      return routine.run(text.substr(1), Arguments(arguments));
  throw Error(Error::Kind::Module,
              std::format("this runtime has no routine '{}' for '{}'", name, text));
}

} // namespace dpex::runtime
