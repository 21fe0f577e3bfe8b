#include "compiler/analysis/Variance.h"

#include "compiler/analysis/Scopes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace dpex;

bool dpex::hasBarrier(Operation *op) { return contains<kernel::CollectiveOp>(op); }

void dpex::walkAroundBarriers(Block &block, function_ref<void(Operation *)> visit) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (hasBarrier(&op) && !isa<kernel::CollectiveOp>(op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          walkAroundBarriers(inner, visit);
    visit(&op);
  }
}

Variance::Variance(array::MapOp items) {
  values.insert(items.getIndices().begin(), items.getIndices().end());
  for (size_t known = 0; known != values.size();) {
    known = values.size();
    walkAroundBarriers(*items.getBody(), [&](Operation *op) { visit(op); });
  }
}

bool Variance::varies(Operation *op) const {
  auto alloc = dyn_cast<array::AllocOp>(op);
  if (!(alloc && alloc.getLocal()) &&
      contains<array::AllocOp, array::CallOp, array::LoadOp, array::MapOp, array::StoreOp,
               array::UpdateOp, kernel::FenceOp>(op))
    return true;
  return llvm::any_of(getInputs(op), [&](Value input) { return varies(input); });
}

void Variance::visit(Operation *op) {
  if (!hasBarrier(op)) {
    if (varies(op))
      values.insert(op->result_begin(), op->result_end());
    return;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op))
    if (varies(loop.getLowerBound()) || varies(loop.getStep()))
      values.insert(loop.getInductionVar());
  SmallVector<Value> joins(op->getResults());
  for (Region &region : op->getRegions())
    llvm::append_range(joins, region.getArguments());
  for (Value join : joins)
    if (llvm::any_of(getIncoming(join), [&](OpOperand *use) { return varies(use->get()); }))
      values.insert(join);
}
