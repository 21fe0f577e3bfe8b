#ifndef DPEX_COMPILER_CODEGEN_DEVICECODE_H
#define DPEX_COMPILER_CODEGEN_DEVICECODE_H

#include "compiler/codegen/Program.h"

#include "llvm/IR/Module.h"

namespace dpex {

/// Fills an empty module with a `spir_kernel` function for each launch, in the form that
/// SPIRV-LLVM-Translator takes.
mlir::LogicalResult emitDeviceCode(const Program &program, llvm::Module &module);

} // namespace dpex

#endif
