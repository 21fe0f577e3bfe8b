#ifndef DPEX_COMPILER_CODEGEN_SUBPROCESS_H
#define DPEX_COMPILER_CODEGEN_SUBPROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <chrono>
#include <stop_token>
#include <string>

namespace dpex {

/// Gives what a program writes, given `input`. It is killed at the `limit`, or on request.
///
/// LLVM's helpers do not suit a guest in another's process: they take over signals, need a folder
/// for files, and leave the program to die of a Ctrl-C that may be meant for something else.
llvm::Expected<std::string> runSubprocess(llvm::ArrayRef<std::string> command,
                                          llvm::StringRef input, std::chrono::seconds limit,
                                          const std::stop_token &stop);

} // namespace dpex

#endif
