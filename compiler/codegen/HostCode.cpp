#include "compiler/codegen/HostCode.h"

#include "compiler/analysis/Scopes.h"
#include "compiler/codegen/Emitter.h"
#include "compiler/codegen/VectorMath.h"
#include "compiler/transforms/Notes.h"
#include "dialects/kernel/ProfileOps.h"
#include "dpex/abi.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace dpex;

static constexpr uint32_t stepsBetweenPolls = 1 << 16;

namespace {

class HostEmitter : public Emitter {
public:
  HostEmitter(const Program &program, llvm::Module &module, HostOptions options)
      : Emitter(module, 0), program(program), options(options) {}

  llvm::Function *emitEntry();

private:
  llvm::Value *emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) override;
  void emitFailure(kernel::CheckOp check) override;
  llvm::Value *emitAddress(llvm::Value *buffer) override;
  llvm::Value *emitBufferAt(llvm::Value *address, llvm::Value *slot, size_t slotCount) override;
  bool emitOwn(Operation *op) override;
  llvm::Value *emitGoesOn(scf::WhileOp loop, llvm::Value *condition) override;

  void emit(array::AllocOp alloc);
  void emit(array::CallOp routine);
  void emit(kernel::LaunchOp launch);
  void emitPoll();
  void startCountdown(scf::WhileOp loop);
  /// Tells a profile the line of what follows. `bytes` may be null.
  void emitNote(Location loc, llvm::Value *bytes = nullptr);
  void emitIfProfiling(function_ref<void()> body);
  void emitCopy(kernel::LoadOp load);
  void emitCopy(kernel::StoreOp store);

  /// `service` is an offset in DpexServices.
  llvm::Value *callService(size_t service, llvm::Type *result,
                           ArrayRef<llvm::Value *> arguments = {});
  void callOrReturn(size_t service, ArrayRef<llvm::Value *> arguments = {});
  llvm::Value *getField(llvm::Value *base, size_t offset);
  llvm::Value *loadFromCall(size_t offset);
  llvm::Value *reserveSlots(size_t count);
  void storeSlots(llvm::Value *slots, ArrayRef<llvm::Value *> contents);

  const Program &program;
  HostOptions options;
  llvm::Value *call = nullptr;
  llvm::StringMap<llvm::Constant *> fileNames;
  /// For each `while` loop that holds no other loop, the steps left until it polls.
  llvm::DenseMap<Operation *, llvm::Value *> countdowns;
};

} // namespace

llvm::Value *HostEmitter::getField(llvm::Value *base, size_t offset) {
  return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), base, offset);
}

llvm::Value *HostEmitter::loadFromCall(size_t offset) {
  return builder.CreateLoad(builder.getInt64Ty(), getField(call, offset));
}

llvm::Value *HostEmitter::reserveSlots(size_t count) {
  return addVariable(llvm::ArrayType::get(builder.getInt64Ty(), count));
}

void HostEmitter::storeSlots(llvm::Value *slots, ArrayRef<llvm::Value *> contents) {
  for (auto [position, value] : llvm::enumerate(contents)) {
    bool isBool = value->getType()->isIntegerTy(1);
    builder.CreateStore(isBool ? builder.CreateZExt(value, builder.getInt8Ty()) : value,
                        getField(slots, position * sizeof(DpexSlot)));
  }
}

llvm::Value *HostEmitter::callService(size_t service, llvm::Type *result,
                                      ArrayRef<llvm::Value *> arguments) {
  llvm::Type *pointer = builder.getPtrTy();
  llvm::Value *table = builder.CreateLoad(pointer, getField(call, offsetof(DpexCall, services)));
  Values all = {call};
  llvm::append_range(all, arguments);
  auto types = llvm::map_to_vector(all, [](llvm::Value *value) { return value->getType(); });
  return builder.CreateCall(llvm::FunctionType::get(result, types, false),
                            builder.CreateLoad(pointer, getField(table, service)), all);
}

