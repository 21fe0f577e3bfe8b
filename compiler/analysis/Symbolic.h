#ifndef DPEX_COMPILER_ANALYSIS_SYMBOLIC_H
#define DPEX_COMPILER_ANALYSIS_SYMBOLIC_H

#include "compiler/analysis/Prover.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <vector>

namespace dpex {

/// Sees `index` values as polynomials, under what is known just before one op: the checks that have
/// passed, the branches taken and the ranges of loops. It must not outlive a change to the IR.
class Symbolic {
public:
  using Polynomials = Prover::Polynomials;

  /// One run through the inside of an op. Two runs have separate symbols for what is made there,
  /// which is how one iteration of a loop is compared with another.
  struct Run {
    explicit Run(mlir::Operation *scope = nullptr) : scope(scope) {}

    mlir::Operation *scope;
    llvm::DenseMap<mlir::Value, Polynomial> values;
    /// The run that this one is imagined to be inlined into.
    Run *caller = nullptr;
  };

  explicit Symbolic(mlir::Operation *position);

  /// Moves past a check. Returns false if that takes a new Symbolic, as an equality does.
  bool assume(mlir::Value condition);

  /// Takes it that the result of `op` is its first operand. This must precede any use of it.
  void bypass(mlir::Operation *op) { bypassed.insert(op); }
  /// Likewise, that an `array.index` passes its check.
  void trust(mlir::Operation *index) { passing.insert(index); }

  Polynomial get(mlir::Value value) { return get(value, outside); }
  Polynomial get(mlir::Value value, Run &run);
  Polynomials get(mlir::ValueRange values, Run &run);
  Polynomials get(mlir::ValueRange values) { return get(values, outside); }
  bool areEqual(mlir::Value left, mlir::Value right) {
    return left == right || get(left) == get(right);
  }

  /// The value of a condition on `index` values, if it is certain.
  std::optional<bool> decide(mlir::Value condition) { return decide(condition, outside); }

  Prover &getProver();
  bool isNonNegative(const Polynomial &polynomial) { return getProver().isNonNegative(polynomial); }

  /// The first value seen that the symbol stands for, if it stands for one.
  mlir::Value getValue(Polynomial::Symbol symbol) const { return valueOfSymbol.lookup(symbol); }

  /// Whether `polynomial` can be built before `scope`.
  bool isKnownBefore(const Polynomial &polynomial, mlir::Operation *scope) const;
  /// Bounds on `polynomial` that can be built before `loop`. See Prover::getUpperBounds.
  Polynomials getUpperBounds(const Polynomial &polynomial, mlir::Operation *loop);
  mlir::Value build(mlir::ImplicitLocOpBuilder &builder, const Polynomial &polynomial) const;

private:
  struct Fact {
    mlir::Value condition;
    bool holds;
  };

  void collect(mlir::Value condition, bool holds);
  void collectLoop(mlir::Operation *loop);
  void learn(const Fact &fact);
  mlir::Value getRepresentative(mlir::Value value) const;

  std::optional<bool> decide(mlir::Value condition, Run &run);
  Polynomial compute(mlir::Value value, Run &run);
  Polynomial computeArgument(mlir::BlockArgument argument, Run &run);
  Polynomial computeExtremum(mlir::Operation *op, bool maximum, Run &run);
  Polynomial computeDivision(mlir::Operation *op, bool remainder, Run &run);
  Polynomial addSymbol(mlir::Value value, Prover::Bounds bounds);
  /// One symbol for all ops of a kind with equal operands.
  Polynomial intern(mlir::Operation *op, Polynomials operands, Prover::Bounds bounds);

  Prover prover;
  Run outside;
  llvm::DenseSet<mlir::Operation *> bypassed, passing;
  llvm::DenseMap<Polynomial::Symbol, mlir::Value> valueOfSymbol;
  std::map<std::pair<const void *, Polynomials>, Polynomial> interned;
  /// From a value to an earlier one that a check found equal.
  llvm::DenseMap<mlir::Value, mlir::Value> equalities;
  /// Most queries need no proof, so these wait for the first that does. The latest is first.
  std::vector<Fact> unlearnedFacts;
  /// The lower bound, null for zero, and the upper bound of each loop around the position.
  std::vector<std::pair<mlir::Value, mlir::Value>> unlearnedLoops;
  bool learning = false;
};

} // namespace dpex

#endif
