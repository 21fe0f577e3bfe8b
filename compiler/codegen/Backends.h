// From LLVM IR to bytes. `contract` allows a product and a sum to become one operation.

#ifndef DPEX_COMPILER_CODEGEN_BACKENDS_H
#define DPEX_COMPILER_CODEGEN_BACKENDS_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace dpex {

/// SPIR-V that SPIRV-Tools' validator has passed.
llvm::Expected<std::string> translateToSpirv(const llvm::Module &module, bool contract);

/// A position-independent object file for a CPU, or for this machine's if it has no name.
llvm::Expected<std::string> compileToObject(llvm::Module &module, bool contract,
                                            llvm::StringRef cpu);

} // namespace dpex

#endif
