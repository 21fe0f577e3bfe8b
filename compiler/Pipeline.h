#ifndef DPEX_COMPILER_PIPELINE_H
#define DPEX_COMPILER_PIPELINE_H

#include "compiler/Compiler.h"

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace dpex {

void registerDialects(mlir::DialectRegistry &registry);
/// Gives the passes and the two pipelines their names in dpex-opt.
void registerPasses();

/// From one map for each NumPy operation to as few as the overlap rule allows.
void addFusionPasses(mlir::OpPassManager &passes, const CompileOptions &options);
/// From maps to the launches, loops and vectors that the emitters take.
void addSchedulePasses(mlir::OpPassManager &passes, const CompileOptions &options);

} // namespace dpex

#endif
