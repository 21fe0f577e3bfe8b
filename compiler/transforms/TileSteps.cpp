#include "compiler/analysis/Scopes.h"
#include "compiler/analysis/Stages.h"
#include "compiler/transforms/Assumptions.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Workload.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace dpex {
#define GEN_PASS_DEF_TILESTEPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// A band should fit the second cache, or the first if its rows are single elements.
static constexpr int64_t bandBytes = 320 << 10;
static constexpr int64_t bandBytesOfLine = 24 << 10;
/// Long rows make a band outgrow that, rather than take fewer steps than this.
static constexpr int64_t leastSteps = 8;
/// More steps would save little, and put off an interrupt.
static constexpr int64_t mostSteps = 256;
/// A round is two launches, and has to be worth several times their cost.
static constexpr double leastSecondsOfRound = 50e-6;

namespace {

/// Replaces a loop by rounds of a few of its steps.
class Tiler {
public:
  Tiler(scf::ForOp loop, Stages found)
      : loop(loop), found(std::move(found)), builder(loop.getLoc(), loop) {}

  /// Builds the sizes before the loop, and tells whether they make tiles worth while.
  Value buildPlan(Symbolic &symbolic, bool always);
  void buildRounds();

private:
  Value buildBandHeight(int64_t leastHeight);
  void confine(const Stage &stage, Value firstRow, Value low, Value high);

  scf::ForOp loop;
  Stages found;
  ImplicitLocOpBuilder builder;
  SmallVector<Value> firstRows;
  Value rows, height, steps, stepsPerRound;
};

} // namespace

Value Tiler::buildBandHeight(int64_t leastHeight) {
  llvm::SetVector<Value> views;
  for (const Stage &stage : found.stages)
    for (const auto &[access, reach] : stage.reaches)
      views.insert(access.view);
  rows = constant(builder, 1);
  Value rowBytes = constant(builder, 1);
  bool isLine = true;
  for (Value view : views) {
    auto made = view.getDefiningOp<array::ViewOp>();
    SmallVector<Value> sizes(made.getSizes());
    rows = maximum(builder, rows, sizes[getRowAxis(view)]);
    sizes[getRowAxis(view)] =
        constant(builder, array::getElementBytes(made.getType().getElementType()));
    rowBytes = builder.createOrFold<arith::AddIOp>(multiply(builder, constant(builder, 1), sizes),
                                                   rowBytes);
    isLine &= sizes.size() == 1;
  }
  Value fitting = builder.createOrFold<arith::DivUIOp>(
      constant(builder, isLine ? bandBytesOfLine : bandBytes), rowBytes);
  // Each core gets as many bands as the others.
  Value units = builder.create<kernel::ComputeUnitsOp>();
  Value perTurn =
      multiply(builder, maximum(builder, fitting, constant(builder, leastHeight)), units);
  return divideUp(builder, rows, multiply(builder, divideUp(builder, rows, perTurn), units));
}

Value Tiler::buildPlan(Symbolic &symbolic, bool always) {
  int64_t lastSkew = 0;
  for (const Stage &stage : found.stages) {
    firstRows.push_back(symbolic.build(builder, stage.firstRow));
    lastSkew = std::max(lastSkew, stage.skew);
  }
  int64_t perStep = std::max<int64_t>(found.skewPerStep, 1);
  height = buildBandHeight(2 * ((leastSteps * perStep) + lastSkew));
  if (always)
    height = maximum(builder, height, constant(builder, 2 * (perStep + lastSkew)));

  // Wedges must not meet, so no skew may exceed half a band.
  Value half = builder.createOrFold<arith::DivUIOp>(height, constant(builder, 2));
  Value room = builder.createOrFold<arith::AddIOp>(half, constant(builder, perStep - lastSkew));
  steps = buildTripCount(builder, loop);
  stepsPerRound =
      minimum(builder, builder.createOrFold<arith::DivSIOp>(room, constant(builder, perStep)),
              minimum(builder, steps, constant(builder, mostSteps)));
  Value pays = isAtLeast(builder, stepsPerRound, constant(builder, 2));
  if (always)
    return pays;
  Value cost = multiply(builder, buildIterationCost(builder, loop), stepsPerRound);
  Value least = buildCostOf(builder, leastSecondsOfRound);
  return builder.createOrFold<arith::AndIOp>(pays, isAtLeast(builder, cost, least));
}

