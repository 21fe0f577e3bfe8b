#ifndef DPEX_COMPILER_ANALYSIS_PROVER_H
#define DPEX_COMPILER_ANALYSIS_PROVER_H

#include "compiler/analysis/Polynomial.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <deque>

namespace dpex {

/// Proves inequalities by replacing symbols with their bounds, the newest symbol first. Bounds
/// speak only of older symbols, so this ends. It is sound, and gives up after a fixed effort.
class Prover {
public:
  using Symbol = Polynomial::Symbol;
  using Polynomials = llvm::SmallVector<Polynomial, 2>;

  struct Bounds {
    Polynomials lower;
    Polynomials upper;
    /// If there are any, the symbol equals one of them. A maximum has its operands as both
    /// `lower` and `cases`.
    Polynomials cases;
  };

  Symbol addSymbol(Bounds bounds);
  const Bounds &getBounds(Symbol symbol) const { return symbols[symbol]; }

  void assumeNonNegative(const Polynomial &polynomial);
  bool isNonNegative(const Polynomial &polynomial) const;
  bool isNonZero(const Polynomial &polynomial) const {
    return isNonNegative(polynomial - 1) || isNonNegative(-1 - polynomial);
  }

  /// Something equal to `polynomial` whenever that is positive: `n - 2` for `max(n - 2, 0)`.
  Polynomial whenPositive(const Polynomial &polynomial) const;

  /// Polynomials without the `varying` symbols, of which the greatest is at least `polynomial`.
  /// None if it has no such bound.
  Polynomials getUpperBounds(const Polynomial &polynomial,
                             llvm::function_ref<bool(Symbol)> varying) const;

private:
  bool prove(const Polynomial &polynomial, int &effort) const;
  const Polynomial *getTightestBound(Symbol symbol, bool upper) const;

  std::deque<Bounds> symbols;
};

} // namespace dpex

#endif
