#include "compiler/analysis/Scopes.h"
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

/// What `build` gives if `condition` holds, and else `otherwise`.
static SmallVector<Value> buildIf(ImplicitLocOpBuilder &builder, Value condition,
                                  ValueRange otherwise, function_ref<SmallVector<Value>()> build) {
  auto branch = builder.create<scf::IfOp>(otherwise.getTypes(), condition);
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&branch.getElseRegion());
  builder.create<scf::YieldOp>(otherwise);
  builder.createBlock(&branch.getThenRegion());
  SmallVector<Value> results = build();
  builder.create<scf::YieldOp>(results);
  return branch.getResults();
}

/// Leaves `map` with its last axis, inside a map for each of the others.
static void splitAxes(array::MapOp map) {
  while (map.getRank() > 1) {
    array::MapOp outer = wrapInMap(map, map.getSizes().front());
    fixLeadingAxes(map, outer.getIndices());
  }
}

/// A constant that `count` does not exceed.
static int64_t getBound(Value count) {
  if (auto least = count.getDefiningOp<arith::MinSIOp>())
    return std::min(getBound(least.getLhs()), getBound(least.getRhs()));
  return getConstantIntValue(count).value_or(INT64_MAX);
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

  SmallVector<Value> getIdentities();
  /// Goes on from `accumulators`.
  SmallVector<Value> buildPlain(Value begin, Value end, ValueRange accumulators);
  /// Starts from the identities, and keeps sums accurate.
  SmallVector<Value> buildAccurate(Value end);

  /// Makes the last vector end at `size`, by going back over what is done.
  void overlapAt(Value size) { overlapEnd = size; }
  /// Makes each vector half from the first half of `count` iterations, and half from the second.
  void readInHalves(Value count) {
    half = builder.createOrFold<arith::ShRUIOp>(count, constant(builder, 1));
  }

private:
  SmallVector<Value> buildBody(Value index);
  SmallVector<Value> buildHalves(Value index);
  scf::ForOp startLoop(Value begin, Value end, int64_t step, ValueRange carried);

  ImplicitLocOpBuilder &builder;
  array::MapOp map;
  int64_t lanes;
  const LaneShapes *shapes;
  Value overlapEnd, half;
};

} // namespace

SmallVector<Value> Loop::buildHalves(Value index) {
  Value first = builder.create<arith::ShRUIOp>(index, constant(builder, 1));
  Value second = builder.create<arith::AddIOp>(first, half);
  SmallVector<Value> vectors = buildVectorBody(builder, map, *shapes, lanes / 2, first);
  SmallVector<Value> others = buildVectorBody(builder, map, *shapes, lanes / 2, second);
  for (auto [vector, other] : llvm::zip_equal(vectors, others))
    vector = builder.create<vector::ShuffleOp>(vector, other, llvm::to_vector(llvm::seq(lanes)));
  return vectors;
}

