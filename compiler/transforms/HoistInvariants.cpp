#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace dpex {
#define GEN_PASS_DEF_HOISTINVARIANTS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

/// An extent is a promise about the place where it stands. A scratch slot must not reach code that
/// counts references.
static bool canMove(Operation *op) {
  return isPure(op) && op->getNumRegions() == 0 && !isa<array::ExtentOp, kernel::ScratchOp>(op);
}

void dpex::hoistInvariants(Operation *scope) {
  SmallVector<Region *> regions = llvm::to_vector(llvm::make_pointer_range(scope->getRegions()));
  // Work in a branch may never be needed, so only what is nearly free leaves one.
  bool isBranch = isa<scf::IfOp>(scope);
  moveLoopInvariantCode(
      regions, [&](Value value, Region *) { return !isDefinedInside(value, scope); },
      [&](Operation *op, Region *) {
        return canMove(op) && (!isBranch || isa<array::ViewOp>(op) ||
                               llvm::all_of(op->getResultTypes(), llvm::IsaPred<IndexType>));
      },
      [&](Operation *op, Region *) { op->moveBefore(scope); });
}

namespace {
struct HoistInvariantsPass : dpex::impl::HoistInvariantsBase<HoistInvariantsPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isLoop(op) || (isa<scf::IfOp>(op) && isInLoop(op)))
        hoistInvariants(op);
    });
  }
};
} // namespace
