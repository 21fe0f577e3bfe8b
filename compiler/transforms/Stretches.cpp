#include "compiler/transforms/Stretches.h"

#include "compiler/analysis/Scopes.h"
#include "compiler/analysis/Variance.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace dpex;

namespace {

/// Builds the group's code before the map of items.
class Splitter {
public:
  explicit Splitter(array::MapOp items)
      : items(items), variance(items), builder(items.getLoc(), items) {}

  LogicalResult run();

private:
  void build(Block &block);
  void buildForEachItem(Operation *op);
  void build(kernel::CollectiveOp collective);
  void build(scf::IfOp branch);
  void build(scf::ForOp loop);
  void build(scf::WhileOp loop);
  /// Builds a copy of `from` into `to`, up to the terminator.
  void enter(Block &from, Block *to);

  /// The end of the map for the current stretch, which starts if there is none.
  ImplicitLocOpBuilder inStretch();
  void endStretch();
  /// An item's value in the current stretch.
  Value fetch(Value value);
  bool isRecomputed(Value value);
  Value getSlot(Value value);
  Value makeSlot(Value value);
  /// The first item's value, for the whole group. It ends the stretch.
  Value getCommon(Value value, bool mustAgree);
  /// Stores the values that go to varying `targets`, ends the stretch, and gives the others.
  SmallVector<Value> pass(ValueRange values, ValueRange targets);
  SmallVector<Value> getUniform(ValueRange values) const;
  void shareSlots(ValueRange values, ValueRange others);

  array::MapOp items;
  Variance variance;
  ImplicitLocOpBuilder builder;
  /// Slots are made before this, where they outlive all control flow.
  Operation *start = nullptr;
  array::MapOp stretch;
  IRMapping common, own;
  /// The copy of each varying result, in the stretch that computes it.
  IRMapping homes;
  llvm::DenseMap<Value, Value> slots;
  llvm::DenseMap<Value, bool> recomputed;
  Value unsavable;
};

} // namespace

ImplicitLocOpBuilder Splitter::inStretch() {
  if (!stretch) {
    stretch = builder.create<array::MapOp>(items.getSizes());
    OpBuilder::atBlockEnd(stretch.getBody()).create<array::YieldOp>(items.getLoc(), ValueRange());
    own.map(items.getIndices(), stretch.getIndices());
  }
  return ImplicitLocOpBuilder::atBlockTerminator(builder.getLoc(), stretch.getBody());
}

void Splitter::endStretch() {
  stretch = nullptr;
  own.clear();
}

/// Arithmetic on the item's indices is done again, so that later passes can still compare it.
bool Splitter::isRecomputed(Value value) {
  if (!variance.varies(value) || llvm::is_contained(items.getIndices(), value))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || !(isMemoryEffectFree(op) || isa<array::IndexOp>(op)))
    return false;
  if (isa<array::ViewType, array::BufferType>(value.getType()))
    return true;
  if (!recomputed.contains(value)) {
    bool cheap = value.getType().isIntOrIndex() &&
                 llvm::all_of(op->getOperands(), [&](Value input) { return isRecomputed(input); });
    recomputed[value] = cheap;
  }
  return recomputed.lookup(value);
}

Value Splitter::makeSlot(Value value) {
  Type type = value.getType();
  if (isa<array::BufferType>(type)) {
    unsavable = value;
    type = builder.getIndexType();
  }
  ImplicitLocOpBuilder before(value.getLoc(), start);
  return allocateArray(before, type, items.getSizes());
}

Value Splitter::getSlot(Value value) {
  if (Value slot = slots.lookup(value))
    return slot;
  Value slot = slots[value] = makeSlot(value);
  if (Value home = homes.lookupOrNull(value)) {
    Block *body = home.getParentBlock();
    OpBuilder::atBlockTerminator(body).create<array::StoreOp>(value.getLoc(), home, slot,
                                                              body->getArguments());
  }
  return slot;
}

