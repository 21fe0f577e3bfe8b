#ifndef DPEX_COMPILER_CODEGEN_VECTORMATH_H
#define DPEX_COMPILER_CODEGEN_VECTORMATH_H

#include "llvm/IR/IRBuilder.h"

namespace dpex {

/// Calls the form of `function` for AVX2 in glibc's libmvec, on vectors or on scalars. Gives null,
/// and emits nothing, if this machine has none.
llvm::Value *emitVectorMath(llvm::IRBuilder<> &builder, llvm::StringRef function,
                            llvm::ArrayRef<llvm::Value *> arguments);

} // namespace dpex

#endif
