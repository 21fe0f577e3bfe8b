#include "compiler/analysis/Cost.h"
#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Loops.h"

using namespace mlir;
using namespace dpex;
using Kind = arith::AtomicRMWKind;

/// The most that each point of a collapsed nest computes again.
static constexpr int64_t maxRepeatedCost = 4;

static Value buildIdentity(ImplicitLocOpBuilder &builder, Kind kind, Type type) {
  // Adding a positive zero would lose the sign of a negative one.
  if (kind == Kind::addf)
    return builder.create<arith::ConstantOp>(builder.getFloatAttr(type, -0.0));
  if (!type.isIndex())
    return arith::getIdentityValue(kind, type, builder, builder.getLoc());
  TypedAttr word =
      arith::getIdentityValueAttr(kind, builder.getI64Type(), builder, builder.getLoc());
  return constant(builder, cast<IntegerAttr>(word).getInt());
}

static SmallVector<Value> combine(ImplicitLocOpBuilder &builder, ArrayRef<Kind> kinds,
                                  ValueRange left, ValueRange right) {
  SmallVector<Value> totals;
  for (auto [kind, one, other] : llvm::zip_equal(kinds, left, right))
    totals.push_back(arith::getReductionOp(kind, builder, builder.getLoc(), one, other));
  return totals;
}

array::MapOp dpex::turnIntoMap(scf::ForOp loop, ArrayRef<Kind> kinds) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  SmallVector<Value> identities;
  for (auto [kind, type] : llvm::zip_equal(kinds, loop.getResultTypes()))
    identities.push_back(buildIdentity(builder, kind, type));
  Value first = loop.getLowerBound();
  Value count = buildTripCount(builder, loop);
  auto map = builder.create<array::MapOp>(count, identities);
  loop.replaceAllUsesWith(combine(builder, kinds, loop.getInitArgs(), map.getResults()));

  loop.getInductionVar().replaceAllUsesWith(map.getIndices().front());
  for (auto [carried, identity] : llvm::zip_equal(loop.getRegionIterArgs(), identities))
    carried.replaceAllUsesWith(identity);
  Operation *yield = loop.getBody()->getTerminator();
  map.getBody()->getOperations().splice(map.getBody()->end(), loop.getBody()->getOperations());
  builder.setInsertionPoint(yield);
  builder.create<array::YieldOp>(yield->getOperands());
  yield->erase();
  loop.erase();
  shiftIndex(map, 0, first);

  if (!kinds.empty()) {
    Block *block = builder.createBlock(&map.getCombine());
    for (Value identity : llvm::concat<Value>(identities, identities))
      block->addArgument(identity.getType(), map.getLoc());
    ValueRange pairs = block->getArguments();
    builder.create<array::YieldOp>(
        combine(builder, kinds, pairs.take_front(kinds.size()), pairs.take_back(kinds.size())));
  }
  return map;
}

void dpex::collapseNest(array::MapOp map) {
  hoistInvariants(map);
  Block *body = map.getBody();
  auto inner = dyn_cast_if_present<array::MapOp>(body->getTerminator()->getPrevNode());
  if (!inner || map.getNumResults() != 0 || inner.getNumResults() != 0 ||
      llvm::any_of(inner.getSizes(), [&](Value size) { return isDefinedInside(size, map); }))
    return;
  Effects effects(inner);
  auto prelude = llvm::make_range(body->begin(), inner->getIterator());
  int64_t cost = 0;
  for (Operation &op : prelude) {
    if (!canRepeat(&op, effects))
      return;
    cost += getOwnCost(&op);
  }
  if (cost > maxRepeatedCost && !containsLoop(inner))
    return;

  map.getSizesMutable().append(inner.getSizes());
  for (Value index : inner.getIndices())
    index.replaceAllUsesWith(body->addArgument(index.getType(), index.getLoc()));
  inner.getBody()->getTerminator()->erase();
  body->getOperations().splice(inner->getIterator(), inner.getBody()->getOperations());
  inner.erase();
}
