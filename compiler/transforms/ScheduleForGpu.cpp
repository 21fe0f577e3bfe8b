#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Scratch.h"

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
/// A shorter row would leave most of a group idle.
static constexpr int64_t minRowLength = 32;

static Value getVolume(ImplicitLocOpBuilder &builder, array::MapOp map) {
  return multiply(builder, constant(builder, 1), map.getSizes());
}

/// Maps the indices of `map` to those of its point number `flat`. The last is the fastest, so
/// neighbouring items touch neighbouring memory.
static void mapIndices(ImplicitLocOpBuilder &builder, array::MapOp map, Value flat,
                       IRMapping &mapping) {
  for (unsigned axis = map.getRank(); axis-- > 1;) {
    Value size = mapping.lookupOrDefault(map.getSizes()[axis]);
    mapping.map(map.getIndices()[axis], builder.create<arith::RemUIOp>(flat, size).getResult());
    flat = builder.create<arith::DivUIOp>(flat, size);
  }
  mapping.map(map.getIndices().front(), flat);
}

/// One item's share of `map`: the points `first`, `first + stride` and so on, in order.
static array::MapOp buildShare(ImplicitLocOpBuilder &builder, array::MapOp map, Value first,
                               Value stride, IRMapping mapping = {}) {
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  Value volume = multiply(builder, constant(builder, 1), lookUp(map.getSizes()));
  Value left = builder.create<arith::MaxSIOp>(builder.create<arith::SubIOp>(volume, first),
                                              constant(builder, 0));
  auto share =
      builder.create<array::MapOp>(divideUp(builder, left, stride), lookUp(map.getIdentities()));
  share.setOrdered(true);
  map.getCombine().cloneInto(&share.getCombine(), mapping);

  auto inside = ImplicitLocOpBuilder::atBlockBegin(map.getLoc(), share.getBody());
  Value flat = inside.createOrFold<arith::AddIOp>(
      multiply(inside, share.getIndices().front(), stride), first);
  mapIndices(inside, map, flat, mapping);
  inside.create<array::YieldOp>(cloneBody(inside, *map.getBody(), mapping));
  return share;
}

/// Combines the results of `share` over the group, as a butterfly, so that every item has the
/// total.
static SmallVector<Value> buildGroupTotal(ImplicitLocOpBuilder &builder, array::MapOp share,
                                          int64_t groupSize) {
  if (share.getNumResults() == 0 || groupSize == 1)
    return share.getResults();
  Value item = builder.create<kernel::LocalIdOp>(), one = constant(builder, 1);
  Value begin = constant(builder, 0), rounds = constant(builder, llvm::Log2_64(groupSize));
  auto buildRound = [&](OpBuilder &nested, Location loc, Value round, ValueRange own) {
    ImplicitLocOpBuilder inside(loc, nested);
    Value partner = inside.create<arith::XOrIOp>(item, inside.create<arith::ShLIOp>(one, round));
    auto theirs = inside.create<kernel::ExchangeOp>(own.getTypes(), partner, own);
    inside.create<scf::YieldOp>(share.buildCombine(inside, own, theirs.getResults()));
  };
  return builder.create<scf::ForOp>(begin, rounds, one, share.getResults(), buildRound)
      .getResults();
}

/// Leaves the builder in a branch that only the first item of the group takes.
static void enterFirstItem(ImplicitLocOpBuilder &builder) {
  Value item = builder.create<kernel::LocalIdOp>();
  Value isFirst =
      builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, item, constant(builder, 0));
  builder.setInsertionPointToStart(
      builder.create<scf::IfOp>(isFirst, /*withElseRegion=*/false).thenBlock());
}

/// The first map in the body of `map`, if a group should take each iteration: it is made of maps
/// that walk along rows, and of scalar work between them.
static array::MapOp findRow(array::MapOp map) {
  Effects effects(map);
  if (map.getOrdered() || map.getNumResults() != 0 || !effects.exceptions.empty() ||
      contains<array::AllocOp, array::UpdateOp>(map))
    return nullptr;
  array::MapOp row;
  for (Operation &op : *map.getBody()) {
    auto inner = dyn_cast<array::MapOp>(op);
    if (!inner && op.getNumRegions() != 0 && !isMemoryEffectFree(&op))
      return nullptr;
    if (!inner)
      continue;
    if (inner.getOrdered() ||
        llvm::any_of(inner.getSizes(), [&](Value size) { return isDefinedInside(size, map); }))
      return nullptr;
    auto walksAlongRow = [&](const Access &access) {
      return llvm::any_of(llvm::zip_equal(access.indices, access.getStrides()), [&](auto axis) {
        return matchPattern(std::get<1>(axis), m_One()) &&
               getSlice(std::get<0>(axis), map).contains(inner.getIndices().back());
      });
    };
    if (!row && llvm::any_of(Effects(inner).accesses, walksAlongRow))
      row = inner;
  }
  return row;
}

namespace {

/// Builds the kernels of one map. The host's only uses of its results are stores.
class Scheduler {
public:
  Scheduler(array::MapOp map, std::string name, int64_t groupSize)
      : map(map), name(std::move(name)), groupSize(map.getOrdered() ? 1 : groupSize) {}

