#include "compiler/analysis/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

#include <limits>

namespace dpex {

Polynomial::Polynomial(int64_t constant) { add({}, llvm::DynamicAPInt(constant)); }

Polynomial Polynomial::of(Symbol symbol) {
  Polynomial result;
  result.add({symbol}, llvm::DynamicAPInt(1));
  return result;
}

void Polynomial::add(const Monomial &monomial, const llvm::DynamicAPInt &coefficient) {
  auto entry = terms.try_emplace(monomial, 0).first;
  entry->second += coefficient;
  if (entry->second == 0)
    terms.erase(entry);
}

std::optional<int64_t> Polynomial::getConstant() const {
  if (terms.empty())
    return 0;
  const auto &[monomial, coefficient] = *terms.begin();
  if (terms.size() > 1 || !monomial.empty() || coefficient > std::numeric_limits<int64_t>::max() ||
      coefficient < std::numeric_limits<int64_t>::min())
    return std::nullopt;
  return static_cast<int64_t>(coefficient);
}

std::optional<Polynomial::Symbol> Polynomial::getSymbol() const {
  if (terms.size() != 1 || terms.begin()->first.size() != 1 || terms.begin()->second != 1)
    return std::nullopt;
  return terms.begin()->first.front();
}

llvm::SmallVector<Polynomial::Symbol> Polynomial::getSymbols() const {
  llvm::SmallVector<Symbol> symbols;
  for (const auto &term : terms)
    llvm::append_range(symbols, term.first);
  llvm::sort(symbols, std::greater<>());
  symbols.erase(llvm::unique(symbols), symbols.end());
  return symbols;
}

std::optional<Polynomial> Polynomial::getCoefficient(Symbol symbol) const {
  Polynomial result;
  for (const auto &[monomial, coefficient] : terms) {
    auto power = llvm::count(monomial, symbol);
    if (power > 1)
      return std::nullopt;
    if (power == 0)
      continue;
    Monomial rest = monomial;
    llvm::erase(rest, symbol);
    result.add(rest, coefficient);
  }
  return result;
}

Polynomial Polynomial::substitute(Symbol symbol, const Polynomial &replacement) const {
  Polynomial result;
  for (const auto &[monomial, coefficient] : terms) {
    Monomial rest = monomial;
    llvm::erase(rest, symbol);
    Polynomial term;
    term.add(rest, coefficient);
    for (size_t power = rest.size(); power < monomial.size(); ++power)
      term = term * replacement;
    result = std::move(result) + term;
  }
  return result;
}

Polynomial operator+(Polynomial left, const Polynomial &right) {
  for (const auto &[monomial, coefficient] : right.terms)
    left.add(monomial, coefficient);
  return left;
}

Polynomial operator-(Polynomial left, const Polynomial &right) {
  for (const auto &[monomial, coefficient] : right.terms)
    left.add(monomial, -coefficient);
  return left;
}

Polynomial operator*(const Polynomial &left, const Polynomial &right) {
  Polynomial result;
  for (const auto &[leftMonomial, leftCoefficient] : left.terms)
    for (const auto &[rightMonomial, rightCoefficient] : right.terms) {
      Polynomial::Monomial monomial = leftMonomial;
      llvm::append_range(monomial, rightMonomial);
      llvm::sort(monomial);
      result.add(monomial, leftCoefficient * rightCoefficient);
    }
  return result;
}

} // namespace dpex
