#include "compiler/analysis/Cost.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Lanes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace dpex;

/// Pure work that costs more than this is worth a test of whether any lane wants it.
static constexpr int64_t minSkippedCost = 16;

void Lanes::build(kernel::CheckOp check) {
  auto isUniform = [&](Value value) { return shapes.get(value).isUniform(); };
  if (llvm::all_of(check->getOperands(), isUniform)) {
    builder.clone(*check, mapping);
    return;
  }
  Value passes = getVector(check.getCondition());
  if (mask)
    passes = builder.create<arith::OrIOp>(passes, negate(mask));
  Value someFail = any(negate(passes));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(
      builder.create<scf::IfOp>(someFail, /*withElseRegion=*/false).thenBlock());
  Value bytes = builder.create<arith::ExtSIOp>(VectorType::get(lanes, builder.getI8Type()), passes);
  Value zero = builder.create<arith::ConstantIntOp>(0, 8);
  auto vectors = llvm::map_to_vector(check.getValues(), [&](Value v) { return getVector(v); });
  auto search = builder.create<scf::ForOp>(constant(0), constant(lanes), constant(1));
  builder.setInsertionPointToStart(search.getBody());
  auto extract = [&](Value vector) -> Value {
    return builder.create<vector::ExtractElementOp>(vector, search.getInductionVar());
  };
  Value holds = builder.create<arith::CmpIOp>(arith::CmpIPredicate::ne, extract(bytes), zero);
  builder.create<kernel::CheckOp>(holds, check.getException(), check.getMessage(),
                                  llvm::map_to_vector(vectors, extract));
}

void Lanes::build(scf::ForOp loop) {
  auto wide = builder.create<scf::ForOp>(
      mapping.lookupOrDefault(loop.getLowerBound()), mapping.lookupOrDefault(loop.getUpperBound()),
      mapping.lookupOrDefault(loop.getStep()), getLike(loop.getInitArgs(), loop.getResults()),
      [](OpBuilder &, Location, Value, ValueRange) {});
  mapping.map(loop.getBody()->getArguments(), wide.getBody()->getArguments());
  mapping.map(loop.getResults(), wide.getResults());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(wide.getBody());
  build(*loop.getBody());
  builder.create<scf::YieldOp>(getLike(loop.getYieldedValues(), loop.getResults()));
}

void Lanes::buildUniformBranch(scf::IfOp branch) {
  auto types = llvm::map_to_vector(branch.getResults(), [&](Value result) -> Type {
    return shapes.get(result).isVarying() ? VectorType::get(lanes, result.getType())
                                          : result.getType();
  });
  auto wide = builder.create<scf::IfOp>(types, mapping.lookupOrDefault(branch.getCondition()));
  mapping.map(branch.getResults(), wide.getResults());
  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] : llvm::zip_equal(branch.getRegions(), wide.getRegions()))
    for (Block &block : *from) {
      builder.createBlock(to);
      build(block);
      builder.create<scf::YieldOp>(
          getLike(block.getTerminator()->getOperands(), branch.getResults()));
    }
}

/// The loop carries the lanes that go on, and what those that have ended will give.
void Lanes::build(scf::WhileOp loop) {
  Value outer = mask, all = negate(zeros(builder.getI1Type()));
  SmallVector<Value> passed = {outer ? outer : all};
  for (Type type : loop.getResultTypes())
    passed.push_back(zeros(type));
  SmallVector<Value> first = passed;
  first.append(getLike(loop.getInits(), loop.getBeforeArguments()));
  auto nothing = [](OpBuilder &, Location, ValueRange) {};
  size_t kept = passed.size();
  SmallVector<Type> types(ValueRange(passed).getTypes());
  for (Value argument : loop.getAfterArguments())
    types.push_back(shapes.get(argument).isVarying() ? VectorType::get(lanes, argument.getType())
                                                     : argument.getType());
  auto wide = builder.create<scf::WhileOp>(types, first, nothing, nothing);
  OpBuilder::InsertionGuard guard(builder);

  builder.setInsertionPointToEnd(wide.getBeforeBody());
  ValueRange before = wide.getBeforeArguments();
  mask = before.front();
  mapping.map(loop.getBeforeArguments(), before.drop_front(kept));
  build(*loop.getBeforeBody());
  passed = {builder.create<arith::AndIOp>(mask, getVector(loop.getConditionOp().getCondition()))};
  for (auto [value, old] : llvm::zip(loop.getConditionOp().getArgs(), before.drop_front()))
    passed.push_back(builder.create<arith::SelectOp>(mask, getVector(value), old));
  passed.append(getLike(loop.getConditionOp().getArgs(), loop.getAfterArguments()));
  builder.create<scf::ConditionOp>(any(passed.front()), passed);

  builder.setInsertionPointToEnd(wide.getAfterBody());
  SmallVector<Value> next(wide.getAfterArguments().take_front(kept));
  mask = next.front();
  mapping.map(loop.getAfterArguments(), wide.getAfterArguments().drop_front(kept));
  build(*loop.getAfterBody());
  next.append(getLike(loop.getYieldOp().getOperands(), loop.getBeforeArguments()));
  builder.create<scf::YieldOp>(next);
  mapping.map(loop.getResults(), wide.getResults().take_front(kept).drop_front());
  mask = outer;
}

