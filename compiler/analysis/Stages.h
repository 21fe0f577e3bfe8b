// A time loop seen as stages, each of which touches rows near those that it writes.

#ifndef DPEX_COMPILER_ANALYSIS_STAGES_H
#define DPEX_COMPILER_ANALYSIS_STAGES_H

#include "compiler/analysis/Overlap.h"
#include "dialects/array/Array.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace dpex {

/// A map, or one store, in the body of a loop.
struct Stage {
  mlir::Operation *op;
  /// The loads that a store needs, of what the loop writes.
  llvm::SmallVector<mlir::Operation *> loads;
  /// The axis of the map that goes through rows. A stage without one writes a single row.
  std::optional<unsigned> axis = std::nullopt;
  Polynomial firstRow = {};
  /// Its accesses to what the loop writes, each with its row less the row that is written.
  llvm::SmallVector<std::pair<Access, int64_t>> reaches = {};
  /// In step `t`, it needs only rows within `t * skewPerStep + skew` of the one that it writes.
  int64_t skew = 0;
};

struct Stages {
  /// Fails unless each op of the body is a stage, an allocation of one size, `isSettled`, or may be
  /// repeated.
  static std::optional<Stages> find(Symbolic &symbolic, mlir::scf::ForOp loop,
                                    llvm::function_ref<bool(mlir::Operation *)> isSettled);

  llvm::SmallVector<Stage> stages;
  int64_t skewPerStep = 0;
};

/// The axis of a view whose stride is the longest, if it is in C's order or Fortran's.
unsigned getRowAxis(mlir::Value view);

} // namespace dpex

#endif
