#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/ColumnReductions.h"
#include "compiler/transforms/Fusion.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_SHAREROWS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// A smaller matrix stays in the cache between two passes, and longer rows would not.
static constexpr int64_t minElements = int64_t{1} << 19;
static constexpr int64_t maxColumns = int64_t{1} << 16;
/// Each part has totals of its own, which must be few beside its rows.
static constexpr int64_t partsPerUnit = 4;
static constexpr int64_t minRowsPerPart = 16;
/// How many ops with effects may lie between the two maps.
static constexpr int maxDistance = 8;

static bool isPlain(array::MapOp map, const Effects &effects) {
  return map.getNumResults() == 0 && !map.getOrdered() && !map.getPrange() && !map.getGroupSize() &&
         !map.getCold() && !effects.isOpaque && !effects.isUnbounded &&
         effects.exceptions.empty() && !contains<array::AllocOp>(map);
}

/// Whether the first axis of `rows` goes through the rows of a matrix that `reduction` reads.
static bool sharesMatrix(array::MapOp rows, array::MapOp reduction) {
  Symbolic symbolic(rows->isBeforeInBlock(reduction->getParentOp()) ? reduction->getParentOp()
                                                                    : rows);
  if (!symbolic.areEqual(rows.getSizes().front(), reduction.getSizes().front()))
    return false;
  Operation *columns = reduction->getParentOp();
  Value column = cast<array::MapOp>(columns).getIndices().front(), row = rows.getIndices().front();
  Effects ofRows(rows);
  return llvm::any_of(Effects(reduction).accesses, [&](const Access &read) {
    return read.dependsOn(column, columns) && read.dependsOn(reduction.getIndices()[0], columns) &&
           llvm::any_of(ofRows.accesses, [&](const Access &access) {
             return access.view == read.view && access.dependsOn(row, rows) &&
                    !access.followsUnitStride(row, rows);
           });
  });
}

/// Whether `columns` may do the rows of its reduction as soon as `rows` has done the same ones.
static bool canFollowByRows(array::MapOp rows, array::MapOp columns, array::MapOp reduction) {
  Symbolic symbolic(rows->isBeforeInBlock(columns) ? columns : rows);
  Symbolic::Run ofRows(rows), ofColumns(columns);
  llvm::SetVector<Value> needed = getInputSlice(reduction, columns);
  Effects effects(columns);
  for (const Access &write : Effects(rows).accesses)
    for (const Access &read : effects.accesses) {
      bool isInside = reduction->isAncestor(read.op);
      if (!write.writes || !read.reads || (!isInside && !needed.contains(read.op->getResult(0))))
        continue;
      ValueRange row = isInside ? rows.getIndices().take_front() : ValueRange();
      ValueRange term = isInside ? reduction.getIndices() : ValueRange();
      if (getOverlap(symbolic, {write, ofRows, row}, {read, ofColumns, term}) == Overlap::Unknown)
        return false;
    }
  return true;
}

static bool commute(Operation *first, Operation *second) {
  Symbolic symbolic(second);
  return accessesCommute(symbolic, first, Effects(first), second, Effects(second));
}

/// The later map that `first` can move down to, and share a pass with.
static array::MapOp findPartner(array::MapOp first,
                                function_ref<bool(array::MapOp later)> canShare) {
  int distance = 0;
  for (Operation *op = first->getNextNode(); op && distance < maxDistance; op = op->getNextNode()) {
    if (isPure(op) || isa<array::AllocOp, kernel::CheckOp>(op))
      continue;
    ++distance;
    auto later = dyn_cast<array::MapOp>(op);
    if (later && isPlain(later, Effects(later)) && canShare(later))
      return later;
    if (!commute(first, op))
      return nullptr;
  }
  return nullptr;
}

/// Null unless there is exactly one.
static array::MapOp getColumnReduction(array::MapOp map) {
  SmallVector<array::MapOp> reductions = findColumnReductions(map);
  return map.getRank() == 1 && reductions.size() == 1 ? reductions.front() : nullptr;
}

