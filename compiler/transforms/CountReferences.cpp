#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_COUNTREFERENCES
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

// Each buffer value of host code owns one reference, except the function's arguments.
// A terminator, or a loop's initial value, takes one from its operand.

static bool isBuffer(Value value) { return isa<array::BufferType>(value.getType()); }

static bool takesReference(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() || isa<scf::ForOp, scf::WhileOp>(op);
}

/// The uses that need a buffer's memory: its own, and those of what borrows from it.
static void collectUses(Value value, SmallVectorImpl<OpOperand *> &uses) {
  for (OpOperand &use : value.getUses()) {
    uses.push_back(&use);
    if (isa<array::ViewOp, kernel::ScratchOp>(use.getOwner()))
      collectUses(use.getOwner()->getResult(0), uses);
  }
}

/// Gives up the reference that `buffer` owns. If its last use takes one, that use gets it.
static void dispose(Value buffer, llvm::DenseSet<OpOperand *> &moved) {
  Block *block = buffer.getParentBlock();
  SmallVector<OpOperand *> uses;
  collectUses(buffer, uses);
  Operation *last = buffer.getDefiningOp();
  for (OpOperand *use : uses) {
    Operation *user = block->findAncestorOpInBlock(*use->getOwner());
    if (!last || last->isBeforeInBlock(user))
      last = user;
  }
  if (last && takesReference(last) && llvm::none_of(uses, [&](OpOperand *use) {
        return last->isProperAncestor(use->getOwner());
      })) {
    auto *taken = llvm::find_if(uses, [&](OpOperand *use) { return use->getOwner() == last; });
    if (taken != uses.end()) {
      moved.insert(*taken);
      return;
    }
  }
  OpBuilder builder = OpBuilder::atBlockBegin(block);
  if (last)
    builder.setInsertionPointAfter(last);
  builder.create<kernel::ReleaseOp>(buffer.getLoc(), buffer);
}

namespace {
struct CountReferencesPass : dpex::impl::CountReferencesBase<CountReferencesPass> {
  void runOnOperation() override {
    SmallVector<Value> owners;
    SmallVector<OpOperand *> takers;
    SmallVector<arith::SelectOp> selects;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      // Where a map allocates nothing, every buffer is a scratch slot or outlives the map.
      if (isa<kernel::LaunchOp>(op) || (isa<array::MapOp>(op) && !contains<array::AllocOp>(op)))
        return WalkResult::skip();
      if (isa<func::FuncOp>(op))
        return WalkResult::advance();
      llvm::copy_if(op->getResults(), std::back_inserter(owners), isBuffer);
      for (Region &region : op->getRegions())
        llvm::copy_if(region.getArguments(), std::back_inserter(owners), isBuffer);
      if (auto select = dyn_cast<arith::SelectOp>(op); select && isBuffer(select))
        selects.push_back(select);
      for (OpOperand &operand : op->getOpOperands())
        if (takesReference(op) && isBuffer(operand.get()))
          takers.push_back(&operand);
      return WalkResult::advance();
    });

    llvm::DenseSet<OpOperand *> moved;
    for (Value owner : owners)
      dispose(owner, moved);
    // Retaining comes last, so that it lands before any release at the same place.
    OpBuilder builder(&getContext());
    for (arith::SelectOp select : selects) {
      builder.setInsertionPointAfter(select);
      builder.create<kernel::RetainOp>(select.getLoc(), select);
    }
    for (OpOperand *taker : takers) {
      builder.setInsertionPoint(taker->getOwner());
      if (!moved.contains(taker))
        builder.create<kernel::RetainOp>(taker->getOwner()->getLoc(), taker->get());
    }
  }
};
} // namespace
