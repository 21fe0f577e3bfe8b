#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/GroupMemory.h"
#include "compiler/transforms/NarrowIndices.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Scratch.h"
#include "compiler/transforms/Teams.h"
#include "compiler/transforms/WorkNotes.h"
#include "compiler/transforms/Workload.h"

namespace dpex {
#define GEN_PASS_DEF_SCHEDULEFORGPU
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// Enough groups to hide the latency of memory. Past that, items take several elements each.
static constexpr int64_t groupsPerUnit = 8;
/// Each item has scratch memory of its own, so there are fewer.
static constexpr int64_t groupsPerUnitWithScratch = 1;
/// A shorter row or column would leave most of a team idle.
static constexpr int64_t minLineLength = 32;
/// So many neighbouring items read whole cache lines.
static constexpr int64_t columnsPerGroup = 16;
/// What the emitter takes of local memory, for exchanges and for its flag of failure.
static constexpr int64_t exchangeBytesPerItem = 8, flagBytes = 16;

/// Whether the body of `map` is maps and scalar work between them, with nothing that may diverge.
static bool suitsTeams(array::MapOp map) {
  Effects effects(map);
  if (map.getOrdered() || map.getNumResults() != 0 || !effects.exceptions.empty() ||
      effects.isOpaque || contains<array::AllocOp, array::UpdateOp>(map))
    return false;
  return llvm::all_of(*map.getBody(), [](Operation &op) {
    auto inner = dyn_cast<array::MapOp>(op);
    return inner ? !inner.getOrdered()
                 : op.getNumRegions() == 0 ||
                       (isMemoryEffectFree(&op) && !contains<array::MapOp>(&op));
  });
}

/// The first map in the body of `map` whose last index moves an access along the unit stride.
static array::MapOp findRow(array::MapOp map) {
  for (array::MapOp inner : map.getBody()->getOps<array::MapOp>())
    for (const Access &access : Effects(inner).accesses)
      if (access.followsUnitStride(inner.getIndices().back(), map))
        return inner;
  return nullptr;
}

static array::MapOp findReduction(array::MapOp map) {
  for (array::MapOp inner : map.getBody()->getOps<array::MapOp>())
    if (inner.getNumResults() != 0)
      return inner;
  return nullptr;
}

/// Whether `line`, a map inside `map`, may be long enough for a team. Null if the host cannot tell.
static Value buildIsLong(ImplicitLocOpBuilder &builder, array::MapOp map, array::MapOp line) {
  Symbolic symbolic(line);
  Value length = constant(builder, 1);
  for (Value size : line.getSizes()) {
    Value most = buildUpperBound(builder, symbolic, symbolic.get(size), map);
    if (!most)
      return nullptr;
    length = multiply(builder, length, most);
  }
  return isAtLeast(builder, length, constant(builder, minLineLength));
}

namespace {

/// Builds the kernels of one map. The host's only uses of its results are stores.
class Scheduler {
public:
  Scheduler(array::MapOp map, std::string name, const ScheduleForGpuOptions &target)
      : map(map), name(std::move(name)), target(target),
        groupSize(map.getOrdered() ? 1 : target.groupSize) {}

  LogicalResult run();

private:
  /// These give the kernel that does the work, or null after an error.
  kernel::LaunchOp buildItemForEachPoint(ImplicitLocOpBuilder builder);
  kernel::LaunchOp buildGroupForEachPoint(ImplicitLocOpBuilder builder, StringRef suffix,
                                          StringRef summary);
  kernel::LaunchOp buildTeamForEachColumn(ImplicitLocOpBuilder builder);
  void buildSecondStage(ImplicitLocOpBuilder &builder, ValueRange partials, Value count);

  void adoptGroupSize(int64_t wanted);
  Team getWholeGroup(ImplicitLocOpBuilder &builder) const;
  Value limitGroups(ImplicitLocOpBuilder &builder, Value wanted, int64_t perUnit);
  kernel::LaunchOp start(ImplicitLocOpBuilder &builder, StringRef suffix, Value groups,
                         StringRef summary);
  void storeResults(ImplicitLocOpBuilder &builder, ValueRange totals);

