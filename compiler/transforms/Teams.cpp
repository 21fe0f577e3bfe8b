#include "compiler/transforms/Teams.h"

#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/GroupMemory.h"
#include "compiler/transforms/NarrowIndices.h"
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace dpex;

void dpex::mapIndices(ImplicitLocOpBuilder &builder, array::MapOp map, Value flat,
                      IRMapping &mapping) {
  auto launch = builder.getInsertionBlock()->getParent()->getParentOfType<kernel::LaunchOp>();
  // The host can bound only the points of a map whose sizes it knows.
  bool bounded =
      llvm::none_of(map.getSizes(), [&](Value size) { return isDefinedInside(size, launch); });
  for (unsigned axis = map.getRank(); axis-- > 1;) {
    Value index = builder.create<arith::RemUIOp>(flat, map.getSizes()[axis]);
    flat = builder.create<arith::DivUIOp>(flat, map.getSizes()[axis]);
    mapping.map(map.getIndices()[axis], index);
    if (bounded)
      for (Value part : {index, flat})
        part.getDefiningOp()->setAttr(narrowAttribute, builder.getUnitAttr());
  }
  mapping.map(map.getIndices().front(), flat);
}

/// `count` of the points of `map`, which start at `first` and are `stride` apart.
static array::MapOp buildPoints(ImplicitLocOpBuilder &builder, array::MapOp map, Value count,
                                Value first, Value stride) {
  auto share = builder.create<array::MapOp>(count, map.getIdentities());
  share.setOrdered(true);
  IRMapping mapping;
  map.getCombine().cloneInto(&share.getCombine(), mapping);

  auto inside = ImplicitLocOpBuilder::atBlockBegin(map.getLoc(), share.getBody());
  Value flat = inside.createOrFold<arith::AddIOp>(
      multiply(inside, share.getIndices().front(), stride), first);
  mapIndices(inside, map, flat, mapping);
  inside.create<array::YieldOp>(cloneBody(inside, *map.getBody(), mapping));
  return share;
}

array::MapOp dpex::buildShare(ImplicitLocOpBuilder &builder, array::MapOp map, Value first,
                              Value stride) {
  Value volume = getVolume(builder, map), zero = constant(builder, 0);
  std::optional<int64_t> points = getConstantIntValue(volume), items = getConstantIntValue(stride);
  if (points && items && *points <= *items) {
    Value hasOne = builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, first, volume);
    Value count = builder.create<arith::SelectOp>(hasOne, constant(builder, 1), zero);
    return buildPoints(builder, map, count, first, zero);
  }
  Value left = builder.create<arith::MaxSIOp>(builder.create<arith::SubIOp>(volume, first), zero);
  return buildPoints(builder, map, divideUp(builder, left, stride), first, stride);
}

static SmallVector<Value> exchange(ImplicitLocOpBuilder &builder, ValueRange values, Value item) {
  return builder.create<kernel::ExchangeOp>(values.getTypes(), item, values).getResults();
}

/// The values of the item whose number differs by the one bit of `mask`.
static SmallVector<Value> fetchFromPartner(ImplicitLocOpBuilder &builder, ValueRange values,
                                           Value mask, bool shuffles) {
  auto byMemory = [&](ImplicitLocOpBuilder &inside) {
    return exchange(inside, values,
                    inside.create<arith::XOrIOp>(inside.create<kernel::LocalIdOp>(), mask));
  };
  if (!shuffles)
    return byMemory(builder);
  Value isNear = builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, mask,
                                               builder.create<kernel::SubGroupSizeOp>());
  auto branch = builder.create<scf::IfOp>(values.getTypes(), isNear, /*withElseRegion=*/true);
  auto inside = ImplicitLocOpBuilder::atBlockBegin(builder.getLoc(), branch.thenBlock());
  inside.create<scf::YieldOp>(llvm::map_to_vector(
      values, [&](Value value) -> Value { return inside.create<kernel::ShuffleOp>(value, mask); }));
  inside.setInsertionPointToStart(branch.elseBlock());
  inside.create<scf::YieldOp>(byMemory(inside));
  return branch.getResults();
}

/// A butterfly, so the order of a sum does not depend on the size of a sub-group.
SmallVector<Value> Team::buildTotal(ImplicitLocOpBuilder &builder, array::MapOp share) const {
  if (share.getNumResults() == 0 || size == 1)
    return share.getResults();
  Value begin = constant(builder, 0), one = constant(builder, 1),
        nearest = constant(builder, spacing);
  Value rounds = constant(builder, llvm::Log2_64(size));
  auto buildRound = [&](OpBuilder &nested, Location loc, Value round, ValueRange own) {
    ImplicitLocOpBuilder inside(loc, nested);
    SmallVector<Value> theirs =
        fetchFromPartner(inside, own, inside.create<arith::ShLIOp>(nearest, round), shuffles);
    inside.create<scf::YieldOp>(share.buildCombine(inside, own, theirs));
  };
  return builder.create<scf::ForOp>(begin, rounds, one, share.getResults(), buildRound)
      .getResults();
}

