#include "compiler/analysis/Scopes.h"
#include "compiler/analysis/Symbolic.h"
#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

namespace dpex {
#define GEN_PASS_DEF_VERSIONLOOPS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;

namespace {

/// What the fast version of a loop assumes.
class Assumptions {
public:
  explicit Assumptions(Operation *loop) : loop(loop), builder(loop->getLoc(), loop) {}

  void gather(Block &block);
  void buildVersions();

private:
  bool assumeInRange(Symbolic &symbolic, array::IndexOp index);
  bool assumeNotStretched(array::StretchOp stretch);
  void requireNoOverflow(Symbolic &symbolic, const Polynomial &polynomial);
  void require(arith::CmpIPredicate predicate, Value left, Value right);

  Operation *loop;
  ImplicitLocOpBuilder builder;
  Value condition;
  /// The ops that are their first operand if the condition holds.
  SmallVector<Operation *> redundant;
};

} // namespace

void Assumptions::require(arith::CmpIPredicate predicate, Value left, Value right) {
  Value holds = builder.createOrFold<arith::CmpIOp>(predicate, left, right);
  condition = condition ? builder.createOrFold<arith::AndIOp>(condition, holds) : holds;
}

/// Keeps each term far enough below 2^63 for their sum. Python's ints can be that large.
void Assumptions::requireNoOverflow(Symbolic &symbolic, const Polynomial &polynomial) {
  constexpr int64_t bitsOfTerm = 56;
  for (const auto &[monomial, coefficient] : polynomial.getTerms()) {
    int64_t bits = bitsOfTerm;
    for (llvm::DynamicAPInt rest = abs(coefficient); rest > 1; rest /= 2)
      --bits;
    if (bits < 0)
      return require(arith::CmpIPredicate::ne, constant(builder, 0), constant(builder, 0));
    for (Polynomial::Symbol symbol : monomial) {
      int64_t limit = int64_t{1} << (bits / static_cast<int64_t>(monomial.size()));
      require(
          arith::CmpIPredicate::ule,
          builder.createOrFold<arith::AddIOp>(symbolic.getValue(symbol), constant(builder, limit)),
          constant(builder, 2 * limit));
    }
  }
}

bool Assumptions::assumeInRange(Symbolic &symbolic, array::IndexOp index) {
  // Each of these is negative if the index is in range.
  Polynomial position = symbolic.get(index.getIndex());
  Symbolic::Polynomials excesses = {-1 - position};
  if (!index.getUnchecked())
    excesses.push_back(position - symbolic.get(index.getSize()));

  Symbolic::Polynomials worst;
  for (const Polynomial &excess : excesses) {
    if (symbolic.isNonNegative(-1 - excess))
      continue;
    Symbolic::Polynomials bounds = symbolic.getUpperBounds(excess, loop);
    // An assumption that is sure to fail would cost the loop all the others.
    if (bounds.empty() || llvm::any_of(bounds, [&](const Polynomial &bound) {
          return symbolic.isNonNegative(bound);
        }))
      return false;
    worst.append(bounds);
  }
  for (const Polynomial &bound : worst) {
    requireNoOverflow(symbolic, bound);
    require(arith::CmpIPredicate::slt, symbolic.build(builder, bound), constant(builder, 0));
  }
  return true;
}

bool Assumptions::assumeNotStretched(array::StretchOp stretch) {
  if (isDefinedInside(stretch.getSize(), loop) || isDefinedInside(stretch.getExtent(), loop))
    return false;
  require(arith::CmpIPredicate::eq, stretch.getSize(), stretch.getExtent());
  return true;
}

void Assumptions::gather(Block &block) {
  std::optional<Symbolic> symbolic;
  for (Operation &op : block) {
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        gather(inner);
    auto index = dyn_cast<array::IndexOp>(op);
    auto stretch = dyn_cast<array::StretchOp>(op);
    if (index && !symbolic)
      symbolic.emplace(&block.front());
    if ((index && assumeInRange(*symbolic, index)) || (stretch && assumeNotStretched(stretch)))
      redundant.push_back(&op);
  }
}

void Assumptions::buildVersions() {
  if (condition) {
    auto branch = builder.create<scf::IfOp>(loop->getResultTypes(), condition,
                                            /*addThenBlock=*/true, /*addElseBlock=*/true);
    loop->replaceAllUsesWith(branch);
    builder.setInsertionPointToEnd(branch.elseBlock());
    Operation *general = builder.clone(*loop);
    general->walk([](array::MapOp map) { map.setCold(true); });
    builder.create<scf::YieldOp>(general->getResults());
    loop->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
    builder.setInsertionPointAfter(loop);
    builder.create<scf::YieldOp>(loop->getResults());
  }
  for (Operation *op : redundant) {
    op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    op->erase();
  }
}

static void versionInside(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation *inner : llvm::to_vector(llvm::make_pointer_range(region.getOps()))) {
      // Only the innermost of serial loops, so that the code does not double at each level.
      auto map = dyn_cast<array::MapOp>(inner);
      if (map && map.getCold())
        continue;
      bool versioned = map ? !contains<kernel::NoteInlineOp, kernel::LaunchOp>(inner)
                           : isa<scf::ForOp>(inner) && !containsLoop(inner);
      // Items might choose different versions, and so different barriers.
      if (versioned && !kernel::holdsBarrier(inner)) {
        Assumptions assumptions(inner);
        assumptions.gather(inner->getRegion(0).front());
        assumptions.buildVersions();
      }
      versionInside(inner);
    }
}

namespace {
struct VersionLoopsPass : dpex::impl::VersionLoopsBase<VersionLoopsPass> {
  void runOnOperation() override { versionInside(getOperation()); }
};
} // namespace
