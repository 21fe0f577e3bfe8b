#ifndef DPEX_COMPILER_CODEGEN_RECOVERY_H
#define DPEX_COMPILER_CODEGEN_RECOVERY_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <string>

namespace dpex {

struct FatalError {
  std::string reason;
  bool lacksMemory = false;
};

/// Runs `work`, and comes back where LLVM would end the process, memory runs out or it crashes.
/// LLVM cannot unwind, so all that `work` has made is then abandoned: it needs contexts of its own.
std::optional<FatalError> runOrRecover(llvm::function_ref<void()> work);

} // namespace dpex

#endif
