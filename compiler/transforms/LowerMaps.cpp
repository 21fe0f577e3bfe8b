#include "compiler/transforms/Building.h"
#include "compiler/transforms/ChooseLanes.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Vectorizer.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace dpex {
#define GEN_PASS_DEF_LOWERMAPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// An accumulator takes this many terms before it joins a compensated total. That keeps a sum as
/// accurate as NumPy's pairwise one, for a few more additions in each block.
static constexpr int64_t termsPerBlock = 32;

/// Leaves `map` with its last axis, inside a map for each of the others.
static void splitAxes(array::MapOp map) {
  while (map.getRank() > 1) {
    array::MapOp outer = wrapInMap(map, map.getSizes().front());
    map.getIndices().front().replaceAllUsesWith(outer.getIndices().front());
    map.getBody()->eraseArgument(0);
    map.getSizesMutable().erase(0);
  }
}

/// The results that are sums of floats.
static SmallVector<unsigned> findSums(array::MapOp map) {
  SmallVector<unsigned> sums;
  for (unsigned i = 0, count = map.getNumResults(); i < count; ++i) {
    Block &combine = map.getCombine().front();
    auto add = combine.getTerminator()->getOperand(i).getDefiningOp<arith::AddFOp>();
    if (add && llvm::is_contained(add.getOperands(), combine.getArgument(i)) &&
        llvm::is_contained(add.getOperands(), combine.getArgument(count + i)))
      sums.push_back(i);
  }
  return sums;
}

/// What the rounding of `sum = left + right` lost, exactly (Knuth's two-sum).
static Value buildRoundingError(ImplicitLocOpBuilder &builder, Value left, Value right, Value sum) {
  Value rightPart = builder.create<arith::SubFOp>(sum, left);
  Value leftPart = builder.create<arith::SubFOp>(sum, rightPart);
  Value leftError = builder.create<arith::SubFOp>(left, leftPart);
  return builder.create<arith::AddFOp>(leftError, builder.create<arith::SubFOp>(right, rightPart));
}

namespace {

/// The loop of a map of rank one, in scalars or in vectors.
class Loop {
public:
  Loop(ImplicitLocOpBuilder &builder, array::MapOp map, int64_t lanes = 1,
       const LaneShapes *shapes = nullptr)
      : builder(builder), map(map), lanes(lanes), shapes(shapes) {}

  /// Goes on from `accumulators`.
  SmallVector<Value> buildPlain(Value begin, Value end, ValueRange accumulators);
  /// Starts from the identities, and keeps sums accurate.
  SmallVector<Value> buildAccurate(Value end);

private:
  SmallVector<Value> buildBody(Value index);
  scf::ForOp startLoop(Value begin, Value end, int64_t step, ValueRange carried);

  ImplicitLocOpBuilder &builder;
  array::MapOp map;
  int64_t lanes;
  const LaneShapes *shapes;
};

} // namespace

SmallVector<Value> Loop::buildBody(Value index) {
  if (shapes)
    return buildVectorBody(builder, map, *shapes, lanes, index);
  IRMapping mapping;
  mapping.map(map.getIndices().front(), index);
  return cloneBody(builder, *map.getBody(), mapping);
}

scf::ForOp Loop::startLoop(Value begin, Value end, int64_t step, ValueRange carried) {
  auto loop = builder.create<scf::ForOp>(begin, end, builder.create<arith::ConstantIndexOp>(step),
                                         carried, [](OpBuilder &, Location, Value, ValueRange) {});
  builder.setInsertionPointToEnd(loop.getBody());
  return loop;
}

SmallVector<Value> Loop::buildPlain(Value begin, Value end, ValueRange accumulators) {
  scf::ForOp loop = startLoop(begin, end, lanes, accumulators);
  if (shapes)
    loop->setAttr(notes::lanes, builder.getI64IntegerAttr(lanes));
  SmallVector<Value> terms = buildBody(loop.getInductionVar());
  builder.create<scf::YieldOp>(buildVectorCombine(builder, map, loop.getRegionIterArgs(), terms));
  builder.setInsertionPointAfter(loop);
  return loop.getResults();
}

