#include "compiler/Compiler.h"

#include "compiler/Explain.h"
#include "compiler/Pipeline.h"
#include "compiler/SourceMessages.h"
#include "compiler/codegen/Backends.h"
#include "compiler/codegen/Descriptor.h"
#include "compiler/codegen/DeviceCode.h"
#include "compiler/codegen/HostCode.h"
#include "compiler/codegen/Recovery.h"
#include "compiler/transforms/Notes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/IR/Verifier.h"

using namespace mlir;
using namespace dpex;

static LogicalResult runPasses(func::FuncOp function, const CompileOptions &options,
                               void (*addPasses)(OpPassManager &, const CompileOptions &)) {
  auto passes = PassManager::on<func::FuncOp>(function.getContext());
  passes.enableVerifier(options.debug);
  addPasses(passes, options);
  return success(succeeded(passes.run(function)) && !options.stop.stop_requested() &&
                 succeeded(verify(function)));
}

static LogicalResult verifyModule(Location loc, const llvm::Module &module) {
  std::string log;
  llvm::raw_string_ostream stream(log);
  return llvm::verifyModule(module, &stream) ? emitError(loc, "invalid LLVM IR: " + log)
                                             : success();
}

static LogicalResult take(Location loc, llvm::Expected<std::string> bytes,
                          std::string &destination) {
  if (!bytes)
    return emitError(loc, llvm::toString(bytes.takeError()));
  destination = std::move(*bytes);
  return success();
}

static LogicalResult generateCode(func::FuncOp function, const CompileOptions &options,
                                  Artifact &artifact, CompileFailure &problem) {
  bool isPtx = options.target.computeCapability != 0;
  bool contract = options.fastmath;
  Location loc = function.getLoc();
  Program program(function, options.target.gpu);
  problem.isLimitOfTarget = failed(isPtx ? checkPtxLimits(program) : checkSpirvLimits(program));
  if (problem.isLimitOfTarget)
    return failure();
  artifact.mayFail = program.kernelsMayFail;
  llvm::LLVMContext context;
  llvm::Module device("device", context), host("host", context);
  auto keep = [&](const llvm::Module &module) {
    if (options.keepLlvm)
      llvm::raw_string_ostream(artifact.llvm) << module << "\n";
  };
  std::future<llvm::Expected<std::string>> translation;
  if (program.hasLaunches()) {
    if (failed((isPtx ? emitPtxKernels : emitSpirvKernels)(program, device)) ||
        failed(verifyModule(loc, device)))
      return failure();
    PtxOptions forPtx{contract, options.target.computeCapability, options.libdevice};
    SpirvOptions forSpirv{contract, options.translator,
                          std::chrono::seconds(options.translatorSeconds), options.stop};
    translation = isPtx ? translateToPtx(device, forPtx) : translateToSpirv(device, forSpirv);
    keep(device);
  }
  llvm::Function *entry = emitHostCode(program, host, {!options.target.gpu, options.vectorMath});
  if (!entry)
    return failure();
  emitDescriptor(program, entry);
  LogicalResult translated = success();
  auto awaitImage = [&] {
    if (!translation.valid())
      return;
    llvm::Expected<std::string> outcome = translation.get();
    problem.lacksLibdevice = outcome.errorIsA<LibdeviceError>();
    std::string &image = isPtx ? artifact.ptx : artifact.spirv;
    translated = take(loc, std::move(outcome), image);
    if (succeeded(translated))
      embedImage(host, image);
  };
  if (failed(verifyModule(loc, host)) ||
      failed(take(loc, compileToObject(host, contract, options.cpu, options.stop, awaitImage),
                  artifact.object)))
    return failure();
  keep(host);
  return translated;
}

/// The earliest line whose float64 reaches a kernel.
static std::optional<Location> findFloat64(func::FuncOp function) {
  FileLineColLoc earliest;
  bool found = false;
  function.walk([&](Operation *op) {
    if (!op->getParentOfType<kernel::LaunchOp>() ||
        !llvm::any_of(op->getOperandTypes(), llvm::IsaPred<Float64Type>))
      return;
    found = true;
    auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
    if (place && (!earliest || (place.getFilename() == earliest.getFilename() &&
                                place.getLine() < earliest.getLine())))
      earliest = place;
  });
  if (!found)
    return std::nullopt;
  return earliest ? earliest : function.getLoc();
}

static LogicalResult compileModule(ModuleOp module, const CompileOptions &options,
                                   Artifact &artifact, CompileFailure &problem) {
  auto functions = module.getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(functions) || (*functions.begin()).isExternal())
    return module.emitError("expected one function, with a body");
  func::FuncOp function = *functions.begin();

  if (failed(runPasses(function, options, addFusionPasses))) {
    problem.isLimitOfTarget = function->hasAttr(notes::refused);
    return failure();
  }
  llvm::raw_string_ostream text(artifact.mlir);
  module.print(text, OpPrintingFlags().assumeVerified());
  if (failed(runPasses(function, options, addSchedulePasses)))
    return failure();
  std::optional<Location> float64 = findFloat64(function);
  artifact.usesFloat64 = float64.has_value();
  problem.isLimitOfTarget = float64 && !options.target.hasFloat64;
  if (problem.isLimitOfTarget)
    return emitError(*float64, "this needs float64, which the device lacks. "
                               "Use dpjit(default_float=np.float32), and arrays of float32.");
  artifact.explanation = explain(function);
  artifact.annotations = annotate(function);
  return generateCode(function, options, artifact, problem);
}

std::string CompileFailure::text() const {
  std::string text;
  for (const SourceMessage &message : messages) {
    if (!message.file.empty())
      text += message.file + ":" + std::to_string(message.line) + ": ";
    text += message.text + "\n";
  }
  return text;
}

static std::variant<Artifact, CompileFailure> compileText(std::string_view source,
                                                          const CompileOptions &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  CompileFailure problem;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    problem.messages.push_back(locate(diagnostic.getLocation(), diagnostic.str()));
  });
  context.registerActionHandler([&](function_ref<void()> run, const tracing::Action &action) {
    if (!options.stop.stop_requested() || action.getTag() != PassExecutionAction::tag)
      run();
  });
  // The parser needs text that ends in a zero.
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(std::string(source), &context);
  Artifact artifact;
  if (!module || failed(compileModule(*module, options, artifact, problem)))
    return problem;
  return artifact;
}

std::variant<Artifact, CompileFailure> dpex::compile(std::string_view source,
                                                     const CompileOptions &options) {
  std::variant<Artifact, CompileFailure> outcome;
  if (std::optional<FatalError> fatal =
          runOrRecover([&] { outcome = compileText(source, options); }))
    return CompileFailure{.messages = {{"", 0, 0, "fatal error: " + fatal->reason}},
                          .lacksMemory = fatal->lacksMemory};
  return outcome;
}
