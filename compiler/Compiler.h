// The compiler's interface. It names no MLIR or LLVM type.

#ifndef DPEX_COMPILER_COMPILER_H
#define DPEX_COMPILER_COMPILER_H

#include <cstdint>
#include <stop_token>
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
  /// For a GPU: whether it has the shuffles of SPV_INTEL_subgroups, or those of a warp.
  bool hasShuffles = false;
  bool hasFloat64 = true;
  /// For NVIDIA's GPUs, which take PTX: 80 for sm_80. Zero for those that take SPIR-V.
  int64_t computeCapability = 0;
};

/// The oldest that PTX is written for.
inline constexpr int64_t minComputeCapability = 70;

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
  /// The file of NVIDIA's math functions, or empty. Only PTX that calls one of them needs it.
  std::string libdevice = {}; // NOLINT(*-redundant-member-init): it may be left out.
  /// The program that makes SPIR-V, if not the one that came with dpex, and how long it may take.
  std::string translator = {}; // NOLINT(*-redundant-member-init): it may be left out.
  int64_t translatorSeconds = 300;
  /// Makes the compilation fail at the end of the pass that is running.
  std::stop_token stop = {}; // NOLINT(*-redundant-member-init): it may be left out.
};

struct Artifact {
  /// An object file that exports a DpexModule, with the kernels inside.
  std::string object;
  /// The kernels, in the target's form. Both are empty if nothing is ever launched.
  std::string spirv;
  std::string ptx;
  /// The program after fusion.
  std::string mlir;
  std::string explanation;
  /// The same as JSON, with the source lines of each kernel.
  std::string annotations;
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
  std::vector<SourceMessage> messages = {}; // NOLINT(*-redundant-member-init): it may be left out.
  /// Otherwise the program was not valid, or the compiler has a fault.
  bool isLimitOfTarget = false;
  /// A kernel calls libdevice, and the options name no such file, or one that cannot be used.
  bool lacksLibdevice = false;
  bool lacksMemory = false;

  /// A line for each message.
  std::string text() const;
};

/// Compiles MLIR text that holds one function. Threads may call it at once. A fatal error of LLVM
/// is a failure like any other.
std::variant<Artifact, CompileFailure> compile(std::string_view source,
                                               const CompileOptions &options);

} // namespace dpex

#endif
