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

/// Whether the offset takes a product of two numbers that are known only at run time.
static bool multiplies(const Access &access) {
  return llvm::any_of(llvm::zip_equal(access.indices, access.getStrides()), [](auto axis) {
    return !matchPattern(std::get<0>(axis), m_Constant()) &&
           !matchPattern(std::get<1>(axis), m_Constant());
  });
}

static void unmark(Operation *root) {
  root->walk([](Operation *op) { op->removeAttr(narrowAttribute); });
}

void dpex::narrowIndices(kernel::LaunchOp launch, array::MapOp source) {
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  llvm::SetVector<Value> views;
  for (const Access &access : Effects(launch).accesses) {
    bool isReserved = getBuffer(access.view).getDefiningOp<kernel::ReserveOp>();
    bool isBounded = multiplies(access) && !isDefinedInside(access.view, launch);
    if (isBounded)
      views.insert(access.view);
    if (isBounded || isReserved)
      access.op->setAttr(narrowAttribute, builder.getUnitAttr());
  }
  SmallVector<Value> bounds = llvm::map_to_vector(
      views, [&](Value view) { return buildSpan(builder, view.getDefiningOp<array::ViewOp>()); });
  source.walk([&](array::MapOp map) {
    if (map.getRank() > 1 &&
        llvm::none_of(map.getSizes(), [&](Value size) { return isDefinedInside(size, source); }))
      bounds.push_back(getVolume(builder, map));
  });
  Value largest = constant(builder, 0);
  for (Value bound : bounds)
    largest = builder.createOrFold<arith::MaxUIOp>(largest, bound);
  Value fits = builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, largest,
                                                   constant(builder, limit));
  if (matchPattern(fits, m_One()))
    return;

  auto branch = builder.create<scf::IfOp>(fits, /*withElseRegion=*/true);
  auto wide = cast<kernel::LaunchOp>(branch.getElseBodyBuilder().clone(*launch));
  launch->moveBefore(branch.thenYield());
  wide.setKernel((launch.getKernel() + "_wide").str());
  wide->setAttr(notes::summary, builder.getStringAttr("the same, for 2^31 elements or more"));
  wide.walk([](array::MapOp map) { map.setCold(true); });
  unmark(wide);
}
