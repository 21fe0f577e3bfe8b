// The builtins of kernels that become SPIR-V, which are OpenCL's.

#include "compiler/codegen/DeviceCode.h"
#include "compiler/codegen/KernelEmitter.h"

using namespace mlir;
using namespace dpex;

static constexpr int64_t cacheLineBytes = 64;
static constexpr uint32_t localFence = 1, globalFence = 2;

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

class SpirvEmitter final : public KernelEmitter {
public:
  using KernelEmitter::KernelEmitter;

private:
  void declareKernel(llvm::Function &function) override;
  llvm::Value *emitGroupId() override;
  llvm::Value *emitLocalId() override;
  llvm::Value *emitSubGroupSize() override;
  void emitBarrier(Visible memory) override;
  void emitFence() override;
  llvm::Value *emitShuffle(llvm::Value *word, llvm::Value *mask) override;
  llvm::Value *emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) override;
  bool emitSpecial(Operation *op) override;
  bool emitStreaming(kernel::StoreOp store);

  llvm::Value *callBuiltin(StringRef name, llvm::Type *result, ArrayRef<llvm::Value *> arguments);
  /// For a builtin that has effects, or that items must reach together.
  llvm::Value *callConvergent(StringRef name, llvm::Type *result,
                              ArrayRef<llvm::Value *> arguments);
  llvm::CallInst *call(StringRef name, llvm::Type *result, ArrayRef<llvm::Value *> arguments);

  llvm::DenseSet<Value> loadedBases;
};

} // namespace

llvm::CallInst *SpirvEmitter::call(StringRef name, llvm::Type *result,
                                   ArrayRef<llvm::Value *> arguments) {
  auto types = llvm::map_to_vector(arguments, [](llvm::Value *value) { return value->getType(); });
  auto *callee = cast<llvm::Function>(
      module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)).getCallee());
  callee->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  callee->setDoesNotThrow();
  llvm::CallInst *made = builder.CreateCall(callee, arguments);
  made->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  return made;
}

llvm::Value *SpirvEmitter::callBuiltin(StringRef name, llvm::Type *result,
                                       ArrayRef<llvm::Value *> arguments) {
  llvm::CallInst *made = call(name, result, arguments);
  made->getCalledFunction()->setDoesNotAccessMemory();
  return made;
}

llvm::Value *SpirvEmitter::callConvergent(StringRef name, llvm::Type *result,
                                          ArrayRef<llvm::Value *> arguments) {
  llvm::CallInst *made = call(name, result, arguments);
  made->getCalledFunction()->setConvergent();
  return made;
}

