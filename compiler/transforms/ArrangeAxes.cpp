#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Passes.h"

#include <numeric>

namespace dpex {
#define GEN_PASS_DEF_ARRANGEAXES
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// For each axis of the map, how much of its traffic is along a unit stride.
static SmallVector<int> scoreAxes(array::MapOp map) {
  SmallVector<int> scores(map.getRank());
  for (const Access &access : Effects(map).accesses)
    for (auto [score, index] : llvm::zip_equal(scores, map.getIndices()))
      if (access.followsUnitStride(index, map))
        score += access.writes ? 2 : 1;
  return scores;
}

static void putUnitStrideLast(array::MapOp map) {
  SmallVector<int> scores = scoreAxes(map);
  unsigned rank = map.getRank(), best = llvm::max_element(scores) - scores.begin();
  if (scores[best] == scores.back())
    return;
  SmallVector<unsigned> order(rank);
  std::iota(order.begin(), order.end(), 0);
  // A unit stride on the first axis is most likely Fortran order throughout.
  if (best == 0)
    std::reverse(order.begin(), order.end());
  else
    std::rotate(order.begin() + best, order.begin() + best + 1, order.end());

  Block *body = map.getBody();
  SmallVector<Value> sizes;
  for (unsigned axis : order) {
    sizes.push_back(map.getSizes()[axis]);
    Value index = body->getArgument(axis);
    index.replaceAllUsesWith(body->addArgument(index.getType(), index.getLoc()));
  }
  body->eraseArguments(0, rank);
  map.getSizesMutable().assign(sizes);
}

/// Whether the two axes serve only to walk through memory together, as one longer axis would.
static bool canJoin(array::MapOp map, unsigned outerAxis) {
  Value outer = map.getIndices()[outerAxis], inner = map.getIndices()[outerAxis + 1];
  Symbolic symbolic(map);
  Polynomial length = symbolic.get(map.getSizes()[outerAxis + 1]);
  auto walksTogether = [&](Operation *user) {
    std::optional<Access> access = Access::of(user);
    if (!access || isDefinedInside(access->view, map) || llvm::count(access->indices, outer) != 1 ||
        llvm::count(access->indices, inner) != 1)
      return false;
    auto getStride = [&](Value index) {
      return symbolic.get(
          access->getStrides()[llvm::find(access->indices, index) - access->indices.begin()]);
    };
    return getStride(outer) == getStride(inner) * length;
  };
  return llvm::all_of(outer.getUsers(), walksTogether) &&
         llvm::all_of(inner.getUsers(), walksTogether);
}

static void join(array::MapOp map, unsigned outerAxis) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  map.getIndices()[outerAxis].replaceAllUsesWith(builder.create<arith::ConstantIndexOp>(0));
  map.getBody()->eraseArgument(outerAxis);
  Value size =
      builder.createOrFold<arith::MulIOp>(map.getSizes()[outerAxis], map.getSizes()[outerAxis + 1]);
  map.getSizesMutable().slice(outerAxis, 2).assign(size);
}

namespace {
struct ArrangeAxesPass : dpex::impl::ArrangeAxesBase<ArrangeAxesPass> {
  using ArrangeAxesBase::ArrangeAxesBase;

  void runOnOperation() override {
    getOperation().walk([&](array::MapOp map) {
      auto outer = map->getParentOfType<array::MapOp>();
      if (map.getRank() < 2 || (!insideGroups && outer && outer.getGroupSize()))
        return;
      if (!map.getOrdered())
        putUnitStrideLast(map);
      for (unsigned axis = map.getRank() - 1; axis-- > 0;)
        if (canJoin(map, axis))
          join(map, axis);
    });
  }
};
} // namespace
