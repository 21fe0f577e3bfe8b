#include "compiler/transforms/NarrowIndices.h"

#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace dpex;

static constexpr int64_t limit = int64_t{1} << 31;

/// A bound on the distance between a view's elements, and on each product that makes it.
static Value buildSpan(ImplicitLocOpBuilder &builder, array::ViewOp view) {
  Value zero = constant(builder, 0), span = zero;
  for (auto [size, stride] : llvm::zip_equal(view.getSizes(), view.getStrides())) {
    Value magnitude = builder.createOrFold<arith::MaxSIOp>(
        stride, builder.createOrFold<arith::SubIOp>(zero, stride));
    span = builder.createOrFold<arith::AddIOp>(span, multiply(builder, size, magnitude));
  }
  return span;
}

/// Whether the view comes from outside `scope`, and has a stride that is known only at run time.
static bool isWorthBounding(const Access &access, Operation *scope) {
  return !isDefinedInside(access.view, scope) &&
         !llvm::all_of(access.getStrides(),
                       [](Value stride) { return matchPattern(stride, m_Constant()); });
}

Value dpex::buildFitsNarrow(ImplicitLocOpBuilder &builder, array::MapOp map) {
  llvm::SetVector<Value> views;
  for (const Access &access : Effects(map).accesses)
    if (isWorthBounding(access, map))
      views.insert(access.view);
  SmallVector<Value> bounds = llvm::map_to_vector(
      views, [&](Value view) { return buildSpan(builder, view.getDefiningOp<array::ViewOp>()); });
  map.walk([&](array::MapOp inner) {
    if (inner.getRank() > 1 &&
        llvm::none_of(inner.getSizes(), [&](Value size) { return isDefinedInside(size, map); }))
      bounds.push_back(getVolume(builder, inner));
  });
  Value largest = constant(builder, 0);
  for (Value bound : bounds)
    largest = builder.createOrFold<arith::MaxUIOp>(largest, bound);
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, largest,
                                             constant(builder, limit));
}

void dpex::markNarrow(kernel::LaunchOp launch) {
  for (const Access &access : Effects(launch).accesses)
    if (isWorthBounding(access, launch) ||
        getBuffer(access.view).getDefiningOp<kernel::ReserveOp>())
      access.op->setAttr(narrowAttribute, UnitAttr::get(launch.getContext()));
}

void dpex::unmarkNarrow(kernel::LaunchOp launch) {
  launch.walk([](Operation *op) { op->removeAttr(narrowAttribute); });
}

void dpex::narrowIndices(kernel::LaunchOp launch, array::MapOp map) {
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  Value fits = buildFitsNarrow(builder, map);
  markNarrow(launch);
  if (matchPattern(fits, m_One()))
    return;

  auto branch = builder.create<scf::IfOp>(fits, /*withElseRegion=*/true);
  auto wide = cast<kernel::LaunchOp>(branch.getElseBodyBuilder().clone(*launch));
  launch->moveBefore(branch.thenYield());
  wide.setKernel((launch.getKernel() + "_wide").str());
  wide->setAttr(notes::summary, builder.getStringAttr("the same, for 2^31 elements or more"));
  wide.walk([](array::MapOp map) { map.setCold(true); });
  unmarkNarrow(wide);
}
