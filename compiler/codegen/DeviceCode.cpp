#include "compiler/codegen/DeviceCode.h"

#include "compiler/codegen/Emitter.h"
#include "dpex/abi.h"

using namespace mlir;
using namespace dpex;

static constexpr unsigned globalAddressSpace = 1;

/// The Itanium name of an OpenCL builtin whose parameters all have one floating-point type.
static std::string mangle(StringRef name, llvm::Type *type, size_t parameters) {
  std::string element = type->getScalarType()->isFloatTy() ? "f" : "d";
  auto *vector = dyn_cast<llvm::FixedVectorType>(type);
  std::string mangled = ("_Z" + Twine(name.size()) + name).str();
  mangled += vector ? "Dv" + std::to_string(vector->getNumElements()) + "_" + element : element;
  for (size_t i = 1; i < parameters; ++i)
    mangled += vector ? "S_" : element;
  return mangled;
}

namespace {

class KernelEmitter : public Emitter {
public:
  KernelEmitter(const Program &program, llvm::Module &module)
      : Emitter(module, globalAddressSpace), program(program) {}

  LogicalResult emitKernel(StringRef name, const Program::Kernel &kernel);

private:
  llvm::Value *callBuiltin(StringRef name, llvm::Type *result, ArrayRef<llvm::Value *> arguments);

  llvm::Value *emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) override {
    llvm::Type *type = arguments.front()->getType();
    return callBuiltin(mangle(function, type, arguments.size()), type, arguments);
  }
  void emitFailure(kernel::CheckOp check) override;
  // In a kernel a buffer is just its memory.
  llvm::Value *emitAddress(llvm::Value *buffer) override { return buffer; }
  llvm::Value *emitBufferAt(llvm::Value *address, llvm::Value *, size_t) override {
    return address;
  }

  const Program &program;
  llvm::Value *record = nullptr;
};

} // namespace

llvm::Value *KernelEmitter::callBuiltin(StringRef name, llvm::Type *result,
                                        ArrayRef<llvm::Value *> arguments) {
  auto types = llvm::map_to_vector(arguments, [](llvm::Value *value) { return value->getType(); });
  auto *callee = cast<llvm::Function>(
      module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)).getCallee());
  callee->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  callee->setDoesNotAccessMemory();
  callee->setDoesNotThrow();
  llvm::CallInst *call = builder.CreateCall(callee, arguments);
  call->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return call;
}

/// A group is one item and has no barrier, so it can simply stop.
void KernelEmitter::emitFailure(kernel::CheckOp check) {
  llvm::Value *outcome = builder.CreateAtomicCmpXchg(
      record, builder.getInt32(0), builder.getInt32(program.getNumber(check) + 1),
      llvm::Align(alignof(DpexFailure)), llvm::AtomicOrdering::Monotonic,
      llvm::AtomicOrdering::Monotonic);
  llvm::Value *isFirst =
      builder.CreateICmpEQ(builder.CreateExtractValue(outcome, 0), builder.getInt32(0));
  emitUnlikely(isFirst, [&] {
    for (auto [position, value] : llvm::enumerate(check.getValues())) {
      uint64_t offset = offsetof(DpexFailure, values) + position * sizeof(int64_t);
      builder.CreateStore(get(value),
                          builder.CreateConstGEP1_64(builder.getInt8Ty(), record, offset));
    }
  });
  builder.CreateRetVoid();
}

LogicalResult KernelEmitter::emitKernel(StringRef name, const Program::Kernel &kernel) {
  auto types = llvm::map_to_vector(kernel.arguments, [&](Value argument) -> llvm::Type * {
    return argument.getType().isInteger(1) ? builder.getInt8Ty() : convert(argument.getType());
  });
  if (program.kernelsMayFail)
    types.push_back(builder.getPtrTy(globalAddressSpace));
  auto *function =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                             llvm::Function::ExternalLinkage, name, module);
  function->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  // Saying so spares the driver a version for larger groups.
  llvm::Metadata *one = llvm::ConstantAsMetadata::get(builder.getInt32(1));
  function->setMetadata("reqd_work_group_size",
                        llvm::MDNode::get(module.getContext(), {one, one, one}));
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));

  for (auto [argument, parameter] : llvm::zip(kernel.arguments, function->args()))
    bind(argument,
         argument.getType().isInteger(1) ? builder.CreateIsNotNull(&parameter) : &parameter);
  if (program.kernelsMayFail) {
    record = function->getArg(types.size() - 1);
    llvm::Value *site = builder.CreateLoad(builder.getInt32Ty(), record);
    emitUnlikely(builder.CreateIsNotNull(site), [&] { builder.CreateRetVoid(); });
  }
  kernel::LaunchOp launch = kernel.launch;
  bind(launch.getBody()->getArguments(),
       callBuiltin("_Z12get_group_idj", builder.getInt64Ty(), builder.getInt32(0)));
  emitBlock(*launch.getBody());
  builder.CreateRetVoid();
  return failure(hasFailed);
}

LogicalResult dpex::emitDeviceCode(const Program &program, llvm::Module &module) {
  module.setTargetTriple("spir64-unknown-unknown");
  module.setDataLayout("e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-"
                       "v1024:1024-G1");
  // Without a version of OpenCL, the translator leaves the builtins as imports.
  llvm::IRBuilder<> builder(module.getContext());
  module.getOrInsertNamedMetadata("opencl.ocl.version")
      ->addOperand(llvm::MDNode::get(module.getContext(),
                                     {llvm::ConstantAsMetadata::get(builder.getInt32(2)),
                                      llvm::ConstantAsMetadata::get(builder.getInt32(0))}));
  for (const auto &[name, kernel] : program.kernels)
    if (kernel.launch && failed(KernelEmitter(program, module).emitKernel(name, kernel)))
      return failure();
  return success();
}
