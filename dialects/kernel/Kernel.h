#ifndef DPEX_DIALECTS_KERNEL_KERNEL_H
#define DPEX_DIALECTS_KERNEL_KERNEL_H

#include "dialects/array/Array.h"

#include "dialects/kernel/KernelDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/kernel/KernelTypes.h.inc"

#define GET_OP_CLASSES
#include "dialects/kernel/KernelOps.h.inc"

namespace dpex::kernel {

/// A row of MathFunctions.def.
struct MathFunction {
  llvm::StringLiteral name;
  unsigned operands;
  unsigned cost;
};

/// Null if there is none of that name.
const MathFunction *findMathFunction(llvm::StringRef name);

/// Whether `root` is, or holds, an op that all the items of a group must reach together.
bool holdsBarrier(mlir::Operation *root);

} // namespace dpex::kernel

#endif
