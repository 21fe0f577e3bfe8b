// The inside of the vectoriser. Its arithmetic, its memory and its control flow have a file each.

#ifndef DPEX_COMPILER_TRANSFORMS_LANES_H
#define DPEX_COMPILER_TRANSFORMS_LANES_H

#include "compiler/analysis/LaneShapes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace dpex {

/// The lanes from `first` on, or the one lane if `count` is one.
mlir::Value buildPart(mlir::ImplicitLocOpBuilder &builder, mlir::Value vector, int64_t first,
                      int64_t count);

/// Builds one body for several iterations at once.
class Lanes {
public:
  Lanes(mlir::ImplicitLocOpBuilder &builder, const LaneShapes &shapes, int64_t lanes)
      : builder(builder), shapes(shapes), lanes(lanes) {}

  llvm::SmallVector<mlir::Value> buildBody(mlir::Block &body, mlir::Value first);

private:
  void build(mlir::Block &block);
  void buildArithmetic(mlir::Operation *op);
  void buildLinear(mlir::Operation *op);
  void build(kernel::LoadOp load);
  void build(kernel::StoreOp store);
  void build(kernel::CheckOp check);
  void build(mlir::scf::ForOp loop);
  void build(mlir::scf::WhileOp loop);
  void buildOwnMemory(mlir::Operation *op);
  void buildInTurns(mlir::Operation *op);
  llvm::SmallVector<mlir::Value> buildSide(mlir::Block &block, mlir::Value taken,
                                           mlir::ValueRange results);
  void buildUniformBranch(mlir::scf::IfOp branch);
  void buildDivergentBranch(mlir::scf::IfOp branch);

  mlir::Value getVector(mlir::Value value);
  mlir::Value getLane(mlir::Value value, int64_t lane);
  mlir::Value getStep(mlir::Value value) {
    return steps.contains(value) ? steps.lookup(value) : constant(0);
  }
  /// Each value, in the form that its counterpart in `models` has.
  llvm::SmallVector<mlir::Value> getLike(mlir::ValueRange values, mlir::ValueRange models);
  mlir::Value getLowestOffset(mlir::Value offset);
  mlir::Value orderLike(mlir::Value offset, mlir::Value vector);
  mlir::Value negate(mlir::Value vector);
  mlir::Value any(mlir::Value vector);
  mlir::Value zeros(mlir::Type type) {
    return builder.create<mlir::arith::ConstantOp>(
        builder.getZeroAttr(mlir::VectorType::get(lanes, type)));
  }
  /// Where a lane's element is. Memory that each lane has for itself is interleaved.
  mlir::Value getPosition(mlir::Value base, mlir::Value offset, int64_t lane);
  /// Runs `whole` if no lane is masked off, and `byLane` otherwise.
  mlir::Value chooseByMask(mlir::Type type, llvm::function_ref<mlir::Value()> whole,
                           llvm::function_ref<mlir::Value()> byLane);
  mlir::Value loadByLane(kernel::LoadOp load);
  void storeByLane(kernel::StoreOp store);
  mlir::Value constant(int64_t value) {
    return builder.create<mlir::arith::ConstantIndexOp>(value);
  }

  mlir::ImplicitLocOpBuilder &builder;
  const LaneShapes &shapes;
  int64_t lanes;
  /// A uniform value, the first lane of a linear one, or the vector of a varying one.
  mlir::IRMapping mapping;
  llvm::DenseMap<mlir::Value, mlir::Value> steps;
  /// The lanes that are running, or null for all. Wherever that matters, there is at least one.
  mlir::Value mask;
};

} // namespace dpex

#endif
