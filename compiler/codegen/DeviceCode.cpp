#include "compiler/codegen/DeviceCode.h"

#include "compiler/analysis/Scopes.h"
#include "compiler/codegen/Emitter.h"
#include "dpex/abi.h"

using namespace mlir;
using namespace dpex;

static constexpr unsigned globalAddressSpace = 1;
static constexpr unsigned localAddressSpace = 3;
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

class KernelEmitter : public Emitter {
public:
  KernelEmitter(const Program &program, llvm::Module &module)
      : Emitter(module, globalAddressSpace), program(program) {}

  LogicalResult emitKernel(StringRef name, const Program::Kernel &kernel);

private:
  llvm::Value *callBuiltin(StringRef name, llvm::Type *result, ArrayRef<llvm::Value *> arguments);

  llvm::Value *emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) override;
  bool emitOwn(Operation *op) override;
  bool emitStreaming(kernel::StoreOp store);
  void emitSkippable(Operation *op);
  void emitExchange(kernel::ExchangeOp exchange);
  void emitBarrier(uint32_t fence);
  void skip();
  void emitFailure(kernel::CheckOp check) override;
  // In a kernel a buffer is just its memory.
  llvm::Value *emitAddress(llvm::Value *buffer) override { return buffer; }
  llvm::Value *emitBufferAt(llvm::Value *address, llvm::Value *, size_t) override {
    return address;
  }

  const Program &program;
  llvm::Value *record = nullptr;
  /// In a kernel with barriers, whether an earlier kernel failed, and where the op being emitted
  /// ends.
  llvm::Value *alreadyFailed = nullptr;
  llvm::BasicBlock *endOfSkippable = nullptr;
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
bool KernelEmitter::emitStreaming(kernel::StoreOp store) {
  auto type = dyn_cast<VectorType>(store.getValue().getType());
  if (!type || !launch.getStreams() || loadedBases.contains(store.getBase()) ||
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

static bool hasBarrier(Operation *op) {
  return contains<kernel::BarrierOp, kernel::ExchangeOp>(op);
}

void KernelEmitter::emitBarrier(uint32_t fence) {
  auto *callee = cast<llvm::Function>(
      module.getOrInsertFunction("_Z7barrierj", builder.getVoidTy(), builder.getInt32Ty())
          .getCallee());
  callee->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  callee->setConvergent();
  builder.CreateCall(callee, builder.getInt32(fence))->setCallingConv(llvm::CallingConv::SPIR_FUNC);
}

void KernelEmitter::emitExchange(kernel::ExchangeOp exchange) {
  llvm::Value *own = callBuiltin("_Z12get_local_idj", builder.getInt64Ty(), builder.getInt32(0));
  SmallVector<std::pair<llvm::Type *, llvm::Value *>> sources;
  for (llvm::Value *value : get(exchange.getValues())) {
    if (value->getType()->isIntegerTy(1))
      value = builder.CreateZExt(value, builder.getInt8Ty());
    auto *type = llvm::ArrayType::get(value->getType(), launch.getGroupSize());
    auto *shared = new llvm::GlobalVariable(
        module, type, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
        llvm::UndefValue::get(type), launch.getKernel() + "_shared", nullptr,
        llvm::GlobalValue::NotThreadLocal, localAddressSpace);
    shared->setAlignment(llvm::Align(8));
    builder.CreateStore(value, builder.CreateInBoundsGEP(type, shared, {builder.getInt64(0), own}));
    sources.emplace_back(
        value->getType(),
        builder.CreateInBoundsGEP(type, shared, {builder.getInt64(0), get(exchange.getItem())}));
  }
  emitBarrier(localFence);
  for (auto [result, source] : llvm::zip_equal(exchange.getResults(), sources)) {
    llvm::Value *value = builder.CreateLoad(source.first, source.second);
    bind(result, result.getType().isInteger(1) ? builder.CreateIsNotNull(value) : value);
  }
  // No item may store for the next exchange until all have loaded.
  emitBarrier(localFence);
}

/// Goes on after the op being emitted, with zeros for its results.
void KernelEmitter::skip() {
  Values zeros;
  for (llvm::PHINode &result : endOfSkippable->phis())
    zeros.push_back(llvm::Constant::getNullValue(result.getType()));
  jump(endOfSkippable, zeros);
}

/// An item that fails must still reach its group's barriers, so it skips only the work between
/// them.
void KernelEmitter::emitSkippable(Operation *op) {
  endOfSkippable = addBlock();
  Values results;
  for (Type type : op->getResultTypes())
    results.push_back(llvm::IRBuilder<>(endOfSkippable).CreatePHI(convert(type), 2));
  emitUnlikely(alreadyFailed, [&] { skip(); });
  emit(op);
  jump(endOfSkippable, get(op->getResults()));
  bind(op->getResults(), results);
  builder.SetInsertPoint(std::exchange(endOfSkippable, nullptr));
}

bool KernelEmitter::emitOwn(Operation *op) {
  if (alreadyFailed && !endOfSkippable && !isMemoryEffectFree(op) && !hasBarrier(op))
    emitSkippable(op);
  else if (auto store = dyn_cast<kernel::StoreOp>(op))
    return emitStreaming(store);
  else if (auto exchange = dyn_cast<kernel::ExchangeOp>(op))
    emitExchange(exchange);
  else if (isa<kernel::BarrierOp>(op))
    emitBarrier(globalFence);
  else if (isa<kernel::LocalIdOp>(op))
    bind(op->getResults(),
         callBuiltin("_Z12get_local_idj", builder.getInt64Ty(), builder.getInt32(0)));
  else
    return false;
  return true;
}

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
  if (endOfSkippable)
    skip();
  else
    builder.CreateRetVoid();
}

LogicalResult KernelEmitter::emitKernel(StringRef name, const Program::Kernel &kernel) {
  launch = kernel.launch;
  auto types = llvm::map_to_vector(kernel.arguments, [&](Value argument) -> llvm::Type * {
    return argument.getType().isInteger(1) ? builder.getInt8Ty() : convert(argument.getType());
  });
  if (program.kernelsMayFail)
    types.push_back(builder.getPtrTy(globalAddressSpace));
  auto *function =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                             llvm::Function::ExternalLinkage, name, module);
  function->setCallingConv(llvm::CallingConv::SPIR_KERNEL);
  // Saying so spares the driver a version for groups of other sizes.
  llvm::Metadata *size = llvm::ConstantAsMetadata::get(builder.getInt32(launch.getGroupSize()));
  llvm::Metadata *one = llvm::ConstantAsMetadata::get(builder.getInt32(1));
  function->setMetadata("reqd_work_group_size",
                        llvm::MDNode::get(module.getContext(), {size, one, one}));
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));

  for (auto [argument, parameter] : llvm::zip(kernel.arguments, function->args()))
    bind(argument,
         argument.getType().isInteger(1) ? builder.CreateIsNotNull(&parameter) : &parameter);
  if (program.kernelsMayFail) {
    record = function->getArg(types.size() - 1);
    llvm::Value *site = builder.CreateLoad(builder.getInt32Ty(), record);
    if (hasBarrier(launch))
      alreadyFailed = builder.CreateIsNotNull(site);
    else
      emitUnlikely(builder.CreateIsNotNull(site), [&] { builder.CreateRetVoid(); });
  }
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
