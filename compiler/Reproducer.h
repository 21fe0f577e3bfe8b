// A failed compilation as a file for `dpex-opt --run-reproducer`.

#ifndef DPEX_COMPILER_REPRODUCER_H
#define DPEX_COMPILER_REPRODUCER_H

#include "compiler/Compiler.h"

namespace dpex {

/// The program, with a pipeline that compiles it under the same options.
std::string writeReproducer(std::string_view source, const CompileOptions &options);

/// That pipeline's one pass, `dpex-compile`. It runs the emitters, the translator and LLVM too.
void registerCompilePass();

} // namespace dpex

#endif
