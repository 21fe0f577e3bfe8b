#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Residency.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Scratch.h"

namespace dpex {
#define GEN_PASS_DEF_KEEPONDEVICE
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// Runs the axes of `map` from `indices.size()` on as `for` loops.
static SmallVector<Value> buildHostLoops(ImplicitLocOpBuilder &builder, array::MapOp map,
                                         SmallVector<Value> indices, ValueRange totals) {
  if (indices.size() == map.getRank()) {
    IRMapping mapping;
    mapping.map(map.getIndices(), indices);
    return map.buildCombine(builder, totals, cloneBody(builder, *map.getBody(), mapping));
  }
  Value begin = constant(builder, 0), step = constant(builder, 1);
  auto buildBody = [&](OpBuilder &nested, Location loc, Value index, ValueRange carried) {
    ImplicitLocOpBuilder inside(loc, nested);
    indices.push_back(index);
    inside.create<scf::YieldOp>(buildHostLoops(inside, map, indices, carried));
  };
  return builder.create<scf::ForOp>(begin, map.getSizes()[indices.size()], step, totals, buildBody)
      .getResults();
}

/// Turns into loops of the host the maps that no kernel can run.
static void lowerHostMaps(func::FuncOp function) {
  for (bool changed = true; changed;) {
    changed = false;
    for (array::MapOp map : getOutermost<array::MapOp>(function)) {
      if (!contains<array::CallOp>(map) && Scratch::plan(map))
        continue;
      ImplicitLocOpBuilder builder(map.getLoc(), map);
      map.replaceAllUsesWith(buildHostLoops(builder, map, {}, map.getIdentities()));
      map.erase();
      changed = true;
    }
  }
}

namespace {

/// A number on the device lives in a cell: a buffer of one element, written once. Until the end, a
/// load from the cell stands for the number in the host's code.
class Rewriter {
public:
  explicit Rewriter(func::FuncOp function) : function(function), residency(function) {}

  void run();

private:
  array::LoadOp loadFromCell(ImplicitLocOpBuilder &builder, Value cell, Type type, Value number);
  /// The cell is made before `maker`, and loaded after it. The store is at `storeAt`.
  Operation *moveToCell(Value number, Operation *maker, OpBuilder storeAt);
  void carryCells();
  void gatherSerialKernels(Block &block);
  void launch(ArrayRef<Operation *> ops, Operation *before);
  void sinkCellLoads();

  func::FuncOp function;
  Residency residency;
  llvm::SetVector<Operation *> cellLoads;
  /// The stores of maps' results, which schedule-for-gpu moves into their kernels.
  llvm::DenseSet<Operation *> resultStores;
  unsigned kernelCount = 0;
};

} // namespace

static Value viewCell(ImplicitLocOpBuilder &builder, Value cell, Type type) {
  return builder.create<array::ViewOp>(builder.getType<array::ViewType>(0, type), cell,
                                       constant(builder, 0), ValueRange(), ValueRange());
}

array::LoadOp Rewriter::loadFromCell(ImplicitLocOpBuilder &builder, Value cell, Type type,
                                     Value number) {
  auto load = builder.create<array::LoadOp>(viewCell(builder, cell, type), ValueRange());
  // One that the host needs stays where it is, and is a transfer.
  if (residency.isOnDevice(number)) {
    residency.putOnDevice(load);
    cellLoads.insert(load);
  }
  return load;
}

Operation *Rewriter::moveToCell(Value number, Operation *maker, OpBuilder storeAt) {
  ImplicitLocOpBuilder builder(number.getLoc(), maker);
  Type type = number.getType();
  Value cell = builder.create<array::AllocOp>(type, ValueRange());
  Value view = viewCell(builder, cell, type);
  Operation *store = storeAt.create<array::StoreOp>(number.getLoc(), number, view, ValueRange());
  builder.setInsertionPointAfter(maker->isAncestor(store) ? maker : store);
  number.replaceUsesWithIf(loadFromCell(builder, cell, type, number), [&](OpOperand &use) {
    return use.getOwner() != store && !maker->isAncestor(use.getOwner());
  });
  return store;
}

/// Makes the host's control flow carry cells in place of the numbers that are on the device.
void Rewriter::carryCells() {
  SmallVector<Value> carried = residency.getCarried();
  for (Value value : carried) {
    ImplicitLocOpBuilder builder(value.getLoc(), function.getContext());
    builder.setInsertionPointAfterValue(value);
    Type type = value.getType();
    value.setType(builder.getType<array::BufferType>());
    array::LoadOp load = loadFromCell(builder, value, type, value);
    value.replaceAllUsesExcept(load, load.getView().getDefiningOp());
    residency.takeOffDevice(value);
  }
  for (Value value : carried)
    for (OpOperand *incoming : getIncoming(value)) {
      Value number = incoming->get();
      if (isa<array::BufferType>(number.getType()))
        continue;
      if (cellLoads.contains(number.getDefiningOp())) {
        incoming->set(getBuffer(number.getDefiningOp<array::LoadOp>().getView()));
        continue;
      }
      ImplicitLocOpBuilder builder(number.getLoc(), incoming->getOwner());
      incoming->set(builder.create<array::AllocOp>(number.getType(), ValueRange()));
      builder.create<array::StoreOp>(number, viewCell(builder, incoming->get(), number.getType()),
                                     ValueRange());
    }
}

void Rewriter::launch(ArrayRef<Operation *> ops, Operation *before) {
  ImplicitLocOpBuilder builder(ops.front()->getLoc(), before);
  StringAttr name = builder.getStringAttr(function.getName() + "_serial_" + Twine(kernelCount++));
  kernel::LaunchOp launch = startLaunch(builder, name, constant(builder, 1), 1);
  launch->setAttr(notes::summary, builder.getStringAttr("serial code"));
  for (Operation *op : ops)
    op->moveBefore(launch.getBody(), launch.getBody()->end());
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(),
                       [&](Operation *user) { return !launch->isAncestor(user); }))
        moveToCell(result, launch, OpBuilder::atBlockEnd(launch.getBody()));
}