  LogicalResult buildItemForEachPoint(ImplicitLocOpBuilder builder);
  void buildGroupForEachPoint(ImplicitLocOpBuilder builder);

private:
  Value limitGroups(ImplicitLocOpBuilder &builder, Value wanted, int64_t perUnit);
  kernel::LaunchOp start(ImplicitLocOpBuilder &builder, StringRef suffix, Value groups,
                         StringRef summary);
  void storeResults(ImplicitLocOpBuilder &builder, ValueRange totals);
  void buildSecondStage(ImplicitLocOpBuilder &builder, ValueRange partials, Value count);

  array::MapOp map;
  std::string name;
  int64_t groupSize;
};

} // namespace

Value Scheduler::limitGroups(ImplicitLocOpBuilder &builder, Value wanted, int64_t perUnit) {
  if (map.getOrdered())
    return constant(builder, 1);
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
  array::MapOp total = buildReductionOf(builder, map, partials, count);
  array::MapOp share =
      buildShare(builder, total, builder.create<kernel::LocalIdOp>(), constant(builder, groupSize));
  total.erase();
  SmallVector<Value> totals = buildGroupTotal(builder, share, groupSize);
  enterFirstItem(builder);
  storeResults(builder, totals);
}

LogicalResult Scheduler::buildItemForEachPoint(ImplicitLocOpBuilder builder) {
  std::optional<Scratch> scratch = Scratch::plan(map);
  if (!scratch)
    return map.emitError("needs scratch memory of no known size");
  Value size = constant(builder, groupSize);
  Value groups =
      limitGroups(builder, divideUp(builder, getVolume(builder, map), size),
                  contains<array::AllocOp>(map) ? groupsPerUnitWithScratch : groupsPerUnit);
  Value items = multiply(builder, groups, size), pool = scratch->allocate(builder, items);
  SmallVector<Value> partials;
  if (!map.getOrdered())
    for (Type type : map.getResultTypes())
      partials.push_back(allocateVector(builder, type, groups));

  kernel::LaunchOp launch = start(builder, "", groups, notes::summarise(map));
  Value group = launch.getBody()->getArgument(0);
  Value item = builder.create<arith::AddIOp>(multiply(builder, group, size),
                                             builder.create<kernel::LocalIdOp>());
  array::MapOp share = buildShare(builder, map, item, items);
  scratch->assign(share, pool, item);
  SmallVector<Value> totals = buildGroupTotal(builder, share, groupSize);
  if (partials.empty()) {
    storeResults(builder, totals);
    return success();
  }
  enterFirstItem(builder);
  for (auto [total, view] : llvm::zip_equal(totals, partials))
    builder.create<array::StoreOp>(total, view, group);
  builder.setInsertionPointAfter(launch);
  buildSecondStage(builder, partials, groups);
  return success();
}

void Scheduler::buildGroupForEachPoint(ImplicitLocOpBuilder builder) {
  Value volume = getVolume(builder, map), groups = limitGroups(builder, volume, groupsPerUnit);
  kernel::LaunchOp launch =
      start(builder, "_rows", groups, notes::summarise(map) + ", a group for each row");
  Value item = builder.create<kernel::LocalIdOp>(), size = constant(builder, groupSize);
  auto rows = builder.create<scf::ForOp>(launch.getBody()->getArgument(0), volume, groups);
  builder.setInsertionPointToStart(rows.getBody());
  IRMapping mapping;
  mapIndices(builder, map, rows.getInductionVar(), mapping);

  // Every item does the scalar work. A write waits for the reads before it, and is then seen by
  // all.
  for (Operation &op : map.getBody()->without_terminator()) {
    bool writes = llvm::any_of(Effects(&op).accesses, std::mem_fn(&Access::writes));
    if (writes)
      builder.create<kernel::BarrierOp>();
    if (auto inner = dyn_cast<array::MapOp>(op)) {
      mapping.map(
          inner.getResults(),
          buildGroupTotal(builder, buildShare(builder, inner, item, size, mapping), groupSize));
    } else {
      OpBuilder::InsertionGuard guard(builder);
      if (writes)
        enterFirstItem(builder);
      builder.clone(op, mapping);
    }
    if (writes)
      builder.create<kernel::BarrierOp>();
  }
}

namespace {
struct ScheduleForGpuPass : dpex::impl::ScheduleForGpuBase<ScheduleForGpuPass> {
  using ScheduleForGpuBase::ScheduleForGpuBase;

  void runOnOperation() override {
    unsigned count = 0;
    for (array::MapOp map : getOutermost<array::MapOp>(getOperation())) {
      Scheduler scheduler(map, (getOperation().getName() + "_" + Twine(count++)).str(), groupSize);
      ImplicitLocOpBuilder builder(map.getLoc(), map);
      if (array::MapOp row = findRow(map)) {
        Value isLong = builder.create<arith::CmpIOp>(
            arith::CmpIPredicate::sge, getVolume(builder, row), constant(builder, minRowLength));
        auto branch = builder.create<scf::IfOp>(isLong, /*withElseRegion=*/true);
        scheduler.buildGroupForEachPoint(
            ImplicitLocOpBuilder::atBlockBegin(map.getLoc(), branch.thenBlock()));
        builder.setInsertionPointToStart(branch.elseBlock());
      }
      if (failed(scheduler.buildItemForEachPoint(builder)))
        return signalPassFailure();
      for (Operation *store : llvm::to_vector(map->getUsers()))
        store->erase();
      map.erase();
    }
  }
};
} // namespace
