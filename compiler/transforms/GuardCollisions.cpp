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

/// The load that `store` updates, if it is an update.
static std::optional<Update> findUpdate(Symbolic &symbolic, array::StoreOp store) {
  for (Operation *op = store->getPrevNode(); op; op = op->getPrevNode())
    if (auto load = dyn_cast<array::LoadOp>(op);
        load && load.getView() == store.getView() &&
        symbolic.get(load.getIndices()) == symbolic.get(store.getIndices()))
      return matchUpdate(load, store);
  return std::nullopt;
}

/// The updates to make atomic, or why that is not enough. A store that keeps to elements of its own
/// iteration is trusted, whatever the loop reads: that much is what `prange` promises.
static std::variant<SmallVector<Update>, StringRef> findUpdates(array::MapOp map) {
  Effects effects(map);
  Symbolic symbolic(map);
  auto mayMeet = [&](const Access &first, const Access &second) {
    Symbolic::Run one(map), other(map);
    return getOverlap(symbolic, {first, one, map.getIndices()},
                      {second, other, map.getIndices()}) == Overlap::Unknown;
  };

  SmallVector<Access> colliding;
  SmallVector<Update> updates;
  for (const Access &write : effects.accesses) {
    auto store = dyn_cast<array::StoreOp>(write.op);
    // Two stores that each keep to their own elements may still meet: `a[i]` and `a[i + 1]`.
    if (!store || isPrivate(getBuffer(write.view), map) ||
        llvm::none_of(effects.accesses,
                      [&](const Access &other) { return other.writes && mayMeet(write, other); }))
      continue;
    colliding.push_back(write);
    if (std::optional<Update> update = findUpdate(symbolic, store))
      updates.push_back(*update);
  }

  for (const Access &read : effects.accesses) {
    auto load = dyn_cast<array::LoadOp>(read.op);
    if (!load)
      continue;
    if (llvm::any_of(updates, [&](const Update &update) { return update.load == load; })) {
      if (isa<ComplexType>(load.getType()) || array::getElementBytes(load.getType()) < 4)
        return "iterations may update the same element, and its type has no atomic operation";
    } else if (llvm::any_of(colliding, [&](const Access &write) { return mayMeet(write, read); })) {
      return "iterations may read and write the same element";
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
