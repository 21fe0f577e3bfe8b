#include "compiler/Reproducer.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace dpex;
namespace json = llvm::json;

/// Calls `visit(name, field)` for each option that bears on the outcome.
static void visitOptions(auto &options, auto visit) {
  visit("launches", options.target.launches);
  visit("vector-bytes", options.target.vectorBytes);
  visit("launch-seconds", options.target.launchSeconds);
  visit("gpu", options.target.gpu);
  visit("group-size", options.target.groupSize);
  visit("max-group-size", options.target.maxGroupSize);
  visit("local-bytes", options.target.localBytes);
  visit("shuffles", options.target.hasShuffles);
  visit("float64", options.target.hasFloat64);
  visit("compute-capability", options.target.computeCapability);
  visit("offload-always", options.offloadAlways);
  visit("fusion", options.fusion);
  visit("fastmath", options.fastmath);
  visit("debug", options.debug);
  visit("cpu", options.cpu);
  visit("vector-math", options.vectorMath);
  visit("libdevice", options.libdevice);
  visit("translator", options.translator);
  visit("translator-seconds", options.translatorSeconds);
}

namespace {

struct CompilePass : PassWrapper<CompilePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CompilePass)

  CompilePass() = default;
  CompilePass(const CompilePass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "dpex-compile"; }
  StringRef getDescription() const override {
    return "Compile all the way to an object file, only to report what fails";
  }

  FailureOr<CompileOptions> readOptions() {
    CompileOptions options;
    llvm::Expected<json::Value> parsed = json::parse("{" + given + "}");
    if (!parsed)
      return getOperation().emitError("bad options: " + llvm::toString(parsed.takeError()));
    json::Path::Root root("the options");
    json::ObjectMapper mapper(*parsed, root);
    bool isValid = true;
    visitOptions(options, [&](llvm::StringLiteral name, auto &field) {
      isValid = isValid && mapper.mapOptional(name, field);
    });
    if (!isValid)
      return getOperation().emitError(llvm::toString(root.getError()));
    return options;
  }

  void runOnOperation() override {
    std::optional<CompileOptions> options = readOptions();
    if (!options)
      return signalPassFailure();
    std::string source;
    llvm::raw_string_ostream stream(source);
    getOperation().print(stream, OpPrintingFlags().enableDebugInfo());
    std::variant<Artifact, CompileFailure> outcome = compile(source, *options);
    if (const auto *problem = std::get_if<CompileFailure>(&outcome)) {
      emitError(UnknownLoc::get(&getContext()), problem->text());
      signalPassFailure();
    }
  }

  Option<std::string> given{*this, "options", llvm::cl::desc("A JSON object, as in a reproducer")};
};

} // namespace

std::string dpex::writeReproducer(std::string_view source, const CompileOptions &options) {
  CompileOptions exact = options;
  if (exact.cpu.empty())
    exact.cpu = llvm::sys::getHostCPUName();
  for (std::string *path : {&exact.libdevice, &exact.translator})
    if (!json::isUTF8(*path))
      *path = json::fixUTF8(*path);
  json::Object fields;
  visitOptions(exact, [&](llvm::StringLiteral name, const auto &field) { fields[name] = field; });
  std::string pipeline, text;
  llvm::raw_string_ostream(pipeline)
      << "builtin.module(dpex-compile{options=" << json::Value(std::move(fields)) << "})";
  llvm::raw_string_ostream stream(text);
  stream << source << "\n{-# external_resources: { mlir_reproducer: { pipeline: \"";
  llvm::printEscapedString(pipeline, stream);
  stream << "\" } } #-}\n";
  return text;
}

void dpex::registerCompilePass() { PassRegistration<CompilePass>(); }