void Lanes::buildInTurns(Operation *op) {
  IRMapping inTurn;
  SmallVector<std::pair<Value, Value>> vectors;
  // Drivers pick a lane at run time from bytes, and not from bools.
  auto widen = [&](Value vector) -> Value {
    if (!getElementTypeOrSelf(vector).isInteger(1))
      return vector;
    return builder.create<arith::ExtUIOp>(VectorType::get(lanes, builder.getI8Type()), vector);
  };
  auto narrow = [&](Value value, Type type) -> Value {
    return value.getType() == type ? value : builder.create<arith::TruncIOp>(type, value);
  };
  for (Value input : getInputs(op)) {
    if (shapes.get(input).isUniform())
      inTurn.map(input, mapping.lookupOrDefault(input));
    else
      vectors.emplace_back(input, widen(getVector(input)));
  }
  Value running = mask ? widen(mask) : Value();
  auto first =
      llvm::map_to_vector(op->getResultTypes(), [&](Type type) { return widen(zeros(type)); });
  auto turns = builder.create<scf::ForOp>(constant(0), constant(lanes), constant(1), first,
                                          [](OpBuilder &, Location, Value, ValueRange) {});
  builder.setInsertionPointToEnd(turns.getBody());
  Value lane = turns.getInductionVar();
  auto pick = [&](Value vector, Type type) {
    return narrow(builder.create<vector::ExtractElementOp>(vector, lane), type);
  };
  if (running) {
    auto branch =
        builder.create<scf::IfOp>(turns.getResultTypes(), pick(running, builder.getI1Type()));
    builder.create<scf::YieldOp>(branch.getResults());
    builder.createBlock(&branch.getElseRegion());
    builder.create<scf::YieldOp>(turns.getRegionIterArgs());
    builder.createBlock(&branch.getThenRegion());
  }
  for (auto [input, vector] : vectors)
    inTurn.map(input, pick(vector, input.getType()));
  Operation *copy = builder.clone(*op, inTurn);
  op->walk([&](Operation *access) {
    if (!isa<kernel::LoadOp, kernel::StoreOp>(access))
      return;
    Value base = access->getOperand(access->getNumOperands() - 2);
    if (!shapes.getOwnElement(base) ||
        isDefinedInside(base.getDefiningOp<kernel::AddressOp>().getBuffer(), op))
      return;
    ImplicitLocOpBuilder here(access->getLoc(), inTurn.lookup(access));
    OpOperand &offset = inTurn.lookup(access)->getOpOperands().back();
    Value first =
        here.create<arith::MulIOp>(offset.get(), here.create<arith::ConstantIndexOp>(lanes));
    offset.set(here.create<arith::AddIOp>(first, lane));
  });
  SmallVector<Value> next;
  for (auto [result, vector] : llvm::zip_equal(copy->getResults(), turns.getRegionIterArgs())) {
    Value element = result.getType().isInteger(1)
                        ? builder.create<arith::ExtUIOp>(builder.getI8Type(), result)
                        : Value(result);
    next.push_back(builder.create<vector::InsertElementOp>(element, vector, lane));
  }
  builder.create<scf::YieldOp>(next);
  builder.setInsertionPointAfter(turns);
  for (auto [result, vector] : llvm::zip_equal(op->getResults(), turns.getResults()))
    mapping.map(result, narrow(vector, VectorType::get(lanes, result.getType())));
}

/// One side of a divergent branch. It is skipped if no lane takes it, unless it is trivial.
SmallVector<Value> Lanes::buildSide(Block &block, Value taken, ValueRange results) {
  llvm::SaveAndRestore<Value> outer(mask,
                                    mask ? builder.create<arith::AndIOp>(mask, taken) : taken);
  auto buildVectors = [&] {
    build(block);
    return getLike(block.getTerminator()->getOperands(), results);
  };
  if (llvm::all_of(block, [](Operation &op) { return isPure(&op) && op.getNumRegions() == 0; }) &&
      getCost(block) < minSkippedCost)
    return buildVectors();
  auto skipped =
      llvm::map_to_vector(results, [&](Value result) { return zeros(result.getType()); });
  auto branch = builder.create<scf::IfOp>(ValueRange(skipped).getTypes(), any(mask));
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&branch.getElseRegion());
  builder.create<scf::YieldOp>(skipped);
  builder.createBlock(&branch.getThenRegion());
  builder.create<scf::YieldOp>(buildVectors());
  return branch.getResults();
}

void Lanes::buildDivergentBranch(scf::IfOp branch) {
  Value condition = getVector(branch.getCondition());
  SmallVector<Value> ifTrue = buildSide(*branch.thenBlock(), condition, branch.getResults()),
                     ifFalse;
  if (branch.elseBlock())
    ifFalse = buildSide(*branch.elseBlock(), negate(condition), branch.getResults());
  for (auto [result, yes, no] : llvm::zip_equal(branch.getResults(), ifTrue, ifFalse))
    mapping.map(result, builder.create<arith::SelectOp>(condition, yes, no).getResult());
}
