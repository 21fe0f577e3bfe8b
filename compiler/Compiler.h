// The compiler's interface. It names no MLIR or LLVM type.

#ifndef DPEX_COMPILER_COMPILER_H
#define DPEX_COMPILER_COMPILER_H

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace dpex {

struct Target {
  /// False for `host`, where everything runs inline.
  bool launches = true;
  int64_t vectorBytes = 32;
  /// The cost of a launch and a wait.
  double launchSeconds = 15e-6;
  /// Schedule for many small items, and take it that host code cannot reach the memory.
  bool gpu = false;
  /// For a GPU. A power of two.
  int64_t groupSize = 256;
  /// For a GPU: the largest group, and the local memory of one.
  int64_t maxGroupSize = 256;
  int64_t localBytes = 32768;
  /// For a GPU: whether it has the sub-group shuffles of SPV_INTEL_subgroups.
  bool hasShuffles = false;
  bool hasFloat64 = true;
};

struct CompileOptions {
  Target target;
  bool offloadAlways = false;
  bool fusion = true;
  bool fastmath = false;
  /// Runs the verifier after each pass. MLIR itself is built without assertions.
  bool debug = false;
  /// The CPU that host code is for, by LLVM's name. Empty means this machine's.
  std::string cpu = {}; // NOLINT(*-redundant-member-init): it may be left out.
  bool keepLlvm = false;
  /// Host code may call this machine's libmvec, which whatever loads it must then have opened.
  bool vectorMath = false;
};

struct Artifact {
  /// An object file that exports a DpexModule, with the SPIR-V inside.
  std::string object;
  /// Empty if nothing is ever launched.
  std::string spirv;
  /// The program after fusion.
  std::string mlir;
  std::string explanation;
  /// Whether a kernel has a check.
  bool mayFail = false;
  /// Whether a kernel computes with float64.
  bool usesFloat64 = false;
  /// The IR of the kernels and then of the host code, if it was asked for.
  std::string llvm;
};

struct SourceMessage {
  /// Empty if the place is not known.
  std::string file;
  int64_t line = 0;
  int64_t column = 0;
  std::string text;
};

struct CompileFailure {
  std::vector<SourceMessage> messages;
  /// Otherwise the program was not valid, or the compiler has a fault.
  bool isLimitOfTarget = false;

  /// A line for each message.
  std::string text() const;
};

/// Compiles MLIR text that holds one function. Threads may call it at once.
std::variant<Artifact, CompileFailure> compile(std::string_view source,
                                               const CompileOptions &options);

} // namespace dpex

#endif
