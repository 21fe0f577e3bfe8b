#include "compiler/codegen/Backends.h"
#include "compiler/codegen/PtxFaults.h"
#include "compiler/codegen/Recovery.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

#include <array>
#include <optional>

using namespace llvm;
using namespace dpex;

char LibdeviceError::ID = 0;

namespace {

struct Architecture {
  int64_t capability;
  /// The oldest version of PTX that has it, so that every driver which knows the GPU takes it.
  StringLiteral version;
};

} // namespace

/// The newest first. PTX serves every later GPU too.
static constexpr std::array<Architecture, 6> architectures{{{90, "+ptx78"},
                                                            {89, "+ptx78"},
                                                            {86, "+ptx71"},
                                                            {80, "+ptx70"},
                                                            {75, "+ptx63"},
                                                            {70, "+ptx63"}}};

static void collectErrors(const DiagnosticInfo *diagnostic, void *log) {
  if (diagnostic->getSeverity() != DS_Error)
    return;
  raw_string_ostream stream(*static_cast<std::string *>(log));
  DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

static const Function *findUndefined(const Module &module) {
  auto found = find_if(module, [](const Function &function) {
    return function.isDeclaration() && !function.use_empty() &&
           function.getIntrinsicID() == Intrinsic::not_intrinsic;
  });
  return found == module.end() ? nullptr : &*found;
}

/// Tells libdevice to keep subnormal numbers, and to round divisions and square roots correctly.
/// LLVM's own answer to the last is no.
static void answerQueries(Module &module, int64_t capability) {
  Function *query = module.getFunction("__nvvm_reflect");
  if (!query)
    return;
  for (User *user : make_early_inc_range(query->users())) {
    auto *call = dyn_cast<CallInst>(user);
    StringRef name;
    if (!call || call->arg_size() != 1 || !getConstantStringInfo(call->getArgOperand(0), name))
      continue;
    int64_t answer = name == "__CUDA_ARCH" ? 10 * capability : name.starts_with("__CUDA_PREC_");
    call->replaceAllUsesWith(ConstantInt::get(call->getType(), answer));
    call->eraseFromParent();
  }
}

static Error linkLibdevice(Module &module, const std::string &path, int64_t capability) {
  const Function *needed = findUndefined(module);
  if (!needed)
    return Error::success();
  std::string call = ("this calls " + needed->getName() + " of NVIDIA's libdevice, ").str();
  auto unusable = [&](const Twine &reason) {
    return make_error<LibdeviceError>((call + "and " + path + " cannot be used: " + reason).str());
  };
  if (path.empty())
    return make_error<LibdeviceError>(call + "which was not found");
  ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(path);
  if (!file)
    return unusable(file.getError().message());
  Expected<std::unique_ptr<Module>> library = getLazyBitcodeModule(**file, module.getContext());
  if (!library)
    return unusable(toString(library.takeError()));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  auto hide = [](Module &linked, const StringSet<> &names) {
    for (StringRef name : names.keys())
      if (GlobalValue *value = linked.getNamedValue(name); value && !value->isDeclaration())
        value->setLinkage(GlobalValue::InternalLinkage);
  };
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded, hide) ||
      verifyModule(module))
    return unusable("it is damaged");
  answerQueries(module, capability);
  for (const Function &function : module)
    if (function.isDeclaration() && function.getName().starts_with("__nv_"))
      return unusable("it lacks " + function.getName());
  return Error::success();
}

static void optimise(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.LoopInterleaving = tuning.SLPVectorization = false;
  PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2).run(module, modules);
}

/// LLVM's comments number the calls of the whole process, so they would differ from run to run.
static std::string withoutComments(StringRef ptx) {
  std::string text;
  for (StringRef line : split(ptx, '\n'))
    if (StringRef code = line.split("//").first.rtrim(); !code.empty())
      text.append(code).push_back('\n');
  return text;
}

static Expected<std::string> translate(const std::string &bitcode, const PtxOptions &options) {
  const auto *architecture = find_if(architectures, [&](const Architecture &known) {
    return known.capability <= options.computeCapability;
  });
  if (architecture == architectures.end())
    return createStringError("there is no PTX for sm_" + Twine(options.computeCapability));
  std::string log;
  LLVMContext context;
  context.setDiagnosticHandlerCallBack(collectErrors, &log);
  Expected<std::unique_ptr<Module>> parsed = parseBitcodeFile({bitcode, "device"}, context);
  if (!parsed)
    return parsed.takeError();
  Module &module = **parsed;

  const Target *target = TargetRegistry::lookupTarget(module.getTargetTriple(), log);
  if (!target)
    return createStringError(log);
  // Unless fusion is allowed, sums and products get a rounding mode. That binds the assembler too.
  TargetOptions floats;
  floats.AllowFPOpFusion = options.contract ? FPOpFusion::Fast : FPOpFusion::Strict;
  std::unique_ptr<TargetMachine> machine(target->createTargetMachine(
      module.getTargetTriple(), "sm_" + std::to_string(architecture->capability),
      architecture->version, floats, std::nullopt));
  module.setDataLayout(machine->createDataLayout());
  if (Error error = linkLibdevice(module, options.libdevice, architecture->capability))
    return error;

  SmallString<0> ptx;
  raw_svector_ostream stream(ptx);
  legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile))
    return createStringError("LLVM cannot write PTX");
  // LLVM keeps a module's annotations by its address until it is written, so nothing returns early.
  optimise(module, *machine);
  for_each(module, avoidFaultsOfLlvm);
  passes.run(module);
  if (const Function *unknown = findUndefined(module))
    return make_error<LibdeviceError>(
        (options.libdevice + " is too new: it uses " + unknown->getName()).str());
  if (!log.empty())
    return createStringError(log);
  return avoidFaultsOfAssembler(withoutComments(ptx));
}

/// LLVM would end the process at an instruction that it cannot select. So the work has a context of
/// its own, which is then abandoned.
static Expected<std::string> translateOrRecover(const std::string &bitcode,
                                                const PtxOptions &options) {
  std::optional<Expected<std::string>> ptx;
  std::optional<FatalError> fatal = runOrRecover([&] { ptx.emplace(translate(bitcode, options)); });
  if (ptx)
    return std::move(*ptx);
  return createStringError("LLVM cannot write this as PTX: " + fatal.value_or(FatalError()).reason);
}

std::future<Expected<std::string>> dpex::translateToPtx(const Module &module, PtxOptions options) {
  initialiseTargets();
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  return std::async(std::launch::async | std::launch::deferred, translateOrRecover,
                    std::move(bitcode), std::move(options));
}
