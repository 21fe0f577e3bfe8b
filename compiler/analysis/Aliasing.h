#ifndef DPEX_COMPILER_ANALYSIS_ALIASING_H
#define DPEX_COMPILER_ANALYSIS_ALIASING_H

#include "mlir/IR/Value.h"

namespace dpex {

/// Whether two buffers may share memory. It follows control flow in step, so two arrays that a loop
/// swaps stay distinct.
bool mayAlias(mlir::Value first, mlir::Value second);

/// The buffer under a view.
mlir::Value getBuffer(mlir::Value view);

} // namespace dpex

#endif
