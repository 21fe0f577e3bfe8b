#include "compiler/transforms/Vectorizer.h"

#include "compiler/analysis/Cost.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace dpex;

/// Pure work that costs more than this is worth a test of whether any lane wants it.
static constexpr int64_t minSkippedCost = 16;

static int64_t getLanes(Value vector) { return cast<VectorType>(vector.getType()).getDimSize(0); }

Value dpex::buildSplat(ImplicitLocOpBuilder &builder, Value scalar, int64_t lanes) {
  return builder.createOrFold<vector::SplatOp>(scalar, VectorType::get(lanes, scalar.getType()));
}

static Value buildWidened(ImplicitLocOpBuilder &builder, Operation *op, ValueRange vectors,
                          int64_t lanes) {
  Operation *wide = builder.clone(*op);
  wide->setOperands(vectors);
  wide->getResult(0).setType(VectorType::get(lanes, op->getResult(0).getType()));
  return wide->getResult(0);
}

/// The lanes from `first` on, or the one lane if `count` is one.
static Value buildPart(ImplicitLocOpBuilder &builder, Value vector, int64_t first, int64_t count) {
  if (count == 1)
    return builder.create<vector::ExtractElementOp>(vector,
                                                    builder.create<arith::ConstantIndexOp>(first));
  return builder.create<vector::ShuffleOp>(vector, vector,
                                           llvm::to_vector(llvm::seq(first, first + count)));
}

SmallVector<Value> dpex::buildVectorCombine(ImplicitLocOpBuilder &builder, array::MapOp map,
                                            ValueRange left, ValueRange right) {
  if (left.empty() || !isa<VectorType>(left.front().getType()))
    return map.buildCombine(builder, left, right);
  int64_t lanes = getLanes(left.front());
  Block &block = map.getCombine().front();
  IRMapping mapping;
  mapping.map(block.getArguments().take_front(left.size()), left);
  mapping.map(block.getArguments().take_back(right.size()), right);
  auto getVectors = [&](Operation &op) {
    return llvm::map_to_vector(op.getOperands(), [&](Value operand) {
      Value value = mapping.lookupOrDefault(operand);
      return isa<VectorType>(value.getType()) ? value : buildSplat(builder, value, lanes);
    });
  };
  for (Operation &op : block.without_terminator()) {
    if (op.getNumOperands() == 0)
      builder.clone(op, mapping);
    else
      mapping.map(op.getResult(0), buildWidened(builder, &op, getVectors(op), lanes));
  }
  return getVectors(*block.getTerminator());
}

SmallVector<Value> dpex::buildHorizontalCombine(ImplicitLocOpBuilder &builder, array::MapOp map,
                                                ValueRange vectors) {
  SmallVector<Value> values(vectors);
  for (int64_t half = values.empty() ? 0 : getLanes(values.front()) / 2; half > 0; half /= 2) {
    auto getParts = [&](int64_t first) {
      return llvm::map_to_vector(
          values, [&](Value value) { return buildPart(builder, value, first, half); });
    };
    SmallVector<Value> low = getParts(0), high = getParts(half);
    values = buildVectorCombine(builder, map, low, high);
  }
  return values;
}

namespace {

class Vectorizer {
public:
  Vectorizer(ImplicitLocOpBuilder &builder, const LaneShapes &shapes, int64_t lanes)
      : builder(builder), shapes(shapes), lanes(lanes) {}

  SmallVector<Value> buildBody(Block &body, Value first);

private:
  void build(Block &block);
  void buildArithmetic(Operation *op);
  void buildLinear(Operation *op);
  void build(kernel::LoadOp load);
  void build(kernel::StoreOp store);
  void build(kernel::CheckOp check);
  void build(scf::ForOp loop);
  void build(scf::WhileOp loop);
  void buildOwnMemory(Operation *op);
  void buildInTurns(Operation *op);
  SmallVector<Value> buildSide(Block &block, Value taken, ValueRange results);
  void buildUniformBranch(scf::IfOp branch);
  void buildDivergentBranch(scf::IfOp branch);

  Value getVector(Value value);
  Value getLane(Value value, int64_t lane);
  Value getStep(Value value) { return steps.contains(value) ? steps.lookup(value) : constant(0); }
  /// Each value, in the form that its counterpart in `models` has.
  SmallVector<Value> getLike(ValueRange values, ValueRange models);
  Value getLowestOffset(Value offset);
  Value orderLike(Value offset, Value vector);
  Value negate(Value vector);
  Value any(Value vector);
  Value zeros(Type type) {
    return builder.create<arith::ConstantOp>(builder.getZeroAttr(VectorType::get(lanes, type)));
  }
  /// Where a lane's element is. Memory that each lane has for itself is interleaved.
  Value getPosition(Value base, Value offset, int64_t lane);
  /// Runs `whole` if no lane is masked off, and `byLane` otherwise.
  Value chooseByMask(Type type, function_ref<Value()> whole, function_ref<Value()> byLane);
  Value loadByLane(kernel::LoadOp load);
  void storeByLane(kernel::StoreOp store);
  Value constant(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }

