#ifndef DPEX_TOOLS_DPEXC_DIAGNOSTICS_H
#define DPEX_TOOLS_DPEXC_DIAGNOSTICS_H

#include "compiler/Compiler.h"

#include <exception>
#include <string>
#include <string_view>

namespace dpex::dpexc {

/// Ends the run, after its causes have been reported.
struct Reported : std::exception {};

/// Prints `file:line:column: severity: text` and the line, which is read from the file if
/// `sourceLine` is empty. A message that was printed before is left out.
void report(const SourceMessage &message, std::string_view severity = "error",
            std::string sourceLine = "");

/// Reports an error that has no place, and throws Reported.
[[noreturn]] void fail(const std::string &text);

} // namespace dpex::dpexc

#endif
