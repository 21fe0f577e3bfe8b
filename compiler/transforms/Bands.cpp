#include "compiler/transforms/Bands.h"

#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Workload.h"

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

Value Bands::buildBandHeight(int64_t leastHeight) {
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

Value Bands::buildPlan(Symbolic &symbolic, bool always) {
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
void Bands::confine(const Stage &stage, Value firstRow, Value low, Value high) {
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

void Bands::buildRounds() {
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
