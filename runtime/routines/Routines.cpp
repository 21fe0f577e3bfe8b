#include "dpex/runtime/Routines.h"

#include "dpex/runtime/Error.h"
#include "routines/Fourier.h"
#include "routines/Lapack.h"
#include "routines/Matmul.h"
#include "routines/RoundTrip.h"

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
  int inputs; ///< How many of its views it reads. It writes the rest.
  int64_t (*run)(std::string_view options, Arguments arguments);
};

template <typename T>
int64_t matmul(std::string_view, Arguments arguments) {
  routines::multiplyMatrices<T>(arguments);
  return 0;
}

constexpr auto table = std::to_array<Routine>({
    {"matmul", 'd', 2, matmul<double>},
    {"matmul", 'f', 2, matmul<float>},
    {"matmul", 'D', 2, matmul<Complex>},
    {"matmul", 'F', 2, matmul<std::complex<float>>},
    {"solve", 'd', 2, Lapack<double>::solve},
    {"solve", 'D', 2, Lapack<Complex>::solve},
    {"det", 'd', 1, Lapack<double>::det},
    {"det", 'D', 1, Lapack<Complex>::det},
    {"cholesky", 'd', 1, Lapack<double>::cholesky},
    {"cholesky", 'D', 1, Lapack<Complex>::cholesky},
    {"eig", 'd', 1, Lapack<double>::eig},
    {"eig", 'D', 1, Lapack<Complex>::eig},
    {"eigh", 'd', 1, Lapack<double>::eigh},
    {"eigh", 'D', 1, Lapack<Complex>::eigh},
    {"svd", 'd', 1, Lapack<double>::svd},
    {"svd", 'D', 1, Lapack<Complex>::svd},
    {"qr", 'd', 1, Lapack<double>::qr},
    {"qr", 'D', 1, Lapack<Complex>::qr},
    {"lstsq", 'd', 2, Lapack<double>::lstsq},
    {"lstsq", 'D', 2, Lapack<Complex>::lstsq},
});

int64_t runRemotely(const Routine &routine, std::string_view options, const DpexSlot *arguments,
                    Device &device) {
  routines::RoundTrip trip(device, routine.inputs);
  int64_t result = routine.run(options, Arguments(arguments, &trip));
  trip.writeOutputs();
  return result;
}

} // namespace

int64_t runRoutine(std::string_view name, std::string_view text, const DpexSlot *arguments,
                   Device *remote, int64_t threads) {
  if (name == "fft" && !remote) {
    routines::transformLines(text, Arguments(arguments), threads);
    return 0;
  }
  for (const Routine &routine : table)
    if (routine.name == name && text.starts_with(routine.elementType))
      return remote ? runRemotely(routine, text.substr(1), arguments, *remote)
                    : routine.run(text.substr(1), Arguments(arguments));
  throw Error(Error::Kind::Module,
              std::format("this runtime has no routine '{}' for '{}'", name, text));
}

} // namespace dpex::runtime
