#include "compiler/transforms/Workload.h"

#include "compiler/analysis/Cost.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/analysis/Symbolic.h"
#include "compiler/transforms/Building.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace dpex;

/// The time of one unit of cost, in vectorised code on data in the cache. A unit is an addition on
/// one byte, since a vector holds more of a narrow type.
static constexpr double secondsPerCost = 0.05e-9 / 8;
/// The work of one core between two chances of an interrupt.
static constexpr double secondsPerRound = 0.05;

Value dpex::buildUpperBound(ImplicitLocOpBuilder &builder, Symbolic &symbolic,
                            const Polynomial &count, Operation *scope) {
  Symbolic::Polynomials bounds = symbolic.getUpperBounds(count, scope);
  if (bounds.empty())
    return nullptr;
  Value most = constant(builder, 1);
  for (const Polynomial &bound : bounds)
    most = maximum(builder, symbolic.build(builder, bound), most);
  return most;
}

/// The length of the parts of an axis, if `size` is that of one. The prover might give the axis's.
static Value getPartLength(Value size, Operation *scope) {
  if (auto least = size.getDefiningOp<arith::MinSIOp>())
    for (Value operand : least->getOperands())
      if (!isDefinedInside(operand, scope))
        return operand;
  return nullptr;
}

/// The most iterations of a loop inside `scope`, as known before `scope`, or a guess.
static Value buildMostTrips(ImplicitLocOpBuilder &builder, Operation *loop, Operation *scope) {
  Symbolic symbolic(loop);
  auto buildCount = [&](Value end, const Polynomial &start) {
    Value most = buildUpperBound(builder, symbolic, symbolic.get(end) - start, scope);
    if (!most)
      most = constant(builder, typicalTripCount);
    Value length = start.getConstant() == 0 ? getPartLength(end, scope) : nullptr;
    return length ? minimum(builder, most, maximum(builder, length, constant(builder, 1))) : most;
  };
  if (auto serial = dyn_cast<scf::ForOp>(loop))
    return buildCount(serial.getUpperBound(), symbolic.get(serial.getLowerBound()));
  auto map = dyn_cast<array::MapOp>(loop);
  if (!map)
    return constant(builder, typicalTripCount);
  Value total = constant(builder, 1);
  for (Value size : map.getSizes())
    total = multiply(builder, total, buildCount(size, 0));
  return total;
}

/// Such a load stays in the first cache.
static bool isBroadcast(Operation *op) {
  std::optional<Access> access = Access::of(op);
  auto map = op->getParentOfType<array::MapOp>();
  return access && !access->writes && map && llvm::any_of(map.getIndices(), [&](Value index) {
           return !access->dependsOn(index, map);
         });
}

static int64_t getWidth(Operation *op) {
  int64_t bytes = 2;
  for (TypeRange types : {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (type.isIntOrFloat() || isa<ComplexType>(type) || (type.isIndex() && !Access::of(op)))
        bytes = std::max(bytes, array::getElementBytes(type));
  return bytes;
}

/// The cost of one run through the regions of `op`, which is `scope` or inside it.
static Value buildCost(ImplicitLocOpBuilder &builder, Operation *op, Operation *scope) {
  int64_t flat = 0;
  Value nested = constant(builder, 0);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps()) {
      flat += isBroadcast(&inner) ? 0 : getOwnCost(&inner) * getWidth(&inner);
      if (inner.getNumRegions() == 0)
        continue;
      Value cost = buildCost(builder, &inner, scope);
      if (isLoop(&inner))
        cost = multiply(builder, cost, buildMostTrips(builder, &inner, scope));
      nested = builder.createOrFold<arith::AddIOp>(nested, cost);
    }
  return builder.createOrFold<arith::AddIOp>(nested, constant(builder, std::max<int64_t>(flat, 1)));
}

Value dpex::buildCostOf(ImplicitLocOpBuilder &builder, double seconds) {
  return constant(builder, static_cast<int64_t>(seconds / secondsPerCost));
}

Value dpex::buildIterationCost(ImplicitLocOpBuilder &builder, Operation *loop) {
  return builder.createOrFold<arith::MaxUIOp>(buildCost(builder, loop, loop), constant(builder, 1));
}

Value dpex::buildRoundLength(ImplicitLocOpBuilder &builder, Value cost) {
  Value budget = buildCostOf(builder, secondsPerRound);
  Value divisor = builder.createOrFold<arith::MaxSIOp>(cost, constant(builder, 1));
  Value perUnit = builder.createOrFold<arith::MaxSIOp>(
      builder.createOrFold<arith::DivUIOp>(budget, divisor), constant(builder, 1));
  return multiply(builder, perUnit, {builder.create<kernel::ComputeUnitsOp>()});
}

Value dpex::buildIsBrief(ImplicitLocOpBuilder &builder, Operation *loop) {
  return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ule,
                                             buildIterationCost(builder, loop),
                                             buildCostOf(builder, 2 * secondsPerRound));
}
