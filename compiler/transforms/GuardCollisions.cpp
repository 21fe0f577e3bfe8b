#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

#include "mlir/IR/Dominance.h"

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

static bool mayChange(const Effects &effects, Value view) {
  return effects.isOpaque || llvm::any_of(effects.accesses, [&](const Access &access) {
           return access.writes && mayAlias(getBuffer(access.view), getBuffer(view));
         });
}

/// Whether `later` is in the block of `load`, and the element still holds what was loaded there.
static bool isCurrentAt(array::LoadOp load, Operation *later) {
  if (load->getBlock() != later->getBlock() || !load->isBeforeInBlock(later))
    return false;
  for (Operation *op = load->getNextNode(); op != later; op = op->getNextNode())
    if (mayChange(Effects(op), load.getView()))
      return false;
  return true;
}

/// Makes both `k[i]` of `h[k[i]] = h[k[i]] + x` one value. CSE does not: it takes a check for a
/// write, and merges no loads across blocks.
static void mergeRepeats(array::MapOp map) {
  Effects effects(map);
  SmallVector<Operation *> candidates;
  map.getBody()->walk([&](Operation *op) {
    auto load = dyn_cast<array::LoadOp>(op);
    if (op->getNumRegions() == 0 && op->getNumResults() != 0 &&
        (load ? !mayChange(effects, load.getView()) : isa<array::IndexOp>(op) || isPure(op)))
      candidates.push_back(op);
  });

  DominanceInfo dominance(map);
  SmallVector<Operation *> kept;
  for (Operation *op : candidates) {
    Operation **first = llvm::find_if(kept, [&](Operation *earlier) {
      return OperationEquivalence::isEquivalentTo(earlier, op,
                                                  OperationEquivalence::IgnoreLocations) &&
             dominance.properlyDominates(earlier, op);
    });
    if (first == kept.end()) {
      kept.push_back(op);
      continue;
    }
    op->replaceAllUsesWith(*first);
    op->erase();
  }
}

/// Whether `op` is one of `<`, `<=`, `>` and `>=`.
static bool isInequality(Operation *op) {
  using Float = arith::CmpFPredicate;
  if (auto compare = dyn_cast_if_present<arith::CmpFOp>(op))
    return llvm::is_contained({Float::OLT, Float::OLE, Float::OGT, Float::OGE},
                              compare.getPredicate());
  auto compare = dyn_cast_if_present<arith::CmpIOp>(op);
  return compare && compare.getPredicate() != arith::CmpIPredicate::eq &&
         compare.getPredicate() != arith::CmpIPredicate::ne;
}

/// Turns `if v > h[k]: h[k] = v` into a store of the greater one. Under any other condition, such
/// as `h[k] == 0`, the order of iterations would show.
static void flattenExtreme(scf::IfOp branch) {
  Operation *compare = branch.getCondition().getDefiningOp();
  auto store = dyn_cast<array::StoreOp>(branch.thenBlock()->front());
  if (!store || !isInequality(compare) || branch.getNumResults() != 0 ||
      store->getNextNode() != branch.thenYield() ||
      (branch.elseBlock() && !branch.elseBlock()->without_terminator().empty()) ||
      !llvm::is_contained(compare->getOperands(), store.getValue()))
    return;
  Value held = compare->getOperand(compare->getOperand(0) == store.getValue() ? 1 : 0);
  auto load = held.getDefiningOp<array::LoadOp>();
  if (!load || load.getView() != store.getView() ||
      !llvm::equal(load.getIndices(), store.getIndices()) || !isCurrentAt(load, branch))
    return;
  ImplicitLocOpBuilder builder(store.getLoc(), branch);
  store.getValueMutable().assign(
      builder.create<arith::SelectOp>(branch.getCondition(), store.getValue(), held));
  store->moveBefore(branch);
  branch.erase();
}

static std::optional<Update> matchUpdate(array::LoadOp load, array::StoreOp store) {
  if (!isCurrentAt(load, store))
    return std::nullopt;
  Update update{load, store, {}};
  llvm::SmallDenseSet<Value> derived = {load.getResult()};
  for (Operation *op = load->getNextNode(); op != store; op = op->getNextNode()) {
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
  auto op = builder.create<array::UpdateOp>(update.load.getType(), update.store.getView(),
                                            update.store.getIndices());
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
  if (std::holds_alternative<StringRef>(found)) {
    mergeRepeats(map);
    map.walk(flattenExtreme);
    found = findUpdates(map);
  }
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
