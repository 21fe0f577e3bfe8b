// The classes of device that a module can be built for.
#ifndef DPEX_TOOLS_DPEXC_TARGETS_H
#define DPEX_TOOLS_DPEXC_TARGETS_H

#include "compiler/Compiler.h"

#include <string>
#include <vector>

namespace dpex::dpexc {

/// Which of a signature's variants to build.
enum class Coverage : uint8_t {
  All,
  Dense,   ///< Those for dense arrays that do not overlap.
  Fastest, ///< The first alone.
  General, ///< The last alone.
};

struct BuildTarget {
  std::string name;
  Target target;
  /// The level of x86-64 that its host code needs.
  std::string cpu;
  Coverage coverage = Coverage::All;
  /// The user asked for it. The others serve where it cannot.
  bool isPrimary = false;

  /// Words for the manifest, which say where this code can run.
  std::vector<std::string> needsOf(const Artifact &artifact) const;
};

/// Reads --target and --march, and gives the targets in the order in which a call tries them.
std::vector<BuildTarget> chooseTargets(std::vector<std::string> names,
                                       std::vector<std::string> cpus);

void listDevices();

} // namespace dpex::dpexc

#endif
