#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_INSERTWAITS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// `pending` is whether work may be queued at the start of the block. A wait stands before the
/// largest op that launches nothing, so serial loops have none inside.
static void insertWaits(Block &block, bool pending) {
  for (Operation &op : block) {
    if (isa<kernel::LaunchOp>(op)) {
      pending = true;
    } else if (contains<kernel::LaunchOp>(&op)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          insertWaits(inner, pending || isLoop(&op));
      pending = true;
    } else if (pending &&
               contains<array::LoadOp, array::StoreOp, array::UpdateOp, array::CallOp>(&op)) {
      OpBuilder(&op).create<kernel::WaitOp>(op.getLoc());
      pending = false;
    }
  }
}

static WalkResult insertPoll(Operation *op) {
  if (isa<kernel::LaunchOp>(op))
    return WalkResult::skip();
  // A poll would keep an innermost loop from being vectorised, and a map is short or launched.
  auto map = dyn_cast<array::MapOp>(op);
  if (map && !map.getOrdered())
    return WalkResult::skip();
  if (isa<scf::WhileOp>(op) || (isLoop(op) && containsLoop(op)))
    OpBuilder::atBlockBegin(&op->getRegion(0).front()).create<kernel::PollOp>(op->getLoc());
  return WalkResult::advance();
}

namespace {
struct InsertWaitsPass : dpex::impl::InsertWaitsBase<InsertWaitsPass> {
  void runOnOperation() override {
    // An earlier call on device arrays may still be running.
    insertWaits(getOperation().front(), true);
    getOperation().walk<WalkOrder::PreOrder>(insertPoll);
  }
};
} // namespace