SmallVector<Value> Loop::buildBody(Value index) {
  if (half)
    return buildHalves(index);
  if (overlapEnd)
    index = minimum(builder, index,
                    builder.createOrFold<arith::SubIOp>(overlapEnd, constant(builder, lanes)));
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

SmallVector<Value> Loop::getIdentities() {
  return llvm::map_to_vector(map.getIdentities(), [&](Value identity) {
    return shapes ? buildSplat(builder, identity, lanes) : identity;
  });
}

SmallVector<Value> Loop::buildAccurate(Value end) {
  SmallVector<Value> identities = getIdentities();
  Value begin = builder.create<arith::ConstantIndexOp>(0);
  SmallVector<unsigned> sums = findSums(map);
  int64_t blockLength = termsPerBlock * lanes;
  if (sums.empty() || getBound(end) <= blockLength)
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
  for (Value error : errors)
    next.push_back(error);
  // A short sum is one block, and has nothing to make up for.
  Value isLong = isAtLeast(builder, end, constant(builder, blockLength + 1));
  builder.create<scf::YieldOp>(buildIf(builder, isLong, next, [&] {
    SmallVector<Value> joined(next);
    for (auto [sum, error] :
         llvm::zip_equal(sums, MutableArrayRef(joined).take_back(sums.size()))) {
      joined[sum] = builder.create<arith::AddFOp>(totals[sum], next[sum]);
      Value lost = buildRoundingError(builder, totals[sum], next[sum], joined[sum]);
      error = builder.create<arith::AddFOp>(error, lost);
    }
    return joined;
  }));
  builder.setInsertionPointAfter(blocks);

  SmallVector<Value> results(blocks.getResults().take_front(identities.size()));
  return buildIf(
      builder, isAtLeast(builder, end, constant(builder, blockLength + 1)), results, [&] {
        SmallVector<Value> corrected(results);
        for (auto [sum, error] :
             llvm::zip_equal(sums, blocks.getResults().take_back(sums.size()))) {
          // An infinite total has a NaN for its error.
          Value usable = builder.create<arith::CmpFOp>(arith::CmpFPredicate::ORD, error, error);
          Value better = builder.create<arith::AddFOp>(results[sum], error);
          corrected[sum] = builder.create<arith::SelectOp>(usable, better, results[sum]);
        }
        return corrected;
      });
}

/// A core reads memory half as fast again from two places at once as from one.
static bool gainsByHalves(array::MapOp map) {
  llvm::SmallDenseSet<Value> streams;
  map.walk([&](kernel::LoadOp load) { streams.insert(load.getBase()); });
  return map.getNumResults() != 0 && !containsLoop(map) && !streams.empty() &&
         streams.size() <= 2 &&
         !contains<kernel::CheckOp, kernel::ReserveOp, kernel::ScratchOp, scf::IfOp>(map);
}

namespace {
/// How many iterations are done, and what they have reduced to.
struct Progress {
  Value done;
  SmallVector<Value> totals;
};
} // namespace

/// Does what vectors of one length can of the rest. The first must be the widest.
static void advance(ImplicitLocOpBuilder &builder, array::MapOp map, const LaneShapes &shapes,
                    int64_t lanes, Progress &progress) {
  Value size = map.getSizes().front();
  bool isFirst = matchPattern(progress.done, m_Zero());
  Value fits = isAtLeast(builder, builder.createOrFold<arith::SubIOp>(size, progress.done),
                         constant(builder, lanes));
  for (Value bytes : shapes.getScratchSizes())
    fits = builder.createOrFold<arith::AndIOp>(
        fits, isAtLeast(builder, constant(builder, LaneShapes::maxOwnBytes), bytes));
  SmallVector<Value> state = progress.totals;
  state.push_back(progress.done);
  state = buildIf(builder, fits, state, [&] {
    Loop loop(builder, map, lanes, &shapes);
    Value end = size;
    if (map->hasAttr(notes::repeatable))
      loop.overlapAt(size);
    else
      end = builder.createOrFold<arith::AndIOp>(size, constant(builder, -lanes));
    if (isFirst && gainsByHalves(map))
      loop.readInHalves(end);
    SmallVector<Value> vectors = isFirst
                                     ? loop.buildAccurate(end)
                                     : loop.buildPlain(progress.done, end, loop.getIdentities());
    SmallVector<Value> next = buildHorizontalCombine(builder, map, vectors);
    if (!isFirst)
      next = map.buildCombine(builder, progress.totals, next);
    next.push_back(end);
    return next;
  });
  progress.done = state.pop_back_val();
  progress.totals = state;
}

static SmallVector<Value> buildLoops(array::MapOp map, LaneCounts lanes) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  Value size = map.getSizes().front();
  std::optional<LaneShapes> shapes = lanes.wide > 1 ? LaneShapes::analyse(map) : std::nullopt;
  if (!shapes)
    return Loop(builder, map).buildAccurate(size);
  Progress progress{constant(builder, 0), map.getIdentities()};
  for (int64_t count : {lanes.wide, lanes.narrow})
    if (count > 1)
      advance(builder, map, *shapes, count, progress);
  return Loop(builder, map).buildPlain(progress.done, size, progress.totals);
}

namespace {
struct LowerMapsPass : dpex::impl::LowerMapsBase<LowerMapsPass> {
  using LowerMapsBase::LowerMapsBase;

  void runOnOperation() override {
    getOperation().walk(splitAxes);
    llvm::DenseMap<Operation *, LaneCounts> lanes;
    if (vectorBytes != 0)
      lanes = chooseLanes(getOperation(), vectorBytes);
    getOperation().walk([&](array::MapOp map) {
      map.replaceAllUsesWith(buildLoops(map, lanes.lookup(map)));
      map.erase();
    });
  }
};
} // namespace