static Value buildIsFirst(ImplicitLocOpBuilder &builder, const Team &team) {
  Value isFirst =
      builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, team.member, constant(builder, 0));
  return team.isActive ? builder.create<arith::AndIOp>(isFirst, team.isActive) : isFirst;
}

void Team::enterFirst(ImplicitLocOpBuilder &builder) const {
  Value isFirst = buildIsFirst(builder, *this);
  builder.setInsertionPointToStart(
      builder.create<scf::IfOp>(isFirst, /*withElseRegion=*/false).thenBlock());
}

static void share(const Team &team, array::MapOp map) {
  ImplicitLocOpBuilder builder(map.getLoc(), map);
  Value first = team.member;
  if (team.isActive)
    first = builder.create<arith::SelectOp>(team.isActive, first, getVolume(builder, map));
  array::MapOp own = buildShare(builder, map, first, constant(builder, team.size));
  map.replaceAllUsesWith(team.buildTotal(builder, own));
  map.erase();
}

static void leaveToFirst(const Team &team, Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto branch = builder.create<scf::IfOp>(op->getResultTypes(), buildIsFirst(builder, team),
                                          /*addThenBlock=*/true, /*addElseBlock=*/true);
  if (!op->use_empty()) {
    Value leader = builder.create<arith::RemUIOp>(builder.create<kernel::LocalIdOp>(),
                                                  constant(builder, team.spacing));
    op->replaceAllUsesWith(exchange(builder, branch.getResults(), leader));
  }
  op->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  builder.setInsertionPointAfter(op);
  builder.create<scf::YieldOp>(op->getResults());
  builder.setInsertionPointToStart(branch.elseBlock());
  builder.create<scf::YieldOp>(llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Value {
    return builder.create<arith::ConstantOp>(builder.getZeroAttr(type));
  }));
}

namespace {

/// The buffers that some members may have read, or written, unknown to the others.
struct Unseen {
  void add(Operation *op) {
    for (const Access &access : Effects(op).accesses)
      if (!isPrivate(getBuffer(access.view)))
        (access.writes ? written : read).insert(getBuffer(access.view));
  }

  void add(const Unseen &other) {
    read.set_union(other.read);
    written.set_union(other.written);
  }

  bool conflictsWith(const Unseen &later) const {
    auto meet = [](const llvm::SetVector<Value> &first, const llvm::SetVector<Value> &second) {
      return llvm::any_of(first, [&](Value one) {
        return llvm::any_of(second, [&](Value other) { return mayAlias(one, other); });
      });
    };
    return meet(written, later.written) || meet(written, later.read) || meet(read, later.written);
  }

  void putBarrierBefore(Operation *op) {
    if (!read.empty() || !written.empty())
      OpBuilder(op).create<kernel::BarrierOp>(op->getLoc());
    *this = {};
  }

  llvm::SetVector<Value> read, written;
};

} // namespace

static bool passesBuffers(Operation *op) {
  return llvm::any_of(op->getResultTypes(), llvm::IsaPred<array::BufferType>) ||
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<array::BufferType>);
}

/// Whether `op` is control flow that all members follow together.
static bool isFollowedTogether(Operation *op) {
  return isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op) &&
         (passesBuffers(op) || llvm::any_of(getOutermost<array::MapOp>(op),
                                            [](array::MapOp map) { return !map.getOrdered(); }));
}

/// Puts in the barriers, and lists the ops that members do not simply all run.
static void placeBarriers(Block &block, Unseen &unseen, SmallVectorImpl<Operation *> &divided) {
  for (Operation &op : block.without_terminator()) {
    Unseen own;
    own.add(&op);
    if (unseen.conflictsWith(own))
      unseen.putBarrierBefore(&op);
    if (!isFollowedTogether(&op)) {
      unseen.add(own);
      auto map = dyn_cast<array::MapOp>(op);
      if ((map && !map.getOrdered()) || Effects(&op).writes())
        divided.push_back(&op);
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &inner : region) {
        Unseen inside;
        placeBarriers(inner, inside, divided);
        // The next iteration may know a buffer by another name, or be given its memory anew.
        if (passesBuffers(&op) ||
            (isLoop(&op) && (contains<array::AllocOp>(&op) || inside.conflictsWith(own))))
          inside.putBarrierBefore(inner.getTerminator());
        unseen.add(inside);
      }
  }
}

void Team::spread(Block &iteration) const {
  Unseen unseen;
  SmallVector<Operation *> divided;
  placeBarriers(iteration, unseen, divided);
  // The group's memory serves its next iteration too.
  if (contains<array::AllocOp>(iteration.getParentOp()))
    unseen.putBarrierBefore(iteration.getTerminator());
  for (Operation *op : divided) {
    if (auto map = dyn_cast<array::MapOp>(op); map && !map.getOrdered())
      share(*this, map);
    else
      leaveToFirst(*this, op);
  }
}
