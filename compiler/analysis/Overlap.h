#ifndef DPEX_COMPILER_ANALYSIS_OVERLAP_H
#define DPEX_COMPILER_ANALYSIS_OVERLAP_H

#include "compiler/analysis/Symbolic.h"

#include "llvm/ADT/SetVector.h"

namespace dpex {

/// A load, a store or an update.
struct Access {
  static std::optional<Access> of(mlir::Operation *op);
  mlir::OperandRange getStrides() const;
  /// Whether `index`, of a loop in `scope`, moves it along an axis whose stride is one.
  bool followsUnitStride(mlir::Value index, mlir::Operation *scope) const;
  bool dependsOn(mlir::Value index, mlir::Operation *scope) const;

  mlir::Operation *op;
  mlir::Value view;
  mlir::OperandRange indices;
  bool reads;
  bool writes;
};

/// All that an op and its regions do, besides computing values.
struct Effects {
  explicit Effects(mlir::Operation *root);

  bool writes() const;
  /// Whether it may write the buffer under `view`.
  bool mayWrite(mlir::Value view) const;

  llvm::SmallVector<Access> accesses;
  /// The classes of the exceptions that it may raise.
  llvm::SmallSetVector<llvm::StringRef, 2> exceptions;
  /// It may not end, or has an effect of which nothing is known.
  bool isUnbounded = false;
  bool isOpaque = false;
};

/// An access in one run, with the loop indices that tell that run from another.
struct Instance {
  const Access &access;
  Symbolic::Run &run;
  mlir::ValueRange iteration = {};
};

enum class Overlap {
  /// They never touch one element.
  Disjoint,
  /// They touch one element only if their iterations are equal.
  SameIteration,
  Unknown,
};

/// The query behind fusion. It compares indices axis by axis, so it needs both to use one view.
Overlap getOverlap(Symbolic &symbolic, const Instance &first, const Instance &second);

} // namespace dpex

#endif
