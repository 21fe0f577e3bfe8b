#include "compiler/analysis/Residency.h"

#include "compiler/analysis/Scopes.h"
#include "dialects/array/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace dpex;

bool dpex::isDrivenByHost(Operation *op) {
  return contains<array::MapOp, array::AllocOp, array::CallOp>(op) ||
         (op->getNumRegions() != 0 &&
          llvm::any_of(op->getResultTypes(), llvm::IsaPred<array::BufferType>));
}

static bool isHostControlFlow(Operation *op) {
  return isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op) && isDrivenByHost(op);
}

/// Whether its results are born on the device.
static bool isSource(Operation *op) {
  return !isHostControlFlow(op) &&
         contains<array::MapOp, array::LoadOp, array::StoreOp, array::UpdateOp>(op);
}

static bool allocatesAtRunTime(array::MapOp map) {
  return llvm::any_of(getOutermost<array::AllocOp>(map),
                      [](array::AllocOp alloc) { return !alloc.getConstantCount(); });
}

static SmallVector<Value> getNeedsOfHost(Operation *op) {
  if (auto map = dyn_cast<array::MapOp>(op)) {
    llvm::SetVector<Value> needs(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(map.getCombine(), needs);
    // Any of its indices may bound the scratch memory that the host sets aside.
    if (allocatesAtRunTime(map))
      for (Value input : getInputs(map))
        if (input.getType().isIndex())
          needs.insert(input);
    return llvm::to_vector(needs);
  }
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && isDrivenByHost(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (isa<scf::ConditionOp>(op) || (isa<scf::IfOp>(op) && isDrivenByHost(op)))
    return {op->getOperand(0)};
  bool makesMemory =
      op->getNumRegions() == 0 &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<array::BufferType, array::ViewType>);
  if (makesMemory || isa<array::CallOp, func::ReturnOp>(op))
    return op->getOperands();
  return {};
}

Residency::Residency(Operation *function) {
  collect(function);
  SmallVector<Value> conditions;
  for (Operation *op : ops)
    for (Value value : getNeedsOfHost(op)) {
      if (isa<scf::IfOp, scf::ConditionOp>(op))
        conditions.push_back(value);
      else
        demanded.set_union(getUnmetNeeds(value));
    }
  for (Value condition : conditions)
    demandCondition(condition);
  spread();
}

void Residency::collect(Operation *parent) {
  for (Region &region : parent->getRegions())
    for (Operation &op : region.getOps()) {
      ops.push_back(&op);
      if (!isHostControlFlow(&op))
        continue;
      llvm::append_range(joins, op.getResults());
      for (Region &inner : op.getRegions())
        llvm::append_range(joins, inner.getArguments());
      collect(&op);
    }
}

void Residency::demandCondition(Value condition) {
  llvm::SetVector<Value> needs = getUnmetNeeds(condition);
  auto isRead = [](Value value) {
    return value.getDefiningOp() && isSource(value.getDefiningOp());
  };
  // One more small kernel is cheaper than several transfers.
  if (condition.getDefiningOp() && condition.getDefiningOp()->getNumRegions() == 0 &&
      llvm::count_if(needs, isRead) > 1)
    demanded.insert(condition);
  else
    demanded.set_union(needs);
}

/// The host computes what it needs from the sources on, so that one transfer serves all its uses.
llvm::SetVector<Value> Residency::getUnmetNeeds(Value value) const {
  llvm::SetVector<Value> needs;
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    Value next = pending.pop_back_val();
    if (demanded.contains(next) || !needs.insert(next))
      continue;
    Operation *op = next.getDefiningOp();
    if (!op || isHostControlFlow(op)) {
      for (OpOperand *incoming : getIncoming(next))
        pending.push_back(incoming->get());
    } else if (!isSource(op)) {
      llvm::append_range(pending, getInputs(op));
    }
  }
  return needs;
}

void Residency::spread() {
  for (size_t known = SIZE_MAX; known != onDevice.size();) {
    known = onDevice.size();
    for (Operation *op : ops)
      if (!isHostControlFlow(op) && (isSource(op) || usesDevice(op)))
        for (Value result : op->getResults())
          if (!demanded.contains(result))
            onDevice.insert(result);
    for (Value join : joins)
      if (llvm::any_of(getIncoming(join), [&](OpOperand *use) { return isOnDevice(use->get()); }))
        onDevice.insert(join);
  }
}

bool Residency::usesDevice(Operation *op) const {
  return llvm::any_of(getInputs(op), [&](Value input) { return isOnDevice(input); });
}

SmallVector<Value> Residency::getCarried() const {
  return llvm::to_vector(
      llvm::make_filter_range(joins, [&](Value join) { return isOnDevice(join); }));
}
