#include "compiler/analysis/LaneShapes.h"

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace dpex;

static constexpr LaneShape varying{LaneShape::Kind::Varying, std::nullopt};

static bool isLanewise(Operation *op) {
  auto isNumber = [](Type type) { return type.isIntOrIndexOrFloat(); };
  return (isa<arith::ArithDialect>(op->getDialect()) || isa<kernel::MathOp>(op)) &&
         llvm::all_of(op->getResultTypes(), isNumber);
}

std::optional<LaneShapes> LaneShapes::analyse(array::MapOp map) {
  for (Operation &op : map.getCombine().getOps())
    if (!isLanewise(&op) && !isa<array::YieldOp>(op))
      return std::nullopt;
  LaneShapes result;
  result.shapes[map.getIndices().front()] = {LaneShape::Kind::Linear, 1};
  if (!result.visit(*map.getBody(), false))
    return std::nullopt;
  bool allNumbers = llvm::all_of(result.shapes, [](const auto &entry) {
    return entry.second.isUniform() || entry.first.getType().isIntOrIndexOrFloat();
  });
  return allNumbers ? std::optional(std::move(result)) : std::nullopt;
}

bool LaneShapes::join(Value value, Value source) {
  if (get(source).isUniform() || get(value).isVarying())
    return false;
  shapes[value] = varying;
  return true;
}

bool LaneShapes::visit(Block &block, bool underMask) {
  return llvm::all_of(block.without_terminator(),
                      [&](Operation &op) { return visit(&op, underMask); });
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

bool LaneShapes::visitLoop(Operation *op) {
  auto isUniform = [&](Value value) { return get(value).isUniform(); };
  if (auto map = dyn_cast<array::MapOp>(op)) {
    for (Value result : map.getResults())
      shapes[result] = varying;
    return llvm::all_of(map.getSizes(), isUniform) && visit(*map.getBody(), false);
  }
  auto loop = cast<scf::ForOp>(op);
  if (!isUniform(loop.getLowerBound()) || !isUniform(loop.getUpperBound()))
    return false;
  for (auto [carried, first] : llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs()))
    join(carried, first);
  for (bool changed = true; changed;) {
    if (!visit(*loop.getBody(), false))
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
    return !underMask && visitLoop(op);
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    bool diverges = underMask || !get(branch.getCondition()).isUniform();
    for (Region *region : branch.getRegions())
      for (Block &block : *region) {
        if (!visit(block, diverges))
          return false;
        for (auto [result, value] :
             llvm::zip_equal(branch.getResults(), block.getTerminator()->getOperands()))
          if (diverges || !get(value).isUniform())
            shapes[result] = varying;
      }
    return true;
  }
  if (auto load = dyn_cast<kernel::LoadOp>(op)) {
    if (underMask || !get(load.getOffset()).isUniform())
      shapes[load] = varying;
    return true;
  }
  if (isa<kernel::StoreOp, kernel::CheckOp>(op))
    return true;
  // Lanes that are masked off compute too, so nothing there may trap.
  if (op->getNumRegions() != 0 || op->getNumResults() != 1 ||
      !(underMask ? isPure(op) : isMemoryEffectFree(op)))
    return false;
  LaneShape shape = getArithmeticShape(op);
  shapes[op->getResult(0)] = shape;
  return shape.isUniform() || isLanewise(op);
}
