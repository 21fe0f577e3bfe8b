#ifndef DPEX_COMPILER_ANALYSIS_LANESHAPES_H
#define DPEX_COMPILER_ANALYSIS_LANESHAPES_H

#include "dialects/array/Array.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace dpex {

/// How a value differs between consecutive iterations of a map, were they to run as the lanes of a
/// vector.
struct LaneShape {
  enum class Kind { Uniform, Linear, Varying };

  bool isUniform() const { return kind == Kind::Uniform; }
  bool isVarying() const { return kind == Kind::Varying; }
  /// As an offset, whether it names adjacent elements, forwards or backwards.
  bool isContiguous() const { return step == 1 || step == -1; }

  Kind kind = Kind::Uniform;
  /// From one lane to the next, if it is a constant.
  std::optional<int64_t> step = 0;
};

/// The shapes of the values in a map of rank one, whose views have been lowered.
class LaneShapes {
public:
  /// Fails if the body has something that lanes can do neither together nor in turn.
  static std::optional<LaneShapes> analyse(array::MapOp map);

  LaneShape get(mlir::Value value) const { return shapes.lookup(value); }
  /// Whether only some lanes run `op`.
  bool isMasked(mlir::Operation *op) const { return masked.contains(op); }

  /// Whether the lanes run `op` one after another, as they must an atomic or an uneven loop.
  bool takesTurns(mlir::Operation *op) const { return inTurns.contains(op); }
  /// For a pointer to memory of which each lane has its own, the type of its elements. Else null.
  mlir::Type getOwnElement(mlir::Value pointer) const { return ownElements.lookup(pointer); }
  /// The sizes of the scratch memory among that. Each must be at most `maxOwnBytes`.
  llvm::ArrayRef<mlir::Value> getScratchSizes() const { return scratchSizes; }

  /// The largest array on the stack, where a vector has one for each lane.
  static constexpr int64_t maxOwnBytes = 1024;

private:
  bool visitOwnMemory(mlir::Operation *op);
  bool visitWhile(mlir::scf::WhileOp loop);
  bool visitInTurns(mlir::Operation *op);
  bool visit(mlir::Block &block, bool underMask);
  bool visit(mlir::Operation *op, bool underMask);
  bool visitLoop(mlir::Operation *op, bool underMask);
  LaneShape getArithmeticShape(mlir::Operation *op) const;
  /// Makes `value` varying unless `source` is uniform. Returns whether that changed it.
  bool join(mlir::Value value, mlir::Value source);

  llvm::DenseMap<mlir::Value, LaneShape> shapes;
  llvm::DenseSet<mlir::Operation *> masked, inTurns;
  llvm::DenseMap<mlir::Value, mlir::Type> ownElements;
  llvm::SmallVector<mlir::Value> scratchSizes;
  array::MapOp map;
};

} // namespace dpex

#endif
