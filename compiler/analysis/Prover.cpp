#include "compiler/analysis/Prover.h"

#include "llvm/ADT/STLExtras.h"

using namespace dpex;

static constexpr int maxEffort = 200;
static constexpr size_t maxUpperBounds = 8;

Prover::Symbol Prover::addSymbol(Bounds bounds) {
  symbols.push_back(std::move(bounds));
  return symbols.size() - 1;
}

void Prover::assumeNonNegative(const Polynomial &polynomial) {
  Polynomial fact = whenPositive(polynomial + 1) - 1;
  auto used = fact.getSymbols();
  if (used.empty())
    return;
  Symbol newest = used.front();
  std::optional<Polynomial> coefficient = fact.getCoefficient(newest);
  if (coefficient == Polynomial(1))
    symbols[newest].lower.push_back(Polynomial::of(newest) - fact);
  else if (coefficient == Polynomial(-1))
    symbols[newest].upper.push_back(Polynomial::of(newest) + fact);
}

bool Prover::isNonNegative(const Polynomial &polynomial) const {
  int effort = maxEffort;
  return prove(polynomial, effort);
}

bool Prover::prove(const Polynomial &polynomial, int &effort) const {
  auto used = polynomial.getSymbols();
  if (used.empty())
    return polynomial.getTerms().empty() || polynomial.getTerms().begin()->second > 0;
  if (--effort < 0)
    return false;

  Symbol newest = used.front();
  const Bounds &bounds = symbols[newest];
  auto holdsAt = [&](const Polynomial &value) {
    return prove(polynomial.substitute(newest, value), effort);
  };
  if (std::optional<Polynomial> slope = polynomial.getCoefficient(newest)) {
    if (!bounds.lower.empty() && prove(*slope, effort) && llvm::any_of(bounds.lower, holdsAt))
      return true;
    if (!bounds.upper.empty() && prove(0 - *slope, effort) && llvm::any_of(bounds.upper, holdsAt))
      return true;
  }
  return !bounds.cases.empty() && llvm::all_of(bounds.cases, holdsAt);
}

Polynomial Prover::whenPositive(const Polynomial &polynomial) const {
  for (Symbol symbol : polynomial.getSymbols()) {
    Polynomials possible;
    for (const Polynomial &value : symbols[symbol].cases) {
      Polynomial candidate = polynomial.substitute(symbol, value);
      if (candidate.getConstant().value_or(1) > 0)
        possible.push_back(std::move(candidate));
    }
    if (possible.size() == 1)
      return whenPositive(possible.front());
  }
  return polynomial;
}

const Polynomial *Prover::getTightestBound(Symbol symbol, bool upper) const {
  const Polynomial *best = nullptr;
  for (const Polynomial &bound : upper ? symbols[symbol].upper : symbols[symbol].lower)
    if (!best || isNonNegative(upper ? *best - bound : bound - *best))
      best = &bound;
  return best;
}

Prover::Polynomials Prover::getUpperBounds(const Polynomial &polynomial,
                                           llvm::function_ref<bool(Symbol)> varying) const {
  auto used = polynomial.getSymbols();
  const Symbol *symbol = llvm::find_if(used, varying);
  if (symbol == used.end())
    return {polynomial};

  // A linear function is greatest at an end of the range, and at a known end if its slope is.
  Polynomials extremes;
  if (std::optional<Polynomial> slope = polynomial.getCoefficient(*symbol)) {
    const Polynomial *lower = getTightestBound(*symbol, false);
    const Polynomial *upper = getTightestBound(*symbol, true);
    if (upper && isNonNegative(*slope))
      extremes = {*upper};
    else if (lower && isNonNegative(0 - *slope))
      extremes = {*lower};
    else if (lower && upper)
      extremes = {*lower, *upper};
  }
  if (extremes.empty())
    extremes = symbols[*symbol].cases;

  Polynomials result;
  for (const Polynomial &extreme : extremes) {
    Polynomials bounds = getUpperBounds(polynomial.substitute(*symbol, extreme), varying);
    if (bounds.empty() || result.size() + bounds.size() > maxUpperBounds)
      return {};
    result.append(bounds);
  }
  return result;
}
