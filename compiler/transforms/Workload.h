// Estimates of work that host code computes, from the sizes of a call.

#ifndef DPEX_COMPILER_TRANSFORMS_WORKLOAD_H
#define DPEX_COMPILER_TRANSFORMS_WORKLOAD_H

#include "compiler/analysis/Symbolic.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

/// The most that `count` can be in `scope`, and at least one. Null if that is not known before it.
mlir::Value buildUpperBound(mlir::ImplicitLocOpBuilder &builder, Symbolic &symbolic,
                            const Polynomial &count, mlir::Operation *scope);

/// The cost of the work that one core does in that time.
mlir::Value buildCostOf(mlir::ImplicitLocOpBuilder &builder, double seconds);

/// The cost of the longest iteration of `loop`, from what is known before it. It is at least one.
mlir::Value buildIterationCost(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *loop);

/// How many pieces of work of that cost the device may do before the host looks for an interrupt.
mlir::Value buildRoundLength(mlir::ImplicitLocOpBuilder &builder, mlir::Value cost);

/// Whether an iteration of `loop` is short enough for an interrupt to wait for it.
mlir::Value buildIsBrief(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *loop);

} // namespace dpex

#endif
