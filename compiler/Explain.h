#ifndef DPEX_COMPILER_EXPLAIN_H
#define DPEX_COMPILER_EXPLAIN_H

#include "mlir/IR/Operation.h"

#include <string>

namespace dpex {

/// Tells a user which kernels a scheduled function has, and why each temporary array was kept.
std::string explain(mlir::Operation *function);

} // namespace dpex

#endif
