#include "compiler/analysis/Prelude.h"

#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"

using namespace mlir;
using namespace dpex;

std::optional<SmallVector<Operation *>> dpex::getPrelude(array::MapOp map, Operation *op) {
  llvm::SetVector<Value> needed = getInputSlice(op, map);

  SmallVector<Operation *> prelude;
  SmallVector<Access> reads = Effects(op).accesses, writes;
  for (Operation &earlier : llvm::make_range(map.getBody()->begin(), op->getIterator())) {
    Effects effects(&earlier);
    if (effects.isOpaque || !effects.exceptions.empty())
      return std::nullopt;
    if (llvm::none_of(earlier.getResults(),
                      [&](Value result) { return needed.contains(result); })) {
      llvm::copy_if(effects.accesses, std::back_inserter(writes), std::mem_fn(&Access::writes));
      continue;
    }
    if (earlier.getNumRegions() != 0 || isa<array::AllocOp>(earlier))
      return std::nullopt;
    reads.append(effects.accesses);
    prelude.push_back(&earlier);
  }
  for (const Access &write : writes)
    for (const Access &read : reads)
      if (mayAlias(getBuffer(write.view), getBuffer(read.view)))
        return std::nullopt;
  return prelude;
}

bool dpex::isSeparableReduction(array::MapOp map, array::MapOp inner) {
  Effects effects(inner);
  auto isInvariant = [&](Value value) { return !isDefinedInside(value, map); };
  return inner.getNumResults() != 0 && !inner.getOrdered() && !effects.isOpaque &&
         effects.exceptions.empty() && !effects.writes() &&
         llvm::all_of(inner->getOperands(), isInvariant) && getPrelude(map, inner);
}