void HostEmitter::callOrReturn(size_t service, ArrayRef<llvm::Value *> arguments) {
  llvm::Value *status = callService(service, builder.getInt32Ty(), arguments);
  emitUnlikely(builder.CreateIsNotNull(status), [&] { builder.CreateRet(status); });
}

/// A step of Newton's method, since glibc's root is outside OpenCL's bound of two ulps.
static llvm::Value *refineCubeRoot(llvm::IRBuilder<> &builder, llvm::Value *cube,
                                   llvm::Value *root) {
  llvm::Value *excess =
      builder.CreateFSub(root, builder.CreateFDiv(cube, builder.CreateFMul(root, root)));
  llvm::Value *refined = builder.CreateFSub(
      root, builder.CreateFDiv(excess, llvm::ConstantFP::get(root->getType(), 3)));
  // Zero and infinity give NaN.
  return builder.CreateSelect(builder.CreateFCmpORD(refined, refined), refined, root);
}

llvm::Value *HostEmitter::emitMath(StringRef function, ArrayRef<llvm::Value *> arguments) {
  llvm::Type *type = arguments.front()->getType();
  if (llvm::Value *exact = emitInstruction(function, arguments))
    return exact;

  if (type->isVectorTy())
    return emitLaneByLane(function, arguments);
  auto *signature =
      llvm::FunctionType::get(type, SmallVector<llvm::Type *>(arguments.size(), type), false);
  llvm::CallInst *result = builder.CreateCall(
      module.getOrInsertFunction((function + (type->isFloatTy() ? "f" : "")).str(), signature),
      arguments);
  result->setDoesNotAccessMemory();
  result->setDoesNotThrow();
  result->addFnAttr(llvm::Attribute::WillReturn);
  return function == "cbrt" ? refineCubeRoot(builder, arguments.front(), result) : result;
}

void HostEmitter::emitFailure(kernel::CheckOp check) {
  Values details = get(check.getValues());
  llvm::Value *slots = reserveSlots(details.size());
  storeSlots(slots, details);
  callService(
      offsetof(DpexServices, fail), builder.getVoidTy(),
      {builder.getInt64(program.getNumber(check)), slots, builder.getInt64(details.size())});
  builder.CreateRet(builder.getInt32(1));
}

/// A DpexBuffer on the stack, of which only `data` is ever read.
llvm::Value *HostEmitter::emitBufferAt(llvm::Value *address, llvm::Value *slot, size_t slotCount) {
  static_assert(sizeof(DpexBuffer) == sizeof(DpexSlot));
  llvm::Value *buffer = builder.CreateGEP(builder.getInt64Ty(), reserveSlots(slotCount), slot);
  builder.CreateStore(address, buffer);
  return buffer;
}

llvm::Value *HostEmitter::emitAddress(llvm::Value *buffer) {
  return builder.CreateLoad(builder.getPtrTy(), getField(buffer, offsetof(DpexBuffer, data)));
}

void HostEmitter::emit(array::AllocOp alloc) {
  llvm::Value *bytes = builder.getInt64(array::getElementBytes(alloc.getElementType()));
  llvm::Value *overflows = builder.getFalse();
  for (llvm::Value *size : get(alloc.getSizes())) {
    llvm::Value *product =
        builder.CreateBinaryIntrinsic(llvm::Intrinsic::smul_with_overflow, bytes, size);
    bytes = builder.CreateExtractValue(product, 0);
    overflows = builder.CreateOr(builder.CreateExtractValue(product, 1), overflows);
  }
  llvm::Value *buffer =
      callService(offsetof(DpexServices, allocate), builder.getPtrTy(),
                  builder.CreateSelect(overflows, builder.getInt64(UINT64_MAX), bytes));
  emitUnlikely(builder.CreateIsNull(buffer), [&] { builder.CreateRet(builder.getInt32(1)); });
  bind(alloc.getBuffer(), buffer);
}

void HostEmitter::emitIfProfiling(function_ref<void()> body) {
  emitUnlikely(builder.CreateIsNotNull(loadFromCall(offsetof(DpexCall, profiling))), body);
}

