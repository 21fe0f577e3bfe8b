#ifndef DPEX_COMPILER_CODEGEN_HOSTCODE_H
#define DPEX_COMPILER_CODEGEN_HOSTCODE_H

#include "compiler/codegen/Program.h"

#include "llvm/IR/Module.h"

namespace dpex {

/// Adds the function's DpexEntry to the module. Null on failure. Unless the host reaches the
/// device's memory, each of its loads and stores is a copy.
llvm::Function *emitHostCode(const Program &program, llvm::Module &module, bool reachesMemory);

} // namespace dpex

#endif
