// The schedule of a time loop as bands of rows, and the wedges between them.

#ifndef DPEX_COMPILER_TRANSFORMS_BANDS_H
#define DPEX_COMPILER_TRANSFORMS_BANDS_H

#include "compiler/analysis/Stages.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

/// Replaces a loop by rounds of a few of its steps.
class Bands {
public:
  Bands(mlir::scf::ForOp loop, Stages found)
      : loop(loop), found(std::move(found)), builder(loop.getLoc(), loop) {}

  /// Builds the sizes before the loop, and tells whether they make tiles worth while.
  mlir::Value buildPlan(Symbolic &symbolic, bool always);
  void buildRounds();

private:
  mlir::Value buildBandHeight(int64_t leastHeight);
  void confine(const Stage &stage, mlir::Value firstRow, mlir::Value low, mlir::Value high);

  mlir::scf::ForOp loop;
  Stages found;
  mlir::ImplicitLocOpBuilder builder;
  llvm::SmallVector<mlir::Value> firstRows;
  mlir::Value rows, height, steps, stepsPerRound;
};

} // namespace dpex

#endif