  ImplicitLocOpBuilder &builder;
  const LaneShapes &shapes;
  int64_t lanes;
  /// A uniform value, the first lane of a linear one, or the vector of a varying one.
  IRMapping mapping;
  llvm::DenseMap<Value, Value> steps;
  /// The lanes that are running, or null for all. Wherever that matters, there is at least one.
  Value mask;
};

} // namespace

Value Vectorizer::getVector(Value value) {
  LaneShape shape = shapes.get(value);
  if (shape.isVarying())
    return mapping.lookup(value);
  Value first = buildSplat(builder, mapping.lookupOrDefault(value), lanes);
  if (shape.isUniform())
    return first;
  Value numbers = builder.create<arith::ConstantOp>(
      builder.getIndexVectorAttr(llvm::to_vector(llvm::seq(lanes))));
  return builder.create<arith::AddIOp>(
      first,
      builder.createOrFold<arith::MulIOp>(numbers, buildSplat(builder, getStep(value), lanes)));
}

Value Vectorizer::getLane(Value value, int64_t lane) {
  if (shapes.get(value).isVarying())
    return buildPart(builder, mapping.lookup(value), lane, 1);
  if (shapes.get(value).isUniform())
    return mapping.lookupOrDefault(value);
  return builder.createOrFold<arith::AddIOp>(
      mapping.lookup(value), builder.createOrFold<arith::MulIOp>(getStep(value), constant(lane)));
}

SmallVector<Value> Vectorizer::getLike(ValueRange values, ValueRange models) {
  SmallVector<Value> result;
  for (auto [value, model] : llvm::zip_equal(values, models))
    result.push_back(shapes.get(model).isVarying() ? getVector(value)
                                                   : mapping.lookupOrDefault(value));
  return result;
}

Value Vectorizer::getLowestOffset(Value offset) {
  return getLane(offset, shapes.get(offset).step == 1 ? 0 : lanes - 1);
}

Value Vectorizer::orderLike(Value offset, Value vector) {
  if (shapes.get(offset).step == 1)
    return vector;
  return builder.create<vector::ShuffleOp>(vector, vector,
                                           llvm::to_vector(llvm::reverse(llvm::seq(lanes))));
}

Value Vectorizer::negate(Value vector) {
  Value yes = builder.create<arith::ConstantIntOp>(1, 1);
  return builder.create<arith::XOrIOp>(vector, buildSplat(builder, yes, lanes));
}

Value Vectorizer::any(Value vector) {
  return builder.create<vector::ReductionOp>(vector::CombiningKind::OR, vector);
}

Value Vectorizer::getPosition(Value base, Value offset, int64_t lane) {
  Value position = getLane(offset, lane);
  if (!shapes.getOwnElement(base))
    return position;
  return builder.createOrFold<arith::AddIOp>(
      builder.createOrFold<arith::MulIOp>(position, constant(lanes)), constant(lane));
}

Value Vectorizer::chooseByMask(Type type, function_ref<Value()> whole,
                               function_ref<Value()> byLane) {
  if (!mask)
    return whole();
  auto branch = builder.create<scf::IfOp>(type ? TypeRange(type) : TypeRange(), any(negate(mask)));
  OpBuilder::InsertionGuard guard(builder);
  for (auto [region, buildWay] : llvm::zip_equal(branch.getRegions(), std::array{byLane, whole})) {
    builder.createBlock(region);
    Value result = buildWay();
    builder.create<scf::YieldOp>(result ? ValueRange(result) : ValueRange());
  }
  return type ? branch.getResult(0) : Value();
}

void Vectorizer::buildLinear(Operation *op) {
  Value left = op->getOperand(0), right = op->getOperand(1), result = op->getResult(0);
  builder.clone(*op, mapping);
  Value step;
  if (std::optional<int64_t> known = shapes.get(result).step)
    step = constant(*known);
  else if (isa<arith::AddIOp>(op))
    step = builder.createOrFold<arith::AddIOp>(getStep(left), getStep(right));
  else if (isa<arith::SubIOp>(op))
    step = builder.createOrFold<arith::SubIOp>(getStep(left), getStep(right));
  else if (shapes.get(left).isUniform())
    step = builder.createOrFold<arith::MulIOp>(mapping.lookupOrDefault(left), getStep(right));
  else
    step = builder.createOrFold<arith::MulIOp>(mapping.lookupOrDefault(right), getStep(left));
  steps[result] = step;
}

