// Solvers and factorisations, on LAPACK. dpex/runtime/Routines.h gives the arguments.
#ifndef DPEX_RUNTIME_ROUTINES_LAPACK_H
#define DPEX_RUNTIME_ROUTINES_LAPACK_H

#include "routines/Matrices.h"

#include <string_view>

namespace dpex::runtime::routines {

/// For double and Complex. NumPy too works in double precision whatever it is given, and it uses
/// the same drivers, so that vectors come out with the same signs.
template <typename T>
struct Lapack {
  static int64_t solve(std::string_view options, Arguments arguments);
  static int64_t det(std::string_view options, Arguments arguments);
  static int64_t cholesky(std::string_view options, Arguments arguments);
  static int64_t eig(std::string_view options, Arguments arguments);
  static int64_t eigh(std::string_view options, Arguments arguments);
  static int64_t svd(std::string_view options, Arguments arguments);
  static int64_t qr(std::string_view options, Arguments arguments);
  static int64_t lstsq(std::string_view options, Arguments arguments);
};

} // namespace dpex::runtime::routines

#endif
