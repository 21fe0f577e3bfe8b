#include "compiler/transforms/Vectorizer.h"

#include "compiler/transforms/Lanes.h"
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

Value dpex::buildPart(ImplicitLocOpBuilder &builder, Value vector, int64_t first, int64_t count) {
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

Value Lanes::getVector(Value value) {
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

Value Lanes::getLane(Value value, int64_t lane) {
  if (shapes.get(value).isVarying())
    return buildPart(builder, mapping.lookup(value), lane, 1);
  if (shapes.get(value).isUniform())
    return mapping.lookupOrDefault(value);
  return builder.createOrFold<arith::AddIOp>(
      mapping.lookup(value), builder.createOrFold<arith::MulIOp>(getStep(value), constant(lane)));
}

SmallVector<Value> Lanes::getLike(ValueRange values, ValueRange models) {
  SmallVector<Value> result;
  for (auto [value, model] : llvm::zip_equal(values, models))
    result.push_back(shapes.get(model).isVarying() ? getVector(value)
                                                   : mapping.lookupOrDefault(value));
  return result;
}

Value Lanes::negate(Value vector) {
  Value yes = builder.create<arith::ConstantIntOp>(1, 1);
  return builder.create<arith::XOrIOp>(vector, buildSplat(builder, yes, lanes));
}

Value Lanes::any(Value vector) {
  return builder.create<vector::ReductionOp>(vector::CombiningKind::OR, vector);
}

void Lanes::buildLinear(Operation *op) {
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

void Lanes::buildArithmetic(Operation *op) {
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

void Lanes::build(Block &block) {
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

SmallVector<Value> Lanes::buildBody(Block &body, Value first) {
  mapping.map(body.getArgument(0), first);
  steps[body.getArgument(0)] = constant(1);
  build(body);
  return llvm::map_to_vector(body.getTerminator()->getOperands(),
                             [&](Value value) { return getVector(value); });
}

SmallVector<Value> dpex::buildVectorBody(ImplicitLocOpBuilder &builder, array::MapOp map,
                                         const LaneShapes &shapes, int64_t lanes, Value first) {
  return Lanes(builder, shapes, lanes).buildBody(*map.getBody(), first);
}
