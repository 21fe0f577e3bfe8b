#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Assumptions.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_VERSIONLOOPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

static void versionInside(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation *inner : llvm::to_vector(llvm::make_pointer_range(region.getOps()))) {
      // Only the innermost of serial loops, so that the code does not double at each level.
      auto map = dyn_cast<array::MapOp>(inner);
      if (map ? map.getCold() : inner->hasAttr(notes::general))
        continue;
      bool versioned = (map || (isa<scf::ForOp>(inner) && !containsLoop(inner))) &&
                       !contains<kernel::NoteInlineOp, kernel::LaunchOp>(inner);
      // Items might choose different versions, and so different barriers.
      if (versioned && !kernel::holdsBarrier(inner))
        if (scf::IfOp branch = Assumptions(inner, Assumptions::Reach::Indices).buildVersions())
          markCold(&branch.elseBlock()->front());
      versionInside(inner);
    }
}

namespace {
struct VersionLoopsPass : dpex::impl::VersionLoopsBase<VersionLoopsPass> {
  void runOnOperation() override { versionInside(getOperation()); }
};
} // namespace