void HostEmitter::emitNote(Location loc, llvm::Value *bytes) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  StringRef file = place ? place.getFilename().getValue() : "";
  emitIfProfiling([&] {
    llvm::Constant *&name = fileNames[file];
    if (!name)
      name = builder.CreateGlobalString(file);
    callService(offsetof(DpexServices, noteWork), builder.getVoidTy(),
                {name, builder.getInt64(place ? place.getLine() : 0),
                 bytes ? bytes : builder.getInt64(-1)});
  });
}

void HostEmitter::emit(array::CallOp routine) {
  if (!options.reachesMemory)
    emitNote(routine.getLoc());
  llvm::Value *slots = reserveSlots(routine.getNumOperands()), *result = reserveSlots(1);
  storeSlots(slots, get(routine.getArguments()));
  callOrReturn(offsetof(DpexServices, callRoutine),
               {builder.CreateGlobalString(routine.getRoutine()),
                builder.CreateGlobalString(routine.getText()), slots, result});
  bind(routine.getResult(), builder.CreateLoad(builder.getInt64Ty(), result));
}

void HostEmitter::emit(kernel::LaunchOp launch) {
  const Program::Kernel &kernel = program.kernels.find(launch.getKernelAttr())->second;
  Values arguments = llvm::map_to_vector(kernel.arguments, [&](Value argument) {
    return isa<array::BufferType>(argument.getType()) ? emitAddress(get(argument)) : get(argument);
  });
  llvm::Value *slots = reserveSlots(arguments.size() + (program.kernelsMayFail ? 1 : 0));
  storeSlots(slots, arguments);
  callOrReturn(offsetof(DpexServices, launch),
               {builder.getInt64(program.getNumber(launch.getKernelAttr())),
                get(launch.getGroups()), builder.getInt64(launch.getGroupSize()), slots});
}

void HostEmitter::emitCopy(kernel::LoadOp load) {
  emitNote(load.getLoc());
  Type type = load.getType();
  llvm::Value *slot = reserveSlots(1);
  callOrReturn(offsetof(DpexServices, read),
               {slot, emitElementAddress(load.getBase(), load.getOffset(), type),
                builder.getInt64(array::getElementBytes(type))});
  bind(load.getResult(), builder.CreateLoad(convert(type), slot));
}

void HostEmitter::emitCopy(kernel::StoreOp store) {
  emitNote(store.getLoc());
  Type type = store.getValue().getType();
  llvm::Value *slot = reserveSlots(1);
  storeSlots(slot, get(store.getValue()));
  callOrReturn(offsetof(DpexServices, write),
               {emitElementAddress(store.getBase(), store.getOffset(), type), slot,
                builder.getInt64(array::getElementBytes(type))});
}

void HostEmitter::emitPoll() {
  size_t countdown = offsetof(DpexCall, pollCountdown);
  llvm::Value *left = builder.CreateSub(loadFromCall(countdown), builder.getInt64(1));
  builder.CreateStore(left, getField(call, countdown));
  emitUnlikely(builder.CreateIsNeg(left), [&] { callOrReturn(offsetof(DpexServices, poll)); });
}

/// The loops inside a map have no `kernel.poll`, which could not be vectorised.
static bool lacksPoll(scf::WhileOp loop) {
  return loop.getBefore().getOps<kernel::PollOp>().empty() &&
         loop.getAfter().getOps<kernel::PollOp>().empty();
}

/// A count of its own stays in a register, where the call's would cost a store in each step.
void HostEmitter::startCountdown(scf::WhileOp loop) {
  if (!lacksPoll(loop) || containsLoop(loop))
    return;
  countdowns[loop] = addVariable(builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(stepsBetweenPolls), countdowns[loop]);
}