void Vectorizer::buildArithmetic(Operation *op) {
  LaneShape shape = shapes.get(op->getResult(0));
  if (shape.isUniform()) {
    builder.clone(*op, mapping);
  } else if (shape.isVarying()) {
    auto vectors = llvm::map_to_vector(op->getOperands(), [&](Value v) { return getVector(v); });
    mapping.map(op->getResult(0), buildWidened(builder, op, vectors, lanes));
  } else {
    buildLinear(op);
  }
}

/// SPIR-V has neither gathers nor masked loads.
Value Vectorizer::loadByLane(kernel::LoadOp load) {
  Value base = mapping.lookupOrDefault(load.getBase()), vector = zeros(load.getType());
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Value position = getPosition(load.getBase(), load.getOffset(), lane), number = constant(lane);
    auto insert = [&](OpBuilder &nested, Location loc) -> Value {
      Value element = nested.create<kernel::LoadOp>(loc, load.getType(), base, position);
      return nested.create<vector::InsertElementOp>(loc, element, vector, number);
    };
    if (!mask) {
      vector = insert(builder, builder.getLoc());
      continue;
    }
    auto guarded = builder.create<scf::IfOp>(
        buildPart(builder, mask, lane, 1),
        [&](OpBuilder &nested, Location loc) {
          nested.create<scf::YieldOp>(loc, insert(nested, loc));
        },
        [&](OpBuilder &nested, Location loc) { nested.create<scf::YieldOp>(loc, vector); });
    vector = guarded.getResult(0);
  }
  return vector;
}

void Vectorizer::build(kernel::LoadOp load) {
  if (shapes.get(load).isUniform()) {
    builder.clone(*load, mapping);
    return;
  }
  Value base = mapping.lookupOrDefault(load.getBase()), offset = load.getOffset(), vector;
  auto type = VectorType::get(lanes, load.getType());
  auto whole = [&] {
    return orderLike(offset, builder.create<kernel::LoadOp>(type, base, getLowestOffset(offset)));
  };
  bool isOwn = static_cast<bool>(shapes.getOwnElement(load.getBase()));
  if (isOwn && shapes.get(offset).isUniform())
    vector = builder.create<kernel::LoadOp>(type, base, getPosition(load.getBase(), offset, 0));
  else if (!isOwn && shapes.get(offset).isContiguous())
    vector = chooseByMask(type, whole, [&] { return loadByLane(load); });
  else
    vector = loadByLane(load);
  mapping.map(load.getResult(), vector);
}

void Vectorizer::build(kernel::StoreOp store) {
  Value base = mapping.lookupOrDefault(store.getBase()), offset = store.getOffset();
  auto whole = [&] {
    Value vector = orderLike(offset, getVector(store.getValue()));
    builder.create<kernel::StoreOp>(vector, base, getLowestOffset(offset));
    return Value();
  };
  bool isOwn = static_cast<bool>(shapes.getOwnElement(store.getBase()));
  if (isOwn && shapes.get(offset).isUniform()) {
    Value vector = getVector(store.getValue()), first = getPosition(store.getBase(), offset, 0);
    if (mask)
      vector = builder.create<arith::SelectOp>(
          mask, vector, builder.create<kernel::LoadOp>(vector.getType(), base, first));
    builder.create<kernel::StoreOp>(vector, base, first);
  } else if (!isOwn && shapes.get(offset).isContiguous()) {
    chooseByMask(nullptr, whole, [&] {
      storeByLane(store);
      return Value();
    });
  } else {
    storeByLane(store);
  }
}

void Vectorizer::storeByLane(kernel::StoreOp store) {
  Value base = mapping.lookupOrDefault(store.getBase());
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Value value = getLane(store.getValue(), lane),
          position = getPosition(store.getBase(), store.getOffset(), lane);
    OpBuilder inside = builder;
    if (mask)
      inside =
          builder.create<scf::IfOp>(buildPart(builder, mask, lane, 1), /*withElseRegion=*/false)
              .getThenBodyBuilder();
    inside.create<kernel::StoreOp>(store.getLoc(), value, base, position);
  }
}

