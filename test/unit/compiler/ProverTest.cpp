#include "compiler/analysis/Prover.h"

#include <catch2/catch_test_macros.hpp>

#include <limits>

using namespace dpex;

TEST_CASE("equal polynomials compare equal") {
  Polynomial x = Polynomial::of(0), y = Polynomial::of(1);
  CHECK((x + y) * (x - y) == x * x - y * y);
  CHECK((x + 3 - x).getConstant() == 3);
  CHECK((x * y + x).getCoefficient(0) == y + 1);
  CHECK_FALSE((x * x).getCoefficient(0));
  CHECK((x * x).substitute(0, y + 1) == y * y + 2 * y + 1);
}

TEST_CASE("coefficients do not wrap") {
  Polynomial big = Polynomial(std::numeric_limits<int64_t>::max()) + 1;
  CHECK_FALSE(big.getConstant());
  CHECK(Prover().isNonNegative(big));
}

TEST_CASE("bounds are followed to older symbols") {
  Prover prover;
  Polynomial n = Polynomial::of(prover.addSymbol({{0}, {}, {}}));
  Polynomial i = Polynomial::of(prover.addSymbol({{0}, {n - 1}, {}}));
  Polynomial j = Polynomial::of(prover.addSymbol({{0}, {i - 1}, {}}));
  CHECK(prover.isNonNegative(n - j - 2));
  CHECK_FALSE(prover.isNonNegative(n - j - 3));
  CHECK(prover.isNonZero(i - j));
  CHECK(prover.isNonNegative(n * n - 1 - (i * n + j)));
  CHECK_FALSE(prover.isNonNegative(n - 5));
  prover.assumeNonNegative(n - 5);
  CHECK(prover.isNonNegative(n - 5));
}

TEST_CASE("a maximum is one of its operands") {
  Prover prover;
  Polynomial n = Polynomial::of(prover.addSymbol({{0}, {}, {}}));
  Polynomial size = Polynomial::of(prover.addSymbol({{0, n - 2}, {}, {0, n - 2}}));
  CHECK(prover.isNonNegative(n - size));
  CHECK_FALSE(prover.isNonNegative(n - 2 - size));
  CHECK(prover.whenPositive(size) == n - 2);
  CHECK(prover.whenPositive(size + 1) == size + 1);
}

TEST_CASE("a slope of unknown sign has a bound at each end") {
  Prover prover;
  Polynomial step = Polynomial::of(prover.addSymbol({}));
  Prover::Symbol i = prover.addSymbol({{0}, {9}, {}});
  auto isIndex = [&](Prover::Symbol symbol) { return symbol == i; };
  CHECK(prover.getUpperBounds(Polynomial::of(i) * step, isIndex) ==
        Prover::Polynomials{0, 9 * step});
  CHECK(prover.getUpperBounds(Polynomial::of(i) * Polynomial::of(i), isIndex).empty());
}