/// Makes a stage write only the rows from `low` to before `high`.
void Tiler::confine(const Stage &stage, Value firstRow, Value low, Value high) {
  Value zero = constant(builder, 0);
  low = builder.createOrFold<arith::SubIOp>(low, firstRow);
  high = builder.createOrFold<arith::SubIOp>(high, firstRow);
  if (stage.axis) {
    auto map = cast<array::MapOp>(stage.op);
    low = maximum(builder, low, zero);
    high = maximum(builder, minimum(builder, high, map.getSizes()[*stage.axis]), low);
    return narrowAxis(map, *stage.axis, {low, builder.createOrFold<arith::SubIOp>(high, low)});
  }
  Value holdsRow = builder.createOrFold<arith::AndIOp>(
      isAtLeast(builder, zero, low), isAtLeast(builder, high, constant(builder, 1)));
  // A store takes along its loads, and what is computed from them.
  llvm::SetVector<Operation *> moving(stage.loads.begin(), stage.loads.end());
  for (size_t next = 0; next < moving.size(); ++next)
    moving.insert(moving[next]->user_begin(), moving[next]->user_end());
  moving.insert(stage.op);
  auto branch = builder.create<scf::IfOp>(holdsRow, /*withElseRegion=*/false);
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody()))
    if (moving.contains(&op))
      op.moveBefore(branch.thenYield());
}

void Tiler::buildRounds() {
  for (array::AllocOp alloc : llvm::to_vector(loop.getBody()->getOps<array::AllocOp>()))
    alloc->moveBefore(loop);
  hoistInvariants(loop);

  builder.setInsertionPoint(loop);
  Value bands = divideUp(builder, rows, height);
  scf::ForOp rounds = startFor(builder, divideUp(builder, steps, stepsPerRound));
  Span round = buildPartOf(builder, steps, stepsPerRound, rounds.getInductionVar());
  loop.setLowerBound(builder.createOrFold<arith::AddIOp>(loop.getLowerBound(), round.first));
  loop.setUpperBound(builder.createOrFold<arith::AddIOp>(loop.getLowerBound(), round.count));

  // A wedge is a band of no height that grows, so one kernel serves both.
  Value isWedge = startFor(builder, constant(builder, 2)).getInductionVar();
  Value one = constant(builder, 1);
  Value inwards =
      builder.create<arith::SubIOp>(one, multiply(builder, isWedge, constant(builder, 2)));
  array::MapOp tiles = startMap(builder, {builder.create<arith::AddIOp>(bands, isWedge)});
  tiles->setAttr(notes::large, builder.getUnitAttr());
  Value top = multiply(builder, tiles.getIndices().front(), height);
  Value bottom = builder.create<arith::AddIOp>(
      top, multiply(builder, builder.create<arith::SubIOp>(one, isWedge), height));
  loop->moveBefore(tiles.getBody()->getTerminator());

  for (auto [stage, firstRow] : llvm::zip_equal(found.stages, firstRows)) {
    builder.setInsertionPoint(stage.op);
    Value step = builder.create<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
    Value skew = builder.createOrFold<arith::AddIOp>(
        multiply(builder, step, constant(builder, found.skewPerStep)),
        constant(builder, stage.skew));
    skew = multiply(builder, skew, inwards);
    Value low = builder.create<arith::AddIOp>(top, skew);
    confine(stage, firstRow, low, builder.create<arith::SubIOp>(bottom, skew));
  }
}

static bool isTimeLoop(scf::ForOp loop) {
  Effects effects(loop);
  auto maps = loop.getBody()->getOps<array::MapOp>();
  return !maps.empty() && matchPattern(loop.getStep(), m_One()) && !effects.isOpaque &&
         !effects.isUnbounded && !loop->hasAttr(notes::general) &&
         !contains<array::UpdateOp>(loop) && llvm::none_of(maps, [](array::MapOp map) {
           return map.getOrdered() || map.getGroupSize() || containsLoop(map) ||
                  contains<array::AllocOp>(map);
         });
}

/// Whether the stages with the most axes go through rows. Else there would be nothing to share out.
static bool spreadsOverRows(const Stages &found) {
  unsigned spread = 0, fixed = 0;
  for (const Stage &stage : found.stages)
    if (auto map = dyn_cast<array::MapOp>(stage.op))
      (stage.axis ? spread : fixed) = std::max(stage.axis ? spread : fixed, map.getRank());
  return spread > fixed;
}

/// Fusion merges the statements that set the first row and the last. This parts them again.
static void splitByStores(array::MapOp map) {
  Block *body = map.getBody();
  auto stores = llvm::to_vector(body->getOps<array::StoreOp>());
  auto isSimple = [](Operation &op) {
    return op.getNumRegions() == 0 && (isPure(&op) || isa<array::LoadOp, array::StoreOp>(op));
  };
  if (stores.size() < 2 || map.getNumResults() != 0 || !llvm::all_of(*body, isSimple))
    return;
  SmallVector<llvm::SetVector<Value>> slices(stores.size());
  for (auto [number, store] : llvm::enumerate(stores)) {
    for (Value operand : store->getOperands())
      slices[number].set_union(getSlice(operand, map));
    for (Value value : slices[number])
      if (auto load = value.getDefiningOp<array::LoadOp>();
          load && number != 0 && load->isBeforeInBlock(stores[number - 1]))
        return;
  }
  for (auto [store, slice] : llvm::zip_equal(stores, slices)) {
    ImplicitLocOpBuilder builder(store.getLoc(), map);
    IRMapping mapping;
    mapping.map(map.getIndices(), startMap(builder, map.getSizes()).getIndices());
    for (Operation &op : *body)
      if (&op == store || (op.getNumResults() == 1 && slice.contains(op.getResult(0))))
        builder.clone(op, mapping);
  }
  map.erase();
}

