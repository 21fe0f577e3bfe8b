#include "compiler/transforms/GroupMemory.h"

#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace dpex;

static constexpr llvm::StringLiteral storage = "dpex.storage";
/// More than this for each item would not stay in registers.
static constexpr int64_t maxPrivateBytes = 1024;
static constexpr int64_t localAlignment = 16;

static bool isStoredAs(Operation *op, StringRef kind) {
  auto mark = op ? op->getAttrOfType<StringAttr>(storage) : nullptr;
  return mark && mark == kind;
}

bool dpex::isPrivate(Value buffer) { return isStoredAs(buffer.getDefiningOp(), "private"); }
bool dpex::isScratchOfGroup(array::AllocOp alloc) { return isStoredAs(alloc, "scratch"); }
bool dpex::isOfItem(array::AllocOp alloc) { return !alloc->hasAttr(storage); }

/// The map in `group` whose points the items share, and that holds `op`.
static array::MapOp getSharedMap(Operation *op, array::MapOp group) {
  array::MapOp found;
  for (; op != group; op = op->getParentOp())
    if (auto map = dyn_cast<array::MapOp>(op))
      found = map;
  return found && !found.getOrdered() ? found : nullptr;
}

/// The axes of a view that tell the items apart, if each keeps to its own part in every access.
static std::optional<SmallVector<unsigned>> findItemAxes(array::ViewOp view, array::MapOp group,
                                                         int64_t groupSize) {
  std::optional<SmallVector<unsigned>> agreed;
  for (Operation *user : view->getUsers()) {
    std::optional<Access> access = Access::of(user);
    array::MapOp map = getSharedMap(user, group);
    if (!access || !map || array::getConstantVolume(map.getSizes()).value_or(INT64_MAX) > groupSize)
      return std::nullopt;
    SmallVector<unsigned> axes;
    for (auto [index, size] : llvm::zip_equal(map.getIndices(), map.getSizes())) {
      axes.push_back(llvm::find(access->indices, index) - access->indices.begin());
      if (axes.back() == access->indices.size() ||
          getConstantIntValue(view.getSizes()[axes.back()]) != getConstantIntValue(size))
        return std::nullopt;
    }
    if (agreed && axes != *agreed)
      return std::nullopt;
    agreed = axes;
  }
  return agreed;
}

/// Shrinks the array to one item's part, if no item needs another's.
static bool privatise(array::AllocOp alloc, array::MapOp group, int64_t groupSize) {
  auto views = llvm::to_vector(
      llvm::make_filter_range(alloc->getUsers(), [](Operation *op) { return !op->use_empty(); }));
  if (!alloc.isOnlyViewed() || views.size() != 1)
    return false;
  auto view = cast<array::ViewOp>(views.front());
  std::optional<SmallVector<unsigned>> itemAxes = findItemAxes(view, group, groupSize);
  if (!itemAxes || !matchPattern(view.getOffset(), m_Zero()) ||
      !array::getConstantVolume(view.getSizes()))
    return false;

  SmallVector<int64_t> strides(view.getStrides().size());
  int64_t count = 1;
  for (unsigned axis = strides.size(); axis-- > 0;) {
    if (llvm::is_contained(*itemAxes, axis))
      continue;
    // A joined index may run past the size of its axis, so the part must keep its layout.
    int64_t size = getConstantIntValue(view.getSizes()[axis]).value_or(1);
    if (size != 1 && getConstantIntValue(view.getStrides()[axis]) != count)
      return false;
    strides[axis] = count;
    count *= size;
  }
  Type element = view.getType().getElementType();
  if (count * array::getElementBytes(element) > maxPrivateBytes)
    return false;

  ImplicitLocOpBuilder builder(alloc.getLoc(), alloc);
  alloc.setElementType(element);
  alloc.getSizesMutable().assign(constant(builder, count));
  for (auto [operand, stride] : llvm::zip_equal(view.getStridesMutable(), strides))
    operand.set(constant(builder, stride));
  return true;
}

void dpex::chooseGroupMemory(array::MapOp map, int64_t groupSize, int64_t localBytes) {
  SmallVector<array::AllocOp> allocs = getOutermost<array::AllocOp>(map);
  llvm::erase_if(
      allocs, [&](array::AllocOp alloc) { return alloc->getParentOfType<array::MapOp>() != map; });
  // What was meant for local memory gets it first.
  std::ranges::stable_partition(allocs, [](array::AllocOp alloc) { return alloc.getLocal(); });
  for (array::AllocOp alloc : allocs) {
    StringRef kind = "scratch";
    std::optional<int64_t> count = alloc.getConstantCount();
    auto bytes = static_cast<int64_t>(llvm::alignTo(
        count.value_or(0) * array::getElementBytes(alloc.getElementType()), localAlignment));
    if (privatise(alloc, map, groupSize)) {
      kind = "private";
    } else if (count && alloc.isOnlyViewed() && bytes <= localBytes) {
      kind = "local";
      localBytes -= bytes;
    }
    alloc->setAttr(storage, StringAttr::get(map.getContext(), kind));
  }
}

void dpex::reserveGroupMemory(Operation *root) {
  root->walk([](array::AllocOp alloc) {
    if (isPrivate(alloc) || isStoredAs(alloc, "local"))
      reserve(alloc, /*shared=*/!isPrivate(alloc));
  });
}
