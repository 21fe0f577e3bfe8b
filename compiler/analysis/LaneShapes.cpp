#include "compiler/analysis/LaneShapes.h"

#include "compiler/analysis/Scopes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace dpex;

static constexpr LaneShape varying{LaneShape::Kind::Varying, std::nullopt};

static bool givesNumbers(Operation *op) {
  return llvm::all_of(op->getResultTypes(), [](Type type) { return type.isIntOrIndexOrFloat(); });
}

static bool isLanewise(Operation *op) {
  return (isa<arith::ArithDialect>(op->getDialect()) || isa<kernel::MathOp>(op)) &&
         givesNumbers(op);
}

/// Whether an iteration may wait for another, which lanes that take turns would do for ever.
static bool mayWait(array::MapOp map) {
  auto visit = [&](Operation *op) {
    if (!isa<kernel::AtomicOp, kernel::CompareExchangeOp>(op))
      return isa<kernel::FenceOp>(op) ? WalkResult::interrupt() : WalkResult::advance();
    // A compare-exchange has a loop of its own.
    Operation *update = isa<kernel::AtomicOp>(op) ? op : op->getParentOp();
    auto loop = update->getParentOfType<scf::WhileOp>();
    return loop && map->isAncestor(loop) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return map->walk(visit).wasInterrupted();
}

std::optional<LaneShapes> LaneShapes::analyse(array::MapOp map) {
  for (Operation &op : map.getCombine().getOps())
    if (!isLanewise(&op) && !isa<array::YieldOp>(op))
      return std::nullopt;
  LaneShapes result;
  result.map = map;
  result.shapes[map.getIndices().front()] = {LaneShape::Kind::Linear, 1};
  if (mayWait(map) || !result.visit(*map.getBody(), false))
    return std::nullopt;
  return result;
}

bool LaneShapes::join(Value value, Value source) {
  if (get(source).isUniform() || get(value).isVarying())
    return false;
  shapes[value] = varying;
  return true;
}

bool LaneShapes::visit(Block &block, bool underMask) {
  return llvm::all_of(block.without_terminator(), [&](Operation &op) {
    return (!takesTurns(&op) && visit(&op, underMask)) || visitInTurns(&op);
  });
}

bool LaneShapes::visitInTurns(Operation *op) {
  if (!givesNumbers(op))
    return false;
  inTurns.insert(op);
  for (Value result : op->getResults())
    shapes[result] = varying;
  return true;
}

/// Lanes interleave their memory, so all its elements must be of one size.
bool LaneShapes::visitOwnMemory(Operation *op) {
  Type element;
  for (Operation *address : op->getUsers()) {
    if (!isa<kernel::AddressOp>(address))
      return false;
    for (Operation *user : address->getUsers()) {
      if (!isa<kernel::LoadOp, kernel::StoreOp>(user))
        return false;
      Type type = (isa<kernel::LoadOp>(user) ? user->getResult(0) : user->getOperand(0)).getType();
      if (element && type != element)
        return false;
      element = type;
    }
  }
  auto scratch = dyn_cast<kernel::ScratchOp>(op);
  if (!element ||
      (scratch && (!scratch.getLive().empty() || isDefinedInside(scratch.getBytes(), map))))
    return false;
  if (scratch && !getOwnElement(scratch))
    scratchSizes.push_back(scratch.getBytes());
  ownElements[op->getResult(0)] = element;
  for (Operation *address : op->getUsers())
    ownElements[address->getResult(0)] = element;
  return true;
}

/// Lanes that have finished idle under a mask, and the others go on in step. If they would reach
/// different places in memory on every trip, taking turns is faster.
bool LaneShapes::visitWhile(scf::WhileOp loop) {
  if (contains<kernel::AtomicOp, kernel::CompareExchangeOp>(loop) || !givesNumbers(loop) ||
      matchPattern(loop.getConditionOp().getCondition(), m_Zero()) ||
      !llvm::all_of(loop.getOperandTypes(), [](Type type) { return type.isIntOrIndexOrFloat(); }))
    return false;
  auto joinAll = [&](ValueRange values, ValueRange sources) {
    bool changed = false;
    for (auto [value, source] : llvm::zip_equal(values, sources))
      changed |= join(value, source);
    return changed;
  };
  joinAll(loop.getBeforeArguments(), loop.getInits());
  do {
    if (!visit(*loop.getBeforeBody(), true))
      return false;
    joinAll(loop.getAfterArguments(), loop.getConditionOp().getArgs());
    if (!visit(*loop.getAfterBody(), true))
      return false;
  } while (joinAll(loop.getBeforeArguments(), loop.getYieldOp().getOperands()));
  for (Value result : loop.getResults())
    shapes[result] = varying;
  for (Region *region : loop.getRegions())
    for (Operation &op : region->getOps())
      if (isa<kernel::LoadOp, kernel::StoreOp>(op) && !get(op.getOperands().back()).isUniform())
        return false;
  return true;
}

LaneShape LaneShapes::getArithmeticShape(Operation *op) const {
  if (llvm::all_of(op->getOperands(), [&](Value operand) { return get(operand).isUniform(); }))
    return {};
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      !op->getResult(0).getType().isIndex())
    return varying;
  LaneShape left = get(op->getOperand(0)), right = get(op->getOperand(1));
  if (left.isVarying() || right.isVarying())
    return varying;

  LaneShape result{LaneShape::Kind::Linear, std::nullopt};
  if (!isa<arith::MulIOp>(op)) {
    if (left.step && right.step)
      result.step = isa<arith::AddIOp>(op) ? llvm::checkedAdd(*left.step, *right.step)
                                           : llvm::checkedSub(*left.step, *right.step);
    return result;
  }
  if (!left.isUniform() && !right.isUniform())
    return varying;
  std::optional<int64_t> factor = getConstantIntValue(op->getOperand(left.isUniform() ? 0 : 1));
  std::optional<int64_t> step = left.isUniform() ? right.step : left.step;
  if (factor && step)
    result.step = llvm::checkedMul(*factor, *step);
  return result;
}