void Rewriter::gatherSerialKernels(Block &block) {
  SmallVector<Operation *> gathered;
  bool gatheredMayFail = false;
  auto launchBefore = [&](Operation *op) {
    if (!gathered.empty())
      launch(std::exchange(gathered, {}), op);
    gatheredMayFail = false;
  };
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (cellLoads.contains(op) || resultStores.contains(op) || isa<array::AllocOp>(op))
      continue;
    if (isDrivenByHost(op) || op->hasTrait<OpTrait::IsTerminator>()) {
      launchBefore(op);
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          if (!isa<array::MapOp>(op))
            gatherSerialKernels(inner);
      continue;
    }
    Effects effects(op);
    bool hostNeedsIt = llvm::any_of(op->getResults(), [&](Value result) {
      return !residency.isOnDevice(result) && !result.use_empty();
    });
    bool isRead = isa<array::LoadOp>(op) && hostNeedsIt;
    if (!residency.usesDevice(op) && (effects.accesses.empty() || isRead)) {
      // Errors keep their order, and a read follows the writes before it.
      if (isRead || (gatheredMayFail && (!effects.exceptions.empty() || effects.isUnbounded)))
        launchBefore(op);
      continue;
    }
    gathered.push_back(op);
    gatheredMayFail |= !effects.exceptions.empty();
    if (hostNeedsIt)
      launchBefore(op->getNextNode());
  }
}

void Rewriter::sinkCellLoads() {
  for (Operation *load : cellLoads) {
    llvm::DenseMap<Operation *, Operation *> copies;
    for (OpOperand &use : llvm::make_early_inc_range(load->getUses())) {
      Operation *kernel = nullptr;
      for (Operation *op = use.getOwner()->getParentOp(); op != function; op = op->getParentOp())
        if (isa<array::MapOp, kernel::LaunchOp>(op))
          kernel = op;
      Operation *&copy = copies[kernel];
      if (!copy)
        copy = OpBuilder::atBlockBegin(&kernel->getRegion(0).front()).clone(*load);
      use.set(copy->getResult(0));
    }
    load->erase();
  }
}

/// The store of a map's result into a new array without axes, if that is its only use. The array is
/// then made before the map, and serves as its cell.
static Operation *adoptCell(array::MapOp map, Value result) {
  auto store = result.hasOneUse() ? dyn_cast<array::StoreOp>(*result.user_begin()) : nullptr;
  if (!store || !store.getIndices().empty() || store->getBlock() != map->getBlock())
    return nullptr;
  auto view = store.getView().getDefiningOp<array::ViewOp>();
  auto alloc = view.getBuffer().getDefiningOp<array::AllocOp>();
  if (!alloc || !alloc.getSizes().empty() || alloc->getBlock() != map->getBlock() ||
      !map->isBeforeInBlock(alloc) || !view->hasOneUse() ||
      !matchPattern(view.getOffset(), m_Zero()) ||
      !llvm::all_of(alloc->getUsers(),
                    [&](Operation *user) { return user == view || isa<func::ReturnOp>(user); }))
    return nullptr;
  alloc->moveBefore(map);
  ImplicitLocOpBuilder builder(store.getLoc(), map);
  store.getViewMutable().assign(viewCell(builder, alloc, result.getType()));
  store->moveAfter(map);
  return store;
}

void Rewriter::run() {
  for (array::MapOp map : getOutermost<array::MapOp>(function))
    for (Value result : map.getResults()) {
      Operation *store = adoptCell(map, result);
      resultStores.insert(store ? store : moveToCell(result, map, OpBuilder(map->getNextNode())));
    }
  carryCells();
  gatherSerialKernels(function.front());
  sinkCellLoads();
}

namespace {
struct KeepOnDevicePass : dpex::impl::KeepOnDeviceBase<KeepOnDevicePass> {
  void runOnOperation() override {
    lowerHostMaps(getOperation());
    Rewriter(getOperation()).run();
  }
};
} // namespace
