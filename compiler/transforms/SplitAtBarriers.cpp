#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace dpex {
#define GEN_PASS_DEF_SPLITATBARRIERS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

static bool hasBarrier(Operation *op) { return contains<kernel::CollectiveOp>(op); }

/// Visits the ops of `block`, and those of the control flow in it that holds a barrier.
static void walkAroundBarriers(Block &block, function_ref<void(Operation *)> visit) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (hasBarrier(&op) && !isa<kernel::CollectiveOp>(op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          walkAroundBarriers(inner, visit);
    visit(&op);
  }
}

namespace {

/// The values that may differ between items. Control flow around a barrier never diverges.
class Variance {
public:
  explicit Variance(array::MapOp items) {
    values.insert(items.getIndices().begin(), items.getIndices().end());
    for (size_t known = 0; known != values.size();) {
      known = values.size();
      walkAroundBarriers(*items.getBody(), [&](Operation *op) { visit(op); });
    }
  }

  bool varies(Value value) const { return values.contains(value); }

  /// For an op without a barrier: whether each item has to run it.
  bool varies(Operation *op) const {
    auto alloc = dyn_cast<array::AllocOp>(op);
    if (!(alloc && alloc.getLocal()) &&
        contains<array::AllocOp, array::CallOp, array::LoadOp, array::MapOp, array::StoreOp,
                 array::UpdateOp, kernel::FenceOp>(op))
      return true;
    return llvm::any_of(getInputs(op), [&](Value input) { return varies(input); });
  }

private:
  void visit(Operation *op) {
    if (!hasBarrier(op)) {
      if (varies(op))
        values.insert(op->result_begin(), op->result_end());
      return;
    }
    if (auto loop = dyn_cast<scf::ForOp>(op))
      if (varies(loop.getLowerBound()) || varies(loop.getStep()))
        values.insert(loop.getInductionVar());
    SmallVector<Value> joins(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(joins, region.getArguments());
    for (Value join : joins)
      if (llvm::any_of(getIncoming(join), [&](OpOperand *use) { return varies(use->get()); }))
        values.insert(join);
  }

  llvm::DenseSet<Value> values;
};

} // namespace

/// Makes a loop count from zero. Items may start apart, and still take equally many steps.
static void countFromZero(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value first = loop.getLowerBound(), step = loop.getStep(), zero = constant(builder, 0);
  Value distance = builder.create<arith::SubIOp>(loop.getUpperBound(), first);
  loop.setUpperBound(divideUp(builder, builder.create<arith::MaxSIOp>(distance, zero), step));
  loop.setLowerBound(zero);
  loop.setStep(constant(builder, 1));
  builder.setInsertionPointToStart(loop.getBody());
  auto scaled = builder.create<arith::MulIOp>(loop.getInductionVar(), step);
  loop.getInductionVar().replaceAllUsesExcept(builder.create<arith::AddIOp>(scaled, first), scaled);
}

/// The strides of a C-ordered array whose last axis has the stride `last`.
static SmallVector<Value> buildStrides(ImplicitLocOpBuilder &builder, ValueRange sizes,
                                       Value last) {
  SmallVector<Value> strides(sizes.size(), last);
  for (size_t axis = sizes.size(); axis-- > 1;)
    strides[axis - 1] = multiply(builder, strides[axis], sizes[axis]);
  return strides;
}

static bool outlivesBarrier(array::AllocOp alloc) {
  Operation *barrier = alloc;
  while (barrier && !hasBarrier(barrier))
    barrier = barrier->getNextNode();
  auto comesLater = [&](Operation *user) {
    return !alloc->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(barrier);
  };
  return barrier && llvm::any_of(alloc->getUsers(), [&](Operation *view) {
           return llvm::any_of(view->getUsers(), comesLater);
         });
}

/// Makes an item's own array a part of one for the group, whose leading axes are the items'.
static void expand(array::AllocOp alloc, array::MapOp items) {
  // A whole number of any element that a view may have.
  constexpr int64_t grainBytes = 16;
  ImplicitLocOpBuilder builder(alloc.getLoc(), alloc);
  auto grainsIn = [&](Value grains, Type type) {
    return multiply(builder, grains, constant(builder, grainBytes / array::getElementBytes(type)));
  };
  Value bytes = multiply(builder, constant(builder, array::getElementBytes(alloc.getElementType())),
                         alloc.getSizes());
  Value grains = divideUp(builder, bytes, constant(builder, grainBytes));
  alloc.getSizesMutable().assign(items.getSizes());
  alloc.getSizesMutable().append(grainsIn(grains, alloc.getElementType()));
  alloc.setLocal(true);

  for (Operation *user : llvm::to_vector(alloc->getUsers())) {
    auto view = cast<array::ViewOp>(user);
    Type element = view.getType().getElementType();
    builder.setInsertionPoint(view);
    SmallVector<Value> sizes(items.getSizes());
    SmallVector<Value> strides = buildStrides(builder, sizes, grainsIn(grains, element));
    Value offset = view.getOffset(), size = constant(builder, array::getElementBytes(element));
    for (auto [index, stride] : llvm::zip_equal(items.getIndices(), strides))
      offset = builder.create<arith::AddIOp>(offset, multiply(builder, index, {stride, size}));
    llvm::append_range(sizes, view.getSizes());
    llvm::append_range(strides, view.getStrides());
    Value whole =
        builder.create<array::ViewOp>(builder.getType<array::ViewType>(sizes.size(), element),
                                      alloc, view.getOffset(), sizes, strides);
    for (OpOperand &use : llvm::make_early_inc_range(view->getUses()))
      if (Access::of(use.getOwner()))
        use.set(whole);
    for (Operation *access : llvm::to_vector(whole.getUsers()))
      access->insertOperands(isa<array::StoreOp>(access) ? 2 : 1, items.getIndices());
    // A routine of the host still takes the item's part alone.
    view.getOffsetMutable().assign(offset);
  }
}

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
  Value buffer = before.create<array::AllocOp>(type, items.getSizes());
  Value offset = constant(before, 0);
  SmallVector<Value> strides = buildStrides(before, items.getSizes(), constant(before, 1));
  return before.create<array::ViewOp>(before.getType<array::ViewType>(items.getRank(), type),
                                      buffer, offset, items.getSizes(), strides);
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

/// An item cannot keep a choice of arrays across a barrier. So where such a choice is carried, as
/// after `if done[0]: break` and a swap, the group makes it together.
static void chooseBuffersTogether(array::MapOp items) {
  llvm::SetVector<Value> carried;
  walkAroundBarriers(*items.getBody(), [&](Operation *op) {
    if (hasBarrier(op))
      llvm::for_each(op->getResults(), [&](Value result) {
        if (isa<array::BufferType>(result.getType()))
          carried.insert(result);
      });
  });
  for (size_t next = 0; next < carried.size(); ++next)
    for (OpOperand *incoming : getIncoming(carried[next]))
      if (isDefinedInside(incoming->get(), items))
        carried.insert(incoming->get());

  for (Value buffer : carried) {
    auto branch = buffer.getDefiningOp<scf::IfOp>();
    if (auto select = buffer.getDefiningOp<arith::SelectOp>()) {
      auto yield = [](Value value) {
        return [=](OpBuilder &nested, Location loc) { nested.create<scf::YieldOp>(loc, value); };
      };
      branch = OpBuilder(select).create<scf::IfOp>(select.getLoc(), select.getCondition(),
                                                   yield(select.getTrueValue()),
                                                   yield(select.getFalseValue()));
      select.replaceAllUsesWith(branch.getResult(0));
      select.erase();
    }
    if (!branch || hasBarrier(branch))
      continue;
    auto builder = ImplicitLocOpBuilder::atBlockTerminator(branch.getLoc(), branch.thenBlock());
    builder.createBlock(&builder.create<kernel::CollectiveOp>(TypeRange()).getRegion());
    builder.create<kernel::YieldOp>(ValueRange());
  }
}

static LogicalResult split(array::MapOp items) {
  chooseBuffersTogether(items);
  Variance variance(items);
  auto varies = [&](Value value) { return variance.varies(value); };
  walkAroundBarriers(*items.getBody(), [&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && varies(loop.getInductionVar()))
      countFromZero(loop);
    auto alloc = dyn_cast<array::AllocOp>(op);
    if (alloc && !alloc.getLocal() && alloc.isOnlyViewed() &&
        llvm::none_of(alloc.getSizes(), varies) && outlivesBarrier(alloc))
      expand(alloc, items);
  });
  if (failed(Splitter(items).run()))
    return failure();
  items.erase();
  return success();
}

namespace {
struct SplitAtBarriersPass : dpex::impl::SplitAtBarriersBase<SplitAtBarriersPass> {
  void runOnOperation() override {
    WalkResult outcome = getOperation().walk([](array::MapOp map) {
      return map.getItems() && failed(split(map)) ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (outcome.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
