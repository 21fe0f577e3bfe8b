#include "compiler/codegen/Emitter.h"

#include "compiler/codegen/Arithmetic.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/MDBuilder.h"

using namespace mlir;
using namespace dpex;

llvm::Type *Emitter::convert(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return llvm::FixedVectorType::get(convert(vector.getElementType()), vector.getNumElements());
  if (type.isIndex())
    return builder.getInt64Ty();
  if (isa<IntegerType>(type))
    return builder.getIntNTy(type.getIntOrFloatBitWidth());
  if (isa<FloatType>(type))
    return type.isF32() ? builder.getFloatTy() : builder.getDoubleTy();
  return builder.getPtrTy(addressSpace);
}

/// The bytes of the widest vector that `function` loads or stores.
static int64_t findWidestAccess(Operation *function) {
  int64_t widest = 0;
  auto include = [&](Type type) {
    if (auto vector = dyn_cast<VectorType>(type))
      widest = std::max(widest,
                        vector.getNumElements() * array::getElementBytes(vector.getElementType()));
  };
  function->walk([&](kernel::LoadOp load) { include(load.getType()); });
  function->walk([&](kernel::StoreOp store) { include(store.getValue().getType()); });
  return widest;
}

llvm::Type *Emitter::convert(kernel::ReserveOp reserve) {
  // Before LLVM 20, GVN may overlook the stores to a variable that is smaller than some access to
  // it, even one that never runs. Its alignment counts as room for a number, but not for a vector.
  if (!widestAccess)
    widestAccess = findWidestAccess(reserve->getParentOfType<func::FuncOp>());
  Type element = reserve.getElementType();
  uint64_t count = std::max<uint64_t>(
      reserve.getCount(), llvm::divideCeil(*widestAccess, array::getElementBytes(element)));
  if (auto complex = dyn_cast<ComplexType>(element))
    return llvm::ArrayType::get(convert(complex.getElementType()), 2 * count);
  return llvm::ArrayType::get(element.isInteger(1) ? builder.getInt8Ty() : convert(element), count);
}

llvm::AllocaInst *Emitter::addVariable(llvm::Type *type) {
  llvm::BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::AllocaInst *variable = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  // A view may have wider elements than its buffer.
  variable->setAlignment(llvm::Align(sizeof(double)));
  return variable;
}

llvm::Value *Emitter::get(Value value) {
  if (Attribute constant; matchPattern(value, m_Constant(&constant)))
    return emitConstant(constant, convert(value.getType()));
  return values.at(value);
}

Emitter::Values Emitter::get(ValueRange range) {
  return llvm::map_to_vector(range, [&](Value value) { return get(value); });
}

void Emitter::bind(ValueRange range, ArrayRef<llvm::Value *> emitted) {
  for (auto [value, result] : llvm::zip_equal(range, emitted))
    values[value] = result;
}

llvm::BasicBlock *Emitter::addBlock() {
  llvm::BasicBlock *current = builder.GetInsertBlock();
  return llvm::BasicBlock::Create(module.getContext(), "", current->getParent(),
                                  current->getNextNode());
}

