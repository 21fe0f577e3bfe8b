#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/ChooseLanes.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Scratch.h"
#include "compiler/transforms/WorkNotes.h"
#include "compiler/transforms/Workload.h"

namespace dpex {
#define GEN_PASS_DEF_PLACEMAPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// More chunks than cores even out the load. Loop nests are the likelier to be uneven.
static constexpr int64_t chunksPerUnit = 4;
static constexpr int64_t chunksPerUnitOfNest = 16;
/// A chunk of the last axis is a whole number of vectors and cache lines.
static constexpr int64_t chunkGrain = 64;
/// That of a nest is a whole number of wide or narrow vectors, if that leaves enough chunks.
static constexpr int64_t grainsOfNest[] = {narrowLanesOfNest, 16};
/// A store that bypasses the caches saves reading its line first. It loses if the next kernel would
/// have found the data there, so it is for several times their size.
static constexpr int64_t streamingBytes = int64_t{128} << 20;

/// Null for a map that is no plain pass through its arrays.
static Value buildStreams(ImplicitLocOpBuilder &builder, array::MapOp map) {
  Effects effects(map);
  if (containsLoop(map) || !effects.writes())
    return nullptr;
  llvm::SmallDenseSet<Value> views;
  int64_t bytes = 0;
  for (const Access &access : effects.accesses)
    if (views.insert(access.view).second)
      bytes +=
          array::getElementBytes(cast<array::ViewType>(access.view.getType()).getElementType());
  return builder.create<arith::CmpIOp>(arith::CmpIPredicate::uge,
                                       multiply(builder, constant(builder, bytes), map.getSizes()),
                                       constant(builder, streamingBytes));
}

/// The iterations that give each core one narrow vector.
static Value buildLeastRound(ImplicitLocOpBuilder &builder) {
  return multiply(builder, builder.create<kernel::ComputeUnitsOp>(),
                  constant(builder, narrowLanesOfNest));
}

namespace {

/// Builds the ways to run one map, from copies of it.
class Placer {
public:
  Placer(array::MapOp map, StringAttr name, Scratch scratch)
      : map(map), name(name), summary(StringAttr::get(map.getContext(), notes::summarise(map))),
        scratch(std::move(scratch)) {}

  SmallVector<Value> buildInline(ImplicitLocOpBuilder &builder);
  /// The map must not be empty.
  SmallVector<Value> buildLaunch(ImplicitLocOpBuilder &builder);

private:
  struct Axis {
    Value chunkSize;
    Value chunks;
  };

  SmallVector<Axis> splitAxes(ImplicitLocOpBuilder &builder);
  array::MapOp buildChunk(ImplicitLocOpBuilder &builder, ArrayRef<Axis> axes, Value chunk);

