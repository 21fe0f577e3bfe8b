#include "compiler/analysis/Cost.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Scratch.h"

namespace dpex {
#define GEN_PASS_DEF_PLACEMAPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// The time of one unit of getCost, in vectorised code.
static constexpr double secondsPerCost = 0.1e-9;
/// Inline code calls the C library for each element, where a kernel has vector math.
static constexpr int64_t inlineMathPenalty = 4;
/// More chunks than cores even out the load. Loop nests are the likelier to be uneven.
static constexpr int64_t chunksPerUnit = 4;
static constexpr int64_t chunksPerUnitOfNest = 16;
/// A chunk of the last axis is a whole number of vectors and cache lines.
static constexpr int64_t chunkGrain = 64;
/// A store that bypasses the caches saves reading its line first. It loses if the next kernel would
/// have found the data there, so it is for several times their size.
static constexpr int64_t streamingBytes = int64_t{128} << 20;

/// The most iterations of a loop inside `map`, as known before `map`, or a guess.
static Value buildTripCount(ImplicitLocOpBuilder &builder, Operation *loop, array::MapOp map) {
  Symbolic symbolic(loop);
  Symbolic::Polynomials counts;
  if (auto inner = dyn_cast<array::MapOp>(loop))
    counts = symbolic.get(inner.getSizes());
  else if (auto serial = dyn_cast<scf::ForOp>(loop))
    counts = {symbolic.get(serial.getUpperBound()) - symbolic.get(serial.getLowerBound())};
  else
    counts = {typicalTripCount};
  Value total = constant(builder, 1);
  for (const Polynomial &count : counts) {
    Symbolic::Polynomials bounds = symbolic.getUpperBounds(count, map);
    Value most = constant(builder, bounds.empty() ? typicalTripCount : 1);
    for (const Polynomial &bound : bounds)
      most = builder.createOrFold<arith::MaxSIOp>(symbolic.build(builder, bound), most);
    total = multiply(builder, total, most);
  }
  return total;
}

/// The cost of one run through the regions of `op`, which is `map` or inside it.
static Value buildCost(ImplicitLocOpBuilder &builder, Operation *op, array::MapOp map) {
  int64_t flat = 0;
  Value nested = constant(builder, 0);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps()) {
      int64_t own = getOwnCost(&inner);
      flat += isa<kernel::MathOp>(inner) && own > inlineMathPenalty ? own * inlineMathPenalty : own;
      if (inner.getNumRegions() == 0)
        continue;
      Value cost = buildCost(builder, &inner, map);
      if (isLoop(&inner))
        cost = multiply(builder, cost, buildTripCount(builder, &inner, map));
      nested = builder.createOrFold<arith::AddIOp>(nested, cost);
    }
  return builder.createOrFold<arith::AddIOp>(nested, constant(builder, std::max<int64_t>(flat, 1)));
}

/// Null for a map that is no plain pass through its arrays.
static Value buildStreams(ImplicitLocOpBuilder &builder, array::MapOp map) {
  Effects effects(map);
  if (containsLoop(map) || llvm::none_of(effects.accesses, std::mem_fn(&Access::writes)))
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
  builder.create<kernel::NoteInlineOp>(name)->setAttr(notes::summary, summary);
  Value first = constant(builder, 0), pool = scratch.allocate(builder, constant(builder, 1));
  auto copy = cast<array::MapOp>(builder.clone(*map));
  scratch.assign(copy, pool, first);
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
      // An iteration that is a whole loop is worth a chunk, if there are few.
      Value grain = constant(builder, chunkGrain);
      Value rounded = multiply(builder, divideUp(builder, chunkSize, grain), grain);
      Value few = builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, chunkSize,
                                                constant(builder, isNest ? chunkGrain / 4 : 0));
      chunkSize = builder.createOrFold<arith::SelectOp>(few, chunkSize, rounded);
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
    partials.push_back(allocateVector(builder, type, chunks));

  Value streams = buildStreams(builder, map);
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

namespace {
struct PlaceMapsPass : dpex::impl::PlaceMapsBase<PlaceMapsPass> {
  using PlaceMapsBase::PlaceMapsBase;

  void runOnOperation() override {
    kernelCount = 0;
    placeInside(getOperation());
  }

  void placeInside(Operation *op) {
    for (array::MapOp map : getOutermost<array::MapOp>(op))
      place(map);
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
    if (!launches) {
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
    auto note = builder.create<kernel::NoteInlineOp>(name);
    note->setAttr(notes::summary, builder.getStringAttr(notes::summarise(map)));
    note->setAttr(notes::reason, builder.getStringAttr(reason));
    map.setOrdered(true);
    placeInside(map);
  }

  Value buildIsLarge(ImplicitLocOpBuilder &builder, array::MapOp map) {
    Value iterations = getVolume(builder, map);
    Value enough = constant(builder, 0);
    // Items that fence may wait for one another, which takes several threads.
    if (!offloadAlways && !Effects(map).isOpaque) {
      // A launch has to save more than it costs, and two cores save half.
      auto breakEven = static_cast<int64_t>(2 * launchSeconds / secondsPerCost);
      Value cost =
          builder.createOrFold<arith::MaxUIOp>(buildCost(builder, map, map), constant(builder, 1));
      enough = builder.createOrFold<arith::MaxUIOp>(
          builder.createOrFold<arith::DivUIOp>(constant(builder, breakEven), cost),
          constant(builder, 1));
    }
    return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ugt, iterations, enough);
  }

  unsigned kernelCount = 0;
};
} // namespace
