#ifndef DPEX_COMPILER_ANALYSIS_POLYNOMIAL_H
#define DPEX_COMPILER_ANALYSIS_POLYNOMIAL_H

#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>

namespace dpex {

/// A polynomial with unbounded integer coefficients, in numbered symbols. Equal polynomials have
/// equal representations.
class Polynomial {
public:
  using Symbol = unsigned;
  /// Sorted, with a symbol once for each power.
  using Monomial = llvm::SmallVector<Symbol, 2>;
  using Terms = std::map<Monomial, llvm::DynamicAPInt>;

  Polynomial(int64_t constant = 0);
  static Polynomial of(Symbol symbol);

  const Terms &getTerms() const { return terms; }
  /// Its value, if it has no symbols and fits.
  std::optional<int64_t> getConstant() const;
  /// The symbol, if it is just that.
  std::optional<Symbol> getSymbol() const;
  /// Its symbols, the highest first.
  llvm::SmallVector<Symbol> getSymbols() const;
  /// The `c` of `c * symbol + rest`, if the symbol has no higher power.
  std::optional<Polynomial> getCoefficient(Symbol symbol) const;
  Polynomial substitute(Symbol symbol, const Polynomial &replacement) const;

  friend Polynomial operator+(Polynomial left, const Polynomial &right);
  friend Polynomial operator-(Polynomial left, const Polynomial &right);
  friend Polynomial operator*(const Polynomial &left, const Polynomial &right);
  friend bool operator==(const Polynomial &left, const Polynomial &right) {
    return left.terms == right.terms;
  }
  friend bool operator<(const Polynomial &left, const Polynomial &right) {
    return left.terms < right.terms;
  }

private:
  void add(const Monomial &monomial, const llvm::DynamicAPInt &coefficient);

  Terms terms;
};

} // namespace dpex

#endif