SmallVector<Value> Loop::buildAccurate(Value end) {
  auto identities = llvm::map_to_vector(map.getIdentities(), [&](Value identity) {
    return shapes ? buildSplat(builder, identity, lanes) : identity;
  });
  Value begin = builder.create<arith::ConstantIndexOp>(0);
  SmallVector<unsigned> sums = findSums(map);
  int64_t blockLength = termsPerBlock * lanes;
  if (sums.empty() || getConstantIntValue(end).value_or(blockLength + 1) <= blockLength)
    return buildPlain(begin, end, identities);

  // The loop over blocks carries the accumulators, and then an error for each sum.
  SmallVector<Value> carried(identities);
  for (unsigned sum : sums)
    carried.push_back(
        builder.create<arith::ConstantOp>(builder.getZeroAttr(carried[sum].getType())));
  scf::ForOp blocks = startLoop(begin, end, blockLength, carried);
  ValueRange totals = blocks.getRegionIterArgs().take_front(identities.size());
  ValueRange errors = blocks.getRegionIterArgs().drop_front(identities.size());
  SmallVector<Value> starts(totals);
  for (unsigned sum : sums)
    starts[sum] = identities[sum];
  Value blockEnd = builder.create<arith::MinSIOp>(
      builder.create<arith::AddIOp>(blocks.getInductionVar(), blocks.getStep()), end);
  SmallVector<Value> next = buildPlain(blocks.getInductionVar(), blockEnd, starts);
  for (auto [sum, error] : llvm::zip_equal(sums, errors)) {
    Value block = next[sum];
    next[sum] = builder.create<arith::AddFOp>(totals[sum], block);
    Value lost = buildRoundingError(builder, totals[sum], block, next[sum]);
    next.push_back(builder.create<arith::AddFOp>(error, lost));
  }
  builder.create<scf::YieldOp>(next);
  builder.setInsertionPointAfter(blocks);

  SmallVector<Value> results(blocks.getResults().take_front(identities.size()));
  for (auto [sum, error] : llvm::zip_equal(sums, blocks.getResults().drop_front(results.size()))) {
    // An infinite total has a NaN for its error.
    Value usable = builder.create<arith::CmpFOp>(arith::CmpFPredicate::ORD, error, error);
    Value corrected = builder.create<arith::AddFOp>(results[sum], error);
    results[sum] = builder.create<arith::SelectOp>(usable, corrected, results[sum]);
  }
  return results;
}

static SmallVector<Value> buildLoops(array::MapOp map, int64_t lanes) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  Value size = map.getSizes().front();
  std::optional<LaneShapes> shapes = lanes > 1 ? LaneShapes::analyse(map) : std::nullopt;
  if (!shapes)
    return Loop(builder, map).buildAccurate(size);

  Value whole =
      builder.createOrFold<arith::AndIOp>(size, builder.create<arith::ConstantIndexOp>(-lanes));
  Value isLong = builder.create<arith::CmpIOp>(arith::CmpIPredicate::sge, size,
                                               builder.create<arith::ConstantIndexOp>(lanes));
  for (Value bytes : shapes->getScratchSizes())
    isLong = builder.create<arith::AndIOp>(
        isLong, builder.create<arith::CmpIOp>(arith::CmpIPredicate::sle, bytes,
                                              constant(builder, LaneShapes::maxOwnBytes)));
  whole = shapes->getScratchSizes().empty()
              ? whole
              : builder.create<arith::SelectOp>(isLong, whole, constant(builder, 0));
  auto vectorised = builder.create<scf::IfOp>(
      isLong,
      [&](OpBuilder &nested, Location loc) {
        ImplicitLocOpBuilder inside(loc, nested);
        SmallVector<Value> vectors = Loop(inside, map, lanes, &*shapes).buildAccurate(whole);
        inside.create<scf::YieldOp>(buildHorizontalCombine(inside, map, vectors));
      },
      [&](OpBuilder &nested, Location loc) {
        nested.create<scf::YieldOp>(loc, map.getIdentities());
      });
  return Loop(builder, map).buildPlain(whole, size, vectorised.getResults());
}

namespace {
struct LowerMapsPass : dpex::impl::LowerMapsBase<LowerMapsPass> {
  using LowerMapsBase::LowerMapsBase;

  void runOnOperation() override {
    getOperation().walk(splitAxes);
    llvm::DenseMap<Operation *, int64_t> lanes;
    if (vectorBytes != 0)
      lanes = chooseLanes(getOperation(), vectorBytes);
    getOperation().walk([&](array::MapOp map) {
      map.replaceAllUsesWith(buildLoops(map, lanes.lookup(map)));
      map.erase();
    });
  }
};
} // namespace