  array::MapOp map;
  StringAttr name;
  StringAttr summary;
  Scratch scratch;
};

} // namespace

SmallVector<Value> Placer::buildInline(ImplicitLocOpBuilder &builder) {
  noteWork(builder, map);
  builder.create<kernel::NoteInlineOp>(name)->setAttr(notes::summary, summary);
  Value first = constant(builder, 0), pool = scratch.allocate(builder, constant(builder, 1));
  auto copy = cast<array::MapOp>(builder.clone(*map));
  scratch.assign(copy, pool, first);
  noteEnd(copy);
  return copy.getResults();
}

/// Cuts the outer axes first, so that a chunk is as contiguous as the sizes allow.
SmallVector<Placer::Axis> Placer::splitAxes(ImplicitLocOpBuilder &builder) {
  bool isNest = containsLoop(map);
  Value wanted = multiply(builder, builder.create<kernel::ComputeUnitsOp>(),
                          constant(builder, isNest ? chunksPerUnitOfNest : chunksPerUnit));
  SmallVector<Axis> axes;
  for (Value size : map.getSizes()) {
    Value chunkSize = divideUp(builder, size, wanted);
    if (axes.size() + 1 == map.getRank()) {
      Value grain = constant(builder, isNest ? 1 : chunkGrain);
      if (isNest && map.getRank() == 1 && map->hasAttr(notes::wasSerial)) {
        // A short round has few chunks, but the same number for each core.
        Value rest = builder.createOrFold<arith::RemUIOp>(size, buildLeastRound(builder));
        Value isUneven = isAtLeast(builder, rest, constant(builder, 1));
        grain = builder.createOrFold<arith::SelectOp>(isUneven, grain,
                                                      constant(builder, narrowLanesOfNest));
      }
      for (int64_t wider : isNest ? ArrayRef(grainsOfNest) : ArrayRef<int64_t>()) {
        Value least = multiply(builder, wanted, constant(builder, wider / 4));
        grain = builder.createOrFold<arith::SelectOp>(isAtLeast(builder, size, least),
                                                      constant(builder, wider), grain);
      }
      chunkSize = roundUp(builder, chunkSize, grain);
    }
    axes.push_back({chunkSize, divideUp(builder, size, chunkSize)});
    wanted = builder.createOrFold<arith::MaxUIOp>(
        builder.createOrFold<arith::DivUIOp>(wanted, axes.back().chunks), constant(builder, 1));
  }
  return axes;
}

array::MapOp Placer::buildChunk(ImplicitLocOpBuilder &builder, ArrayRef<Axis> axes, Value chunk) {
  SmallVector<Value> starts(axes.size()), sizes(axes.size());
  for (size_t axis = axes.size(); axis-- > 0;) {
    Value position = chunk;
    if (axis != 0) {
      position = builder.create<arith::RemUIOp>(chunk, axes[axis].chunks);
      chunk = builder.create<arith::DivUIOp>(chunk, axes[axis].chunks);
    }
    starts[axis] =
        builder.create<array::ExtentOp>(multiply(builder, position, axes[axis].chunkSize));
    Value rest = builder.create<arith::SubIOp>(map.getSizes()[axis], starts[axis]);
    sizes[axis] = builder.create<arith::MinSIOp>(axes[axis].chunkSize, rest);
  }
  auto copy = cast<array::MapOp>(builder.clone(*map));
  copy.getSizesMutable().assign(sizes);
  for (auto [axis, start] : llvm::enumerate(starts))
    shiftIndex(copy, axis, start);
  return copy;
}

SmallVector<Value> Placer::buildLaunch(ImplicitLocOpBuilder &builder) {
  SmallVector<Axis> axes = splitAxes(builder);
  Value chunks = constant(builder, 1);
  for (const Axis &axis : axes)
    chunks = multiply(builder, chunks, axis.chunks);
  Value pool = scratch.allocate(builder, chunks);
  SmallVector<Value> partials;
  for (Type type : map.getResultTypes())
    partials.push_back(allocateArray(builder, type, chunks));

  Value streams = buildStreams(builder, map);
  noteWork(builder, map);
  kernel::LaunchOp launch = startLaunch(builder, name, chunks, 1);
  if (streams)
    launch.getStreamsMutable().assign(streams);
  launch->setAttr(notes::summary, summary);
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(launch.getBody());
    Value chunk = launch.getBody()->getArgument(0);
    array::MapOp copy = buildChunk(builder, axes, chunk);
    scratch.assign(copy, pool, chunk);
    for (auto [result, view] : llvm::zip_equal(copy.getResults(), partials))
      builder.create<array::StoreOp>(result, view, chunk);
  }
  if (partials.empty())
    return {};
  // On the host, and in the order of the chunks, so that a sum repeats bit for bit.
  return buildReductionOf(builder, map, partials, chunks).getResults();
}

/// Cuts the first axis of a long map into rounds, so that the host can poll between them.
static void runInRounds(array::MapOp map) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  Value size = map.getSizes().front();
  Value cost = multiply(builder, buildIterationCost(builder, map), map.getSizes().drop_front());
  Value length = buildRoundLength(builder, cost);
  if (map.getRank() == 1)
    length = roundUp(builder, length, buildLeastRound(builder));
  Value count = divideUp(builder, size, length);
  auto rounds = builder.create<scf::ForOp>(constant(builder, 0), count, constant(builder, 1),
                                           map.getIdentities(),
                                           [](OpBuilder &, Location, Value, ValueRange) {});
  rounds->setAttr(notes::rounds, builder.getUnitAttr());
  map.replaceAllUsesWith(rounds.getResults());
  builder.setInsertionPointToEnd(rounds.getBody());
  narrowAxis(map, 0, buildPartOf(builder, size, length, rounds.getInductionVar()));
  map->moveBefore(rounds.getBody(), rounds.getBody()->end());
  builder.create<scf::YieldOp>(
      map.buildCombine(builder, rounds.getRegionIterArgs(), map.getResults()));
}

