#include "compiler/codegen/Backends.h"

#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace {

/// As the last pass, it runs after the functions are written, and before the variables are.
class Callback final : public ModulePass {
public:
  explicit Callback(function_ref<void()> action) : ModulePass(identity), action(action) {}

  bool runOnModule(Module &) override {
    action();
    return true;
  }

private:
  static inline char identity = 0;
  function_ref<void()> action;
};

} // namespace

void dpex::initialiseTargets() {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

static Expected<std::unique_ptr<TargetMachine>> createMachine(bool contract, StringRef cpu) {
  dpex::initialiseTargets();
  Expected<orc::JITTargetMachineBuilder> builder = orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return builder.takeError();
  if (!cpu.empty())
    builder->setCPU(cpu.str()).setFeatures("");
  builder->setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  builder->getOptions().AllowFPOpFusion = contract ? FPOpFusion::Fast : FPOpFusion::Strict;
  return builder->createTargetMachine();
}

/// Maps arrive vectorised, so LLVM has only to tidy up. Its full pipeline takes several times as
/// long, and mostly unrolls the loops over remainders.
static Error optimise(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(
          passes, "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
                  "loop-mssa(loop-rotate,licm),loop(loop-unroll-full),gvn,"
                  "instcombine<no-verify-fixpoint>,simplifycfg)"))
    return error;
  passes.run(module, modules);
  // Else the back end turns choices in a loop into branches, which data makes it mispredict.
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (isa<SelectInst>(instruction))
        instruction.setMetadata(LLVMContext::MD_unpredictable,
                                MDNode::get(module.getContext(), {}));
  return Error::success();
}

Expected<std::string> dpex::compileToObject(Module &module, bool contract, StringRef cpu,
                                            const std::stop_token &stop,
                                            function_ref<void()> finishData) {
  Expected<std::unique_ptr<TargetMachine>> machine = createMachine(contract, cpu);
  if (!machine)
    return machine.takeError();
  module.setTargetTriple((*machine)->getTargetTriple().str());
  module.setDataLayout((*machine)->createDataLayout());
  if (Error error = optimise(module, **machine))
    return error;
  if (stop.stop_requested())
    return createStringError("the compilation was stopped");

  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  if ((*machine)->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile))
    return createStringError("LLVM cannot write object files for this CPU");
  passes.add(new Callback(finishData));
  passes.run(module);
  return std::string(object);
}