static void splitEdges(scf::ForOp loop) {
  auto maps = llvm::to_vector(loop.getBody()->getOps<array::MapOp>());
  unsigned highest = 0;
  for (array::MapOp map : maps)
    highest = std::max(highest, map.getRank());
  for (array::MapOp map : maps)
    if (map.getRank() < highest)
      splitByStores(map);
}

/// Returns the branch that chooses the tiles, or null.
static scf::IfOp tile(scf::ForOp loop, bool always) {
  splitEdges(loop);
  Assumptions assumptions(loop, Assumptions::Reach::Checks);
  auto isSettled = [&](Operation *op) { return assumptions.settles(op); };
  Symbolic symbolic(loop);
  assumptions.teach(symbolic);
  std::optional<Stages> found =
      assumptions.mayFail(loop) ? std::nullopt : Stages::find(symbolic, loop, isSettled);
  if (!found || !spreadsOverRows(*found))
    return nullptr;
  notes::addFinding(loop, "if it is large, bands of rows take several steps at a time");
  Tiler tiler(loop, *found);
  Value pays = tiler.buildPlan(symbolic, always);
  scf::IfOp branch = assumptions.buildVersions(/*always=*/true);
  requireAlso(branch, pays);
  tiler.buildRounds();
  return branch;
}

/// Whether two steps bring all that `loop` carries back to its place, as with `u, v = v, u`.
static bool onlySwaps(scf::ForOp loop) {
  auto getSource = [&](Value carried) -> Value {
    auto argument = dyn_cast_if_present<BlockArgument>(carried);
    OpOperand *next = argument ? loop.getTiedLoopYieldedValue(argument) : nullptr;
    auto extent = next ? next->get().getDefiningOp<array::ExtentOp>() : nullptr;
    if (extent)
      return extent.getValue();
    return next ? next->get() : Value();
  };
  return llvm::all_of(loop.getRegionIterArgs(),
                      [&](Value carried) { return getSource(getSource(carried)) == carried; });
}

/// Tiles the steps in pairs, which carry nothing. `loop` is left with the steps that they do not
/// take.
static void tileInPairs(scf::ForOp loop, bool always) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value start = loop.getLowerBound(), two = constant(builder, 2);
  Value count = builder.createOrFold<arith::DivUIOp>(buildTripCount(builder, loop), two);
  Value end = builder.createOrFold<arith::AddIOp>(multiply(builder, count, two), start);
  scf::ForOp pairs = startFor(builder, count);
  Value step =
      builder.createOrFold<arith::AddIOp>(multiply(builder, pairs.getInductionVar(), two), start);
  SmallVector<Value> carried(loop.getInitArgs());
  for (int64_t half : {0, 1}) {
    IRMapping mapping;
    mapping.map(loop.getRegionIterArgs(), carried);
    mapping.map(loop.getInductionVar(),
                builder.createOrFold<arith::AddIOp>(step, constant(builder, half)));
    carried = cloneBody(builder, *loop.getBody(), mapping);
  }
  // The overlap query needs the two halves to use the same views.
  for (array::ExtentOp extent : llvm::make_early_inc_range(pairs.getOps<array::ExtentOp>()))
    if (!isDefinedInside(extent.getValue(), pairs)) {
      extent.replaceAllUsesWith(extent.getValue());
      extent.erase();
    }
  pairs.walk([](array::MapOp map) { hoistInvariants(map); });
  IRRewriter rewriter(builder);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, pairs);
  hoistInvariants(pairs);

  scf::IfOp branch = tile(pairs, always);
  if (!branch)
    return pairs.erase();
  branch.elseBlock()->front().erase();
  builder.setInsertionPoint(loop);
  loop.setLowerBound(builder.createOrFold<arith::SelectOp>(branch.getCondition(), end, start));
}

namespace {
struct TileStepsPass : dpex::impl::TileStepsBase<TileStepsPass> {
  using TileStepsBase::TileStepsBase;

  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<array::MapOp>(op) || notes::isSpare(op))
        return WalkResult::skip();
      if (auto loop = dyn_cast<scf::ForOp>(op); loop && isTimeLoop(loop))
        loops.push_back(loop);
      return WalkResult::advance();
    });
    for (scf::ForOp loop : loops) {
      if (loop.getNumResults() == 0)
        tile(loop, always);
      else if (onlySwaps(loop))
        tileInPairs(loop, always);
    }
  }
};
} // namespace