llvm::Value *HostEmitter::emitGoesOn(scf::WhileOp loop, llvm::Value *condition) {
  if (llvm::Value *countdown = countdowns.lookup(loop)) {
    llvm::Value *left =
        builder.CreateSub(builder.CreateLoad(builder.getInt32Ty(), countdown), builder.getInt32(1));
    builder.CreateStore(left, countdown);
    emitUnlikely(builder.CreateIsNull(left), [&] {
      callOrReturn(offsetof(DpexServices, poll));
      builder.CreateStore(builder.getInt32(stepsBetweenPolls), countdown);
    });
  } else if (lacksPoll(loop)) {
    emitPoll();
  }
  return condition;
}

bool HostEmitter::emitOwn(Operation *op) {
  bool known = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case<array::AllocOp, array::CallOp, kernel::LaunchOp>([&](auto own) { emit(own); })
      .Case<kernel::LoadOp, kernel::StoreOp>([&](auto access) {
        known = !options.reachesMemory;
        if (known)
          emitCopy(access);
      })
      .Case([&](kernel::MathOp math) {
        llvm::Value *result = nullptr;
        if (options.vectorMath && math->hasAttr(notes::inMap))
          result = emitVectorMath(builder, math.getFunction(), get(math.getArguments()));
        known = result != nullptr;
        if (known)
          bind(math.getResult(), result);
      })
      .Case([&](kernel::PollOp poll) {
        if (poll->hasAttr(notes::rounds))
          callOrReturn(offsetof(DpexServices, poll));
        else
          emitPoll();
      })
      .Case([&](scf::WhileOp loop) {
        startCountdown(loop);
        known = false;
      })
      .Case([&](kernel::FenceOp) {
        builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
      })
      .Case([&](kernel::ComputeUnitsOp units) {
        bind(units.getCount(), loadFromCall(offsetof(DpexCall, computeUnits)));
      })
      .Case([&](kernel::WaitOp) {
        emitUnlikely(builder.CreateIsNotNull(loadFromCall(offsetof(DpexCall, pending))),
                     [&] { callOrReturn(offsetof(DpexServices, wait)); });
      })
      .Case([&](kernel::NoteWorkOp note) { emitNote(note.getLoc(), get(note.getBytes())); })
      .Case([&](kernel::NoteEndOp) {
        emitIfProfiling(
            [&] { callService(offsetof(DpexServices, noteInlineEnd), builder.getVoidTy()); });
      })
      .Case([&](kernel::NoteInlineOp note) {
        emitIfProfiling([&] {
          callService(offsetof(DpexServices, noteInline), builder.getVoidTy(),
                      builder.getInt64(program.getNumber(note.getKernelAttr())));
        });
      })
      .Case([&](kernel::RetainOp retain) {
        callService(offsetof(DpexServices, retain), builder.getVoidTy(), get(retain.getBuffer()));
      })
      .Case([&](kernel::ReleaseOp release) {
        callService(offsetof(DpexServices, release), builder.getVoidTy(), get(release.getBuffer()));
      })
      .Default([&](Operation *) { known = false; });
  return known;
}

llvm::Function *HostEmitter::emitEntry() {
  llvm::Type *pointer = builder.getPtrTy();
  auto *entry = llvm::Function::Create(
      llvm::FunctionType::get(builder.getInt32Ty(), {pointer, pointer, pointer}, false),
      llvm::Function::ExternalLinkage, "dpex_entry", module);
  entry->setDoesNotThrow();
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  call = entry->getArg(0);

  func::FuncOp function = program.function;
  for (BlockArgument argument : function.getArguments()) {
    llvm::Value *slot = getField(entry->getArg(1), argument.getArgNumber() * sizeof(DpexSlot));
    bind(argument, argument.getType().isInteger(1)
                       ? builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), slot))
                       : builder.CreateLoad(convert(argument.getType()), slot));
  }
  storeSlots(entry->getArg(2), emitBlock(function.front()));
  builder.CreateRet(builder.getInt32(0));
  return hasFailed ? nullptr : entry;
}

llvm::Function *dpex::emitHostCode(const Program &program, llvm::Module &module,
                                   HostOptions options) {
  return HostEmitter(program, module, options).emitEntry();
}
