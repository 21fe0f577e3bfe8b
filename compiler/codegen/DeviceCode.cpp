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
  /// For a builtin that has effects, or that items must reach together.
  llvm::Value *callConvergent(StringRef name, llvm::Type *result,
                              ArrayRef<llvm::Value *> arguments);
  llvm::CallInst *call(StringRef name, llvm::Type *result, ArrayRef<llvm::Value *> arguments);

  llvm::Value *emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) override;
  bool emitOwn(Operation *op) override;
  bool emitStreaming(kernel::StoreOp store);
  void emitSkippable(Operation *op);
  void emitExchange(kernel::ExchangeOp exchange);
  void emitShuffle(kernel::ShuffleOp shuffle);
  void emitBarrier(uint32_t fence);
  void agreeOnFailure();
  llvm::Value *emitLocalId();
  llvm::Value *emitWord(llvm::Value *value);
  llvm::Value *emitFromWord(llvm::Value *word, llvm::Type *type);
  llvm::GlobalVariable *addShared(llvm::Type *type);
  llvm::Value *emitGoesOn(scf::WhileOp loop, llvm::Value *condition) override;
  void skip();
  void emitFailure(kernel::CheckOp check) override;
  // In a kernel a buffer is just its memory.
  llvm::Value *emitAddress(llvm::Value *buffer) override { return buffer; }
  llvm::Value *emitBufferAt(llvm::Value *address, llvm::Value *, size_t) override {
    return address;
  }

  const Program &program;
  llvm::Value *record = nullptr;
  /// In a kernel with barriers: the group's flag of failure, the copy of it on which all its items
  /// agree, and where the op being emitted ends.
  llvm::Value *groupFailed = nullptr;
  llvm::Value *agreedFailed = nullptr;
  llvm::BasicBlock *endOfSkippable = nullptr;
  /// A word for each item, which all exchanges use.
  llvm::GlobalVariable *mailboxes = nullptr;
  kernel::LaunchOp launch;
  llvm::DenseSet<Value> loadedBases;
};

} // namespace

