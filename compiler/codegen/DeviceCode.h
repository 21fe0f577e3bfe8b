// These fill an empty module with a function for each launch.

#ifndef DPEX_COMPILER_CODEGEN_DEVICECODE_H
#define DPEX_COMPILER_CODEGEN_DEVICECODE_H

#include "compiler/codegen/Program.h"

#include "llvm/IR/Module.h"

namespace dpex {

/// In the form that SPIRV-LLVM-Translator takes.
mlir::LogicalResult emitSpirvKernels(const Program &program, llvm::Module &module);

/// In the form that LLVM's NVPTX back end takes, with calls of libdevice.
mlir::LogicalResult emitPtxKernels(const Program &program, llvm::Module &module);

/// Reports a kernel that SPIR-V cannot declare.
mlir::LogicalResult checkSpirvLimits(const Program &program);

/// Reports a kernel that PTX cannot declare.
mlir::LogicalResult checkPtxLimits(const Program &program);

} // namespace dpex

#endif
