#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Fusion.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_FUSEMAPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

bool dpex::accessesCommute(Symbolic &symbolic, Operation *first, const Effects &firstEffects,
                           Operation *second, const Effects &secondEffects) {
  if (firstEffects.isOpaque || secondEffects.isOpaque)
    return false;
  Symbolic::Run firstRun(first), secondRun(second);
  for (const Access &one : firstEffects.accesses)
    for (const Access &other : secondEffects.accesses)
      if ((one.writes || other.writes) &&
          getOverlap(symbolic, {one, firstRun}, {other, secondRun}) != Overlap::Disjoint)
        return false;
  return true;
}

static SmallVector<array::MapOp> getMapsLastFirst(Block &block) {
  SmallVector<array::MapOp> maps(block.getOps<array::MapOp>());
  std::reverse(maps.begin(), maps.end());
  return maps;
}

/// Going backwards, a map finds its readers already in their final groups, and is itself still
/// small. So each is looked at, and copied, once.
static void fuseBlock(Block &block) {
  for (array::MapOp map : getMapsLastFirst(block))
    inlineProducer(map, Inlining::Expressions);
  for (array::MapOp map : getMapsLastFirst(block)) {
    if (inlineProducer(map, Inlining::Profitable))
      continue;
    bool nests = containsLoop(map);
    array::MapOp merged = mergeIntoLater(map);
    if (merged && (nests || containsLoop(merged)))
      fuseBlock(*merged.getBody());
  }
}

static void fuseInside(Operation *op, bool enabled) {
  auto map = dyn_cast<array::MapOp>(op);
  enabled |= map && map.getPrange();
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      for (Operation &inner : block)
        fuseInside(&inner, enabled);
      if (enabled)
        fuseBlock(block);
    }
}

namespace {
struct FuseMapsPass : dpex::impl::FuseMapsBase<FuseMapsPass> {
  using FuseMapsBase::FuseMapsBase;

  void runOnOperation() override { fuseInside(getOperation(), everywhere); }
};
} // namespace