void Vectorizer::build(kernel::CheckOp check) {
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

void Vectorizer::build(scf::ForOp loop) {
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

void Vectorizer::buildUniformBranch(scf::IfOp branch) {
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
void Vectorizer::build(scf::WhileOp loop) {
  Value outer = mask, all = negate(zeros(builder.getI1Type()));
  SmallVector<Value> passed = {outer ? outer : all};
  for (Type type : loop.getResultTypes())
    passed.push_back(zeros(type));
  SmallVector<Value> first = passed;
  first.append(getLike(loop.getInits(), loop.getBeforeArguments()));
  auto nothing = [](OpBuilder &, Location, ValueRange) {};
  auto wide = builder.create<scf::WhileOp>(ValueRange(passed).getTypes(), first, nothing, nothing);
  OpBuilder::InsertionGuard guard(builder);

  builder.setInsertionPointToEnd(wide.getBeforeBody());
  ValueRange before = wide.getBeforeArguments();
  mask = before.front();
  mapping.map(loop.getBeforeArguments(), before.drop_front(passed.size()));
  build(*loop.getBeforeBody());
  passed = {builder.create<arith::AndIOp>(mask, getVector(loop.getConditionOp().getCondition()))};
  for (auto [value, kept] : llvm::zip(loop.getConditionOp().getArgs(), before.drop_front()))
    passed.push_back(builder.create<arith::SelectOp>(mask, getVector(value), kept));
  builder.create<scf::ConditionOp>(any(passed.front()), passed);

  builder.setInsertionPointToEnd(wide.getAfterBody());
  SmallVector<Value> next(wide.getAfterArguments());
  mask = next.front();
  mapping.map(loop.getAfterArguments(), wide.getAfterArguments().drop_front());
  build(*loop.getAfterBody());
  next.append(getLike(loop.getYieldOp().getOperands(), loop.getBeforeArguments()));
  builder.create<scf::YieldOp>(next);
  mapping.map(loop.getResults(), wide.getResults().drop_front());
  mask = outer;
}

void Vectorizer::buildOwnMemory(Operation *op) {
  Type element = shapes.getOwnElement(op->getResult(0));
  auto reserve = dyn_cast<kernel::ReserveOp>(op);
  int64_t bytes = reserve ? static_cast<int64_t>(reserve.getCount()) *
                                array::getElementBytes(reserve.getElementType())
                          : LaneShapes::maxOwnBytes;
  Value buffer =
      builder.create<kernel::ReserveOp>(bytes / array::getElementBytes(element) * lanes, element);
  mapping.map(op->getResult(0), buffer);
}

void Vectorizer::buildInTurns(Operation *op) {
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
    if (!shapes.getOwnElement(base) || isDefinedInside(base, op))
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
SmallVector<Value> Vectorizer::buildSide(Block &block, Value taken, ValueRange results) {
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

void Vectorizer::buildDivergentBranch(scf::IfOp branch) {
  Value condition = getVector(branch.getCondition());
  SmallVector<Value> ifTrue = buildSide(*branch.thenBlock(), condition, branch.getResults()),
                     ifFalse;
  if (branch.elseBlock())
    ifFalse = buildSide(*branch.elseBlock(), negate(condition), branch.getResults());
  for (auto [result, yes, no] : llvm::zip_equal(branch.getResults(), ifTrue, ifFalse))
    mapping.map(result, builder.create<arith::SelectOp>(condition, yes, no).getResult());
}

void Vectorizer::build(Block &block) {
  for (Operation &op : block.without_terminator()) {
    builder.setLoc(op.getLoc());
    if (shapes.takesTurns(&op)) {
      buildInTurns(&op);
      continue;
    }
    llvm::TypeSwitch<Operation *>(&op)
        .Case<kernel::LoadOp, kernel::StoreOp, kernel::CheckOp, scf::ForOp, scf::WhileOp>(
            [&](auto known) { build(known); })
        .Case<kernel::ReserveOp, kernel::ScratchOp>([&](Operation *own) { buildOwnMemory(own); })
        .Case([&](scf::IfOp branch) {
          if (!shapes.get(branch.getCondition()).isUniform())
            buildDivergentBranch(branch);
          else
            buildUniformBranch(branch);
        })
        .Default([&](Operation *other) { buildArithmetic(other); });
  }
}

SmallVector<Value> Vectorizer::buildBody(Block &body, Value first) {
  mapping.map(body.getArgument(0), first);
  steps[body.getArgument(0)] = constant(1);
  build(body);
  return llvm::map_to_vector(body.getTerminator()->getOperands(),
                             [&](Value value) { return getVector(value); });
}

SmallVector<Value> dpex::buildVectorBody(ImplicitLocOpBuilder &builder, array::MapOp map,
                                         const LaneShapes &shapes, int64_t lanes, Value first) {
  return Vectorizer(builder, shapes, lanes).buildBody(*map.getBody(), first);
}
