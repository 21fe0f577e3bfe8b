#ifndef DPEX_TOOLS_DPEXC_OUTPUTS_H
#define DPEX_TOOLS_DPEXC_OUTPUTS_H

#include <span>
#include <string>

namespace dpex::dpexc {

struct Output {
  /// "-" is standard output.
  std::string path;
  std::string contents;
};

/// Whether a path leads to a pipe or a device, which is written in place.
bool isStream(const std::string &path);

/// Writes each beside its destination, and only then renames them all into place.
void writeOutputs(std::span<const Output> outputs, std::span<const std::string> inputs);

} // namespace dpex::dpexc

#endif
