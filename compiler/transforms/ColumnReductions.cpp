#include "compiler/transforms/ColumnReductions.h"

#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Prelude.h"
#include "compiler/analysis/Scopes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace dpex;

/// This many rows are as well read side by side, all at once.
static constexpr int64_t maxFewRows = 8;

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

SmallVector<array::MapOp> dpex::findColumnReductions(array::MapOp map) {
  SmallVector<array::MapOp> found;
  if (map.getOrdered() || map.getPrange() || map.getGroupSize() || map.getCold())
    return found;
  // One over several axes is a window, which the cache holds.
  for (array::MapOp inner : map.getBody()->getOps<array::MapOp>())
    if (inner.getRank() == 1 &&
        getConstantIntValue(inner.getSizes().front()).value_or(INT64_MAX) > maxFewRows &&
        walksDownColumns(inner, Effects(inner), map.getIndices().back()) &&
        isSeparableReduction(map, inner))
      found.push_back(inner);
  return found;
}

ColumnTotals::ColumnTotals(ImplicitLocOpBuilder &builder, array::MapOp reduction, Value count)
    : reduction(reduction), columns(reduction->getParentOfType<array::MapOp>()) {
  for (Type type : reduction.getResultTypes())
    views.push_back(allocateArray(builder, type, count));
}

SmallVector<Value> ColumnTotals::load(ImplicitLocOpBuilder &builder, Value position) {
  return llvm::map_to_vector(
      views, [&](Value view) -> Value { return builder.create<array::LoadOp>(view, position); });
}

void ColumnTotals::store(ImplicitLocOpBuilder &builder, ValueRange values, Value position) {
  for (auto [value, view] : llvm::zip_equal(values, views))
    builder.create<array::StoreOp>(value, view, position);
}

void ColumnTotals::buildReset(ImplicitLocOpBuilder &builder, Span positions) {
  OpBuilder::InsertionGuard guard(builder);
  Value index = startMap(builder, positions.count).getIndices().front();
  store(builder, reduction.getIdentities(),
        builder.createOrFold<arith::AddIOp>(index, positions.first));
}

void ColumnTotals::buildStep(ImplicitLocOpBuilder &builder, Value offset, Span rows,
                             IRMapping mapping) {
  OpBuilder::InsertionGuard guard(builder);
  Value width = mapping.lookupOrDefault(columns.getSizes().front());
  Value column = startMap(builder, width).getIndices().front();
  mapping.map(columns.getIndices().front(), column);
  for (Operation *op : getPrelude(columns, reduction).value_or(SmallVector<Operation *>()))
    builder.clone(*op, mapping);
  // One row after another, which is NumPy's own order.
  Value position = builder.createOrFold<arith::AddIOp>(column, offset);
  Value zero = constant(builder, 0), one = constant(builder, 1);
  auto loop = builder.create<scf::ForOp>(
      zero, rows.count, one, load(builder, position),
      [&](OpBuilder &nested, Location loc, Value row, ValueRange totals) {
        mapping.map(reduction.getIndices().front(),
                    nested.create<arith::AddIOp>(loc, row, rows.first));
        SmallVector<Value> terms = cloneBody(nested, *reduction.getBody(), mapping);
        nested.create<scf::YieldOp>(loc, reduction.buildCombine(nested, totals, terms));
      });
  store(builder, loop.getResults(), position);
}
