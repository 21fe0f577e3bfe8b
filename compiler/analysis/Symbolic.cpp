#include "compiler/analysis/Symbolic.h"

#include "compiler/analysis/Scopes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace dpex;
using arith::CmpIPredicate;

/// Limits that keep queries cheap in long functions. Past them, less is proved.
static constexpr size_t maxFacts = 24;
static constexpr size_t maxTerms = 16;
static constexpr size_t maxDegree = 8;
static constexpr size_t maxCases = 4;

static arith::CmpIOp getIndexComparison(Value condition) {
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  return compare && compare.getLhs().getType().isIndex() ? compare : nullptr;
}

/// What is not negative exactly when a signed ordering holds.
static std::optional<Polynomial> getMargin(CmpIPredicate predicate, const Polynomial &difference) {
  switch (predicate) {
  case CmpIPredicate::sge:
    return difference;
  case CmpIPredicate::sgt:
    return difference - 1;
  case CmpIPredicate::sle:
    return 0 - difference;
  case CmpIPredicate::slt:
    return -1 - difference;
  default:
    return std::nullopt;
  }
}

Symbolic::Symbolic(Operation *position) {
  for (Operation *op = position; op->getBlock(); op = op->getParentOp()) {
    for (Operation *before = op->getPrevNode(); before; before = before->getPrevNode())
      if (auto check = dyn_cast<kernel::CheckOp>(before))
        collect(check.getCondition(), true);
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
      collect(branch.getCondition(), op->getBlock() == branch.thenBlock());
    else
      collectLoop(op->getParentOp());
  }
}

void Symbolic::collectLoop(Operation *loop) {
  if (auto serial = dyn_cast<scf::ForOp>(loop))
    unlearnedLoops.emplace_back(serial.getLowerBound(), serial.getUpperBound());
  else if (auto map = dyn_cast<array::MapOp>(loop))
    for (Value size : map.getSizes())
      unlearnedLoops.emplace_back(nullptr, size);
}

