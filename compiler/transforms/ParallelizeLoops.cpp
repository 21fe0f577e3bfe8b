#include "compiler/analysis/Cost.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_PARALLELIZELOOPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// Each pair of accesses is a query.
static constexpr size_t maxAccesses = 64;

/// Where arithmetic outweighs memory, lanes on the outer axis do as well, and it is likelier to be
/// long.
static bool isMostlyArithmetic(scf::ForOp loop) {
  constexpr int64_t costOfAccess = 8;
  return !containsLoop(loop) &&
         getCost(*loop.getBody()) > costOfAccess * std::ssize(Effects(loop).accesses);
}

static bool isIndependent(scf::ForOp loop) {
  Effects effects(loop);
  // With two kinds of exception, the order of iterations would decide which is raised.
  if (loop.getNumResults() != 0 || !matchPattern(loop.getStep(), m_One()) || !effects.writes() ||
      effects.isOpaque || effects.isUnbounded || effects.exceptions.size() > 1 ||
      effects.accesses.size() > maxAccesses || contains<array::AllocOp>(loop))
    return false;
  Symbolic symbolic(loop);
  Symbolic::Run one(loop), other(loop);
  ValueRange iteration = loop.getBody()->getArguments();
  for (const Access &write : effects.accesses)
    for (const Access &access : effects.accesses)
      if (write.writes && getOverlap(symbolic, {write, one, iteration},
                                     {access, other, iteration}) == Overlap::Unknown)
        return false;
  return true;
}

static void turnIntoMap(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value first = loop.getLowerBound();
  Value end = builder.createOrFold<arith::MaxSIOp>(loop.getUpperBound(), first);
  auto map = builder.create<array::MapOp>(builder.createOrFold<arith::SubIOp>(end, first));
  loop.getInductionVar().replaceAllUsesWith(map.getIndices().front());
  loop.getBody()->getTerminator()->erase();
  map.getBody()->getOperations().splice(map.getBody()->end(), loop.getBody()->getOperations());
  OpBuilder::atBlockEnd(map.getBody()).create<array::YieldOp>(loop.getLoc(), ValueRange());
  shiftIndex(map, 0, first);
  loop.erase();
}

namespace {
struct ParallelizeLoopsPass : dpex::impl::ParallelizeLoopsBase<ParallelizeLoopsPass> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      // In a work-group's own code, a map would mean something else for the schedule.
      auto map = loop->getParentOfType<array::MapOp>();
      if (map && !map.getOrdered() && !map.getGroupSize() && !isMostlyArithmetic(loop) &&
          isIndependent(loop))
        turnIntoMap(loop);
    });
  }
};
} // namespace
