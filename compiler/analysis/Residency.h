#ifndef DPEX_COMPILER_ANALYSIS_RESIDENCY_H
#define DPEX_COMPILER_ANALYSIS_RESIDENCY_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace dpex {

/// Whether the host has to take part in `op`: it launches, allocates, calls or chooses buffers.
bool isDrivenByHost(mlir::Operation *op);

/// Which numbers of the host's code can stay on a device whose memory the host cannot reach. Those
/// that come from memory do, unless the host must branch, allocate or return on them.
class Residency {
public:
  explicit Residency(mlir::Operation *function);

  bool isOnDevice(mlir::Value value) const { return onDevice.contains(value); }
  void putOnDevice(mlir::Value value) { onDevice.insert(value); }
  void takeOffDevice(mlir::Value value) { onDevice.erase(value); }
  /// Whether `op`, or anything in it, uses a number on the device.
  bool usesDevice(mlir::Operation *op) const;
  /// The numbers on the device that the host's own control flow passes on.
  llvm::SmallVector<mlir::Value> getCarried() const;

private:
  void collect(mlir::Operation *parent);
  llvm::SetVector<mlir::Value> getUnmetNeeds(mlir::Value value) const;
  void demandCondition(mlir::Value condition);
  void spread();

  /// In order: the ops of the host's blocks, and what its control flow defines.
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::SmallVector<mlir::Value> joins;
  llvm::SetVector<mlir::Value> demanded;
  llvm::DenseSet<mlir::Value> onDevice;
};

} // namespace dpex

#endif
