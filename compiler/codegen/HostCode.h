#ifndef DPEX_COMPILER_CODEGEN_HOSTCODE_H
#define DPEX_COMPILER_CODEGEN_HOSTCODE_H

#include "compiler/codegen/Program.h"

#include "llvm/IR/Module.h"

namespace dpex {

struct HostOptions {
  /// Unless the host reaches the device's memory, each of its loads and stores is a copy.
  bool reachesMemory;
  /// Whether the code may call this machine's library of vector math.
  bool vectorMath;
};

/// Adds the function's DpexEntry to the module. Null on failure.
llvm::Function *emitHostCode(const Program &program, llvm::Module &module, HostOptions options);

} // namespace dpex

#endif
