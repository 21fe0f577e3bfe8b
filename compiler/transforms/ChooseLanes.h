#ifndef DPEX_COMPILER_TRANSFORMS_CHOOSELANES_H
#define DPEX_COMPILER_TRANSFORMS_CHOOSELANES_H

#include "mlir/IR/Operation.h"

namespace dpex {

/// Which maps of rank one to vectorise, and in how many lanes. In a nest it takes the axis on which
/// the work is cheapest: the row for a sum of rows, and the column for a sum of columns.
llvm::DenseMap<mlir::Operation *, int64_t> chooseLanes(mlir::Operation *root, int64_t vectorBytes);

} // namespace dpex

#endif