void Emitter::emitUnlikely(llvm::Value *condition, function_ref<void()> body) {
  llvm::BasicBlock *after = addBlock(), *rare = addBlock();
  builder.CreateCondBr(condition, rare, after,
                       llvm::MDBuilder(module.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(rare);
  body();
  if (!builder.GetInsertBlock()->getTerminator())
    builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

llvm::Value *Emitter::emitChoice(llvm::Value *condition, function_ref<llvm::Value *()> ifTrue,
                                 function_ref<llvm::Value *()> ifFalse) {
  llvm::BasicBlock *after = addBlock(), *second = addBlock(), *first = addBlock();
  builder.CreateCondBr(condition, first, second);
  llvm::PHINode *result = nullptr;
  for (auto [block, emitSide] : {std::pair{first, ifTrue}, {second, ifFalse}}) {
    builder.SetInsertPoint(block);
    llvm::Value *value = emitSide();
    if (value && !result)
      result = llvm::IRBuilder<>(after).CreatePHI(value->getType(), 2);
    jump(after, value ? Values{value} : Values());
  }
  builder.SetInsertPoint(after);
  return result;
}

void Emitter::startWithPhis(llvm::BasicBlock *block, ValueRange range) {
  llvm::IRBuilder<> start(block);
  for (Value value : range)
    values[value] = start.CreatePHI(convert(value.getType()), 2);
}

void Emitter::jump(llvm::BasicBlock *block, ArrayRef<llvm::Value *> arguments) {
  for (auto [phi, argument] : llvm::zip_equal(block->phis(), arguments))
    phi.addIncoming(argument, builder.GetInsertBlock());
  builder.CreateBr(block);
}

void Emitter::emit(scf::IfOp branch) {
  llvm::BasicBlock *after = addBlock(), *ifFalse = addBlock(), *ifTrue = addBlock();
  startWithPhis(after, branch.getResults());
  builder.CreateCondBr(get(branch.getCondition()), ifTrue, ifFalse);
  builder.SetInsertPoint(ifTrue);
  jump(after, emitBlock(*branch.thenBlock()));
  builder.SetInsertPoint(ifFalse);
  jump(after, branch.elseBlock() ? emitBlock(*branch.elseBlock()) : Values());
  builder.SetInsertPoint(after);
}

void Emitter::emit(scf::ForOp loop) {
  llvm::BasicBlock *after = addBlock(), *body = addBlock(), *head = addBlock();
  startWithPhis(head, loop.getBody()->getArguments());
  Values first = get(loop.getInitArgs());
  first.insert(first.begin(), get(loop.getLowerBound()));
  jump(head, first);

  builder.SetInsertPoint(head);
  llvm::Value *index = get(loop.getInductionVar());
  builder.CreateCondBr(builder.CreateICmpSLT(index, get(loop.getUpperBound())), body, after);
  builder.SetInsertPoint(body);
  Values next = emitBlock(*loop.getBody());
  next.insert(next.begin(), builder.CreateAdd(index, get(loop.getStep())));
  jump(head, next);

  builder.SetInsertPoint(after);
  bind(loop.getResults(), get(loop.getRegionIterArgs()));
}

void Emitter::emit(scf::WhileOp loop) {
  llvm::BasicBlock *after = addBlock(), *body = addBlock(), *head = addBlock();
  startWithPhis(head, loop.getBeforeArguments());
  jump(head, get(loop.getInits()));

  builder.SetInsertPoint(head);
  Values passed = emitBlock(*loop.getBeforeBody());
  builder.CreateCondBr(emitGoesOn(loop, passed.front()), body, after);
  bind(loop.getAfterArguments(), ArrayRef(passed).drop_front());
  bind(loop.getResults(), ArrayRef(passed).drop_front());
  builder.SetInsertPoint(body);
  jump(head, emitBlock(*loop.getAfterBody()));
  builder.SetInsertPoint(after);
}

llvm::Value *Emitter::emitElementAddress(Value base, Value offset, Type type) {
  llvm::Type *element = convert(getElementTypeOrSelf(type));
  // Intel's CPU driver mixes up the private arrays of items, unless they are indexed as arrays.
  if (auto *variable = dyn_cast<llvm::AllocaInst>(get(base))) {
    auto *array = dyn_cast<llvm::ArrayType>(variable->getAllocatedType());
    if (array && array->getElementType() == element)
      return builder.CreateGEP(array, variable, {builder.getInt64(0), get(offset)});
  }
  return builder.CreateGEP(element, get(base), get(offset));
}

static llvm::Align getAlignment(Type type) {
  return llvm::Align(array::getElementBytes(getElementTypeOrSelf(type)));
}

void Emitter::emitStore(kernel::StoreOp store) {
  Type type = store.getValue().getType();
  builder.CreateAlignedStore(get(store.getValue()),
                             emitElementAddress(store.getBase(), store.getOffset(), type),
                             getAlignment(type));
}

llvm::Value *Emitter::emitSumByExchange(kernel::AtomicOp atomic) {
  llvm::Type *word = convert(atomic.getType());
  llvm::Type *real = word->isIntegerTy(32) ? builder.getFloatTy() : builder.getDoubleTy();
  llvm::Align alignment = getAlignment(atomic.getType());
  llvm::Value *address = emitElementAddress(atomic.getBase(), atomic.getOffset(), atomic.getType());
  llvm::Value *term = builder.CreateBitCast(get(atomic.getValue()), real);
  llvm::BasicBlock *after = addBlock(), *attempt = addBlock();
  llvm::PHINode *expected = llvm::IRBuilder<>(attempt).CreatePHI(word, 2);
  jump(attempt, builder.CreateAlignedLoad(word, address, alignment));

  builder.SetInsertPoint(attempt);
  llvm::Value *sum = builder.CreateFAdd(builder.CreateBitCast(expected, real), term);
  llvm::Value *outcome =
      builder.CreateAtomicCmpXchg(address, expected, builder.CreateBitCast(sum, word), alignment,
                                  llvm::AtomicOrdering::Monotonic, llvm::AtomicOrdering::Monotonic);
  llvm::Value *found = builder.CreateExtractValue(outcome, 0);
  expected->addIncoming(found, attempt);
  builder.CreateCondBr(builder.CreateICmpEQ(found, expected), after, attempt);
  builder.SetInsertPoint(after);
  return found;
}

llvm::Value *Emitter::emitLaneByLane(StringRef function, ArrayRef<llvm::Value *> vectors) {
  auto *type = cast<llvm::FixedVectorType>(vectors.front()->getType());
  llvm::Value *result = llvm::PoisonValue::get(type);
  for (uint64_t lane = 0; lane < type->getNumElements(); ++lane) {
    Values scalars = llvm::map_to_vector(
        vectors, [&](llvm::Value *vector) { return builder.CreateExtractElement(vector, lane); });
    result = builder.CreateInsertElement(result, emitMath(function, scalars), lane);
  }
  return result;
}

llvm::Value *Emitter::emitScratch(kernel::ScratchOp scratch) {
  llvm::Value *first = builder.CreateGEP(builder.getInt8Ty(), emitAddress(get(scratch.getPool())),
                                         get(scratch.getOffset()));
  llvm::Value *slot = builder.getInt64(0);
  auto getSlotAddress = [&] {
    return builder.CreateGEP(builder.getInt8Ty(), first,
                             builder.CreateMul(slot, get(scratch.getBytes())));
  };
  auto toInteger = [&](llvm::Value *address) {
    return builder.CreatePtrToInt(address, builder.getInt64Ty());
  };
  // Each round steps past the slot if it is taken, and there are as many rounds as can be taken.
  for (size_t round = 0; round < scratch.getLive().size(); ++round) {
    llvm::Value *taken = builder.getFalse(), *address = toInteger(getSlotAddress());
    for (llvm::Value *live : get(scratch.getLive()))
      taken = builder.CreateOr(builder.CreateICmpEQ(address, toInteger(emitAddress(live))), taken);
    slot = builder.CreateAdd(slot, builder.CreateZExt(taken, builder.getInt64Ty()));
  }
  return emitBufferAt(getSlotAddress(), slot, scratch.getLive().size() + 1);
}

llvm::Value *Emitter::emitValue(Operation *op) {
  llvm::Type *type = convert(op->getResult(0).getType());
  return llvm::TypeSwitch<Operation *, llvm::Value *>(op)
      .Case([&](kernel::MathOp math) {
        return emitMath(math.getFunction(), get(math.getArguments()));
      })
      .Case([&](kernel::AddressOp address) { return emitAddress(get(address.getBuffer())); })
      .Case([&](kernel::AdvanceOp advance) {
        return builder.CreateGEP(builder.getInt8Ty(), get(advance.getBase()),
                                 get(advance.getBytes()));
      })
      .Case([&](kernel::ScratchOp scratch) { return emitScratch(scratch); })
      .Case([&](kernel::ReserveOp reserve) {
        return emitBufferAt(addVariable(convert(reserve)), builder.getInt64(0), 1);
      })
      .Case([&](kernel::AtomicOp atomic) -> llvm::Value * {
        if (atomic.getFunction() == "fadd")
          return emitSumByExchange(atomic);
        auto function = llvm::AtomicRMWInst::FIRST_BINOP;
        while (function != llvm::AtomicRMWInst::BAD_BINOP &&
               llvm::AtomicRMWInst::getOperationName(function) != atomic.getFunction())
          function = static_cast<llvm::AtomicRMWInst::BinOp>(function + 1);
        return builder.CreateAtomicRMW(
            function, emitElementAddress(atomic.getBase(), atomic.getOffset(), atomic.getType()),
            get(atomic.getValue()), getAlignment(atomic.getType()),
            llvm::AtomicOrdering::Monotonic);
      })
      .Case([&](kernel::LoadOp load) {
        return builder.CreateAlignedLoad(
            type, emitElementAddress(load.getBase(), load.getOffset(), load.getType()),
            getAlignment(load.getType()));
      })
      .Case([&](kernel::CompareExchangeOp exchange) {
        llvm::Value *outcome = builder.CreateAtomicCmpXchg(
            emitElementAddress(exchange.getBase(), exchange.getOffset(), exchange.getType()),
            get(exchange.getExpected()), get(exchange.getDesired()),
            getAlignment(exchange.getType()), llvm::AtomicOrdering::Monotonic,
            llvm::AtomicOrdering::Monotonic);
        return builder.CreateExtractValue(outcome, 0);
      })
      .Default(
          [&](Operation *) { return emitArithmetic(builder, op, get(op->getOperands()), type); });
}

void Emitter::emit(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || emitOwn(op))
    return;
  llvm::TypeSwitch<Operation *>(op)
      .Case<scf::IfOp, scf::ForOp, scf::WhileOp>([&](auto structured) { emit(structured); })
      .Case([&](kernel::StoreOp store) { emitStore(store); })
      .Case([&](kernel::CheckOp check) {
        emitUnlikely(builder.CreateNot(get(check.getCondition())), [&] { emitFailure(check); });
      })
      .Default([&](Operation *) {
        if (llvm::Value *value = op->getNumResults() == 1 ? emitValue(op) : nullptr)
          return bind(op->getResults(), value);
        op->emitOpError("has no translation to LLVM IR");
        hasFailed = true;
        for (Value result : op->getResults())
          bind(result, llvm::PoisonValue::get(convert(result.getType())));
      });
}

Emitter::Values Emitter::emitBlock(Block &block) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      emit(&op);
  return block.empty() || !block.back().hasTrait<OpTrait::IsTerminator>()
             ? Values()
             : get(block.back().getOperands());
}

llvm::Value *Emitter::emitInstruction(StringRef function, ArrayRef<llvm::Value *> arguments) {
  auto instruction = llvm::StringSwitch<llvm::Intrinsic::ID>(function)
                         .Case("ceil", llvm::Intrinsic::ceil)
                         .Case("copysign", llvm::Intrinsic::copysign)
                         .Case("fabs", llvm::Intrinsic::fabs)
                         .Case("floor", llvm::Intrinsic::floor)
                         .Case("fma", llvm::Intrinsic::fma)
                         .Case("rint", llvm::Intrinsic::rint)
                         .Case("sqrt", llvm::Intrinsic::sqrt)
                         .Case("trunc", llvm::Intrinsic::trunc)
                         .Default(llvm::Intrinsic::not_intrinsic);
  if (instruction == llvm::Intrinsic::not_intrinsic)
    return nullptr;
  return builder.CreateIntrinsic(instruction, arguments.front()->getType(), arguments);
}
