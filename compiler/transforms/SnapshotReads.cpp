#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Fusion.h"
#include "compiler/transforms/Notes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace dpex;

static bool isBroadcast(array::MapOp map, Operation *load) {
  llvm::SetVector<Value> slice = getInputSlice(load, map);
  auto isUsed = [&](Value index) { return slice.contains(index); };
  return load->getParentOp() == map && llvm::any_of(map.getIndices(), isUsed) &&
         !llvm::all_of(map.getIndices(), isUsed) && llvm::all_of(slice, [](Value value) {
           Operation *op = value.getDefiningOp();
           return !op || (isPure(op) && op->getNumRegions() == 0);
         });
}

static void snapshot(array::MapOp map, array::LoadOp load) {
  ImplicitLocOpBuilder builder(load.getLoc(), map);
  llvm::SetVector<Value> slice = getInputSlice(load, map);
  SmallVector<Value> indices, sizes;
  // An empty map reads nothing, and what it would have read may not exist.
  Value runs = constant(builder, 1);
  for (auto [index, size] : llvm::zip_equal(map.getIndices(), map.getSizes())) {
    if (slice.contains(index)) {
      indices.push_back(index);
      sizes.push_back(size);
    } else {
      runs = minimum(builder, runs, size);
    }
  }
  Value copy = allocateArray(builder, load.getType(), sizes);

  sizes.front() = multiply(builder, sizes.front(), runs);
  array::MapOp copying = startMap(builder, sizes);
  IRMapping mapping;
  mapping.map(indices, copying.getIndices());
  cloneWithInputs(builder, load, mapping);
  builder.create<array::StoreOp>(mapping.lookup(load.getResult()), copy, copying.getIndices());
  load.getViewMutable().assign(copy);
  load.getIndicesMutable().assign(indices);
  copy.getDefiningOp<array::ViewOp>().getBuffer().getDefiningOp()->setAttr(
      notes::reason,
      builder.getStringAttr("it is a row or a column of an array that is overwritten"));
}

bool dpex::snapshotReads(array::MapOp map, ArrayRef<Operation *> loads) {
  if (!llvm::all_of(loads, [&](Operation *load) { return isBroadcast(map, load); }))
    return false;
  for (Operation *load : loads)
    snapshot(map, cast<array::LoadOp>(load));
  return true;
}
