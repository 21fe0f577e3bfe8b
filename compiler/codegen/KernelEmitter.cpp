#include "compiler/codegen/KernelEmitter.h"

#include "compiler/analysis/Scopes.h"
#include "dpex/abi.h"

using namespace mlir;
using namespace dpex;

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
    emitBarrier(Visible::Local);
    bind(result, emitFromWord(builder.CreateLoad(word, getMailbox(get(exchange.getItem()))),
                              value->getType()));
    // No item may store again until all have loaded.
    emitBarrier(Visible::Local);
  }
}

void KernelEmitter::emitShuffleOp(kernel::ShuffleOp shuffle) {
  llvm::Value *word = emitWord(get(shuffle.getValue()));
  llvm::Value *mask = builder.CreateTrunc(get(shuffle.getMask()), builder.getInt32Ty());
  bind(shuffle.getResult(), emitFromWord(emitShuffle(word, mask), convert(shuffle.getType())));
}

/// Between the barriers nothing sets the flag, so all the items go on to take the same branches.
void KernelEmitter::agreeOnFailure() {
  emitBarrier(Visible::Local);
  builder.CreateStore(builder.CreateLoad(builder.getInt32Ty(), groupFailed), agreedFailed);
  emitBarrier(Visible::Local);
}

/// The work that would have ended the loop is skipped after a failure, or an interrupt.
llvm::Value *KernelEmitter::emitGoesOn(scf::WhileOp, llvm::Value *condition) {
  if (!groupFailed && program.loopsWatchRecord) {
    llvm::Value *site = builder.CreateLoad(builder.getInt32Ty(), record, /*isVolatile=*/true);
    emitUnlikely(builder.CreateIsNotNull(site), [&] { builder.CreateRetVoid(); });
  }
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
  if (auto reserve = dyn_cast<kernel::ReserveOp>(op)) {
    if (reserve.getShared())
      bind(reserve.getBuffer(), addShared(convert(reserve)));
    return reserve.getShared();
  }
  if (groupFailed && !endOfSkippable && !isPure(op) && !kernel::holdsBarrier(op))
    emitSkippable(op);
  else if (auto exchange = dyn_cast<kernel::ExchangeOp>(op))
    emitExchange(exchange);
  else if (auto shuffle = dyn_cast<kernel::ShuffleOp>(op))
    emitShuffleOp(shuffle);
  else if (isa<kernel::BarrierOp>(op))
    emitBarrier(Visible::All);
  else if (isa<kernel::FenceOp>(op))
    emitFence();
  else if (isa<kernel::SubGroupSizeOp>(op))
    bind(op->getResults(), emitSubGroupSize());
  else if (isa<kernel::LocalIdOp>(op))
    bind(op->getResults(), emitLocalId());
  else
    return emitSpecial(op);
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
  declareKernel(*function);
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
  bind(launch.getBody()->getArguments(), emitGroupId());
  emitBlock(*launch.getBody());
  builder.CreateRetVoid();
  return failure(hasFailed);
}
