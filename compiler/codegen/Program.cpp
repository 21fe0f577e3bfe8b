#include "compiler/codegen/Program.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace dpex;

Program::Program(func::FuncOp function, bool isForGpu)
    : function(function), loopsWatchRecord(!isForGpu) {
  function.walk([&](Operation *op) {
    if (auto check = dyn_cast<kernel::CheckOp>(op)) {
      siteNumbers[check] = static_cast<int64_t>(sites.size());
      sites.push_back(check);
      kernelsMayFail |= check->getParentOfType<kernel::LaunchOp>() != nullptr;
    } else if (isa<scf::WhileOp>(op)) {
      kernelsMayFail |= loopsWatchRecord && op->getParentOfType<kernel::LaunchOp>();
    } else if (auto note = dyn_cast<kernel::NoteInlineOp>(op)) {
      kernels.try_emplace(note.getKernelAttr());
    } else if (auto launch = dyn_cast<kernel::LaunchOp>(op)) {
      kernels[launch.getKernelAttr()] = {launch, launch.getCaptures()};
    }
  });
}

bool Program::hasLaunches() const {
  return llvm::any_of(kernels, [](const auto &entry) { return entry.second.launch; });
}