llvm::CallInst *KernelEmitter::call(StringRef name, llvm::Type *result,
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

llvm::Value *KernelEmitter::callBuiltin(StringRef name, llvm::Type *result,
                                        ArrayRef<llvm::Value *> arguments) {
  llvm::CallInst *made = call(name, result, arguments);
  made->getCalledFunction()->setDoesNotAccessMemory();
  return made;
}

llvm::Value *KernelEmitter::callConvergent(StringRef name, llvm::Type *result,
                                           ArrayRef<llvm::Value *> arguments) {
  llvm::CallInst *made = call(name, result, arguments);
  made->getCalledFunction()->setConvergent();
  return made;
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

llvm::Value *KernelEmitter::emitLocalId() {
  return callBuiltin("_Z12get_local_idj", builder.getInt64Ty(), builder.getInt32(0));
}

void KernelEmitter::emitBarrier(uint32_t fence) {
  callConvergent("_Z7barrierj", builder.getVoidTy(), builder.getInt32(fence));
}

llvm::GlobalVariable *KernelEmitter::addShared(llvm::Type *type) {
  auto *shared = new llvm::GlobalVariable(
      module, type, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
      llvm::UndefValue::get(type), launch.getKernel() + "_shared", nullptr,
      llvm::GlobalValue::NotThreadLocal, localAddressSpace);
  shared->setAlignment(llvm::Align(sizeof(double)));
  return shared;
}

/// The bits of a number, in an integer of at least 32.
llvm::Value *KernelEmitter::emitWord(llvm::Value *value) {
  unsigned bits = value->getType()->getScalarSizeInBits();
  return builder.CreateZExt(builder.CreateBitCast(value, builder.getIntNTy(bits)),
                            builder.getIntNTy(std::max(bits, 32U)));
}

llvm::Value *KernelEmitter::emitFromWord(llvm::Value *word, llvm::Type *type) {
  return builder.CreateBitCast(
      builder.CreateTrunc(word, builder.getIntNTy(type->getScalarSizeInBits())), type);
}

void KernelEmitter::emitExchange(kernel::ExchangeOp exchange) {
  llvm::Type *word = builder.getInt64Ty();
  if (!mailboxes)
    mailboxes = addShared(llvm::ArrayType::get(word, launch.getGroupSize()));
  auto getMailbox = [&](llvm::Value *item) {
    return builder.CreateInBoundsGEP(mailboxes->getValueType(), mailboxes,
                                     {builder.getInt64(0), item});
  };
  for (auto [result, value] : llvm::zip_equal(exchange.getResults(), get(exchange.getValues()))) {
    builder.CreateStore(builder.CreateZExt(emitWord(value), word), getMailbox(emitLocalId()));
    emitBarrier(localFence);
    bind(result, emitFromWord(builder.CreateLoad(word, getMailbox(get(exchange.getItem()))),
                              value->getType()));
    // No item may store again until all have loaded.
    emitBarrier(localFence);
  }
}

void KernelEmitter::emitShuffle(kernel::ShuffleOp shuffle) {
  llvm::Value *word = emitWord(get(shuffle.getValue()));
  llvm::Value *mask = builder.CreateTrunc(get(shuffle.getMask()), builder.getInt32Ty());
  StringRef name = word->getType()->isIntegerTy(32) ? "_Z27intel_sub_group_shuffle_xorij"
                                                    : "_Z27intel_sub_group_shuffle_xorlj";
  bind(shuffle.getResult(), emitFromWord(callConvergent(name, word->getType(), {word, mask}),
                                         convert(shuffle.getType())));
}

/// Between the barriers nothing sets the flag, so all the items go on to take the same branches.
void KernelEmitter::agreeOnFailure() {
  emitBarrier(localFence);
  builder.CreateStore(builder.CreateLoad(builder.getInt32Ty(), groupFailed), agreedFailed);
  emitBarrier(localFence);
}

/// The work that would have ended the loop is skipped after a failure.
llvm::Value *KernelEmitter::emitGoesOn(scf::WhileOp, llvm::Value *condition) {
  if (!groupFailed || endOfSkippable)
    return condition;
  return builder.CreateAnd(
      condition, builder.CreateIsNull(builder.CreateLoad(builder.getInt32Ty(), agreedFailed)));
}

/// Goes on after the op being emitted, with zeros for its results.
void KernelEmitter::skip() {
  Values zeros;
  for (llvm::PHINode &result : endOfSkippable->phis())
    zeros.push_back(llvm::Constant::getNullValue(result.getType()));
  jump(endOfSkippable, zeros);
}

/// An item that fails must still reach its group's barriers, so the group skips only the work
/// between them.
void KernelEmitter::emitSkippable(Operation *op) {
  endOfSkippable = addBlock();
  Values results;
  for (Type type : op->getResultTypes())
    results.push_back(llvm::IRBuilder<>(endOfSkippable).CreatePHI(convert(type), 2));
  emitUnlikely(builder.CreateIsNotNull(builder.CreateLoad(builder.getInt32Ty(), agreedFailed)),
               [&] { skip(); });
  emit(op);
  jump(endOfSkippable, get(op->getResults()));
  bind(op->getResults(), results);
  builder.SetInsertPoint(std::exchange(endOfSkippable, nullptr));
  if (contains<kernel::CheckOp>(op))
    agreeOnFailure();
}

bool KernelEmitter::emitOwn(Operation *op) {
  // Arguments of atomic_work_item_fence.
  constexpr uint32_t sequentiallyConsistent = 5, deviceScope = 2;
  if (auto reserve = dyn_cast<kernel::ReserveOp>(op)) {
    if (reserve.getShared())
      bind(reserve.getBuffer(), addShared(convert(reserve)));
    return reserve.getShared();
  }
  if (groupFailed && !endOfSkippable && !isPure(op) && !kernel::holdsBarrier(op))
    emitSkippable(op);
  else if (auto store = dyn_cast<kernel::StoreOp>(op))
    return emitStreaming(store);
  else if (auto exchange = dyn_cast<kernel::ExchangeOp>(op))
    emitExchange(exchange);
  else if (auto shuffle = dyn_cast<kernel::ShuffleOp>(op))
    emitShuffle(shuffle);
  else if (isa<kernel::BarrierOp>(op))
    emitBarrier(localFence | globalFence);
  else if (isa<kernel::FenceOp>(op))
    callConvergent("_Z22atomic_work_item_fencej12memory_order12memory_scope", builder.getVoidTy(),
                   {builder.getInt32(localFence | globalFence),
                    builder.getInt32(sequentiallyConsistent), builder.getInt32(deviceScope)});
  else if (isa<kernel::SubGroupSizeOp>(op))
    bind(op->getResults(),
         builder.CreateZExt(callBuiltin("_Z22get_max_sub_group_sizev", builder.getInt32Ty(), {}),
                            builder.getInt64Ty()));
  else if (isa<kernel::LocalIdOp>(op))
    bind(op->getResults(), emitLocalId());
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
  if (!endOfSkippable) {
    builder.CreateRetVoid();
    return;
  }
  builder.CreateStore(builder.getInt32(1), groupFailed);
  skip();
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
    if (kernel::holdsBarrier(launch)) {
      groupFailed = addShared(builder.getInt32Ty());
      agreedFailed = addVariable(builder.getInt32Ty());
      emitUnlikely(builder.CreateIsNull(emitLocalId()),
                   [&] { builder.CreateStore(site, groupFailed); });
      agreeOnFailure();
    } else {
      emitUnlikely(builder.CreateIsNotNull(site), [&] { builder.CreateRetVoid(); });
    }
  }
  launch.walk([&](kernel::LoadOp load) { loadedBases.insert(load.getBase()); });
  // Only the global id counts a launch's offset, by which the runtime cuts it into parts.
  StringRef group = launch.getGroupSize() == 1 ? "_Z13get_global_idj" : "_Z12get_group_idj";
  bind(launch.getBody()->getArguments(),
       callBuiltin(group, builder.getInt64Ty(), builder.getInt32(0)));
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
