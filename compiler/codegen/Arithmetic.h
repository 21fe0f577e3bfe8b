#ifndef DPEX_COMPILER_CODEGEN_ARITHMETIC_H
#define DPEX_COMPILER_CODEGEN_ARITHMETIC_H

#include "mlir/IR/Operation.h"
#include "llvm/IR/IRBuilder.h"

namespace dpex {

llvm::Constant *emitConstant(mlir::Attribute value, llvm::Type *type);

/// Translates an op of the `arith` or `vector` dialect with one result, of `type`. Null for others.
llvm::Value *emitArithmetic(llvm::IRBuilder<> &builder, mlir::Operation *op,
                            llvm::ArrayRef<llvm::Value *> operands, llvm::Type *type);

} // namespace dpex

#endif
