#include "compiler/analysis/Aliasing.h"

#include "compiler/analysis/Scopes.h"
#include "dialects/array/Array.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace dpex;

Value dpex::getBuffer(Value view) { return view.getDefiningOp<array::ViewOp>().getBuffer(); }

static SmallVector<Value, 2> getSources(Value value) {
  return llvm::map_to_vector<2>(getIncoming(value),
                                [](OpOperand *operand) { return operand->get(); });
}

static bool areChosenTogether(Value first, Value second) {
  auto firstSelect = first.getDefiningOp<arith::SelectOp>();
  auto secondSelect = second.getDefiningOp<arith::SelectOp>();
  if (firstSelect && secondSelect)
    return firstSelect.getCondition() == secondSelect.getCondition();
  return first.getDefiningOp() == second.getDefiningOp() &&
         first.getParentBlock() == second.getParentBlock();
}

static bool argumentsMayAlias(func::FuncOp function, Value first, Value second) {
  auto getGroup = [&](Value value) {
    return function.getArgAttr(cast<BlockArgument>(value).getArgNumber(), "array.alias");
  };
  return !getGroup(first) || !getGroup(second) || getGroup(first) == getGroup(second);
}

bool dpex::mayAlias(Value first, Value second) {
  // A pair met again adds no new way to alias, which is what makes this work on loops.
  SmallVector<std::pair<Value, Value>> pending = {{first, second}};
  llvm::SmallDenseSet<std::pair<Value, Value>> seen;
  while (!pending.empty()) {
    auto [older, newer] = pending.pop_back_val();
    if (older == newer)
      return true;
    if (!seen.insert({older, newer}).second)
      continue;
    bool together = areChosenTogether(older, newer);
    if (isDefinedBefore(newer, older))
      std::swap(older, newer);
    if (newer.getDefiningOp<array::AllocOp>())
      continue;
    auto function = dyn_cast<func::FuncOp>(newer.getParentRegion()->getParentOp());
    if (function && isa<BlockArgument>(newer)) {
      if (argumentsMayAlias(function, older, newer))
        return true;
      continue;
    }
    SmallVector<Value, 2> sources = getSources(newer);
    if (sources.empty())
      return true;
    SmallVector<Value, 2> partners =
        together ? getSources(older) : SmallVector<Value, 2>(sources.size(), older);
    for (auto [partner, source] : llvm::zip_equal(partners, sources))
      pending.emplace_back(partner, source);
  }
  return false;
}
