#include "compiler/analysis/Scopes.h"

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

bool dpex::isDefinedInside(Value value, Operation *scope) {
  return scope->isAncestor(value.getParentRegion()->getParentOp());
}

bool dpex::isDefinedBefore(Value first, Value second) {
  // An op of the innermost block that holds both, or null for one of the block's arguments.
  auto getAnchor = [](Value value, Block *block) {
    return value.getParentBlock() == block
               ? value.getDefiningOp()
               : block->findAncestorOpInBlock(*value.getParentRegion()->getParentOp());
  };
  Region *common = first.getParentRegion();
  while (!common->isAncestor(second.getParentRegion()))
    common = common->getParentRegion();
  Block *block = &common->front();
  Operation *firstOp = getAnchor(first, block), *secondOp = getAnchor(second, block);
  if (firstOp != secondOp)
    return !firstOp || (secondOp && firstOp->isBeforeInBlock(secondOp));

  auto getRank = [&](Value value) -> std::pair<unsigned, unsigned> {
    if (value.getParentBlock() != block) {
      Region *region = value.getParentRegion();
      while (region->getParentOp() != firstOp)
        region = region->getParentRegion();
      return {0, region->getRegionNumber()};
    }
    auto result = dyn_cast<OpResult>(value);
    return {1, result ? result.getResultNumber() : cast<BlockArgument>(value).getArgNumber()};
  };
  return getRank(first) < getRank(second);
}

SmallVector<OpOperand *, 2> dpex::getIncoming(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned position = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
  if (auto select = dyn_cast<arith::SelectOp>(owner))
    return {&select.getTrueValueMutable(), &select.getFalseValueMutable()};
  if (auto branch = dyn_cast<scf::IfOp>(owner))
    return {&branch.thenYield()->getOpOperand(position),
            &branch.elseYield()->getOpOperand(position)};
  if (auto loop = dyn_cast<scf::ForOp>(owner); loop && value != loop.getInductionVar()) {
    position -= argument ? 1 : 0;
    return {&loop.getInitArgsMutable()[position],
            &loop.getBody()->getTerminator()->getOpOperand(position)};
  }
  if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {&loop->getOpOperand(position), &loop.getYieldOp()->getOpOperand(position)};
    return {&loop.getConditionOp().getArgsMutable()[position]};
  }
  return {};
}

llvm::SetVector<Value> dpex::getInputs(Operation *op) {
  llvm::SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

bool dpex::isLoop(Operation *op) { return isa<array::MapOp, scf::ForOp, scf::WhileOp>(op); }

bool dpex::containsLoop(Operation *op) {
  return op
      ->walk([&](Operation *inner) {
        return inner != op && isLoop(inner) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool dpex::isInLoop(Operation *op) {
  for (op = op->getParentOp(); !isa<func::FuncOp, kernel::LaunchOp>(op); op = op->getParentOp())
    if (isLoop(op))
      return true;
  return false;
}

llvm::SetVector<Value> dpex::getSlice(Value value, Operation *scope) {
  llvm::SetVector<Value> slice;
  if (isDefinedInside(value, scope))
    slice.insert(value);
  for (size_t next = 0; next < slice.size(); ++next)
    if (Operation *op = slice[next].getDefiningOp())
      for (Value operand : op->getOperands())
        if (isDefinedInside(operand, scope))
          slice.insert(operand);
  return slice;
}

llvm::SetVector<Value> dpex::getInputSlice(Operation *op, Operation *scope) {
  llvm::SetVector<Value> slice;
  for (Value input : getInputs(op))
    slice.set_union(getSlice(input, scope));
  return slice;
}
