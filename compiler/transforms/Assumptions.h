#ifndef DPEX_COMPILER_TRANSFORMS_ASSUMPTIONS_H
#define DPEX_COMPILER_TRANSFORMS_ASSUMPTIONS_H

#include "compiler/analysis/Symbolic.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace dpex {

/// What the fast version of a loop assumes. Until that version is built, the only change to the
/// program is the pure arithmetic of the test, before the loop.
class Assumptions {
public:
  enum class Reach : uint8_t {
    /// Indices are in range and not negative, and nothing is broadcast at run time.
    Indices,
    /// Also, checks that are alike in all iterations pass, and so do those of indices that wrap.
    Checks,
  };

  Assumptions(mlir::Operation *loop, Reach reach);

  /// Whether the fast version has no need of a check.
  bool settles(mlir::Operation *op) const {
    return redundant.contains(op) || wrapping.contains(op);
  }
  /// Whether `root`, or an op inside it, may still raise an exception in the fast version.
  bool mayFail(mlir::Operation *root) const;
  /// Whether the test may fail in a correct program, for an index that counts from the end.
  bool guessesSigns() const { return hasGuessedSign; }
  /// Makes `symbolic` see the fast version.
  void teach(Symbolic &symbolic) const;

  /// Leaves the loop as its fast version, with a copy of the general one in the `else` of the
  /// branch that is returned. There is none if nothing needs a test, unless `always`.
  mlir::scf::IfOp buildVersions(bool always = false);

private:
  void gather(mlir::Block &block);
  void assume(Symbolic &symbolic, array::IndexOp index);
  bool assumeNegative(Symbolic &symbolic, llvm::ArrayRef<Polynomial> excesses);
  void assume(array::StretchOp stretch);
  void assume(kernel::CheckOp check);
  void requireNoOverflow(Symbolic &symbolic, const Polynomial &polynomial);
  void require(mlir::arith::CmpIPredicate predicate, mlir::Value left, mlir::Value right);
  void require(mlir::Value holds);

  mlir::Operation *loop;
  Reach reach;
  mlir::ImplicitLocOpBuilder builder;
  mlir::Value condition;
  /// Checks that pass, and ops that are their first operand, if the condition holds.
  llvm::SetVector<mlir::Operation *> redundant;
  /// Indices that pass their check then, but may be negative.
  llvm::SetVector<mlir::Operation *> wrapping;
  bool hasGuessedSign = false;
};

/// Makes `branch` choose its fast version only if `condition` holds too. That may be pure
/// arithmetic at the start of that version, which then moves out.
void requireAlso(mlir::scf::IfOp branch, mlir::Value condition);

/// Marks a loop, and the maps in it, as seldom run.
void markCold(mlir::Operation *op);

} // namespace dpex

#endif