namespace {
struct PlaceMapsPass : dpex::impl::PlaceMapsBase<PlaceMapsPass> {
  using PlaceMapsBase::PlaceMapsBase;

  void runOnOperation() override {
    kernelCount = 0;
    placeInside(getOperation());
  }

  void placeInside(Operation *op) {
    for (array::MapOp map : getOutermost<array::MapOp>(op)) {
      if (map->hasAttr(notes::wasSerial) && !map->getParentOfType<array::MapOp>())
        runInRounds(map);
      place(map);
    }
  }

  void place(array::MapOp map) {
    ImplicitLocOpBuilder builder(map.getLoc(), map);
    StringAttr name = builder.getStringAttr(getOperation().getName() + "_" + Twine(kernelCount++));
    if (auto reason = map->getAttrOfType<StringAttr>(notes::reason))
      return keepSerial(builder, map, name, reason);
    if (map.getOrdered())
      return keepSerial(builder, map, name, "the order of its iterations matters");
    if (contains<array::CallOp>(map))
      return keepSerial(builder, map, name, "it calls a routine of the host");
    std::optional<Scratch> scratch = Scratch::plan(map);
    if (!scratch)
      return keepSerial(builder, map, name, "the size of an array made in it depends on data");

    Placer placer(map, name, *scratch);
    if (launches && map->hasAttr(notes::large)) {
      map.replaceAllUsesWith(placer.buildLaunch(builder));
      return map.erase();
    }
    if (!launches || (map.getCold() && !offloadAlways)) {
      map.replaceAllUsesWith(placer.buildInline(builder));
      return map.erase();
    }
    auto branch = builder.create<scf::IfOp>(
        buildIsLarge(builder, map),
        [&](OpBuilder &nested, Location loc) {
          ImplicitLocOpBuilder inside(loc, nested);
          inside.create<scf::YieldOp>(placer.buildLaunch(inside));
        },
        [&](OpBuilder &nested, Location loc) {
          ImplicitLocOpBuilder inside(loc, nested);
          inside.create<scf::YieldOp>(offloadAlways ? SmallVector<Value>(map.getIdentities())
                                                    : placer.buildInline(inside));
        });
    map.replaceAllUsesWith(branch);
    map.erase();
  }

  /// Leaves a map as a loop of the host, which may still launch the maps inside it.
  void keepSerial(ImplicitLocOpBuilder &builder, array::MapOp map, StringAttr name,
                  StringRef reason) {
    noteWork(builder, map, InnerMaps::Apart);
    auto note = builder.create<kernel::NoteInlineOp>(name);
    note->setAttr(notes::summary, builder.getStringAttr(notes::summarise(map)));
    note->setAttr(notes::reason, builder.getStringAttr(reason));
    map.setOrdered(true);
    noteEnd(map);
    placeInside(map);
  }

  Value buildIsLarge(ImplicitLocOpBuilder &builder, array::MapOp map) {
    Value iterations = getVolume(builder, map), one = constant(builder, 1);
    // Items that fence may wait for one another, which takes several threads.
    if (offloadAlways || Effects(map).isOpaque)
      return isAtLeast(builder, iterations, one);
    // A launch has to save more than it costs, and two cores save half. The cost of a nest comes
    // from upper bounds, and is about twice too high.
    double breakEven = (containsLoop(map) ? 4 : 2) * launchSeconds;
    Value cost = multiply(builder, buildIterationCost(builder, map), iterations);
    Value isCostly = builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ugt, cost,
                                                         buildCostOf(builder, breakEven));
    Value ways = minimum(builder, iterations, builder.create<kernel::ComputeUnitsOp>());
    return builder.createOrFold<arith::AndIOp>(isCostly,
                                               isAtLeast(builder, ways, constant(builder, 2)));
  }

  unsigned kernelCount = 0;
};
} // namespace
