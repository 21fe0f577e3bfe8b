#include "compiler/analysis/Dependence.h"

#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Scopes.h"
#include "dialects/array/Array.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace dpex;
using Kind = arith::AtomicRMWKind;

/// Each pair of accesses is a query.
static constexpr size_t maxPairs = 4096;

bool dpex::areIterationsApart(Symbolic &symbolic, Operation *loop, ArrayRef<Access> accesses,
                              function_ref<ValueRange(const Access &)> getIteration) {
  auto shared = llvm::to_vector(llvm::make_filter_range(accesses, [&](const Access &access) {
    Value buffer = getBuffer(access.view);
    return !buffer.getDefiningOp<array::AllocOp>() || !isDefinedInside(buffer, loop);
  }));
  if (llvm::count_if(shared, std::mem_fn(&Access::writes)) * shared.size() > maxPairs)
    return false;
  Symbolic::Run one(loop), other(loop);
  for (const Access &write : shared)
    for (const Access &access : shared)
      if (write.writes && getOverlap(symbolic, {write, one, getIteration(write)},
                                     {access, other, getIteration(access)}) == Overlap::Unknown)
        return false;
  return true;
}

bool dpex::walksArray(scf::ForOp loop) {
  Symbolic symbolic(loop);
  Symbolic::Run run(loop);
  std::optional<Polynomial::Symbol> counter = symbolic.get(loop.getInductionVar(), run).getSymbol();
  auto moves = [&](Value index) {
    return counter && symbolic.get(index, run).getCoefficient(*counter).value_or(0) != 0;
  };
  return llvm::any_of(Effects(loop).accesses, [&](const Access &access) {
    auto branch = access.op->getParentOfType<scf::IfOp>();
    return !(branch && loop->isAncestor(branch)) && llvm::any_of(access.indices, moves);
  });
}

bool dpex::canRepeat(Operation *op, const Effects &effects) {
  if (auto load = dyn_cast<array::LoadOp>(op))
    return !effects.mayWrite(load.getView());
  auto index = dyn_cast<array::IndexOp>(op);
  return index ? index.getUnchecked() : isPure(op) && op->getNumRegions() == 0;
}

static std::optional<Kind> getKind(OpOperand &total, bool reassociate) {
  bool isLeft = total.getOperandNumber() == 0;
  auto when = [](bool holds, Kind kind) { return holds ? std::optional(kind) : std::nullopt; };
  return llvm::TypeSwitch<Operation *, std::optional<Kind>>(total.getOwner())
      .Case([](arith::AddIOp) { return Kind::addi; })
      .Case([&](arith::SubIOp) { return when(isLeft, Kind::addi); })
      .Case([](arith::MulIOp) { return Kind::muli; })
      .Case([](arith::AndIOp) { return Kind::andi; })
      .Case([](arith::OrIOp) { return Kind::ori; })
      .Case([](arith::MaxSIOp) { return Kind::maxs; })
      .Case([](arith::MinSIOp) { return Kind::mins; })
      .Case([](arith::MaxUIOp) { return Kind::maxu; })
      .Case([](arith::MinUIOp) { return Kind::minu; })
      .Case([&](arith::AddFOp) { return when(reassociate, Kind::addf); })
      .Case([&](arith::SubFOp) { return when(reassociate && isLeft, Kind::addf); })
      .Case([&](arith::MulFOp) { return when(reassociate, Kind::mulf); })
      .Default(std::optional<Kind>());
}

/// What control flow or a select makes of the value in `use`, if it only passes it on.
static SmallVector<Value, 2> getOutgoing(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<arith::SelectOp>(user) && use.getOperandNumber() != 0)
    return {user->getResult(0)};
  if (auto loop = dyn_cast<scf::ForOp>(user); loop && loop.getTiedLoopResult(&use))
    return {loop.getTiedLoopRegionIterArg(&use), loop.getTiedLoopResult(&use)};
  if (isa<scf::YieldOp>(user) && isa<scf::IfOp, scf::ForOp>(user->getParentOp()))
    return {user->getParentOp()->getResult(use.getOperandNumber())};
  return {};
}

std::optional<Kind> dpex::findAccumulation(scf::ForOp loop, unsigned position, bool reassociate) {
  OpOperand &last = loop.getBody()->getTerminator()->getOpOperand(position);
  std::optional<Kind> kind;
  llvm::SetVector<Value> totals;
  totals.insert(loop.getRegionIterArg(position));
  for (size_t next = 0; next < totals.size(); ++next)
    for (OpOperand &use : totals[next].getUses()) {
      if (use.getOwner() == last.getOwner()) {
        if (&use != &last)
          return std::nullopt;
      } else if (SmallVector<Value, 2> passed = getOutgoing(use); !passed.empty()) {
        totals.insert(passed.begin(), passed.end());
      } else {
        std::optional<Kind> own = getKind(use, reassociate);
        if (!own || (kind && kind != own))
          return std::nullopt;
        kind = own;
        totals.insert(use.getOwner()->getResult(0));
      }
    }

  // On each path, the total must go in exactly once.
  auto isTotal = [&](Value value) { return totals.contains(value); };
  for (Value total : totals.getArrayRef().drop_front()) {
    SmallVector<OpOperand *, 2> incoming = getIncoming(total);
    if (incoming.empty()
            ? llvm::count_if(total.getDefiningOp()->getOperands(), isTotal) != 1
            : !llvm::all_of(incoming, [&](OpOperand *in) { return isTotal(in->get()); }))
      return std::nullopt;
  }
  return isTotal(last.get()) ? kind : std::nullopt;
}