Value Splitter::fetch(Value value) {
  if (!variance.varies(value))
    return common.lookupOrDefault(value);
  ImplicitLocOpBuilder inside = inStretch();
  if (own.contains(value))
    return own.lookup(value);
  if (isRecomputed(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      own.map(operand, fetch(operand));
    inside.clone(*value.getDefiningOp(), own);
  } else {
    own.map(value, inside.create<array::LoadOp>(getSlot(value), stretch.getIndices()).getResult());
  }
  return own.lookup(value);
}

Value Splitter::getCommon(Value value, bool mustAgree) {
  if (!variance.varies(value))
    return common.lookupOrDefault(value);
  if (auto view = value.getDefiningOp<array::ViewOp>()) {
    IRMapping mapping;
    for (Value operand : view->getOperands())
      mapping.map(operand, getCommon(operand, mustAgree));
    return builder.clone(*view, mapping)->getResult(0);
  }
  Value slot = makeSlot(value), mine = fetch(value);
  inStretch().create<array::StoreOp>(mine, slot, stretch.getIndices());
  endStretch();
  Value first = builder.create<array::LoadOp>(
      slot, SmallVector<Value>(items.getRank(), constant(builder, 0)));
  if (mustAgree) {
    ImplicitLocOpBuilder inside = inStretch();
    Value agrees = inside.create<arith::CmpIOp>(
        arith::CmpIPredicate::eq, inside.create<array::LoadOp>(slot, stretch.getIndices()), first);
    inside.create<kernel::CheckOp>(agrees, "RuntimeError",
                                   "only some items of a work-group reach a barrier", ValueRange());
    endStretch();
  }
  return first;
}

SmallVector<Value> Splitter::pass(ValueRange values, ValueRange targets) {
  // All are read before any is written, since a loop may swap them.
  auto fetched = llvm::map_to_vector(values, [&](Value value) { return fetch(value); });
  SmallVector<Value> uniform;
  for (auto [value, target] : llvm::zip_equal(fetched, targets)) {
    if (!variance.varies(target)) {
      uniform.push_back(value);
      continue;
    }
    ImplicitLocOpBuilder inside = inStretch();
    inside.create<array::StoreOp>(value, getSlot(target), stretch.getIndices());
  }
  endStretch();
  return uniform;
}

SmallVector<Value> Splitter::getUniform(ValueRange values) const {
  return llvm::to_vector(
      llvm::make_filter_range(values, [&](Value value) { return !variance.varies(value); }));
}

void Splitter::shareSlots(ValueRange values, ValueRange others) {
  for (auto [value, other] : llvm::zip_equal(values, others))
    if (variance.varies(value)) {
      Value slot = getSlot(value);
      slots[other] = slot;
    }
}

void Splitter::enter(Block &from, Block *to) {
  common.map(getUniform(from.getArguments()), to->getArguments());
  builder.setInsertionPointToEnd(to);
  build(from);
}

void Splitter::build(kernel::CollectiveOp collective) {
  IRMapping mapping;
  for (Value input : getInputs(collective))
    mapping.map(input, getCommon(input, false));
  endStretch();
  common.map(collective.getResults(), cloneBody(builder, *collective.getBody(), mapping));
}

void Splitter::build(scf::IfOp branch) {
  Value condition = getCommon(branch.getCondition(), true);
  endStretch();
  SmallVector<Value> results = getUniform(branch.getResults());
  auto copy = builder.create<scf::IfOp>(ValueRange(results).getTypes(), condition);
  for (auto [from, to] : llvm::zip_equal(branch.getRegions(), copy.getRegions()))
    for (Block &block : *from) {
      enter(block, &to->emplaceBlock());
      builder.create<scf::YieldOp>(pass(block.getTerminator()->getOperands(), branch.getResults()));
    }
  common.map(results, copy.getResults());
  builder.setInsertionPointAfter(copy);
}

void Splitter::build(scf::ForOp loop) {
  shareSlots(loop.getRegionIterArgs(), loop.getResults());
  Value end = getCommon(loop.getUpperBound(), true);
  SmallVector<Value> first = pass(loop.getInitArgs(), loop.getRegionIterArgs());
  auto copy = builder.create<scf::ForOp>(fetch(loop.getLowerBound()), end, fetch(loop.getStep()),
                                         first, [](OpBuilder &, Location, Value, ValueRange) {});
  enter(*loop.getBody(), copy.getBody());
  builder.create<scf::YieldOp>(pass(loop.getYieldedValues(), loop.getRegionIterArgs()));
  common.map(getUniform(loop.getResults()), copy.getResults());
  builder.setInsertionPointAfter(copy);
}

void Splitter::build(scf::WhileOp loop) {
  shareSlots(loop.getAfterArguments(), loop.getResults());
  SmallVector<Value> first = pass(loop.getInits(), loop.getBeforeArguments());
  SmallVector<Value> results = getUniform(loop.getResults());
  auto nothing = [](OpBuilder &, Location, ValueRange) {};
  auto copy = builder.create<scf::WhileOp>(ValueRange(results).getTypes(), first, nothing, nothing);

  enter(*loop.getBeforeBody(), copy.getBeforeBody());
  Value goesOn = getCommon(loop.getConditionOp().getCondition(), true);
  builder.create<scf::ConditionOp>(goesOn,
                                   pass(loop.getConditionOp().getArgs(), loop.getAfterArguments()));
  enter(*loop.getAfterBody(), copy.getAfterBody());
  builder.create<scf::YieldOp>(pass(loop.getYieldOp().getOperands(), loop.getBeforeArguments()));
  common.map(results, copy.getResults());
  builder.setInsertionPointAfter(copy);
}

void Splitter::buildForEachItem(Operation *op) {
  ImplicitLocOpBuilder inside = inStretch();
  for (Value input : getInputs(op))
    own.map(input, fetch(input));
  homes.map(op->getResults(), inside.clone(*op, own)->getResults());
}

void Splitter::build(Block &block) {
  for (Operation &op : block.without_terminator()) {
    builder.setLoc(op.getLoc());
    if (hasBarrier(&op))
      llvm::TypeSwitch<Operation *>(&op)
          .Case<kernel::CollectiveOp, scf::IfOp, scf::ForOp, scf::WhileOp>(
              [&](auto known) { build(known); });
    else if (variance.varies(&op))
      buildForEachItem(&op);
    else
      (stretch ? OpBuilder(stretch) : builder).clone(op, common);
  }
}

LogicalResult Splitter::run() {
  start = constant(builder, 0).getDefiningOp();
  build(*items.getBody());
  if (!unsavable)
    return success();
  items->getParentOfType<func::FuncOp>()->setAttr(notes::refused, builder.getUnitAttr());
  Operation *maker = unsavable.getDefiningOp();
  return emitError((maker ? maker : unsavable.getParentBlock()->getParentOp())->getLoc(),
                   "an array that an item keeps across a barrier must have one size for all items, "
                   "and its name must not be bound again. Assign to it in place, with x[:] = ...");
}

LogicalResult dpex::buildStretches(array::MapOp items) { return Splitter(items).run(); }
