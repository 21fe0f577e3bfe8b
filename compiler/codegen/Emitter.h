#ifndef DPEX_COMPILER_CODEGEN_EMITTER_H
#define DPEX_COMPILER_CODEGEN_EMITTER_H

#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

#include <optional>

namespace dpex {

/// Writes the LLVM IR of the ops that host code and kernels share. It goes there directly: the ops
/// are few, and MLIR's own lowerings differ from NumPy on NaN and use what SPIR-V lacks.
class Emitter {
public:
  virtual ~Emitter() = default;

protected:
  using Values = llvm::SmallVector<llvm::Value *>;

  Emitter(llvm::Module &module, unsigned addressSpace)
      : module(module), builder(module.getContext()), addressSpace(addressSpace) {}

  /// Emits all but the terminator, and returns its operands. An op that has no translation is
  /// reported, and sets `hasFailed`.
  Values emitBlock(mlir::Block &block);

  virtual llvm::Value *emitMath(llvm::StringRef function,
                                llvm::ArrayRef<llvm::Value *> arguments) = 0;
  /// Emits a math function that processors have, correctly rounded. Gives null for any other.
  llvm::Value *emitInstruction(llvm::StringRef function, llvm::ArrayRef<llvm::Value *> arguments);
  /// Ends the block, and the function.
  virtual void emitFailure(kernel::CheckOp check) = 0;
  virtual llvm::Value *emitAddress(llvm::Value *buffer) = 0;
  /// The buffer for number `slot` of the slots of one `kernel.scratch`.
  virtual llvm::Value *emitBufferAt(llvm::Value *address, llvm::Value *slot, size_t slotCount) = 0;
  /// For the ops of one side only. Returns whether it knew `op`.
  virtual bool emitOwn(mlir::Operation *op) { return false; }

  /// Whether `loop` goes on, given its own condition.
  virtual llvm::Value *emitGoesOn(mlir::scf::WhileOp loop, llvm::Value *condition) {
    return condition;
  }

  llvm::Type *convert(mlir::Type type);
  llvm::Type *convert(kernel::ReserveOp reserve);
  llvm::AllocaInst *addVariable(llvm::Type *type);
  llvm::Value *get(mlir::Value value);
  Values get(mlir::ValueRange values);
  void bind(mlir::ValueRange values, llvm::ArrayRef<llvm::Value *> emitted);
  void emit(mlir::Operation *op);
  llvm::BasicBlock *addBlock();
  /// Jumps to a block that starts with phis.
  void jump(llvm::BasicBlock *block, llvm::ArrayRef<llvm::Value *> arguments);

  llvm::Value *emitElementAddress(mlir::Value base, mlir::Value offset, mlir::Type type);
  void emitStore(kernel::StoreOp store);
  /// An atomic `fadd`, for targets without that instruction.
  llvm::Value *emitSumByExchange(kernel::AtomicOp atomic);
  /// Calls `function` on the scalars of each lane.
  llvm::Value *emitLaneByLane(llvm::StringRef function, llvm::ArrayRef<llvm::Value *> vectors);
  /// Gives the result of the branch that is taken, if they have one.
  llvm::Value *emitChoice(llvm::Value *condition, llvm::function_ref<llvm::Value *()> ifTrue,
                          llvm::function_ref<llvm::Value *()> ifFalse);
  /// Runs `body` in the rare case that `condition` holds. It may end its block itself.
  void emitUnlikely(llvm::Value *condition, llvm::function_ref<void()> body);

  llvm::Module &module;
  llvm::IRBuilder<> builder;
  bool hasFailed = false;

private:
  llvm::Value *emitValue(mlir::Operation *op);
  llvm::Value *emitScratch(kernel::ScratchOp scratch);

  void emit(mlir::scf::IfOp branch);
  void emit(mlir::scf::ForOp loop);
  void emit(mlir::scf::WhileOp loop);
  /// Starts `block` with a phi for each value.
  void startWithPhis(llvm::BasicBlock *block, mlir::ValueRange values);

  unsigned addressSpace;
  std::optional<int64_t> widestAccess;
  llvm::DenseMap<mlir::Value, llvm::Value *> values;
};

} // namespace dpex

#endif
