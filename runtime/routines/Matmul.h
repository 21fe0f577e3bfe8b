// Products of matrices, on BLAS. dpex/runtime/Routines.h gives the arguments.
#ifndef DPEX_RUNTIME_ROUTINES_MATMUL_H
#define DPEX_RUNTIME_ROUTINES_MATMUL_H

#include "routines/Matrices.h"

namespace dpex::runtime::routines {

/// For float, double, and the complex numbers of each.
template <typename T>
void multiplyMatrices(Arguments arguments);

} // namespace dpex::runtime::routines

#endif
