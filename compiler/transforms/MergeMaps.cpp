#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Fusion.h"
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace dpex;

/// How many ops with effects a map is carried past, in search of a partner.
static constexpr int maxDistance = 256;
/// More streams than this outrun the prefetchers, and the drivers' limit on arguments.
static constexpr size_t maxViews = 24;

/// Whether the user sees the same exception, whichever of two ops comes first.
static bool failuresCommute(const Effects &first, const Effects &second) {
  if (first.exceptions.empty())
    return true;
  return !second.isUnbounded &&
         (second.exceptions.empty() ||
          (first.exceptions.size() == 1 && first.exceptions == second.exceptions));
}

static bool feeds(const Effects &first, const Effects &second) {
  return llvm::any_of(first.accesses, [&](const Access &write) {
    return write.writes && llvm::any_of(second.accesses, [&](const Access &read) {
             return read.view == write.view;
           });
  });
}

static bool sharesView(const Effects &first, const Effects &second) {
  return llvm::any_of(first.accesses, [&](const Access &one) {
    return llvm::any_of(second.accesses,
                        [&](const Access &other) { return one.view == other.view; });
  });
}

/// How many leading axes the two maps would share, or zero if merging them would not pay.
static unsigned chooseDepth(array::MapOp first, const Effects &firstEffects, array::MapOp second,
                            const Effects &secondEffects) {
  llvm::SmallDenseSet<Value> views;
  for (const Effects *effects : {&firstEffects, &secondEffects})
    for (const Access &access : effects->accesses)
      views.insert(access.view);
  if (first.getOrdered() || second.getOrdered() || first.getGroupSize() || second.getGroupSize() ||
      views.size() > maxViews)
    return 0;
  if (first.getRank() == second.getRank()) {
    // A loop nest may be vectorised along another axis, or not at all.
    bool alike = containsLoop(first) == containsLoop(second);
    return alike || sharesView(firstEffects, secondEffects) ? first.getRank() : 0;
  }
  // A reduction over rows joins the map that makes its rows, or broadcasts it back.
  array::MapOp shallow = first.getRank() < second.getRank() ? first : second;
  bool reducesRows = !shallow.getBody()->getOps<array::MapOp>().empty();
  return reducesRows && feeds(firstEffects, secondEffects) ? shallow.getRank() : 0;
}

static bool canInterleave(Symbolic &symbolic, array::MapOp first, const Effects &firstEffects,
                          array::MapOp second, const Effects &secondEffects, unsigned depth) {
  for (unsigned axis = 0; axis < depth; ++axis)
    if (!symbolic.areEqual(first.getSizes()[axis], second.getSizes()[axis]))
      return false;
  Symbolic::Run firstRun(first), secondRun(second);
  ValueRange firstIteration = first.getIndices().take_front(depth);
  ValueRange secondIteration = second.getIndices().take_front(depth);
  for (const Access &one : firstEffects.accesses)
    for (const Access &other : secondEffects.accesses)
      if ((one.writes || other.writes) &&
          getOverlap(symbolic, {one, firstRun, firstIteration},
                     {other, secondRun, secondIteration}) == Overlap::Unknown)
        return false;
  return true;
}

/// Moves the work of `map` into `body`, whose arguments stand for its leading axes. Returns the
/// values that it yields there.
static SmallVector<Value> moveInto(array::MapOp map, Block *body) {

  fixLeadingAxes(map, body->getArguments());
  if (map.getRank() != 0) {
    map->moveBefore(body, body->end());
    return map.getResults();
  }
  Operation *yield = map.getBody()->getTerminator();
  SmallVector<Value> yielded(yield->getOperands());
  yield->erase();
  body->getOperations().splice(body->end(), map.getBody()->getOperations());
  map.erase();
  return yielded;
}

static array::MapOp merge(array::MapOp first, array::MapOp second, unsigned depth) {
  ImplicitLocOpBuilder builder(second.getLoc(), second);
  SmallVector<Value> identities(first.getIdentities());
  llvm::append_range(identities, second.getIdentities());
  auto merged = builder.create<array::MapOp>(second.getSizes().take_front(depth), identities);
  merged.setPrange(first.getPrange() || second.getPrange());

  size_t split = first.getNumResults(), count = identities.size();
  if (count != 0) {
    Block *combine = builder.createBlock(&merged.getCombine());
    for (size_t i = 0; i < 2 * count; ++i)
      combine->addArgument(identities[i % count].getType(), merged.getLoc());
    ValueRange left = combine->getArguments().take_front(count);
    ValueRange right = combine->getArguments().take_back(count);
    SmallVector<Value> combined =
        first.buildCombine(builder, left.take_front(split), right.take_front(split));
    combined.append(second.buildCombine(builder, left.drop_front(split), right.drop_front(split)));
    builder.create<array::YieldOp>(combined);
  }
  first.replaceAllUsesWith(merged.getResults().take_front(split));
  second.replaceAllUsesWith(merged.getResults().drop_front(split));

  SmallVector<Value> yielded = moveInto(first, merged.getBody());
  yielded.append(moveInto(second, merged.getBody()));
  builder.setInsertionPointToEnd(merged.getBody());
  builder.create<array::YieldOp>(yielded);
  return merged;
}

static bool usesAny(Operation *op, const llvm::SmallSetVector<Operation *, 4> &definitions) {
  return op
      ->walk([&](Operation *inner) {
        bool uses = llvm::any_of(inner->getOperands(), [&](Value operand) {
          return definitions.contains(operand.getDefiningOp());
        });
        return uses ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

array::MapOp dpex::mergeIntoLater(array::MapOp map) {
  Effects effects(map);
  // A map that only checks stands guard for later ones, at any of their iterations.
  bool onlyChecks = map.getNumResults() == 0 && !effects.writes();
  if (effects.isOpaque || onlyChecks)
    return nullptr;
  // The map, and the scalar arithmetic on its results, which has to follow it down.
  llvm::SmallSetVector<Operation *, 4> moving;
  moving.insert(map);
  int distance = 0;
  for (Operation *op = map->getNextNode(); op && distance < maxDistance; op = op->getNextNode()) {
    bool dependent = map.getNumResults() != 0 && usesAny(op, moving);
    if (isa<array::AllocOp>(op) && !dependent)
      continue;
    if (isPure(op) && !isa<array::MapOp>(op)) {
      if (dependent)
        moving.insert(op);
      continue;
    }
    ++distance;
    Effects other(op);
    if (dependent || other.isOpaque || !failuresCommute(effects, other))
      return nullptr;
    if (other.accesses.empty() && !isa<array::MapOp>(op))
      continue;

    Symbolic symbolic(op);
    if (auto later = dyn_cast<array::MapOp>(op)) {
      unsigned depth = chooseDepth(map, effects, later, other);
      if (depth != 0 && canInterleave(symbolic, map, effects, later, other, depth)) {
        for (Operation *follower : llvm::reverse(moving.getArrayRef().drop_front()))
          follower->moveAfter(later);
        return merge(map, later, depth);
      }
    }
    if (!accessesCommute(symbolic, map, effects, op, other))
      return nullptr;
  }
  return nullptr;
}
