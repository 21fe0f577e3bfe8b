#ifndef DPEX_COMPILER_CODEGEN_PROGRAM_H
#define DPEX_COMPILER_CODEGEN_PROGRAM_H

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace dpex {

/// What a function's host code and its kernels must agree on: the numbers of kernels and checks,
/// and each kernel's arguments.
class Program {
public:
  struct Kernel {
    /// Null for one that only ever runs inline.
    kernel::LaunchOp launch;
    llvm::SmallVector<mlir::Value> arguments;
  };

  Program(mlir::func::FuncOp function, bool isForGpu);

  int64_t getNumber(mlir::StringAttr kernel) const {
    return kernels.find(kernel) - kernels.begin();
  }
  int64_t getNumber(kernel::CheckOp check) const { return siteNumbers.at(check); }
  bool hasLaunches() const;

  mlir::func::FuncOp function;
  llvm::MapVector<mlir::StringAttr, Kernel> kernels;
  llvm::SmallVector<kernel::CheckOp> sites;
  /// If so, every kernel takes the failure record, after its arguments.
  bool kernelsMayFail = false;
  /// On a CPU the host can write that record while a kernel runs, to end its `while` loops.
  bool loopsWatchRecord;

private:
  llvm::DenseMap<mlir::Operation *, int64_t> siteNumbers;
};

} // namespace dpex

#endif
