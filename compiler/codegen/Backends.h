// From LLVM IR to bytes. `contract` allows a product and a sum to become one operation.

#ifndef DPEX_COMPILER_CODEGEN_BACKENDS_H
#define DPEX_COMPILER_CODEGEN_BACKENDS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

#include <chrono>
#include <future>
#include <stop_token>

namespace dpex {

struct SpirvOptions {
  bool contract = false;
  /// Empty for the one that came with dpex.
  std::string translator;
  std::chrono::seconds limit;
  std::stop_token stop;
};

/// SPIR-V that SPIRV-Tools' validator has passed. It is made in the background, from a copy.
std::future<llvm::Expected<std::string>> translateToSpirv(const llvm::Module &module,
                                                          SpirvOptions options);

struct PtxOptions {
  bool contract = false;
  int64_t computeCapability = 0;
  /// May be empty.
  std::string libdevice;
};

/// The kernels call libdevice, and it is absent or unusable.
struct LibdeviceError : llvm::ErrorInfo<LibdeviceError, llvm::StringError> {
  explicit LibdeviceError(const std::string &text)
      : ErrorInfo(text, llvm::inconvertibleErrorCode()) {}

  static char ID; // NOLINT(readability-identifier-naming): LLVM's name.
};

/// The text of PTX, with what it calls of libdevice. It too is made in the background, from a copy.
std::future<llvm::Expected<std::string>> translateToPtx(const llvm::Module &module,
                                                        PtxOptions options);

/// Registers all of them at once, as LLVM's list must not grow while another thread searches it.
void initialiseTargets();

/// A position-independent object file for a CPU, or for this machine's if it has no name.
/// It gives up on a request to `stop`. `finishData` may change the module's variables. It runs once
/// the functions are machine code.
llvm::Expected<std::string> compileToObject(llvm::Module &module, bool contract,
                                            llvm::StringRef cpu, const std::stop_token &stop,
                                            llvm::function_ref<void()> finishData);

} // namespace dpex

#endif
