#ifndef DPEX_COMPILER_TRANSFORMS_PASSES_H
#define DPEX_COMPILER_TRANSFORMS_PASSES_H

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/Pass.h"

namespace dpex {

#define GEN_PASS_DECL
#include "compiler/transforms/Passes.h.inc"

} // namespace dpex

#endif
