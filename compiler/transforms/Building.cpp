#include "compiler/transforms/Building.h"

#include "compiler/analysis/Scopes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace dpex;

Value dpex::constant(ImplicitLocOpBuilder &builder, int64_t value) {
  return builder.create<arith::ConstantIndexOp>(value);
}

Value dpex::divideUp(ImplicitLocOpBuilder &builder, Value dividend, Value divisor) {
  Value slack = builder.createOrFold<arith::SubIOp>(divisor, constant(builder, 1));
  return builder.createOrFold<arith::DivUIOp>(builder.createOrFold<arith::AddIOp>(dividend, slack),
                                              divisor);
}

Value dpex::roundUp(ImplicitLocOpBuilder &builder, Value count, Value grain) {
  return multiply(builder, divideUp(builder, count, grain), grain);
}

Value dpex::multiply(ImplicitLocOpBuilder &builder, Value first, ValueRange others) {
  for (Value other : others)
    first = builder.createOrFold<arith::MulIOp>(first, other);
  return first;
}

Value dpex::minimum(ImplicitLocOpBuilder &builder, Value left, Value right) {
  return builder.createOrFold<arith::MinSIOp>(left, right);
}

Value dpex::maximum(ImplicitLocOpBuilder &builder, Value left, Value right) {
  return builder.createOrFold<arith::MaxSIOp>(left, right);
}

Value dpex::isAtLeast(ImplicitLocOpBuilder &builder, Value left, Value right) {
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge, left, right);
}

Value dpex::buildTripCount(ImplicitLocOpBuilder &builder, scf::ForOp loop) {
  Value first = loop.getLowerBound();
  return builder.createOrFold<arith::SubIOp>(maximum(builder, loop.getUpperBound(), first), first);
}

Span dpex::buildPartOf(ImplicitLocOpBuilder &builder, Value whole, Value length, Value number) {
  Value first = multiply(builder, number, length);
  return {first, minimum(builder, builder.create<arith::SubIOp>(whole, first), length)};
}

Value dpex::buildBlockWidth(ImplicitLocOpBuilder &builder, Value columns) {
  Value share = divideUp(builder, columns, builder.create<kernel::ComputeUnitsOp>());
  Value wholeVectors = constant(builder, 64);
  Value width = roundUp(builder, share, wholeVectors);
  return maximum(builder, minimum(builder, width, constant(builder, maxBlockWidth)), wholeVectors);
}

scf::ForOp dpex::startFor(ImplicitLocOpBuilder &builder, Value count) {
  Value first = constant(builder, 0), step = constant(builder, 1);
  auto loop = builder.create<scf::ForOp>(first, count, step);
  builder.setInsertionPointToStart(loop.getBody());
  return loop;
}

array::MapOp dpex::startMap(ImplicitLocOpBuilder &builder, ValueRange sizes) {
  auto map = builder.create<array::MapOp>(sizes);
  builder.setInsertionPointToStart(map.getBody());
  builder.setInsertionPoint(builder.create<array::YieldOp>(ValueRange()));
  return map;
}

Value dpex::getVolume(ImplicitLocOpBuilder &builder, array::MapOp map) {
  return multiply(builder, constant(builder, 1), map.getSizes());
}

void dpex::reserve(array::AllocOp alloc, bool shared) {
  int64_t count = std::max<int64_t>(alloc.getConstantCount().value_or(0), 1);
  alloc.replaceAllUsesWith(
      OpBuilder(alloc)
          .create<kernel::ReserveOp>(alloc.getLoc(), count, alloc.getElementType(), shared)
          .getResult());
  alloc.erase();
}

SmallVector<Value> dpex::buildStrides(ImplicitLocOpBuilder &builder, ValueRange sizes, Value last) {
  SmallVector<Value> strides(sizes.size(), last);
  for (size_t axis = sizes.size(); axis-- > 1;)
    strides[axis - 1] = multiply(builder, strides[axis], sizes[axis]);
  return strides;
}

Value dpex::allocateArray(ImplicitLocOpBuilder &builder, Type elementType, ValueRange sizes) {
  Value buffer = builder.create<array::AllocOp>(elementType, sizes);
  Value offset = constant(builder, 0);
  SmallVector<Value> strides = buildStrides(builder, sizes, constant(builder, 1));
  return builder.create<array::ViewOp>(builder.getType<array::ViewType>(sizes.size(), elementType),
                                       buffer, offset, sizes, strides);
}

array::MapOp dpex::wrapInMap(array::MapOp map, ValueRange sizes) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  auto outer = builder.create<array::MapOp>(sizes, map.getIdentities());
  outer.setOrdered(map.getOrdered());
  outer.setCold(map.getCold());
  outer->setDiscardableAttrs(map->getDiscardableAttrDictionary());
  IRMapping mapping;
  map.getCombine().cloneInto(&outer.getCombine(), mapping);
  map.replaceAllUsesWith(outer);
  map->moveBefore(outer.getBody(), outer.getBody()->end());
  builder.setInsertionPointAfter(map);
  builder.create<array::YieldOp>(map.getResults());
  return outer;
}

void dpex::shiftIndex(array::MapOp map, unsigned axis, Value start) {
  Value index = map.getIndices()[axis];
  auto shifted =
      OpBuilder::atBlockBegin(map.getBody()).create<arith::AddIOp>(map.getLoc(), index, start);
  index.replaceAllUsesExcept(shifted, shifted);
}

void dpex::narrowAxis(array::MapOp map, unsigned axis, Span span) {
  map.getSizesMutable()[axis].set(span.count);
  shiftIndex(map, axis, span.first);
}

void dpex::fixLeadingAxes(array::MapOp map, ValueRange indices) {
  for (auto [own, fixed] : llvm::zip(map.getIndices(), indices))
    own.replaceAllUsesWith(fixed);
  map.getBody()->eraseArguments(0, indices.size());
  map.getSizesMutable().erase(0, indices.size());
}

array::MapOp dpex::buildReductionOf(ImplicitLocOpBuilder &builder, array::MapOp map,
                                    ValueRange views, Value count,
                                    function_ref<Value(Value)> buildPosition) {
  auto total = builder.create<array::MapOp>(count, map.getIdentities());
  total.setOrdered(true);
  IRMapping mapping;
  map.getCombine().cloneInto(&total.getCombine(), mapping);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(total.getBody());
  Value index = total.getIndices().front();
  Value position = buildPosition ? buildPosition(index) : index;
  builder.create<array::YieldOp>(llvm::map_to_vector(
      views, [&](Value view) -> Value { return builder.create<array::LoadOp>(view, position); }));
  return total;
}

SmallVector<Value> dpex::cloneBody(OpBuilder &builder, Block &body, IRMapping &mapping) {
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(body.getTerminator()->getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

void dpex::cloneWithInputs(OpBuilder &builder, Operation *op, IRMapping &mapping) {
  llvm::SetVector<Value> slice = getInputSlice(op, op->getParentOp());
  for (Operation &other : *op->getBlock())
    if (&other == op ||
        llvm::any_of(other.getResults(), [&](Value result) { return slice.contains(result); }))
      builder.clone(other, mapping);
}

kernel::LaunchOp dpex::startLaunch(ImplicitLocOpBuilder &builder, StringAttr name, Value groups,
                                   int64_t groupSize) {
  auto launch =
      builder.create<kernel::LaunchOp>(name, groups, Value(), builder.getI64IntegerAttr(groupSize));
  launch.getRegion().emplaceBlock().addArgument(builder.getIndexType(), launch.getLoc());
  return launch;
}
