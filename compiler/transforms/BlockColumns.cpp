#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Assumptions.h"
#include "compiler/transforms/ColumnReductions.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Workload.h"

namespace dpex {
#define GEN_PASS_DEF_BLOCKCOLUMNS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// How many iterations go down one matrix together, and how many totals they may have in all.
static constexpr int64_t maxTogether = 8;
static constexpr int64_t maxTotals = 16384;
static constexpr int64_t groupsPerUnit = 4;

/// Puts `map` inside a new one over its outer axes and blocks of its last.
static void splitIntoBlocks(array::MapOp map, Value width) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  SmallVector<Value> sizes(map.getSizes());
  Value columns = sizes.back();
  sizes.back() = divideUp(builder, columns, width);
  array::MapOp blocks = wrapInMap(map, sizes);
  fixLeadingAxes(map, blocks.getIndices().drop_back());
  builder.setInsertionPoint(map);
  narrowAxis(map, 0, buildPartOf(builder, columns, width, blocks.getIndices().back()));
}

/// Computes `reduction` for all the columns of `map` before it, a few rows at a time.
static void accumulateByRows(array::MapOp map, array::MapOp reduction, Value width) {
  ImplicitLocOpBuilder builder(reduction.getLoc(), map);
  ColumnTotals totals(builder, reduction, width);
  Value zero = constant(builder, 0), step = constant(builder, rowsPerStep);
  totals.buildReset(builder, {zero, map.getSizes().front()});
  Value rows = reduction.getSizes().front();
  scf::ForOp steps = startFor(builder, divideUp(builder, rows, step));
  totals.buildStep(builder, zero, buildPartOf(builder, rows, step, steps.getInductionVar()));

  builder.setInsertionPoint(reduction);
  reduction.replaceAllUsesWith(totals.load(builder, map.getIndices().front()));
  reduction.erase();
}

/// Whether each iteration of `outer` goes down the same rows, and could do so before all else.
static bool goesDownSameRows(array::MapOp outer, array::MapOp columns, array::MapOp reduction) {
  Effects effects(outer);
  if (columns.getRank() != 1 || llvm::any_of(reduction->getOperands(), [&](Value operand) {
        return isDefinedInside(operand, outer);
      }))
    return false;
  for (Operation &op : llvm::make_range(outer.getBody()->begin(), columns->getIterator()))
    if (!canRepeat(&op, effects) && !isa<array::AllocOp, array::IndexOp, kernel::CheckOp>(op))
      return false;
  bool isShared = false;
  for (const Access &access : Effects(columns).accesses) {
    if (!reduction->isAncestor(access.op) &&
        !columns.getBody()->findAncestorOpInBlock(*access.op)->isBeforeInBlock(reduction))
      continue;
    if (access.writes || effects.mayWrite(access.view) || isDefinedInside(access.view, outer))
      return false;
    Value iteration = outer.getIndices().front();
    isShared |= access.dependsOn(columns.getIndices().front(), outer) &&
                access.dependsOn(reduction.getIndices().front(), outer) &&
                (!access.dependsOn(iteration, outer) || access.followsUnitStride(iteration, outer));
  }
  return isShared;
}

/// Takes a few iterations of `outer` through each step of rows, which then comes from the cache.
/// None has more than `width` columns.
static void accumulateTogether(array::MapOp outer, array::MapOp reduction, Value width) {
  ImplicitLocOpBuilder builder(outer.getLoc(), outer);
  auto columns = reduction->getParentOfType<array::MapOp>();
  Value count = outer.getSizes().front(), one = constant(builder, 1);
  Value groups = multiply(builder, constant(builder, groupsPerUnit),
                          {builder.create<kernel::ComputeUnitsOp>()});
  Value together =
      minimum(builder, builder.create<arith::DivUIOp>(constant(builder, maxTotals), width),
              builder.create<arith::DivUIOp>(count, groups));
  together = maximum(builder, minimum(builder, together, constant(builder, maxTogether)), one);
  Value room = builder.create<array::ExtentOp>(multiply(builder, together, width));
  Value group = wrapInMap(outer, divideUp(builder, count, together)).getIndices().front();

  builder.setInsertionPoint(outer);
  Span members = buildPartOf(builder, count, together, group);
  ColumnTotals totals(builder, reduction, room);
  totals.buildReset(builder, {constant(builder, 0), room});
  Value rows = reduction.getSizes().front(), step = constant(builder, rowsPerStep);
  Value stepNumber = startFor(builder, divideUp(builder, rows, step)).getInductionVar();
  Value member = startFor(builder, members.count).getInductionVar();
  IRMapping mapping;
  mapping.map(outer.getIndices().front(), builder.create<arith::AddIOp>(members.first, member));
  // What is not needed here is dead, and the checks keep the loads in range.
  for (Operation &op : llvm::make_range(outer.getBody()->begin(), columns->getIterator()))
    builder.clone(op, mapping);
  totals.buildStep(builder, multiply(builder, member, width),
                   buildPartOf(builder, rows, step, stepNumber), mapping);

  narrowAxis(outer, 0, members);
  builder.setInsertionPoint(reduction);
  Value position = builder.create<arith::AddIOp>(
      multiply(builder, outer.getIndices().front(), width), columns.getIndices().front());
  reduction.replaceAllUsesWith(totals.load(builder, position));
  reduction.erase();
}

static bool tryTogether(array::MapOp outer) {
  auto maps = outer.getBody()->getOps<array::MapOp>();
  auto branch = dyn_cast<scf::IfOp>(outer->getParentOp());
  if (outer.getRank() != 1 || maps.empty() || !branch || !branch->hasAttr(notes::specialised) ||
      notes::isSpare(outer))
    return false;
  array::MapOp columns = *maps.begin();
  SmallVector<array::MapOp> reductions = findColumnReductions(columns);
  if (reductions.size() != 1 || !goesDownSameRows(outer, columns, reductions.front()))
    return false;
  ImplicitLocOpBuilder builder(outer.getLoc(), outer);
  Symbolic symbolic(columns);
  Value width = buildUpperBound(builder, symbolic, symbolic.get(columns.getSizes().front()), outer);
  if (!width)
    return false;
  // Each chunk has totals of its own. Wider rows are worth a launch each.
  requireAlso(branch, isAtLeast(builder, constant(builder, maxTotals), width));
  accumulateTogether(outer, reductions.front(), width);
  return true;
}

static void blockInside(Operation *root, bool isNested) {
  for (array::MapOp map : getOutermost<array::MapOp>(root)) {
    SmallVector<array::MapOp> reductions = findColumnReductions(map);
    if (reductions.empty()) {
      // The statements of a loop keep the schedule that they would have had outside its map.
      if (map->hasAttr(notes::wasSerial) && !tryTogether(map))
        blockInside(map, true);
      continue;
    }
    ImplicitLocOpBuilder builder(map.getLoc(), map);
    Value width = isNested ? constant(builder, maxBlockWidth)
                           : buildBlockWidth(builder, map.getSizes().back());
    splitIntoBlocks(map, width);
    for (array::MapOp reduction : reductions)
      accumulateByRows(map, reduction, width);
    // The cost of the blocks is estimated from what is known before them.
    hoistInvariants(map->getParentOp());
  }
}

namespace {
struct BlockColumnsPass : dpex::impl::BlockColumnsBase<BlockColumnsPass> {
  void runOnOperation() override { blockInside(getOperation(), false); }
};
} // namespace
