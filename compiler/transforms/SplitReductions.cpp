#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Prelude.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// With fewer points than this, the groups that take them leave a GPU idle.
static constexpr int64_t enoughPoints = 1024;
/// A shorter part would not pay for its share of the second kernel.
static constexpr int64_t minPartLength = 4096;

/// Computes `reduction` in `parts` before `map`, which then only combines them.
static void split(array::MapOp map, array::MapOp reduction, Value parts) {
  ImplicitLocOpBuilder builder(reduction.getLoc(), map);
  Value whole = reduction.getSizes().front(), length = divideUp(builder, whole, parts);
  Value count = multiply(builder, parts, map.getSizes());
  auto partials = llvm::map_to_vector(
      reduction.getResultTypes(), [&](Type type) { return allocateArray(builder, type, count); });
  auto buildPosition = [&](Value part, ValueRange indices) {
    for (auto [index, size] : llvm::zip_equal(indices, map.getSizes()))
      part = builder.create<arith::AddIOp>(multiply(builder, part, size), index);
    return part;
  };

  SmallVector<Value> sizes = {parts};
  llvm::append_range(sizes, map.getSizes());
  array::MapOp early = startMap(builder, sizes);
  IRMapping mapping;
  mapping.map(map.getIndices(), early.getIndices().drop_front());
  for (Operation *op : getPrelude(map, reduction).value_or(SmallVector<Operation *>()))
    builder.clone(*op, mapping);
  Value first = multiply(builder, early.getIndices().front(), length);
  // The last parts may start past the end. The prover finds the bound only in an outer minimum.
  Value rest = maximum(builder, builder.create<arith::SubIOp>(whole, first), constant(builder, 0));
  Value size = minimum(builder, rest, length);
  auto part = cast<array::MapOp>(builder.clone(*reduction, mapping));
  narrowAxis(part, 0, {first, size});
  Value position = buildPosition(early.getIndices().front(), early.getIndices().drop_front());
  for (auto [result, view] : llvm::zip_equal(part.getResults(), partials))
    builder.create<array::StoreOp>(result, view, position);

  builder.setInsertionPoint(reduction);
  reduction.replaceAllUsesWith(
      buildReductionOf(builder, reduction, partials, parts,
                       [&](Value index) { return buildPosition(index, map.getIndices()); }));
  reduction.erase();
}

static void splitIfFew(array::MapOp map) {
  auto inner = llvm::to_vector(map.getBody()->getOps<array::MapOp>());
  if (map.getOrdered() || map.getGroupSize() || map.getNumResults() != 0 || inner.size() != 1 ||
      !isSeparableReduction(map, inner.front()) || contains<array::AllocOp>(map) ||
      getConstantIntValue(inner.front().getSizes().front()).value_or(INT64_MAX) < 2 * minPartLength)
    return;
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  Value points = builder.create<arith::MaxSIOp>(getVolume(builder, map), constant(builder, 1));
  Value wanted = builder.create<arith::DivUIOp>(constant(builder, enoughPoints), points);
  Value possible = builder.create<arith::DivUIOp>(inner.front().getSizes().front(),
                                                  constant(builder, minPartLength));
  Value parts = builder.create<arith::MinSIOp>(wanted, possible);
  auto branch = builder.create<scf::IfOp>(
      builder.create<arith::CmpIOp>(arith::CmpIPredicate::sgt, parts, constant(builder, 1)),
      /*withElseRegion=*/true);
  auto copy = cast<array::MapOp>(branch.getThenBodyBuilder().clone(*map));
  split(copy, *copy.getBody()->getOps<array::MapOp>().begin(), parts);
  map->moveBefore(branch.elseYield());
}

namespace {
struct SplitReductionsPass : dpex::impl::SplitReductionsBase<SplitReductionsPass> {
  void runOnOperation() override {
    llvm::for_each(getOutermost<array::MapOp>(getOperation()), splitIfFew);
  }
};
} // namespace
