#include "compiler/transforms/ChooseLanes.h"

#include "compiler/analysis/Cost.h"
#include "compiler/analysis/LaneShapes.h"
#include "compiler/analysis/Scopes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace dpex;

/// SPIR-V's longest vector.
static constexpr int64_t maxLanes = 16;
/// A load or a store for each lane, with the move to or from the vector.
static constexpr double scatteredAccessCost = 1.5;
static constexpr double maskedAccessCost = 3;
/// An outer axis may be too short to fill a vector, so it has to win clearly.
static constexpr double outerAxisHandicap = 1.25;

namespace {

class Chooser {
public:
  explicit Chooser(int64_t vectorBytes) : vectorBytes(vectorBytes) {}

  /// Chooses for the maps in `op`. Returns the cost of one run through its regions.
  double chooseInside(Operation *op);

  llvm::DenseMap<Operation *, int64_t> choices;

private:
  double choose(array::MapOp map);

  int64_t vectorBytes;
};

} // namespace

static double getTripCount(Operation *op) {
  if (auto map = dyn_cast<array::MapOp>(op))
    return static_cast<double>(getConstantIntValue(map.getSizes()[0]).value_or(typicalTripCount));
  return isLoop(op) ? typicalTripCount : 1;
}

static int64_t getWidestBytes(array::MapOp map) {
  int64_t widest = 1;
  map.walk([&](Operation *op) {
    for (Type type : op->getOperandTypes())
      if (type.isIntOrFloat())
        widest = std::max(widest, array::getElementBytes(type));
  });
  return widest;
}

/// The cost for each lane of one run through the regions of `op`.
static double getVectorCost(Operation *op, const LaneShapes &shapes, double lanesPerRegister) {
  double cost = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps()) {
      cost += getTripCount(&inner) * getVectorCost(&inner, shapes, lanesPerRegister);
      auto own = static_cast<double>(getOwnCost(&inner));
      bool isAccess = isa<kernel::LoadOp, kernel::StoreOp>(inner);
      LaneShape offset = isAccess ? shapes.get(inner.getOperands().back()) : LaneShape();
      if (isAccess && shapes.isMasked(&inner))
        cost += maskedAccessCost;
      else if (isAccess && !offset.isContiguous() &&
               !(offset.isUniform() && isa<kernel::LoadOp>(inner)))
        cost += scatteredAccessCost;
      else
        cost += own / lanesPerRegister;
    }
  return cost;
}

double Chooser::chooseInside(Operation *op) {
  double cost = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps()) {
      auto map = dyn_cast<array::MapOp>(inner);
      cost += static_cast<double>(getOwnCost(&inner)) +
              getTripCount(&inner) * (map ? choose(map) : chooseInside(&inner));
    }
  return cost;
}

double Chooser::choose(array::MapOp map) {
  double scalarCost = chooseInside(map);
  // Two registers hide the latency of most work. A reduction needs four accumulators.
  int64_t lanesPerRegister = std::max<int64_t>(vectorBytes / getWidestBytes(map), 1);
  bool reduces = map.getNumResults() != 0 || containsLoop(map);
  int64_t lanes = std::min(lanesPerRegister * (reduces ? 4 : 2), maxLanes);
  if (map.getOrdered() || map.getCold() ||
      getConstantIntValue(map.getSizes()[0]).value_or(lanes) < lanes)
    return scalarCost;
  std::optional<LaneShapes> shapes = LaneShapes::analyse(map);
  if (!shapes)
    return scalarCost;
  double vectorCost =
      getVectorCost(map, *shapes, static_cast<double>(std::min(lanesPerRegister, lanes)));
  if (vectorCost * (containsLoop(map) ? outerAxisHandicap : 1) >= scalarCost)
    return scalarCost;
  map.walk([&](array::MapOp inner) { choices.erase(inner); });
  choices[map] = lanes;
  return vectorCost;
}

llvm::DenseMap<Operation *, int64_t> dpex::chooseLanes(Operation *root, int64_t vectorBytes) {
  Chooser chooser(vectorBytes);
  chooser.chooseInside(root);
  return std::move(chooser.choices);
}
