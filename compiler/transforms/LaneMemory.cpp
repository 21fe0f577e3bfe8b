#include "compiler/transforms/Lanes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace dpex;

Value Lanes::getLowestOffset(Value offset) {
  return getLane(offset, shapes.get(offset).step == 1 ? 0 : lanes - 1);
}

Value Lanes::orderLike(Value offset, Value vector) {
  if (shapes.get(offset).step == 1)
    return vector;
  return builder.create<vector::ShuffleOp>(vector, vector,
                                           llvm::to_vector(llvm::reverse(llvm::seq(lanes))));
}

Value Lanes::getPosition(Value base, Value offset, int64_t lane) {
  Value position = getLane(offset, lane);
  if (!shapes.getOwnElement(base))
    return position;
  return builder.createOrFold<arith::AddIOp>(
      builder.createOrFold<arith::MulIOp>(position, constant(lanes)), constant(lane));
}

Value Lanes::chooseByMask(Type type, function_ref<Value()> whole, function_ref<Value()> byLane) {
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

/// SPIR-V has neither gathers nor masked loads.
Value Lanes::loadByLane(kernel::LoadOp load) {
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

void Lanes::build(kernel::LoadOp load) {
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

void Lanes::build(kernel::StoreOp store) {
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

void Lanes::storeByLane(kernel::StoreOp store) {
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

void Lanes::buildOwnMemory(Operation *op) {
  Type element = shapes.getOwnElement(op->getResult(0));
  auto reserve = dyn_cast<kernel::ReserveOp>(op);
  int64_t bytes = reserve ? static_cast<int64_t>(reserve.getCount()) *
                                array::getElementBytes(reserve.getElementType())
                          : LaneShapes::maxOwnBytes;
  Value buffer =
      builder.create<kernel::ReserveOp>(bytes / array::getElementBytes(element) * lanes, element);
  mapping.map(op->getResult(0), buffer);
}
