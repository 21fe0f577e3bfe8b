#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Prelude.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_BLOCKCOLUMNS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// Rows read side by side: few enough for the prefetchers to follow.
static constexpr int64_t rowsPerStep = 8;
/// A block of columns is whole vectors, and its accumulators fit the first cache.
static constexpr int64_t columnGrain = 64;
static constexpr int64_t maxColumns = 2048;

/// Whether `reduction` walks across rows in which `column` is the unit stride.
static bool walksDownColumns(array::MapOp reduction, const Effects &effects, Value column) {
  Operation *map = reduction->getParentOp();
  bool found = false;
  for (const Access &access : effects.accesses) {
    bool usesRow = false, usesColumn = false, columnIsUnit = false;

    for (auto [index, stride] : llvm::zip_equal(access.indices, access.getStrides())) {
      llvm::SetVector<Value> slice = getSlice(index, map);
      bool hasRow = slice.contains(reduction.getIndices().front());
      usesRow |= hasRow;
      usesColumn |= slice.contains(column);
      columnIsUnit |= slice.contains(column) && !hasRow && matchPattern(stride, m_One());
    }
    if (usesRow && usesColumn && !columnIsUnit)
      return false;
    found |= usesRow && columnIsUnit;
  }
  return found;
}

static bool isColumnReduction(array::MapOp map, array::MapOp inner, Value column) {

  auto isSmall = [](Value size) {
    return getConstantIntValue(size).value_or(rowsPerStep + 1) <= rowsPerStep;
  };
  return !isSmall(inner.getSizes().front()) && walksDownColumns(inner, Effects(inner), column) &&
         isSeparableReduction(map, inner);
}

/// Puts `map` inside a new one over its outer axes and blocks of its last. Returns the block width.
static Value splitIntoBlocks(array::MapOp map) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  Value columns = map.getSizes().back();
  Value share = divideUp(builder, columns, builder.create<kernel::ComputeUnitsOp>());
  Value grain = constant(builder, columnGrain);
  Value width = multiply(builder, divideUp(builder, share, grain), grain);
  width = builder.create<arith::MaxSIOp>(
      builder.create<arith::MinSIOp>(width, constant(builder, maxColumns)), grain);

  SmallVector<Value> sizes(map.getSizes());
  sizes.back() = divideUp(builder, columns, width);
  array::MapOp blocks = wrapInMap(map, sizes);
  for (auto [index, outer] : llvm::zip(map.getIndices().drop_back(), blocks.getIndices()))
    index.replaceAllUsesWith(outer);
  map.getBody()->eraseArguments(0, map.getRank() - 1);

  builder.setInsertionPoint(map);
  Value first = multiply(builder, blocks.getIndices().back(), width);
  map.getSizesMutable().assign(
      builder.create<arith::MinSIOp>(width, builder.create<arith::SubIOp>(columns, first)));
  shiftIndex(map, 0, first);
  return width;
}

/// Computes `reduction` for all the columns of `map` before it, a few rows at a time.
static void accumulateByRows(array::MapOp map, array::MapOp reduction, Value width) {
  ImplicitLocOpBuilder builder(reduction.getLoc(), map);
  auto totals = llvm::map_to_vector(
      reduction.getResultTypes(), [&](Type type) { return allocateVector(builder, type, width); });
  auto loadTotals = [&](Value column) {
    return llvm::map_to_vector(
        totals, [&](Value view) -> Value { return builder.create<array::LoadOp>(view, column); });
  };
  auto storeTotals = [&](ValueRange values, Value column) {
    for (auto [value, view] : llvm::zip_equal(values, totals))
      builder.create<array::StoreOp>(value, view, column);
    builder.create<array::YieldOp>(ValueRange());
  };
  auto startColumns = [&] {
    auto columns = builder.create<array::MapOp>(map.getSizes());
    builder.setInsertionPointToStart(columns.getBody());
    return columns.getIndices().front();
  };
  storeTotals(reduction.getIdentities(), startColumns());

  builder.setInsertionPoint(map);
  Value rows = reduction.getSizes().front(), step = constant(builder, rowsPerStep);
  auto steps = builder.create<scf::ForOp>(constant(builder, 0), divideUp(builder, rows, step),
                                          constant(builder, 1));
  builder.setInsertionPointToStart(steps.getBody());
  Value firstRow = multiply(builder, steps.getInductionVar(), step);
  Value rowCount =
      builder.create<arith::MinSIOp>(builder.create<arith::SubIOp>(rows, firstRow), step);
  Value column = startColumns();
  IRMapping mapping;
  mapping.map(map.getIndices().front(), column);
  for (Operation *op : getPrelude(map, reduction).value_or(SmallVector<Operation *>()))
    builder.clone(*op, mapping);
  auto part = cast<array::MapOp>(builder.clone(*reduction, mapping));
  part.getSizesMutable()[0].set(rowCount);
  shiftIndex(part, 0, firstRow);
  storeTotals(reduction.buildCombine(builder, loadTotals(column), part.getResults()), column);

  builder.setInsertionPoint(reduction);
  reduction.replaceAllUsesWith(loadTotals(map.getIndices().front()));
  reduction.erase();
}

namespace {
struct BlockColumnsPass : dpex::impl::BlockColumnsBase<BlockColumnsPass> {
  void runOnOperation() override {
    for (array::MapOp map : getOutermost<array::MapOp>(getOperation())) {
      if (map.getOrdered() || map.getPrange() || map.getGroupSize())
        continue;
      Value width;
      for (array::MapOp inner : llvm::to_vector(map.getBody()->getOps<array::MapOp>())) {
        if (!isColumnReduction(map, inner, map.getIndices().back()))
          continue;
        if (!width)
          width = splitIntoBlocks(map);
        accumulateByRows(map, inner, width);
      }
    }
  }
};
} // namespace