void Symbolic::collect(Value condition, bool holds) {
  Operation *op = condition.getDefiningOp();
  if (holds ? isa_and_present<arith::AndIOp>(op) : isa_and_present<arith::OrIOp>(op)) {
    for (Value part : op->getOperands())
      collect(part, holds);
    return;
  }
  if (isa_and_present<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return collect(op->getOperand(0), !holds);
  arith::CmpIOp compare = getIndexComparison(condition);
  if (!compare)
    return;
  if (compare.getPredicate() != (holds ? CmpIPredicate::eq : CmpIPredicate::ne)) {
    if (unlearnedFacts.size() < maxFacts)
      unlearnedFacts.push_back({condition, holds});
    return;
  }
  Value kept = getRepresentative(compare.getLhs()), dropped = getRepresentative(compare.getRhs());
  bool keptIsConstant = matchPattern(kept, m_Constant());
  if (keptIsConstant != matchPattern(dropped, m_Constant()) ? !keptIsConstant
                                                            : isDefinedBefore(dropped, kept))
    std::swap(kept, dropped);
  if (kept != dropped)
    equalities[dropped] = kept;
}

bool Symbolic::assume(Value condition) {
  size_t known = equalities.size();
  getProver();
  collect(condition, true);
  return equalities.size() == known;
}

Value Symbolic::getRepresentative(Value value) const {
  while (Value earlier = equalities.lookup(value))
    value = earlier;
  return value;
}

Prover &Symbolic::getProver() {
  if (std::exchange(learning, true))
    return prover;
  for (auto [lower, upper] : llvm::reverse(unlearnedLoops))
    prover.assumeNonNegative(get(upper) - (lower ? get(lower) : 0) - 1);
  for (const Fact &fact : llvm::reverse(unlearnedFacts))
    learn(fact);
  unlearnedLoops.clear();
  unlearnedFacts.clear();
  learning = false;
  return prover;
}

void Symbolic::learn(const Fact &fact) {
  arith::CmpIOp compare = getIndexComparison(fact.condition);
  CmpIPredicate predicate =
      fact.holds ? compare.getPredicate() : arith::invertPredicate(compare.getPredicate());
  Polynomial difference = get(compare.getLhs()) - get(compare.getRhs());
  if (std::optional<Polynomial> margin = getMargin(predicate, difference))
    prover.assumeNonNegative(*margin);
  else if (predicate == CmpIPredicate::ne && prover.isNonNegative(difference))
    prover.assumeNonNegative(difference - 1);
}

std::optional<bool> Symbolic::decide(Value condition, Run &run) {
  if (APInt constant; matchPattern(condition, m_ConstantInt(&constant)))
    return !constant.isZero();
  arith::CmpIOp compare = getIndexComparison(condition);
  if (!compare)
    return std::nullopt;
  CmpIPredicate predicate = compare.getPredicate();
  Polynomial difference = get(compare.getLhs(), run) - get(compare.getRhs(), run);
  if (std::optional<Polynomial> margin = getMargin(predicate, difference)) {
    if (isNonNegative(*margin))
      return true;
    if (isNonNegative(-1 - *margin))
      return false;
  } else if (predicate == CmpIPredicate::eq || predicate == CmpIPredicate::ne) {
    if (difference == 0)
      return predicate == CmpIPredicate::eq;
    if (getProver().isNonZero(difference))
      return predicate == CmpIPredicate::ne;
  }
  return std::nullopt;
}

Polynomial Symbolic::get(Value value, Run &run) {
  value = getRepresentative(value);
  bool isInside = run.scope && isDefinedInside(value, run.scope);
  if (!isInside && run.caller)
    return get(value, *run.caller);
  Run &owner = isInside ? run : outside;
  if (auto known = owner.values.find(value); known != owner.values.end())
    return known->second;
  Polynomial result = compute(value, owner);
  auto isTooHigh = [](const auto &term) { return term.first.size() > maxDegree; };
  if (result.getTerms().size() > maxTerms || llvm::any_of(result.getTerms(), isTooHigh))
    result = addSymbol(value, {});
  // Learning the facts, on the way, may have come to this value first.
  return owner.values.try_emplace(value, std::move(result)).first->second;
}

Symbolic::Polynomials Symbolic::get(ValueRange values, Run &run) {
  Polynomials result;
  for (Value value : values)
    result.push_back(get(value, run));
  return result;
}

Polynomial Symbolic::addSymbol(Value value, Prover::Bounds bounds) {
  Polynomial::Symbol symbol = prover.addSymbol(std::move(bounds));
  valueOfSymbol[symbol] = value;
  return Polynomial::of(symbol);
}

Polynomial Symbolic::intern(Operation *op, Polynomials operands, Prover::Bounds bounds) {
  auto [entry, isNew] =
      interned.try_emplace({op->getName().getAsOpaquePointer(), std::move(operands)});
  if (isNew)
    entry->second = addSymbol(op->getResult(0), std::move(bounds));
  return entry->second;
}

Polynomial Symbolic::computeArgument(BlockArgument argument, Run &run) {
  Operation *owner = argument.getOwner()->getParentOp();
  Polynomial lower;
  Value upper;
  if (auto map = dyn_cast<array::MapOp>(owner); map && argument.getOwner() == map.getBody()) {
    upper = map.getSizes()[argument.getArgNumber()];
  } else if (auto loop = dyn_cast<scf::ForOp>(owner); loop && argument == loop.getInductionVar()) {
    lower = get(loop.getLowerBound(), run);
    upper = loop.getUpperBound();
  } else {
    return addSymbol(argument, {});
  }
  Polynomial count = get(upper, run) - lower;
  Polynomials last = {lower + prover.whenPositive(count) - 1};
  if (last.front() != lower + count - 1)
    last.push_back(lower + count - 1);
  return addSymbol(argument, {{lower}, last, {}});
}

Polynomial Symbolic::computeExtremum(Operation *op, bool maximum, Run &run) {
  // Flattening gives `a[1:][:-1]` the size of `a[1:-1]`.
  Polynomials candidates;
  for (const Polynomial &operand : get(op->getOperands(), run)) {
    auto symbols = operand.getSymbols();
    Value inner = symbols.empty() ? nullptr : getValue(symbols.front());
    bool nests = inner && inner.getDefiningOp() &&
                 inner.getDefiningOp()->getName() == op->getName() &&
                 operand.getCoefficient(symbols.front()) == Polynomial(1);
    size_t caseCount = nests ? prover.getBounds(symbols.front()).cases.size() : 0;
    if (caseCount == 0 || caseCount >= maxCases) {
      candidates.push_back(operand);
      continue;
    }
    for (const Polynomial &value : prover.getBounds(symbols.front()).cases)
      candidates.push_back(operand.substitute(symbols.front(), value));
  }

  Polynomials kept;
  for (const Polynomial &candidate : candidates) {
    auto beats = [&](const Polynomial &a, const Polynomial &b) {
      return isNonNegative(maximum ? a - b : b - a);
    };
    if (llvm::any_of(kept, [&](const Polynomial &other) { return beats(other, candidate); }))
      continue;
    llvm::erase_if(kept, [&](const Polynomial &other) { return beats(candidate, other); });
    kept.push_back(candidate);
  }
  if (kept.size() == 1)
    return kept.front();
  llvm::sort(kept);
  return intern(op, kept,
                maximum ? Prover::Bounds{kept, {}, kept} : Prover::Bounds{{}, kept, kept});
}

Polynomial Symbolic::computeDivision(Operation *op, bool remainder, Run &run) {
  Polynomials operands = get(op->getOperands(), run);
  Prover::Bounds bounds;
  bool naturalDividend = isNonNegative(operands[0]);
  if ((naturalDividend || isa<arith::RemUIOp>(op)) && isNonNegative(operands[1] - 1))
    bounds = {{0}, {remainder ? operands[1] - 1 : operands[0]}, {}};
  return intern(op, operands, bounds);
}

Polynomial Symbolic::compute(Value value, Run &run) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return computeArgument(argument, run);
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant.getSExtValue();

  Operation *op = value.getDefiningOp();
  auto operand = [&](unsigned position) { return get(op->getOperand(position), run); };
  if (bypassed.contains(op))
    return operand(0);
  return llvm::TypeSwitch<Operation *, Polynomial>(op)
      .Case([&](arith::AddIOp) { return operand(0) + operand(1); })
      .Case([&](arith::SubIOp) { return operand(0) - operand(1); })
      .Case([&](arith::MulIOp) { return operand(0) * operand(1); })
      .Case([&](arith::MaxSIOp) { return computeExtremum(op, true, run); })
      .Case([&](arith::MinSIOp) { return computeExtremum(op, false, run); })
      .Case<arith::DivSIOp, arith::DivUIOp>([&](auto) { return computeDivision(op, false, run); })
      .Case<arith::RemSIOp, arith::RemUIOp>([&](auto) { return computeDivision(op, true, run); })
      .Case([&](arith::AndIOp) {
        Polynomial mask = operand(1);
        if (mask.getConstant().value_or(-1) < 0)
          return addSymbol(value, {});
        return intern(op, {operand(0), mask}, {{0}, {mask}, {}});
      })
      .Case([&](arith::SelectOp select) {
        if (std::optional<bool> taken = decide(select.getCondition(), run))
          return operand(*taken ? 1 : 2);
        Polynomials cases = {operand(1), operand(2)};
        return cases[0] == cases[1] ? cases[0] : addSymbol(value, {{}, {}, cases});
      })
      .Case([&](array::ExtentOp) {
        Polynomial inner = operand(0);
        std::optional<Polynomial::Symbol> symbol = inner.getSymbol();
        // The promise may hold only in this block, so it says nothing of an outer value.
        if (!symbol || getValue(*symbol).getParentBlock() != op->getBlock())
          return intern(op, {inner}, {{0, inner}, {inner}, {}});
        prover.assumeNonNegative(inner);
        return inner;
      })
      .Case([&](array::StretchOp) {
        Polynomial index = operand(0), size = operand(1), extent = operand(2);
        if (size == extent || isNonNegative(size - 2))
          return index;
        if (isNonNegative(1 - size))
          return Polynomial();
        return intern(op, {index, size, extent}, {{0}, {prover.whenPositive(size) - 1, index}, {}});
      })
      .Case([&](array::IndexOp checked) {
        Polynomial index = operand(0), size = operand(1);
        // A run is asked only where its accesses go, and they follow a check that has passed.
        bool trusted = checked.getUnchecked() || run.scope || passing.contains(checked);
        if (isNonNegative(index) && (trusted || isNonNegative(size - 1 - index)))
          return index;
        if (isNonNegative(-1 - index) && (trusted || isNonNegative(size + index)))
          return size + index;
        return intern(op, {index, size, trusted}, {{0}, {size - 1}, {}});
      })
      .Default([&](Operation *) { return addSymbol(value, {}); });
}

