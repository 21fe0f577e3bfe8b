#include "compiler/analysis/Cost.h"

#include "compiler/analysis/Scopes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;

int64_t dpex::getOwnCost(Operation *op) {
  if (auto math = dyn_cast<kernel::MathOp>(op))
    return kernel::findMathFunction(math.getFunction())->cost;
  if (isa<arith::DivFOp>(op))
    return 4;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return 12;
  if (op->hasTrait<OpTrait::ConstantLike>() || op->hasTrait<OpTrait::IsTerminator>() ||
      isa<array::ViewOp, complex::CreateOp, complex::ReOp, complex::ImOp>(op))
    return 0;
  return op->getNumResults() == 1 && op->getResult(0).getType().isIndex() ? 0 : 1;
}

int64_t dpex::getCost(Block &block) {
  constexpr int64_t ceiling = int64_t{1} << 40;
  int64_t cost = 0;
  for (Operation &op : block) {
    cost += getOwnCost(&op);
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        cost += getCost(inner) * (isLoop(&op) ? typicalTripCount : 1);
  }
  return std::min(cost, ceiling);
}
