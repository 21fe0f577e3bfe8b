#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

#include "mlir/Transforms/RegionUtils.h"

namespace dpex {
#define GEN_PASS_DEF_PACKARGUMENTS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

static constexpr int64_t slotBytes = 8;

static void pack(kernel::LaunchOp launch, ArrayRef<Value> numbers) {
  ImplicitLocOpBuilder host(launch.getLoc(), launch);
  auto device = ImplicitLocOpBuilder::atBlockBegin(launch.getLoc(), launch.getBody());
  Value buffer = host.create<array::AllocOp>(host.getI64Type(), constant(host, numbers.size()));
  Value base = host.create<kernel::AddressOp>(buffer);
  // A queued kernel may still be using the memory that the pool has just handed out.
  host.create<kernel::WaitOp>();
  for (auto [position, number] : llvm::enumerate(numbers)) {
    Type type = number.getType();
    Value stored = number;
    if (type.isInteger(1))
      stored = host.create<arith::ExtUIOp>(host.getI8Type(), number);
    Value offset = constant(host, position * slotBytes / array::getElementBytes(stored.getType()));
    host.create<kernel::StoreOp>(stored, base, offset);

    Value loaded = device.create<kernel::LoadOp>(stored.getType(), base, offset);
    if (loaded.getType() != type)
      loaded = device.create<arith::TruncIOp>(type, loaded);
    replaceAllUsesInRegionWith(number, loaded, launch.getRegion());
  }
  host.setInsertionPointAfter(launch);
  host.create<kernel::ReleaseOp>(buffer);
}

namespace {
struct PackArgumentsPass : dpex::impl::PackArgumentsBase<PackArgumentsPass> {
  using PackArgumentsBase::PackArgumentsBase;

  void runOnOperation() override {
    getOperation().walk([&](kernel::LaunchOp launch) {
      SmallVector<Value> used = launch.getCaptures();
      if (used.size() <= maxArguments)
        return;
      llvm::erase_if(used, [](Value value) { return !value.getType().isIntOrIndexOrFloat(); });
      pack(launch, used);
    });
  }
};
} // namespace
