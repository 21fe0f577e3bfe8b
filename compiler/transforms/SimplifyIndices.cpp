#include "compiler/analysis/Symbolic.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_SIMPLIFYINDICES
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// An existing or simpler value for the result of `op`, or null.
static Value simplifyIndex(Symbolic &symbolic, Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Polynomial result = symbolic.get(op->getResult(0));
  if (std::optional<int64_t> constant = result.getConstant())
    return builder.create<arith::ConstantIndexOp>(*constant);
  for (Value operand : op->getOperands())
    if (operand.getType().isIndex() && symbolic.get(operand) == result)
      return operand;
  if (std::optional<Polynomial::Symbol> symbol = result.getSymbol())
    if (Value earlier = symbolic.getValue(*symbol); earlier != op->getResult(0))
      return earlier;
  if (auto index = dyn_cast<array::IndexOp>(op))
    if (result == symbolic.get(index.getIndex()) + symbolic.get(index.getSize()))
      return builder.create<arith::AddIOp>(index.getIndex(), index.getSize());
  if (isa<arith::DivSIOp, arith::RemSIOp>(op)) {
    Value left = op->getOperand(0), right = op->getOperand(1);
    if (!symbolic.isNonNegative(symbolic.get(left)) ||
        !symbolic.isNonNegative(symbolic.get(right) - 1))
      return nullptr;
    if (isa<arith::DivSIOp>(op))
      return builder.create<arith::DivUIOp>(left, right);
    return builder.create<arith::RemUIOp>(left, right);
  }
  return nullptr;
}

static Value simplify(Symbolic &symbolic, Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    std::optional<bool> outcome = symbolic.decide(compare);
    return outcome ? OpBuilder(op).create<arith::ConstantIntOp>(op->getLoc(), *outcome, 1)
                   : Value();
  }
  return simplifyIndex(symbolic, op);
}

static bool isCandidate(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compare.getLhs().getType().isIndex();
  return isa<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp, arith::SelectOp,
             arith::DivSIOp, arith::RemSIOp, array::IndexOp, array::StretchOp>(op) &&
         op->getResult(0).getType().isIndex();
}

static void simplifyBlock(Block &block) {
  std::optional<Symbolic> symbolic;
  // The analysis remembers values, so nothing is erased while it lives.
  SmallVector<Operation *> replaced;
  for (Operation &op : block) {
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        simplifyBlock(inner);
    if (auto check = dyn_cast<kernel::CheckOp>(op); check && symbolic) {
      if (!symbolic->assume(check.getCondition()))
        symbolic.reset();
    } else if (isCandidate(&op)) {
      if (!symbolic)
        symbolic.emplace(&op);
      if (Value simpler = simplify(*symbolic, &op)) {
        op.getResult(0).replaceAllUsesWith(simpler);
        replaced.push_back(&op);
      }
    }
  }
  // A later op may have been replaced by one that was itself replaced.
  for (Operation *op : llvm::reverse(replaced))
    if (op->use_empty())
      op->erase();
}

namespace {
struct SimplifyIndicesPass : dpex::impl::SimplifyIndicesBase<SimplifyIndicesPass> {
  void runOnOperation() override { simplifyBlock(getOperation().front()); }
};
} // namespace