llvm::Value *SpirvEmitter::emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) {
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
bool SpirvEmitter::emitStreaming(kernel::StoreOp store) {
  auto type = dyn_cast<VectorType>(store.getValue().getType());
  if (!type || !launch.getStreams() || loadedBases.contains(store.getBase()) ||
      get(store.getBase())->getType()->getPointerAddressSpace() != globalAddressSpace ||
      type.getNumElements() * array::getElementBytes(type.getElementType()) < cacheLineBytes)
    return false;

  llvm::Value *address = emitElementAddress(store.getBase(), store.getOffset(), type);
  llvm::Value *misalignment =
      builder.CreateAnd(builder.CreatePtrToInt(address, builder.getInt64Ty()), cacheLineBytes - 1);
  auto emitPastCaches = [&]() -> llvm::Value * {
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
             emitPastCaches, [&]() -> llvm::Value * {
               emitStore(store);
               return nullptr;
             });
  return true;
}

bool SpirvEmitter::emitSpecial(Operation *op) {
  auto store = dyn_cast<kernel::StoreOp>(op);
  return store && emitStreaming(store);
}

void SpirvEmitter::declareKernel(llvm::Function &function) {
  function.setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  // Saying so spares the driver a version for groups of other sizes.
  llvm::Metadata *size = llvm::ConstantAsMetadata::get(builder.getInt32(launch.getGroupSize()));
  llvm::Metadata *one = llvm::ConstantAsMetadata::get(builder.getInt32(1));
  function.setMetadata("reqd_work_group_size",
                       llvm::MDNode::get(module.getContext(), {size, one, one}));
  // A group of one item has none to pack into lanes. Intel's CPU runtime builds that version all
  // the same, which takes minutes for some kernels, unless told that they bring their own vectors.
  if (launch.getGroupSize() == 1) {
    llvm::Metadata *vector = llvm::ConstantAsMetadata::get(
        llvm::UndefValue::get(llvm::FixedVectorType::get(builder.getInt32Ty(), 16)));
    function.setMetadata("vec_type_hint", llvm::MDNode::get(module.getContext(), {vector, one}));
  }
  launch.walk([&](kernel::LoadOp load) { loadedBases.insert(load.getBase()); });
}

llvm::Value *SpirvEmitter::emitGroupId() {
  // Only the global id counts a launch's offset, by which the runtime cuts it into parts.
  StringRef name = launch.getGroupSize() == 1 ? "_Z13get_global_idj" : "_Z12get_group_idj";
  return callBuiltin(name, builder.getInt64Ty(), builder.getInt32(0));
}

llvm::Value *SpirvEmitter::emitLocalId() {
  return callBuiltin("_Z12get_local_idj", builder.getInt64Ty(), builder.getInt32(0));
}

llvm::Value *SpirvEmitter::emitSubGroupSize() {
  return builder.CreateZExt(callBuiltin("_Z22get_max_sub_group_sizev", builder.getInt32Ty(), {}),
                            builder.getInt64Ty());
}

void SpirvEmitter::emitBarrier(Visible memory) {
  uint32_t fence = memory == Visible::Local ? localFence : localFence | globalFence;
  callConvergent("_Z7barrierj", builder.getVoidTy(), builder.getInt32(fence));
}

void SpirvEmitter::emitFence() {
  constexpr uint32_t sequentiallyConsistent = 5, deviceScope = 2;
  callConvergent("_Z22atomic_work_item_fencej12memory_order12memory_scope", builder.getVoidTy(),
                 {builder.getInt32(localFence | globalFence),
                  builder.getInt32(sequentiallyConsistent), builder.getInt32(deviceScope)});
}

llvm::Value *SpirvEmitter::emitShuffle(llvm::Value *word, llvm::Value *mask) {
  StringRef name = word->getType()->isIntegerTy(32) ? "_Z27intel_sub_group_shuffle_xorij"
                                                    : "_Z27intel_sub_group_shuffle_xorlj";
  return callConvergent(name, word->getType(), {word, mask});
}

LogicalResult dpex::checkSpirvLimits(const Program &program) {
  // A function has 255 parameters, and the emitter adds two of its own.
  constexpr size_t maxArguments = 253;
  for (const auto &[name, kernel] : program.kernels) {
    kernel::LaunchOp launch = kernel.launch;
    if (size_t count = kernel.arguments.size(); launch && count > maxArguments)
      return emitError(launch.getLoc(), "this kernel takes ")
             << count << " arrays, and SPIR-V allows " << maxArguments << ". Use fewer at once.";
  }
  return success();
}

LogicalResult dpex::emitSpirvKernels(const Program &program, llvm::Module &module) {
  module.setTargetTriple("spir64-unknown-unknown");
  module.setDataLayout("e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-"
                       "v1024:1024-G1");
  // Without a version of OpenCL, the translator leaves the builtins as imports.
  llvm::IRBuilder<> builder(module.getContext());
  module.getOrInsertNamedMetadata("opencl.ocl.version")
      ->addOperand(llvm::MDNode::get(module.getContext(),
                                     {llvm::ConstantAsMetadata::get(builder.getInt32(2)),
                                      llvm::ConstantAsMetadata::get(builder.getInt32(0))}));
  return emitKernels<SpirvEmitter>(program, module);
}