  array::MapOp map;
  std::string name;
  ScheduleForGpuOptions target;
  int64_t groupSize;
};

} // namespace

void Scheduler::adoptGroupSize(int64_t wanted) {
  if (wanted <= 0)
    return;
  if (llvm::any_of(getOutermost<array::MapOp>(map),
                   [](array::MapOp inner) { return inner.getNumResults() != 0; }))
    wanted = static_cast<int64_t>(llvm::PowerOf2Ceil(wanted));
  if (wanted <= target.maxGroupSize)
    groupSize = wanted;
}

Team Scheduler::getWholeGroup(ImplicitLocOpBuilder &builder) const {
  return {.member = builder.create<kernel::LocalIdOp>(),
          .size = groupSize,
          .shuffles = target.shuffles};
}

Value Scheduler::limitGroups(ImplicitLocOpBuilder &builder, Value wanted, int64_t perUnit) {
  if (map.getOrdered())
    return constant(builder, 1);
  // A unit holds more groups if they are small.
  perUnit *= std::max<int64_t>(target.groupSize / groupSize, 1);
  Value most =
      multiply(builder, builder.create<kernel::ComputeUnitsOp>(), constant(builder, perUnit));
  return builder.create<arith::MaxSIOp>(builder.create<arith::MinSIOp>(wanted, most),
                                        constant(builder, 1));
}

kernel::LaunchOp Scheduler::start(ImplicitLocOpBuilder &builder, StringRef suffix, Value groups,
                                  StringRef summary) {
  kernel::LaunchOp launch =
      startLaunch(builder, builder.getStringAttr(name + suffix), groups, groupSize);
  launch->setAttr(notes::summary, builder.getStringAttr(summary));
  if (Attribute reason = map->getAttr(notes::reason))
    launch->setAttr(notes::reason, reason);
  builder.setInsertionPointToStart(launch.getBody());
  return launch;
}

void Scheduler::storeResults(ImplicitLocOpBuilder &builder, ValueRange totals) {
  IRMapping mapping;
  mapping.map(map.getResults(), totals);
  for (Operation *store : map->getUsers())
    builder.clone(*store, mapping);
}

/// One group combines the groups' totals, in a fixed order, so that a sum repeats bit for bit.
void Scheduler::buildSecondStage(ImplicitLocOpBuilder &builder, ValueRange partials, Value count) {
  start(builder, "_total", constant(builder, 1), "combines the groups' results");
  Team team = getWholeGroup(builder);
  array::MapOp total = buildReductionOf(builder, map, partials, count);
  array::MapOp share = buildShare(builder, total, team.member, constant(builder, groupSize));
  total.erase();
  SmallVector<Value> totals = team.buildTotal(builder, share);
  team.enterFirst(builder);
  storeResults(builder, totals);
}

kernel::LaunchOp Scheduler::buildItemForEachPoint(ImplicitLocOpBuilder builder) {
  std::optional<Scratch> scratch = Scratch::plan(map);
  if (!scratch) {
    map.emitError("needs scratch memory of no known size");
    return nullptr;
  }
  Value size = constant(builder, groupSize);
  Value groups = limitGroups(builder, divideUp(builder, getVolume(builder, map), size),
                             scratch->isEmpty() ? groupsPerUnit : groupsPerUnitWithScratch);
  Value items = multiply(builder, groups, size), pool = scratch->allocate(builder, items);
  SmallVector<Value> partials;
  if (!map.getOrdered())
    for (Type type : map.getResultTypes())
      partials.push_back(allocateArray(builder, type, groups));

  kernel::LaunchOp launch = start(builder, "", groups, notes::summarise(map));
  Team team = getWholeGroup(builder);
  Value group = launch.getBody()->getArgument(0);
  Value item = builder.create<arith::AddIOp>(multiply(builder, group, size), team.member);
  array::MapOp share = buildShare(builder, map, item, items);
  scratch->assign(share, pool, item);
  SmallVector<Value> totals = team.buildTotal(builder, share);
  if (partials.empty()) {
    storeResults(builder, totals);
  } else {
    team.enterFirst(builder);
    for (auto [total, view] : llvm::zip_equal(totals, partials))
      builder.create<array::StoreOp>(total, view, group);
    builder.setInsertionPointAfter(launch);
    buildSecondStage(builder, partials, groups);
  }
  return launch;
}

kernel::LaunchOp Scheduler::buildGroupForEachPoint(ImplicitLocOpBuilder builder, StringRef suffix,
                                                   StringRef summary) {
  chooseGroupMemory(map, groupSize,
                    target.localBytes - groupSize * exchangeBytesPerItem - flagBytes);
  std::optional<Scratch> ofGroup = Scratch::plan(map, Scratch::Owner::Group);
  std::optional<Scratch> ofItem = Scratch::plan(map);
  if (!ofGroup || !ofItem) {
    map.emitError("needs scratch memory of no known size");
    return nullptr;
  }
  Value size = constant(builder, groupSize);
  Value groups = limitGroups(builder, getVolume(builder, map),
                             ofItem->isEmpty() ? groupsPerUnit : groupsPerUnitWithScratch);
  Value groupPool = ofGroup->allocate(builder, groups);
  Value itemPool = ofItem->allocate(builder, multiply(builder, groups, size));

  kernel::LaunchOp launch = start(builder, suffix, groups, notes::summarise(map) + summary.str());
  Team team = getWholeGroup(builder);
  Value group = launch.getBody()->getArgument(0);
  Value item = builder.create<arith::AddIOp>(multiply(builder, group, size), team.member);
  array::MapOp points = buildShare(builder, map, group, groups);
  team.spread(*points.getBody());
  ofGroup->assign(points, groupPool, group);
  ofItem->assign(points, itemPool, item);
  reserveGroupMemory(points);
  return launch;
}

/// Neighbouring items take neighbouring columns, so that a group reads rows.
kernel::LaunchOp Scheduler::buildTeamForEachColumn(ImplicitLocOpBuilder builder) {
  Value width = constant(builder, columnsPerGroup), columns = getVolume(builder, map);
  Value blocks = divideUp(builder, columns, width);
  Value groups = limitGroups(builder, blocks, groupsPerUnit);
  kernel::LaunchOp launch =
      start(builder, "_columns", groups, notes::summarise(map) + ", a team for each column");
  Value item = builder.create<kernel::LocalIdOp>();
  auto loop = builder.create<scf::ForOp>(launch.getBody()->getArgument(0), blocks, groups);
  builder.setInsertionPointToStart(loop.getBody());
  Value column = builder.create<arith::AddIOp>(multiply(builder, loop.getInductionVar(), width),
                                               builder.create<arith::RemUIOp>(item, width));
  Team team{.member = builder.create<arith::DivUIOp>(item, width),
            .size = groupSize / columnsPerGroup,
            .spacing = columnsPerGroup,
            .isActive = builder.create<arith::CmpIOp>(arith::CmpIPredicate::slt, column, columns)};
  // A team past the end reads what the last one does, and writes nothing.
  Value last = builder.create<arith::SubIOp>(columns, constant(builder, 1));
  IRMapping mapping;
  mapIndices(builder, map, builder.create<arith::MinSIOp>(column, last), mapping);
  cloneBody(builder, *map.getBody(), mapping);
  team.spread(*loop.getBody());
  return launch;
}

LogicalResult Scheduler::run() {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  auto inBothWidths = [&](kernel::LaunchOp launch) {
    if (launch)
      narrowIndices(launch, map);
    return success(launch);
  };
  if (map.getGroupSize() && !map.getOrdered() && map.getNumResults() == 0) {
    adoptGroupSize(map.getGroupSizeAttr().getInt());
    return inBothWidths(buildGroupForEachPoint(builder, "_groups", ", by work-groups"));
  }
  array::MapOp row = findRow(map), line = row ? row : findReduction(map);
  bool fits = line && suitsTeams(map) && (row || groupSize > columnsPerGroup);
  Value byTeams = fits ? buildIsLong(builder, map, line) : nullptr;
  if (!byTeams)
    return inBothWidths(buildItemForEachPoint(builder));

  if (!row) {
    // Enough columns fill the device by themselves.
    Value enough = multiply(builder, builder.create<kernel::ComputeUnitsOp>(),
                            constant(builder, groupsPerUnit * groupSize));
    byTeams = builder.create<arith::AndIOp>(
        byTeams,
        builder.create<arith::CmpIOp>(arith::CmpIPredicate::slt, getVolume(builder, map), enough));
  }
  // The driver builds every kernel, so one serves both short lines and 64-bit indices.
  byTeams = builder.create<arith::AndIOp>(byTeams, buildFitsNarrow(builder, map));
  auto branch = builder.create<scf::IfOp>(byTeams, /*withElseRegion=*/true);
  builder.setInsertionPointToStart(branch.thenBlock());
  kernel::LaunchOp teams = row ? buildGroupForEachPoint(builder, "_rows", ", a group for each row")
                               : buildTeamForEachColumn(builder);
  builder.setInsertionPointToStart(branch.elseBlock());
  kernel::LaunchOp items = buildItemForEachPoint(builder);
  if (!teams || !items)
    return failure();
  markNarrow(teams);
  unmarkNarrow(items);
  return success();
}

namespace {
struct ScheduleForGpuPass : dpex::impl::ScheduleForGpuBase<ScheduleForGpuPass> {
  using ScheduleForGpuBase::ScheduleForGpuBase;

  void runOnOperation() override {
    getOperation().walk<WalkOrder::PreOrder>([](Operation *op) {
      if (!isa<array::MapOp, kernel::LaunchOp>(op))
        return WalkResult::advance();
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      noteWork(builder, op);
      return WalkResult::skip();
    });
    unsigned count = 0;
    for (array::MapOp map : getOutermost<array::MapOp>(getOperation())) {
      std::string name = (getOperation().getName() + "_" + Twine(count++)).str();
      if (failed(Scheduler(map, name, {groupSize, maxGroupSize, localBytes, shuffles}).run()))
        return signalPassFailure();
      for (Operation *store : llvm::to_vector(map->getUsers()))
        store->erase();
      map.erase();
    }
  }
};
} // namespace
