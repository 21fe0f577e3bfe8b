#include "compiler/transforms/Vectorizer.h"

#include "compiler/transforms/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace dpex;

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
  Value constant(int64_t value) { return builder.create<arith::ConstantIndexOp>(value); }

  ImplicitLocOpBuilder &builder;
  const LaneShapes &shapes;
  int64_t lanes;
  /// A uniform value, the first lane of a linear one, or the vector of a varying one.
  IRMapping mapping;
  llvm::DenseMap<Value, Value> steps;
  /// The lanes that are running, or null for all.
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

void Vectorizer::build(kernel::LoadOp load) {
  if (shapes.get(load).isUniform()) {
    builder.clone(*load, mapping);
    return;
  }
  Value base = mapping.lookupOrDefault(load.getBase()), offset = load.getOffset();
  auto type = VectorType::get(lanes, load.getType());
  if (!mask && shapes.get(offset).isContiguous()) {
    Value vector = builder.create<kernel::LoadOp>(type, base, getLowestOffset(offset));
    mapping.map(load.getResult(), orderLike(offset, vector));
    return;
  }
  // SPIR-V has neither gathers nor masked loads.
  Value vector = builder.create<arith::ConstantOp>(builder.getZeroAttr(type));
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Value position = getLane(offset, lane), number = constant(lane);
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
  mapping.map(load.getResult(), vector);
}

void Vectorizer::build(kernel::StoreOp store) {
  Value base = mapping.lookupOrDefault(store.getBase()), offset = store.getOffset();
  if (!mask && shapes.get(offset).isContiguous()) {
    Value vector = orderLike(offset, getVector(store.getValue()));
    builder.create<kernel::StoreOp>(vector, base, getLowestOffset(offset));
    return;
  }
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Value value = getLane(store.getValue(), lane), position = getLane(offset, lane);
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
  if (!mask && llvm::all_of(check->getOperands(), isUniform)) {
    builder.clone(*check, mapping);
    return;
  }
  Value passes = getVector(check.getCondition());
  if (mask)
    passes = builder.create<arith::OrIOp>(passes, negate(mask));
  // As bytes, because drivers shuffle vectors of bools slowly.
  Value bytes = builder.create<arith::ExtSIOp>(VectorType::get(lanes, builder.getI8Type()), passes);
  Value all = bytes;
  for (int64_t half = lanes / 2; half > 0; half /= 2) {
    Value low = buildPart(builder, all, 0, half), high = buildPart(builder, all, half, half);
    all = builder.create<arith::AndIOp>(low, high);
  }
  Value zero = builder.create<arith::ConstantIntOp>(0, 8);
  Value someFail = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, all, zero);

  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(
      builder.create<scf::IfOp>(someFail, /*withElseRegion=*/false).thenBlock());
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

void Vectorizer::buildDivergentBranch(scf::IfOp branch) {
  Value outer = mask, condition = getVector(branch.getCondition());
  auto buildSide = [&](Block *block, Value taken) {
    mask = outer ? builder.create<arith::AndIOp>(outer, taken) : taken;
    build(*block);
    return getLike(block->getTerminator()->getOperands(), branch.getResults());
  };
  SmallVector<Value> ifTrue = buildSide(branch.thenBlock(), condition), ifFalse;
  if (branch.elseBlock())
    ifFalse = buildSide(branch.elseBlock(), negate(condition));
  mask = outer;
  for (auto [result, yes, no] : llvm::zip_equal(branch.getResults(), ifTrue, ifFalse))
    mapping.map(result, builder.create<arith::SelectOp>(condition, yes, no).getResult());
}

void Vectorizer::build(Block &block) {
  for (Operation &op : block.without_terminator()) {
    builder.setLoc(op.getLoc());
    llvm::TypeSwitch<Operation *>(&op)
        .Case<kernel::LoadOp, kernel::StoreOp, kernel::CheckOp, scf::ForOp>(
            [&](auto known) { build(known); })
        .Case([&](scf::IfOp branch) {
          if (mask || !shapes.get(branch.getCondition()).isUniform())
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
