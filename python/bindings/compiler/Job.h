#ifndef DPEX_BINDINGS_COMPILER_JOB_H
#define DPEX_BINDINGS_COMPILER_JOB_H

#include "compiler/Compiler.h"

#include <functional>
#include <optional>

namespace dpex::bindings {

using Outcome = std::variant<Artifact, CompileFailure>;

/// Compiles on a thread of its own, as no pass of LLVM can be interrupted. Gives nothing as soon as
/// `isInterrupted` says so, and leaves that thread to stop at its next chance.
std::optional<Outcome> compileAside(std::string source, CompileOptions options,
                                    const std::function<bool()> &isInterrupted);

/// For exit, before LLVM's destructors run. No compilation starts after it.
void stopCompiling();

/// For a fork: a compilation that was interrupted still runs for a while, and no caller waits for
/// it.
void waitUntilIdle(double seconds);

/// Whether this process was forked during a compilation, whose locks in LLVM it may have inherited.
bool wasForkedWhileCompiling();

} // namespace dpex::bindings

#endif
