#include "compiler/transforms/Assumptions.h"

#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace dpex;

Assumptions::Assumptions(Operation *loop, Reach reach)
    : loop(loop), reach(reach), builder(loop->getLoc(), loop) {
  gather(loop->getRegion(0).front());
}

void Assumptions::require(Value holds) {
  condition = condition ? builder.createOrFold<arith::AndIOp>(condition, holds) : holds;
}

void Assumptions::require(arith::CmpIPredicate predicate, Value left, Value right) {
  require(builder.createOrFold<arith::CmpIOp>(predicate, left, right));
}

/// Keeps each term far enough below 2^63 for their sum. Python's ints can be that large.
void Assumptions::requireNoOverflow(Symbolic &symbolic, const Polynomial &polynomial) {
  constexpr int64_t bitsOfTerm = 56;
  for (const auto &[monomial, coefficient] : polynomial.getTerms()) {
    int64_t bits = bitsOfTerm;
    for (llvm::DynamicAPInt rest = abs(coefficient); rest > 1; rest /= 2)
      --bits;
    if (bits < 0)
      return require(arith::CmpIPredicate::ne, constant(builder, 0), constant(builder, 0));
    for (Polynomial::Symbol symbol : monomial) {
      int64_t limit = int64_t{1} << (bits / static_cast<int64_t>(monomial.size()));
      require(
          arith::CmpIPredicate::ule,
          builder.createOrFold<arith::AddIOp>(symbolic.getValue(symbol), constant(builder, limit)),
          constant(builder, 2 * limit));
    }
  }
}

bool Assumptions::assumeNegative(Symbolic &symbolic, ArrayRef<Polynomial> excesses) {
  Symbolic::Polynomials worst;
  for (const Polynomial &excess : excesses) {
    if (symbolic.isNonNegative(-1 - excess))
      continue;
    Symbolic::Polynomials bounds = symbolic.getUpperBounds(excess, loop);
    // An assumption that is sure to fail would cost the loop all the others.
    if (bounds.empty() || llvm::any_of(bounds, [&](const Polynomial &bound) {
          return symbolic.isNonNegative(bound);
        }))
      return false;
    worst.append(bounds);
  }
  for (const Polynomial &bound : worst) {
    requireNoOverflow(symbolic, bound);
    require(arith::CmpIPredicate::slt, symbolic.build(builder, bound), constant(builder, 0));
  }
  return true;
}

void Assumptions::assume(Symbolic &symbolic, array::IndexOp index) {
  Polynomial position = symbolic.get(index.getIndex()), size = symbolic.get(index.getSize());
  bool isChecked = !index.getUnchecked();
  if (assumeNegative(symbolic, {-1 - position, isChecked ? position - size : -1})) {
    redundant.insert(index);
    hasGuessedSign |= !symbolic.isNonNegative(position);
  } else if (reach == Reach::Checks && isChecked &&
             assumeNegative(symbolic, {-1 - position - size, position - size})) {
    wrapping.insert(index);
  }
}

void Assumptions::assume(array::StretchOp stretch) {
  if (isDefinedInside(stretch.getSize(), loop) || isDefinedInside(stretch.getExtent(), loop))
    return;
  require(arith::CmpIPredicate::eq, stretch.getSize(), stretch.getExtent());
  redundant.insert(stretch);
}

void Assumptions::assume(kernel::CheckOp check) {
  Value passes = check.getCondition();
  if (reach != Reach::Checks || isDefinedInside(passes, loop) || matchPattern(passes, m_Constant()))
    return;
  // Under a branch, a correct program may never reach a check that would fail.
  for (Operation *op = check->getParentOp(); op != loop; op = op->getParentOp())
    if (isa<scf::IfOp>(op))
      return;
  require(passes);
  redundant.insert(check);
}

void Assumptions::gather(Block &block) {
  std::optional<Symbolic> symbolic;
  for (Operation &op : block) {
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        gather(inner);
    if (auto index = dyn_cast<array::IndexOp>(op))
      assume(symbolic ? *symbolic : symbolic.emplace(&block.front()), index);
    else if (auto stretch = dyn_cast<array::StretchOp>(op))
      assume(stretch);
    else if (auto check = dyn_cast<kernel::CheckOp>(op))
      assume(check);
  }
}

bool Assumptions::mayFail(Operation *root) const {
  auto visit = [&](Operation *op) {
    auto index = dyn_cast<array::IndexOp>(op);
    bool isCheck = index ? !index.getUnchecked() : isa<kernel::CheckOp>(op);
    return isCheck && !settles(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return root->walk(visit).wasInterrupted();
}

void Assumptions::teach(Symbolic &symbolic) const {
  for (Operation *op : redundant)
    symbolic.bypass(op);
  for (Operation *op : wrapping)
    symbolic.trust(op);
}

scf::IfOp Assumptions::buildVersions(bool always) {
  scf::IfOp branch;
  if (always && !condition)
    condition = builder.create<arith::ConstantIntOp>(1, 1);
  if (condition) {
    builder.setInsertionPoint(loop);
    branch = builder.create<scf::IfOp>(loop->getResultTypes(), condition,
                                       /*addThenBlock=*/true, /*addElseBlock=*/true);
    loop->replaceAllUsesWith(branch);
    builder.setInsertionPointToEnd(branch.elseBlock());
    builder.create<scf::YieldOp>(builder.clone(*loop)->getResults());
    loop->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
    builder.setInsertionPointAfter(loop);
    builder.create<scf::YieldOp>(loop->getResults());
  }
  for (Operation *op : wrapping)
    cast<array::IndexOp>(op).setUnchecked(true);
  for (Operation *op : redundant) {
    if (op->getNumResults() != 0)
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    op->erase();
  }
  return branch;
}

void dpex::requireAlso(scf::IfOp branch, Value condition) {
  llvm::SetVector<Value> slice = getSlice(condition, branch);
  for (Operation &op : llvm::make_early_inc_range(*branch.thenBlock()))
    if (op.getNumResults() == 1 && slice.contains(op.getResult(0)))
      op.moveBefore(branch);
  branch.getConditionMutable().assign(OpBuilder(branch).createOrFold<arith::AndIOp>(
      branch.getLoc(), branch.getCondition(), condition));
}

void dpex::markCold(Operation *op) {
  if (!isa<array::MapOp>(op))
    op->setAttr(notes::general, UnitAttr::get(op->getContext()));
  op->walk([](array::MapOp map) { map.setCold(true); });
}
