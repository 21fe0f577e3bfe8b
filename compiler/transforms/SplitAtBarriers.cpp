#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/analysis/Variance.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/Stretches.h"

namespace dpex {
#define GEN_PASS_DEF_SPLITATBARRIERS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// Makes a loop count from zero. Items may start apart, and still take equally many steps.
static void countFromZero(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value first = loop.getLowerBound(), step = loop.getStep(), zero = constant(builder, 0);
  Value distance = builder.create<arith::SubIOp>(loop.getUpperBound(), first);
  loop.setUpperBound(divideUp(builder, builder.create<arith::MaxSIOp>(distance, zero), step));
  loop.setLowerBound(zero);
  loop.setStep(constant(builder, 1));
  builder.setInsertionPointToStart(loop.getBody());
  auto scaled = builder.create<arith::MulIOp>(loop.getInductionVar(), step);
  loop.getInductionVar().replaceAllUsesExcept(builder.create<arith::AddIOp>(scaled, first), scaled);
}

static bool outlivesBarrier(array::AllocOp alloc) {
  Operation *barrier = alloc;
  while (barrier && !hasBarrier(barrier))
    barrier = barrier->getNextNode();
  auto comesLater = [&](Operation *user) {
    return !alloc->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(barrier);
  };
  return barrier && llvm::any_of(alloc->getUsers(), [&](Operation *view) {
           return llvm::any_of(view->getUsers(), comesLater);
         });
}

/// Makes an item's own array a part of one for the group, whose leading axes are the items'.
static void expand(array::AllocOp alloc, array::MapOp items) {
  // A whole number of any element that a view may have.
  constexpr int64_t grainBytes = 16;
  ImplicitLocOpBuilder builder(alloc.getLoc(), alloc);
  auto grainsIn = [&](Value grains, Type type) {
    return multiply(builder, grains, constant(builder, grainBytes / array::getElementBytes(type)));
  };
  Value bytes = multiply(builder, constant(builder, array::getElementBytes(alloc.getElementType())),
                         alloc.getSizes());
  Value grains = divideUp(builder, bytes, constant(builder, grainBytes));
  alloc.getSizesMutable().assign(items.getSizes());
  alloc.getSizesMutable().append(grainsIn(grains, alloc.getElementType()));
  alloc.setLocal(true);

  for (Operation *user : llvm::to_vector(alloc->getUsers())) {
    auto view = cast<array::ViewOp>(user);
    Type element = view.getType().getElementType();
    builder.setInsertionPoint(view);
    SmallVector<Value> sizes(items.getSizes());
    SmallVector<Value> strides = buildStrides(builder, sizes, grainsIn(grains, element));
    Value offset = view.getOffset(), size = constant(builder, array::getElementBytes(element));
    for (auto [index, stride] : llvm::zip_equal(items.getIndices(), strides))
      offset = builder.create<arith::AddIOp>(offset, multiply(builder, index, {stride, size}));
    llvm::append_range(sizes, view.getSizes());
    llvm::append_range(strides, view.getStrides());
    Value whole =
        builder.create<array::ViewOp>(builder.getType<array::ViewType>(sizes.size(), element),
                                      alloc, view.getOffset(), sizes, strides);
    for (OpOperand &use : llvm::make_early_inc_range(view->getUses()))
      if (Access::of(use.getOwner()))
        use.set(whole);
    for (Operation *access : llvm::to_vector(whole.getUsers()))
      access->insertOperands(isa<array::StoreOp>(access) ? 2 : 1, items.getIndices());
    // A routine of the host still takes the item's part alone.
    view.getOffsetMutable().assign(offset);
  }
}

/// An item cannot keep a choice of arrays across a barrier. So where such a choice is carried, as
/// after `if done[0]: break` and a swap, the group makes it together.
static void chooseBuffersTogether(array::MapOp items) {
  llvm::SetVector<Value> carried;
  walkAroundBarriers(*items.getBody(), [&](Operation *op) {
    if (hasBarrier(op))
      llvm::for_each(op->getResults(), [&](Value result) {
        if (isa<array::BufferType>(result.getType()))
          carried.insert(result);
      });
  });
  for (size_t next = 0; next < carried.size(); ++next)
    for (OpOperand *incoming : getIncoming(carried[next]))
      if (isDefinedInside(incoming->get(), items))
        carried.insert(incoming->get());

  for (Value buffer : carried) {
    auto branch = buffer.getDefiningOp<scf::IfOp>();
    if (auto select = buffer.getDefiningOp<arith::SelectOp>()) {
      auto yield = [](Value value) {
        return [=](OpBuilder &nested, Location loc) { nested.create<scf::YieldOp>(loc, value); };
      };
      branch = OpBuilder(select).create<scf::IfOp>(select.getLoc(), select.getCondition(),
                                                   yield(select.getTrueValue()),
                                                   yield(select.getFalseValue()));
      select.replaceAllUsesWith(branch.getResult(0));
      select.erase();
    }
    if (!branch || hasBarrier(branch))
      continue;
    auto builder = ImplicitLocOpBuilder::atBlockTerminator(branch.getLoc(), branch.thenBlock());
    builder.createBlock(&builder.create<kernel::CollectiveOp>(TypeRange()).getRegion());
    builder.create<kernel::YieldOp>(ValueRange());
  }
}

static LogicalResult split(array::MapOp items) {
  chooseBuffersTogether(items);
  Variance variance(items);
  auto varies = [&](Value value) { return variance.varies(value); };
  walkAroundBarriers(*items.getBody(), [&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && varies(loop.getInductionVar()))
      countFromZero(loop);
    auto alloc = dyn_cast<array::AllocOp>(op);
    if (alloc && !alloc.getLocal() && alloc.isOnlyViewed() &&
        llvm::none_of(alloc.getSizes(), varies) && outlivesBarrier(alloc))
      expand(alloc, items);
  });
  if (failed(buildStretches(items)))
    return failure();
  items.erase();
  return success();
}

namespace {
struct SplitAtBarriersPass : dpex::impl::SplitAtBarriersBase<SplitAtBarriersPass> {
  void runOnOperation() override {
    WalkResult outcome = getOperation().walk([](array::MapOp map) {
      return map.getItems() && failed(split(map)) ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (outcome.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
