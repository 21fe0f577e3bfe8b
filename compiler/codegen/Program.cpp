#include "compiler/codegen/Program.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace dpex;

Program::Program(func::FuncOp function) : function(function) {
  function.walk([&](Operation *op) {
    if (auto check = dyn_cast<kernel::CheckOp>(op)) {
      siteNumbers[check] = static_cast<int64_t>(sites.size());
      sites.push_back(check);
      kernelsMayFail |= check->getParentOfType<kernel::LaunchOp>() != nullptr;
    } else if (auto note = dyn_cast<kernel::NoteInlineOp>(op)) {
      kernels.try_emplace(note.getKernelAttr());
    } else if (auto launch = dyn_cast<kernel::LaunchOp>(op)) {
      llvm::SetVector<Value> used;
      getUsedValuesDefinedAbove(launch.getRegion(), used);
      if (launch.getStreams())
        used.insert(launch.getStreams());
      used.remove_if([](Value value) { return matchPattern(value, m_Constant()); });
      kernels[launch.getKernelAttr()] = {launch, llvm::to_vector(used)};
    }
  });
}

bool Program::hasLaunches() const {
  return llvm::any_of(kernels, [](const auto &entry) { return entry.second.launch; });
}