bool LaneShapes::visitLoop(Operation *op, bool underMask) {
  auto isUniform = [&](Value value) { return get(value).isUniform(); };
  if (auto inner = dyn_cast<array::MapOp>(op)) {
    for (Value result : inner.getResults())
      shapes[result] = varying;
    return llvm::all_of(inner.getSizes(), isUniform) && visit(*inner.getBody(), underMask);
  }
  auto loop = cast<scf::ForOp>(op);
  if (!isUniform(loop.getLowerBound()) || !isUniform(loop.getUpperBound()) ||
      !isUniform(loop.getStep()))
    return false;
  for (auto [carried, first] : llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs()))
    join(carried, first);
  for (bool changed = true; changed;) {
    if (!visit(*loop.getBody(), underMask))
      return false;
    changed = false;
    for (auto [carried, next] : llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues()))
      changed |= join(carried, next);
  }
  for (auto [result, carried] : llvm::zip_equal(loop.getResults(), loop.getRegionIterArgs()))
    join(result, carried);
  return true;
}

bool LaneShapes::visit(Operation *op, bool underMask) {
  if (underMask)
    masked.insert(op);
  if (isa<array::MapOp, scf::ForOp>(op))
    return visitLoop(op, underMask);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return visitWhile(loop);
  if (isa<kernel::ReserveOp, kernel::ScratchOp>(op))
    return visitOwnMemory(op);
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    bool diverges = !get(branch.getCondition()).isUniform();
    if (diverges && !givesNumbers(op))
      return false;
    for (Region *region : branch.getRegions())
      for (Block &block : *region) {
        if (!visit(block, underMask || diverges))
          return false;
        for (auto [result, value] :
             llvm::zip_equal(branch.getResults(), block.getTerminator()->getOperands()))
          if (diverges || !get(value).isUniform())
            shapes[result] = varying;
      }
    return true;
  }
  if (auto load = dyn_cast<kernel::LoadOp>(op)) {
    // Some lane always runs, so what all lanes would do alike needs no mask.
    if (getOwnElement(load.getBase()) || !get(load.getOffset()).isUniform())
      shapes[load] = varying;
    return true;
  }
  if (isa<kernel::StoreOp, kernel::CheckOp>(op))
    return true;
  if (op->getNumRegions() != 0 || op->getNumResults() != 1 || !isMemoryEffectFree(op))
    return false;
  LaneShape shape = getArithmeticShape(op);
  // Lanes that are masked off compute too, so nothing there may trap.
  if (!shape.isUniform() && (!isLanewise(op) || (underMask && !isPure(op))))
    return false;
  shapes[op->getResult(0)] = shape;
  return true;
}
