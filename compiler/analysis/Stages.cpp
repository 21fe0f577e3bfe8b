#include "compiler/analysis/Stages.h"

#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Dependence.h"
#include "compiler/analysis/Scopes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace dpex;

/// All the stages become one kernel, and each pair of accesses is a query.
static constexpr size_t maxStages = 16;
static constexpr size_t maxAccesses = 256;
static constexpr int64_t maxReach = 8;

unsigned dpex::getRowAxis(Value view) {
  OperandRange strides = view.getDefiningOp<array::ViewOp>().getStrides();
  return matchPattern(strides.front(), m_One()) ? strides.size() - 1 : 0;
}

static bool isAlikeInEachStep(Value view, scf::ForOp loop) {
  auto isOutside = [&](Value value) { return !isDefinedInside(value, loop); };
  auto made = view.getDefiningOp<array::ViewOp>();
  auto alloc = made.getBuffer().getDefiningOp<array::AllocOp>();
  if (made.getSizes().empty())
    return false;
  return isOutside(view) || (alloc && alloc->getParentOp() == loop && made->getParentOp() == loop &&
                             llvm::all_of(alloc.getSizes(), isOutside) &&
                             llvm::all_of(made->getOperands().drop_front(), isOutside));
}

static bool findReaches(Symbolic &symbolic, scf::ForOp loop, const Effects &ofLoop, Stage &stage) {
  SmallVector<Access> accesses = Effects(stage.op).accesses;
  for (Operation *load : stage.loads)
    accesses.append(Effects(load).accesses);
  llvm::erase_if(accesses, [&](const Access &access) { return !ofLoop.mayWrite(access.view); });
  // The row of a store that always runs is known to exist.
  const Access *write = llvm::find_if(accesses, [&](const Access &access) {
    return access.writes && (access.op == stage.op || access.op->getParentOp() == stage.op);
  });
  if (write == accesses.end() || !llvm::all_of(accesses, [&](const Access &access) {
        return isAlikeInEachStep(access.view, loop);
      }))
    return false;
  auto getRow = [&](const Access &access) {
    return symbolic.get(access.indices[getRowAxis(access.view)]);
  };
  for (const Access &access : accesses) {
    std::optional<int64_t> reach = (getRow(access) - getRow(*write)).getConstant();
    if (!reach || *reach < -maxReach || *reach > maxReach)
      return false;
    stage.reaches.emplace_back(access, *reach);
  }

  stage.firstRow = getRow(*write);
  if (auto map = dyn_cast<array::MapOp>(stage.op))
    for (auto [axis, index] : llvm::enumerate(map.getIndices())) {
      Polynomial start = getRow(*write) - symbolic.get(index);
      if (symbolic.isKnownBefore(start, loop) && !isDefinedInside(map.getSizes()[axis], loop)) {
        stage.axis = axis;
        stage.firstRow = start;
      }
    }
  return symbolic.isKnownBefore(stage.firstRow, loop);
}

/// How far apart the rows of two stages may be when they meet. Fails where that is unknown.
static FailureOr<std::optional<int64_t>> findDistance(Symbolic &symbolic, scf::ForOp loop,
                                                      const Stage &first, const Stage &second) {
  std::optional<int64_t> distance;
  Symbolic::Run one(loop), other(loop);
  for (const auto &[left, leftReach] : first.reaches)
    for (const auto &[right, rightReach] : second.reaches) {
      int64_t apart = std::abs(leftReach - rightReach);
      if (!left.writes && !right.writes)
        continue;
      if (left.view != right.view) {
        if (mayAlias(getBuffer(left.view), getBuffer(right.view)))
          return failure();
      } else if (apart > distance.value_or(-1) &&
                 getOverlap(symbolic, {left, one}, {right, other}) != Overlap::Disjoint) {
        distance = apart;
      }
    }
  return distance;
}

static bool findSkews(Symbolic &symbolic, scf::ForOp loop, Stages &found) {
  SmallVector<std::tuple<Stage *, Stage *, int64_t>> meetings;
  for (Stage &later : found.stages)
    for (Stage &earlier : llvm::make_range(found.stages.begin(), &later + 1)) {
      FailureOr<std::optional<int64_t>> outcome = findDistance(symbolic, loop, earlier, later);
      if (failed(outcome))
        return false;
      if (std::optional<int64_t> distance = outcome.value_or(std::nullopt)) {
        meetings.emplace_back(&earlier, &later, *distance);
        if (&earlier != &later)
          later.skew = std::max(later.skew, earlier.skew + *distance);
      }
    }
  for (auto [earlier, later, distance] : meetings)
    found.skewPerStep = std::max(found.skewPerStep, later->skew + distance - earlier->skew);
  return true;
}

/// The loads of what the loop writes, since the last stage, must serve only the store `op`.
static bool serveOnly(ArrayRef<Operation *> loads, Operation *op) {
  SmallVector<Operation *> pending(loads);
  llvm::DenseSet<Operation *> seen;
  while (!pending.empty())
    for (Operation *user : pending.pop_back_val()->getUsers()) {
      if (user == op || !seen.insert(user).second)
        continue;

      if (user->getBlock() != op->getBlock() || !isPure(user) || user->getNumRegions() != 0)
        return false;
      pending.push_back(user);
    }
  return true;
}

std::optional<Stages> Stages::find(Symbolic &symbolic, scf::ForOp loop,
                                   function_ref<bool(Operation *)> isSettled) {
  Effects effects(loop);
  if (effects.accesses.size() > maxAccesses)
    return std::nullopt;
  Stages found;
  SmallVector<Operation *> loads;
  for (Operation &op : loop.getBody()->without_terminator()) {
    auto alloc = dyn_cast<array::AllocOp>(op);
    if (isa<array::MapOp, array::StoreOp>(op)) {
      if (op.getNumResults() != 0 || (isa<array::MapOp>(op) && !loads.empty()) ||
          !serveOnly(loads, &op))
        return std::nullopt;
      found.stages.push_back({.op = &op, .loads = std::exchange(loads, {})});
    } else if (isa<array::LoadOp>(op) && !canRepeat(&op, effects)) {
      loads.push_back(&op);
    } else if (alloc ? llvm::any_of(alloc.getSizes(),
                                    [&](Value size) { return isDefinedInside(size, loop); })
                     : !isSettled(&op) && !canRepeat(&op, effects)) {
      return std::nullopt;
    }
  }
  if (!loads.empty() || found.stages.size() > maxStages ||
      !llvm::all_of(found.stages,
                    [&](Stage &stage) { return findReaches(symbolic, loop, effects, stage); }) ||
      !findSkews(symbolic, loop, found))
    return std::nullopt;
  return found;
}
