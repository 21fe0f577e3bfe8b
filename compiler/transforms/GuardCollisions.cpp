#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

#include <variant>

namespace dpex {
#define GEN_PASS_DEF_GUARDCOLLISIONS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

namespace {

/// A store whose value is a pure function of a load from the same element.
struct Update {
  array::LoadOp load;
  array::StoreOp store;
  /// The function, in order.
  SmallVector<Operation *> steps;
};

} // namespace

/// Whether `buffer` is always memory that an iteration of `map` allocated for itself.
static bool isPrivate(Value buffer, array::MapOp map) {
  if (!isDefinedInside(buffer, map))
    return false;
  auto reachesOutside = [&](Operation *op) {
    bool shared = llvm::any_of(op->getOperands(), [&](Value operand) {
      return isa<array::BufferType>(operand.getType()) && !isDefinedInside(operand, map) &&
             mayAlias(operand, buffer);
    });
    return shared ? WalkResult::interrupt() : WalkResult::advance();
  };
  return !map->walk(reachesOutside).wasInterrupted();
}

static std::optional<Update> matchUpdate(array::LoadOp load, array::StoreOp store) {
  if (load->getBlock() != store->getBlock() || !load->isBeforeInBlock(store))
    return std::nullopt;
  Update update{load, store, {}};
  llvm::SmallDenseSet<Value> derived = {load.getResult()};
  for (Operation *op = load->getNextNode(); op != store; op = op->getNextNode()) {
    for (const Access &access : Effects(op).accesses)
      if (access.writes && mayAlias(getBuffer(access.view), getBuffer(store.getView())))
        return std::nullopt;
    if (!isPure(op) || op->getNumRegions() != 0 ||
        llvm::none_of(op->getOperands(), [&](Value operand) { return derived.contains(operand); }))
      continue;
    update.steps.push_back(op);
    derived.insert(op->result_begin(), op->result_end());
  }
  // If anything else sees the old value, the order of iterations shows.
  for (Value value : derived)
    for (OpOperand &use : value.getUses())
      if (&use != &store.getValueMutable() && !llvm::is_contained(update.steps, use.getOwner()))
        return std::nullopt;
  return derived.contains(store.getValue()) ? std::optional(update) : std::nullopt;
}

static void rewrite(Update &update) {
  ImplicitLocOpBuilder builder(update.store.getLoc(), update.store);
  auto op = builder.create<array::UpdateOp>(update.store.getView(), update.store.getIndices());
  Block *body = builder.createBlock(&op.getRegion(), {}, update.load.getType(), op.getLoc());
  builder.create<array::YieldOp>(update.store.getValue());
  for (Operation *step : update.steps)
    step->moveBefore(body->getTerminator());
  update.load.replaceAllUsesWith(body->getArgument(0));
  update.load.erase();
  update.store.erase();
}

/// Whether what is stored was loaded, in this iteration, from memory that only it can see, which in
/// turn holds something loaded from the store's own buffer. That is an update that was not fused.
static bool isStagedUpdate(const Access &store, const Effects &effects, array::MapOp map) {
  SmallVector<Operation *> pending = {store.op};
  llvm::SmallDenseSet<Value> staging;
  while (!pending.empty()) {
    Operation *writer = pending.pop_back_val();
    for (Value value : getSlice(writer->getOperand(0), map)) {
      auto load = value.getDefiningOp<array::LoadOp>();
      if (!load)
        continue;
      Value buffer = getBuffer(load.getView());
      if (writer != store.op && mayAlias(buffer, getBuffer(store.view)))
        return true;
      if (!isPrivate(buffer, map) || !staging.insert(buffer).second)
        continue;
      for (const Access &access : effects.accesses)
        if (isa<array::StoreOp>(access.op) && mayAlias(getBuffer(access.view), buffer))
          pending.push_back(access.op);
    }
  }
  return false;
}

/// The updates to make atomic, or why that is not enough.
static std::variant<SmallVector<Update>, StringRef> findUpdates(array::MapOp map) {
  Effects effects(map);
  Symbolic symbolic(map);
  SmallVector<Update> updates;
  for (const Access &write : effects.accesses) {
    auto store = dyn_cast<array::StoreOp>(write.op);
    if (!store || isPrivate(getBuffer(write.view), map))
      continue;
    auto meetsOtherIteration = [&](const Access &other) {
      Symbolic::Run one(map), another(map);
      return getOverlap(symbolic, {write, one, map.getIndices()},
                        {other, another, map.getIndices()}) == Overlap::Unknown;
    };
    // Two stores that each keep to their own elements may still meet: `a[i]` and `a[i + 1]`.
    if (llvm::none_of(effects.accesses, [&](const Access &other) {
          return other.writes && other.view == write.view && meetsOtherIteration(other);
        }))
      continue;
    if (isStagedUpdate(write, effects, map))
      return "iterations may update the same elements, through a temporary";

    for (const Access &read : effects.accesses) {
      auto load = dyn_cast<array::LoadOp>(read.op);
      if (!load || read.view != write.view ||
          symbolic.get(read.indices) != symbolic.get(write.indices))
        continue;
      std::optional<Update> update = matchUpdate(load, store);
      if (!update)
        return "iterations may read and write the same element";
      if (isa<ComplexType>(load.getType()) || array::getElementBytes(load.getType()) < 4)
        return "iterations may update the same element, and its type has no atomic operation";
      updates.push_back(*update);
    }
  }
  return updates;
}

static void guard(array::MapOp map) {
  auto found = findUpdates(map);
  if (auto *updates = std::get_if<SmallVector<Update>>(&found)) {
    llvm::for_each(*updates, rewrite);
    return;
  }
  map.setOrdered(true);
  map->setAttr(notes::reason, StringAttr::get(map.getContext(), std::get<StringRef>(found)));
}

namespace {
struct GuardCollisionsPass : dpex::impl::GuardCollisionsBase<GuardCollisionsPass> {
  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([](array::MapOp map) {
      if (map.getPrange() && !map.getOrdered())
        guard(map);
    });
  }
};
} // namespace