/// `rows` is just before `columns`, which is left to combine the parts.
static void share(array::MapOp rows, array::MapOp columns, Value parts) {
  ImplicitLocOpBuilder builder(rows.getLoc(), rows);
  array::MapOp reduction = getColumnReduction(columns);
  Value height = rows.getSizes().front(), width = columns.getSizes().front();
  Value length = divideUp(builder, height, parts), step = constant(builder, rowsPerStep);
  parts = divideUp(builder, height, length);
  ColumnTotals totals(builder, reduction, multiply(builder, parts, width));

  array::MapOp shared = startMap(builder, parts);
  Value number = shared.getIndices().front(), offset = multiply(builder, number, width);
  Span part = buildPartOf(builder, height, length, number);
  totals.buildReset(builder, {offset, width});
  scf::ForOp steps = startFor(builder, divideUp(builder, part.count, step));
  Span few = buildPartOf(builder, part.count, step, steps.getInductionVar());
  few.first = builder.create<arith::AddIOp>(few.first, part.first);
  rows->moveBefore(steps.getBody()->getTerminator());
  narrowAxis(rows, 0, few);
  totals.buildStep(builder, offset, few);
  shared->setAttr(notes::large, builder.getUnitAttr());

  builder.setInsertionPoint(reduction);
  reduction.replaceAllUsesWith(
      buildReductionOf(builder, reduction, totals.views, parts, [&](Value index) -> Value {
        return builder.create<arith::AddIOp>(multiply(builder, index, width),
                                             columns.getIndices().front());
      }));
  reduction.erase();
}

namespace {
struct ShareRowsPass : dpex::impl::ShareRowsBase<ShareRowsPass> {
  using ShareRowsBase::ShareRowsBase;

  void runOnOperation() override {
    SmallVector<array::MapOp> maps = getOutermost<array::MapOp>(getOperation());
    if (llvm::none_of(maps, getColumnReduction))
      return;
    llvm::DenseSet<Operation *> taken;
    for (array::MapOp map : maps)
      if (!taken.contains(map) && isPlain(map, Effects(map)))
        taken.insert(shareWithLater(map));
  }

  /// Returns the partner, if there is one.
  array::MapOp shareWithLater(array::MapOp first) {
    array::MapOp rows =
        findPartner(first, [&, own = getColumnReduction(first)](array::MapOp later) {
          return own && sharesMatrix(later, own) && commute(first, later);
        });
    array::MapOp columns = first;
    if (rows) {
      first->moveAfter(rows);
    } else {
      rows = first;
      columns = findPartner(first, [&](array::MapOp later) {
        array::MapOp reduction = getColumnReduction(later);
        return reduction && sharesMatrix(first, reduction) &&
               canFollowByRows(first, later, reduction);
      });
      if (!columns)
        return nullptr;
      first->moveBefore(columns);
    }
    buildBothWays(rows, columns);
    return first == rows ? columns : rows;
  }

  void buildBothWays(array::MapOp rows, array::MapOp columns) {
    ImplicitLocOpBuilder builder(rows.getLoc(), rows);
    Value height = rows.getSizes().front(), width = columns.getSizes().front();
    Value parts = multiply(builder, constant(builder, partsPerUnit),
                           {builder.create<kernel::ComputeUnitsOp>()});
    Value pays = isAtLeast(builder, height, constant(builder, 1));
    if (!always) {
      Value least = multiply(builder, constant(builder, minRowsPerPart), parts);
      for (Value holds :
           {isAtLeast(builder, height, least),
            isAtLeast(builder, constant(builder, maxColumns), width),
            isAtLeast(builder, multiply(builder, height, width), constant(builder, minElements))})
        pays = builder.createOrFold<arith::AndIOp>(pays, holds);
    }
    auto branch = builder.create<scf::IfOp>(pays, /*withElseRegion=*/true);
    OpBuilder apart = branch.getElseBodyBuilder();
    for (array::MapOp map : {rows, columns}) {
      apart.clone(*map);
      map->moveBefore(branch.thenYield());
    }
    notes::addFinding(columns, "shares its pass over a large matrix with line " +
                                   Twine(notes::getLine(rows)));
    share(rows, columns, parts);
    branch->setAttr(notes::specialised, builder.getUnitAttr());
  }
};
} // namespace
