#include "compiler/analysis/Scopes.h"
#include "compiler/analysis/Stages.h"
#include "compiler/transforms/Assumptions.h"
#include "compiler/transforms/Bands.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace dpex {
#define GEN_PASS_DEF_TILESTEPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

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
  for (auto [previous, store] : llvm::zip(stores, llvm::drop_begin(stores)))
    for (Value value : getInputSlice(store, map))
      if (auto load = value.getDefiningOp<array::LoadOp>(); load && load->isBeforeInBlock(previous))
        return;
  for (array::StoreOp store : stores) {
    ImplicitLocOpBuilder builder(store.getLoc(), map);
    IRMapping mapping;
    mapping.map(map.getIndices(), startMap(builder, map.getSizes()).getIndices());
    cloneWithInputs(builder, store, mapping);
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
  Bands bands(loop, *found);
  Value pays = bands.buildPlan(symbolic, always);
  scf::IfOp branch = assumptions.buildVersions(/*always=*/true);
  requireAlso(branch, pays);
  bands.buildRounds();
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
