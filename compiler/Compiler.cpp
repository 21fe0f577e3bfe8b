#include "compiler/Compiler.h"

#include "compiler/Explain.h"
#include "compiler/Pipeline.h"
#include "compiler/codegen/Backends.h"
#include "compiler/codegen/DeviceCode.h"
#include "compiler/codegen/HostCode.h"
#include "compiler/transforms/Notes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/IR/Verifier.h"

using namespace mlir;
using namespace dpex;

static LogicalResult runPasses(func::FuncOp function, const CompileOptions &options,
                               void (*addPasses)(OpPassManager &, const CompileOptions &)) {
  auto passes = PassManager::on<func::FuncOp>(function.getContext());
  passes.enableVerifier(options.debug);
  addPasses(passes, options);
  return success(succeeded(passes.run(function)) && succeeded(verify(function)));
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
                                  Artifact &artifact) {
  bool contract = options.fastmath;
  Location loc = function.getLoc();
  Program program(function);
  artifact.mayFail = program.kernelsMayFail;
  llvm::LLVMContext context;
  if (program.hasLaunches()) {
    llvm::Module device("device", context);
    if (failed(emitDeviceCode(program, device)) || failed(verifyModule(loc, device)) ||
        failed(take(loc, translateToSpirv(device, contract), artifact.spirv)))
      return failure();
  }
  llvm::Module host("host", context);
  llvm::Function *entry = emitHostCode(program, host, !options.target.gpu);
  if (!entry)
    return failure();
  emitDescriptor(program, entry, artifact.spirv);
  return success(succeeded(verifyModule(loc, host)) &&
                 succeeded(take(loc, compileToObject(host, contract), artifact.object)));
}

/// Reports the earliest line whose float64 reaches a kernel.
static LogicalResult refuseFloat64(func::FuncOp function) {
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
  return found ? emitError(earliest ? earliest : function.getLoc(),
                           "this needs float64, which the device lacks. "
                           "Use dpjit(default_float=np.float32), and arrays of float32.")
               : success();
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
  problem.isLimitOfTarget = !options.target.hasFloat64 && failed(refuseFloat64(function));
  if (problem.isLimitOfTarget)
    return failure();
  artifact.explanation = explain(function);
  return generateCode(function, options, artifact);
}

std::variant<Artifact, CompileFailure> dpex::compile(std::string_view source,
                                                     const CompileOptions &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  CompileFailure problem;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    llvm::raw_string_ostream out(problem.message);
    if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>())
      out << place.getFilename().getValue() << ":" << place.getLine() << ": ";
    out << diagnostic << "\n";
  });
  // The parser needs text that ends in a zero.
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(std::string(source), &context);
  Artifact artifact;
  if (!module || failed(compileModule(*module, options, artifact, problem)))
    return problem;
  return artifact;
}
