#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/transforms/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

namespace dpex {
#define GEN_PASS_DEF_FORWARDSTORES
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

namespace {

/// Walks one block, and remembers the last stores.
class Forwarder {
public:
  explicit Forwarder(Block &block) : block(block) {}

  void run();

private:
  struct Stored {
    Access access;
    Value value;
    /// Whether something may have read it from memory.
    bool isSeen = false;
  };

  void visit(Operation *op);
  void passBy(const Access &access, Operation *scope);
  Stored *findSameElement(const Access &access);
  Symbolic &getSymbolic() { return symbolic ? *symbolic : symbolic.emplace(&block.front()); }

  static constexpr size_t maxRemembered = 64;

  Block &block;
  std::optional<Symbolic> symbolic;
  SmallVector<Stored> stores;
  SmallVector<Operation *> dead;
};

} // namespace

Forwarder::Stored *Forwarder::findSameElement(const Access &access) {
  Stored *found = llvm::find_if(stores, [&](const Stored &stored) {
    return stored.access.view == access.view &&
           getSymbolic().get(stored.access.indices) == getSymbolic().get(access.indices);
  });
  return found == stores.end() ? nullptr : found;
}

void Forwarder::passBy(const Access &access, Operation *scope) {
  Symbolic::Run here, inside(scope);
  auto overlaps = [&](const Stored &stored) {
    return mayAlias(getBuffer(stored.access.view), getBuffer(access.view)) &&
           getOverlap(getSymbolic(), {stored.access, here}, {access, inside}) != Overlap::Disjoint;
  };
  if (access.writes) {
    llvm::erase_if(stores, overlaps);
    return;
  }
  for (Stored &stored : stores)
    stored.isSeen = stored.isSeen || overlaps(stored);
}

void Forwarder::visit(Operation *op) {
  Effects effects(op);
  if (effects.isOpaque)
    stores.clear();
  auto store = dyn_cast<array::StoreOp>(op);
  Stored *same =
      store || isa<array::LoadOp>(op) ? findSameElement(effects.accesses.front()) : nullptr;
  if (same && !store) {
    op->getResult(0).replaceAllUsesWith(same->value);
    dead.push_back(op);
    return;
  }
  if (same && !same->isSeen)
    dead.push_back(same->access.op);
  for (const Access &access : effects.accesses)
    passBy(access, op);
  if (store) {
    if (stores.size() == maxRemembered)
      stores.erase(stores.begin());
    stores.push_back({effects.accesses.front(), store.getValue()});
  }
}

void Forwarder::run() {
  for (Operation &op : block)
    visit(&op);
  for (Operation *op : dead)
    op->erase();
}

/// Erases the stores to a buffer that nothing else uses, and returns whether there were any.
static bool dropIfNeverRead(array::AllocOp alloc) {
  SmallVector<Operation *> stores;
  for (Operation *view : alloc->getUsers()) {
    if (!isa<array::ViewOp>(view) || !llvm::all_of(view->getUsers(), llvm::IsaPred<array::StoreOp>))
      return false;
    llvm::append_range(stores, view->getUsers());
  }
  for (Operation *store : stores)
    store->erase();
  return !stores.empty();
}

namespace {
struct ForwardStoresPass : dpex::impl::ForwardStoresBase<ForwardStoresPass> {
  void runOnOperation() override {
    getOperation().walk([&](Block *block) {
      if (!block->getOps<array::StoreOp>().empty())
        Forwarder(*block).run();
    });
    // The loads that fed a dropped store go too, which may leave another buffer unread.
    IRRewriter rewriter(&getContext());
    for (bool dropped = true; dropped;) {
      (void)runRegionDCE(rewriter, getOperation().getBody());
      SmallVector<array::AllocOp> allocs;
      getOperation().walk([&](array::AllocOp alloc) { allocs.push_back(alloc); });
      dropped = llvm::count_if(allocs, dropIfNeverRead) != 0;
    }
  }
};
} // namespace
