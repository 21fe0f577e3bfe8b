#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Loops.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;
using namespace dpex;

namespace {
/// What an iteration stores, and the next one loads.
struct Cell {
  Value view;
  /// Of the element that the first iteration loads.
  SmallVector<Value> indices;
  /// Its loads and stores, in order.
  SmallVector<Operation *> accesses;
  /// Whether it is another element in each iteration, as in `x[i] += x[i - 1]`.
  bool moves = false;
};
} // namespace

static std::optional<Cell> findCell(Symbolic &symbolic, scf::ForOp loop, const Access &store,
                                    ArrayRef<Access> accesses, const Assumptions &assumptions) {
  std::optional<Polynomial::Symbol> counter = symbolic.get(loop.getInductionVar()).getSymbol();
  if (!counter || isDefinedInside(store.view, loop))
    return std::nullopt;
  auto replaceCounter = [&](Symbolic::Polynomials element, const Polynomial &by) {
    for (Polynomial &index : element)
      index = index.substitute(*counter, by);
    return element;
  };
  Symbolic::Polynomials stored = symbolic.get(store.indices);
  Symbolic::Polynomials loaded =
      replaceCounter(stored, Polynomial::of(*counter) - symbolic.get(loop.getStep()));
  Symbolic::Polynomials first = replaceCounter(loaded, symbolic.get(loop.getLowerBound()));
  if (!llvm::all_of(first,
                    [&](const Polynomial &index) { return symbolic.isKnownBefore(index, loop); }))
    return std::nullopt;

  Cell cell{store.view, {}, {}, stored != loaded};
  Symbolic::Run one(loop), other(loop);
  SmallVector<Access> strangers;
  for (const Access &access : accesses) {
    bool isPlain = access.view == store.view && access.op->getParentOp() == loop &&
                   access.reads != access.writes;
    bool mayJoin =
        !cell.moves || access.op == store.op ||
        (access.reads && access.op->getParentOp() == loop && access.op->isBeforeInBlock(store.op));
    if (isPlain && mayJoin && symbolic.get(access.indices) == (access.reads ? loaded : stored))
      cell.accesses.push_back(access.op);
    else if (access.writes || !cell.moves)
      strangers.push_back(access);
  }
  for (Operation *own : cell.accesses)
    for (const Access &access : Effects(own).accesses)
      for (const Access &stranger : strangers)
        if (getOverlap(symbolic, {access, one}, {stranger, other}) != Overlap::Disjoint)
          return std::nullopt;
  // The first load moves before the loop, so no check may be what keeps it in range.
  if (!isa<array::LoadOp>(cell.accesses.front()) ||
      llvm::any_of(llvm::make_range(loop.getBody()->begin(), cell.accesses.front()->getIterator()),
                   [&](Operation &op) { return assumptions.mayFail(&op); }))
    return std::nullopt;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  for (const Polynomial &index : first)
    cell.indices.push_back(symbolic.build(builder, index));
  return cell;
}

static SmallVector<Cell> findCells(scf::ForOp loop, const Assumptions &assumptions) {
  Effects effects(loop);
  if (effects.isOpaque || containsLoop(loop))
    return {};
  Symbolic symbolic(loop);
  assumptions.teach(symbolic);
  SmallVector<Cell> cells;
  for (const Access &store : effects.accesses) {
    auto holdsStore = [&](const Cell &cell) { return llvm::is_contained(cell.accesses, store.op); };
    if (!isa<array::StoreOp>(store.op) || store.op->getParentOp() != loop ||
        llvm::any_of(cells, holdsStore))
      continue;
    if (std::optional<Cell> cell = findCell(symbolic, loop, store, effects.accesses, assumptions))
      cells.push_back(*cell);
  }
  return cells;
}

/// Control flow carries a complex number as its parts.
static SmallVector<Value> split(ImplicitLocOpBuilder &builder, Value number) {
  if (!isa<ComplexType>(number.getType()))
    return {number};
  return {builder.createOrFold<complex::ReOp>(number), builder.createOrFold<complex::ImOp>(number)};
}

static Value join(ImplicitLocOpBuilder &builder, ValueRange parts) {
  if (parts.size() == 1)
    return parts.front();
  return builder.create<complex::CreateOp>(ComplexType::get(parts[0].getType()), parts[0],
                                           parts[1]);
}

static scf::ForOp carry(scf::ForOp loop, const Cell &cell) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  SmallVector<Value> first = split(builder, builder.create<array::LoadOp>(cell.view, cell.indices));
  auto passThrough = [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
    builder.setInsertionPoint(cell.accesses.front());
    Value current = join(builder, carried);
    for (Operation *access : cell.accesses) {
      if (auto store = dyn_cast<array::StoreOp>(access))
        current = store.getValue();
      else
        access->getResult(0).replaceAllUsesWith(current);
    }
    builder.setInsertionPoint(loop.getBody()->getTerminator());
    return split(builder, current);
  };
  IRRewriter rewriter(builder);
  auto longer =
      cast<scf::ForOp>(loop.replaceWithAdditionalYields(
                               rewriter, first, /*replaceInitOperandUsesInLoop=*/false, passThrough)
                           .value_or(loop));
  for (Operation *access : ArrayRef(cell.accesses).drop_back(cell.moves ? 1 : 0))
    access->erase();
  builder.setInsertionPointAfter(longer);
  if (!cell.moves)
    builder.create<array::StoreOp>(join(builder, longer.getResults().take_back(first.size())),
                                   cell.view, cell.indices);
  return longer;
}

/// The elements of a loop that never runs may not exist.
static void guardAgainstEmpty(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value runs = builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, loop.getLowerBound(),
                                                   loop.getUpperBound());
  if (Symbolic(loop).decide(runs).value_or(false))
    return;
  auto branch = builder.create<scf::IfOp>(loop.getResultTypes(), runs, /*addThenBlock=*/true,
                                          /*addElseBlock=*/true);
  loop.replaceAllUsesWith(branch);
  builder.setInsertionPointToEnd(branch.elseBlock());
  builder.create<scf::YieldOp>(loop.getInitArgs());
  builder.setInsertionPointToEnd(branch.thenBlock());
  loop->moveBefore(builder.create<scf::YieldOp>(loop.getResults()));
}

scf::ForOp dpex::promoteElements(scf::ForOp loop, Assumptions &assumptions) {
  SmallVector<Cell> cells = findCells(loop, assumptions);
  if (cells.empty())
    return nullptr;
  if (scf::IfOp branch = assumptions.buildVersions())
    markCold(&branch.elseBlock()->front());
  guardAgainstEmpty(loop);
  for (const Cell &cell : cells)
    loop = carry(loop, cell);
  return loop;
}
