#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Prelude.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_TILETRANSPOSES
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

static constexpr int64_t edge = 32;
/// One more puts the elements of a column in different banks of local memory.
static constexpr int64_t pitch = edge + 1;
/// With a shorter axis, most of each tile would be empty.
static constexpr int64_t minExtent = edge / 2;

namespace {

/// The loads of a map that would be contiguous along `axis`, which is not the last.
struct Transposed {
  unsigned axis = 0;
  SmallVector<array::LoadOp> loads;
};

} // namespace

static Transposed findTransposed(array::MapOp map, int64_t localBytes) {
  Transposed found;
  Value last = map.getIndices().back();
  for (array::LoadOp load : map.getBody()->getOps<array::LoadOp>()) {
    Access access{load, load.getView(), load.getIndices(), true, false};
    const auto *along = llvm::find_if(
        map.getIndices(), [&](Value index) { return access.followsUnitStride(index, map); });
    if (along == map.getIndices().end() || access.followsUnitStride(last, map) ||
        !access.dependsOn(last, map) || !getPrelude(map, load))
      continue;
    int64_t bytes = edge * pitch * array::getElementBytes(load.getType());
    if (bytes > localBytes || (!found.loads.empty() && along->getArgNumber() != found.axis))
      continue;
    localBytes -= bytes;
    found.axis = along->getArgNumber();
    found.loads.push_back(load);
  }
  return found;
}

static void buildTiled(ImplicitLocOpBuilder builder, array::MapOp map, Transposed &transposed) {
  std::array<unsigned, 2> axes = {transposed.axis, map.getRank() - 1};
  Value side = constant(builder, edge), row = constant(builder, pitch);
  Value zero = constant(builder, 0), one = constant(builder, 1);
  SmallVector<Value> sizes(map.getSizes());
  for (unsigned axis : axes)
    sizes[axis] = divideUp(builder, sizes[axis], side);
  array::MapOp tiles = startMap(builder, sizes);
  tiles.setGroupSize(0);
  auto staged = llvm::map_to_vector(transposed.loads, [&](array::LoadOp load) -> Value {
    Value buffer = builder.create<array::AllocOp>(load.getType(), ValueRange{side, row}, true);
    return builder.create<array::ViewOp>(builder.getType<array::ViewType>(2, load.getType()),
                                         buffer, zero, ValueRange{side, side},
                                         ValueRange{row, one});
  });

  // Visits the tile's points that are in range, with `axes[fast]` the fastest.
  auto forEachPoint = [&](unsigned fast, function_ref<void(IRMapping &, ValueRange)> visit) {
    OpBuilder::InsertionGuard guard(builder);
    auto points = builder.create<array::MapOp>(ValueRange{side, side});
    builder.setInsertionPointToStart(points.getBody());
    builder.setInsertionPoint(builder.create<array::YieldOp>(ValueRange()));
    SmallVector<Value, 2> place = {points.getIndices()[1 - fast], points.getIndices()[fast]};
    IRMapping mapping;
    mapping.map(map.getIndices(), tiles.getIndices());
    Value inRange = builder.create<arith::ConstantIntOp>(1, 1);
    for (auto [axis, offset] : llvm::zip_equal(axes, place)) {
      Value index =
          builder.create<arith::AddIOp>(multiply(builder, tiles.getIndices()[axis], side), offset);
      mapping.map(map.getIndices()[axis], index);
      inRange = builder.createOrFold<arith::AndIOp>(
          builder.create<arith::CmpIOp>(arith::CmpIPredicate::slt, index, map.getSizes()[axis]),
          inRange);
    }
    builder.setInsertionPointToStart(
        builder.create<scf::IfOp>(inRange, /*withElseRegion=*/false).thenBlock());
    visit(mapping, place);
  };
  forEachPoint(0, [&](IRMapping &mapping, ValueRange place) {
    for (auto [load, tile] : llvm::zip_equal(transposed.loads, staged)) {
      for (Operation *op : getPrelude(map, load).value_or(SmallVector<Operation *>()))
        builder.clone(*op, mapping);
      builder.create<array::StoreOp>(builder.clone(*load, mapping)->getResult(0), tile, place);
    }
  });
  forEachPoint(1, [&](IRMapping &mapping, ValueRange place) {
    cloneBody(builder, *map.getBody(), mapping);
    for (auto [load, tile] : llvm::zip_equal(transposed.loads, staged)) {
      Operation *copy = mapping.lookup(load.getResult()).getDefiningOp();
      copy->replaceAllUsesWith(OpBuilder(copy).create<array::LoadOp>(load.getLoc(), tile, place));
      copy->erase();
    }
  });
}

namespace {
struct TileTransposesPass : dpex::impl::TileTransposesBase<TileTransposesPass> {
  using TileTransposesBase::TileTransposesBase;

  void runOnOperation() override {
    for (array::MapOp map : getOutermost<array::MapOp>(getOperation())) {
      if (map.getRank() < 2 || map.getOrdered() || map.getGroupSize() || map.getNumResults() != 0)
        continue;
      // Half is left, so that two groups fit a core.
      Transposed transposed = findTransposed(map, localBytes / 2);
      if (transposed.loads.empty())
        continue;
      ImplicitLocOpBuilder builder(map.getLoc(), map);
      Value shorter =
          builder.create<arith::MinSIOp>(map.getSizes()[transposed.axis], map.getSizes().back());
      auto branch = builder.create<scf::IfOp>(
          builder.create<arith::CmpIOp>(arith::CmpIPredicate::sge, shorter,
                                        constant(builder, minExtent)),
          /*withElseRegion=*/true);
      buildTiled(ImplicitLocOpBuilder::atBlockBegin(map.getLoc(), branch.thenBlock()), map,
                 transposed);
      map->moveBefore(branch.elseYield());
    }
  }
};
} // namespace
