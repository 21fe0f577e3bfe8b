#include "compiler/codegen/DeviceCode.h"

#include "compiler/codegen/Emitter.h"
#include "dpex/abi.h"

using namespace mlir;
using namespace dpex;

static constexpr unsigned globalAddressSpace = 1;
static constexpr int64_t cacheLineBytes = 64;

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

  llvm::Value *emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) override;
  bool emitOwn(Operation *op) override;
  void emitFailure(kernel::CheckOp check) override;
  // In a kernel a buffer is just its memory.
  llvm::Value *emitAddress(llvm::Value *buffer) override { return buffer; }
  llvm::Value *emitBufferAt(llvm::Value *address, llvm::Value *, size_t) override {
    return address;
  }

  const Program &program;
  llvm::Value *record = nullptr;
  kernel::LaunchOp launch;
  llvm::DenseSet<Value> loadedBases;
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

llvm::Value *KernelEmitter::emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) {
  llvm::Type *type = arguments.front()->getType();
  auto emitWhole = [&] {
    return callBuiltin(mangle(function, type, arguments.size()), type, arguments);
  };
  auto *vector = dyn_cast<llvm::FixedVectorType>(type);
  if (!vector || !vector->getElementType()->isFloatTy() ||
      !llvm::is_contained({"sin", "cos", "tan"}, function))
    return emitWhole();

  // If one lane is huge, PoCL reduces all of them by a method that is wrong for small angles.
  llvm::Value *small =
      builder.CreateFCmpOLT(emitMath("fabs", arguments), llvm::ConstantFP::get(type, 0x1p22));
  llvm::Value *bytes = builder.CreateSExt(small, type->getWithNewType(builder.getInt8Ty()));
  llvm::Value *all = builder.CreateExtractElement(bytes, uint64_t{0});
  for (uint64_t lane = 1; lane < vector->getNumElements(); ++lane)
    all = builder.CreateAnd(all, builder.CreateExtractElement(bytes, lane));
  return emitChoice(builder.CreateIsNotNull(all), emitWhole,
                    [&] { return emitLaneByLane(function, arguments); });
}

/// Writes whole cache lines that the kernel does not read straight to memory, if it streams.
bool KernelEmitter::emitOwn(Operation *op) {
  auto store = dyn_cast<kernel::StoreOp>(op);
  auto type = store ? dyn_cast<VectorType>(store.getValue().getType()) : nullptr;
  if (!type || !launch.getStreams() || loadedBases.contains(store.getBase()) ||
      type.getNumElements() * array::getElementBytes(type.getElementType()) < cacheLineBytes)
    return false;

  llvm::Value *address = emitElementAddress(store.getBase(), store.getOffset(), type);
  llvm::Value *misalignment =
      builder.CreateAnd(builder.CreatePtrToInt(address, builder.getInt64Ty()), cacheLineBytes - 1);
  auto emitStreaming = [&]() -> llvm::Value * {
    // Volatile, or the driver merges it with the plain store.
    builder
        .CreateAlignedStore(get(store.getValue()), address, llvm::Align(cacheLineBytes),
                            /*isVolatile=*/true)
        ->setMetadata(llvm::LLVMContext::MD_nontemporal,
                      llvm::MDNode::get(module.getContext(),
                                        llvm::ConstantAsMetadata::get(builder.getInt32(1))));
    return nullptr;
  };
  emitChoice(builder.CreateAnd(get(launch.getStreams()), builder.CreateIsNull(misalignment)),
             emitStreaming, [&]() -> llvm::Value * {
               emitStore(store);
               return nullptr;
             });
  return true;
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
  launch = kernel.launch;
  launch.walk([&](kernel::LoadOp load) { loadedBases.insert(load.getBase()); });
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