bool Symbolic::isKnownBefore(const Polynomial &polynomial, Operation *scope) const {
  return llvm::none_of(polynomial.getSymbols(), [&](Polynomial::Symbol symbol) {
    return isDefinedInside(getValue(symbol), scope);
  });
}

Symbolic::Polynomials Symbolic::getUpperBounds(const Polynomial &polynomial, Operation *loop) {
  return getProver().getUpperBounds(polynomial, [&](Polynomial::Symbol symbol) {
    return isDefinedInside(getValue(symbol), loop);
  });
}

Value Symbolic::build(ImplicitLocOpBuilder &builder, const Polynomial &polynomial) const {
  Value sum = builder.create<arith::ConstantIndexOp>(0);
  llvm::DynamicAPInt half = llvm::DynamicAPInt(std::numeric_limits<int64_t>::max()) + 1;
  for (const auto &[monomial, coefficient] : polynomial.getTerms()) {
    llvm::DynamicAPInt wrapped = mod(coefficient + half, half * 2) - half;
    Value term = builder.create<arith::ConstantIndexOp>(static_cast<int64_t>(wrapped));
    for (Polynomial::Symbol symbol : monomial)
      term = builder.createOrFold<arith::MulIOp>(getValue(symbol), term);
    sum = builder.createOrFold<arith::AddIOp>(term, sum);
  }
  return sum;
}
