#include "compiler/analysis/Overlap.h"

#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Scopes.h"
#include "dialects/kernel/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace dpex;

std::optional<Access> Access::of(Operation *op) {
  if (auto load = dyn_cast<array::LoadOp>(op))
    return Access{op, load.getView(), load.getIndices(), true, false};
  if (auto store = dyn_cast<array::StoreOp>(op))
    return Access{op, store.getView(), store.getIndices(), false, true};
  if (auto update = dyn_cast<array::UpdateOp>(op))
    return Access{op, update.getView(), update.getIndices(), true, true};
  return std::nullopt;
}

OperandRange Access::getStrides() const { return view.getDefiningOp<array::ViewOp>().getStrides(); }

bool Access::followsUnitStride(Value index, Operation *scope) const {
  return llvm::any_of(llvm::zip_equal(indices, getStrides()), [&](auto axis) {
    return matchPattern(std::get<1>(axis), m_One()) &&
           getSlice(std::get<0>(axis), scope).contains(index);
  });
}

bool Access::dependsOn(Value index, Operation *scope) const {
  return llvm::any_of(indices, [&](Value own) { return getSlice(own, scope).contains(index); });
}

bool Effects::writes() const { return llvm::any_of(accesses, std::mem_fn(&Access::writes)); }

bool Effects::mayWrite(Value view) const {
  return llvm::any_of(accesses, [&](const Access &access) {
    return access.writes && mayAlias(getBuffer(access.view), getBuffer(view));
  });
}

Effects::Effects(Operation *root) {
  root->walk([&](Operation *op) {
    if (std::optional<Access> access = Access::of(op)) {
      accesses.push_back(*access);
      auto update = dyn_cast<array::UpdateOp>(op);
      isOpaque |= update && update.getFenced();
    } else if (auto check = dyn_cast<kernel::CheckOp>(op)) {
      exceptions.insert(check.getException());
    } else if (auto index = dyn_cast<array::IndexOp>(op)) {
      if (!index.getUnchecked())
        exceptions.insert("IndexError");
    } else if (isa<scf::WhileOp>(op)) {
      isUnbounded = true;
    } else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() && !isa<array::AllocOp>(op) &&
               !isMemoryEffectFree(op)) {
      isOpaque = true;
    }
  });
}

/// Whether some number divides every coefficient but the constant, as for `a[::2]` and `a[1::2]`.
static bool missesByParity(const Polynomial &difference) {
  llvm::DynamicAPInt divisor(0), constant(0);
  for (const auto &[monomial, coefficient] : difference.getTerms()) {
    if (monomial.empty())
      constant = coefficient;
    else
      divisor = gcd(divisor, abs(coefficient));
  }
  return divisor > 1 && constant % divisor != 0;
}

/// Whether the differences can all be zero only if the two symbols are equal.
static bool forceEqual(Prover &prover, ArrayRef<Polynomial> differences, Polynomial::Symbol first,
                       Polynomial::Symbol second) {
  Polynomial gap = Polynomial::of(prover.addSymbol({{1}, {}, {}}));
  auto rulesOut = [&](Polynomial::Symbol greater, Polynomial::Symbol lesser) {
    return llvm::any_of(differences, [&](const Polynomial &difference) {
      return difference.getCoefficient(first).value_or(0) != 0 &&
             prover.isNonZero(difference.substitute(greater, Polynomial::of(lesser) + gap));
    });
  };
  return rulesOut(first, second) && rulesOut(second, first);
}

Overlap dpex::getOverlap(Symbolic &symbolic, const Instance &first, const Instance &second) {
  if (first.access.view != second.access.view)
    return mayAlias(getBuffer(first.access.view), getBuffer(second.access.view))
               ? Overlap::Unknown
               : Overlap::Disjoint;
  // A view made inside a loop is another view in each iteration.
  for (const Symbolic::Run *run : {&first.run, &second.run})
    if (&first.run != &second.run && run->scope && isDefinedInside(first.access.view, run->scope))
      return Overlap::Unknown;

  Symbolic::Polynomials differences;
  for (auto [left, right] : llvm::zip_equal(first.access.indices, second.access.indices))
    differences.push_back(symbolic.get(left, first.run) - symbolic.get(right, second.run));
  Prover &prover = symbolic.getProver();
  for (const Polynomial &difference : differences)
    if (missesByParity(difference) || prover.isNonZero(difference))
      return Overlap::Disjoint;
  if (first.iteration.empty())
    return Overlap::Unknown;

  for (auto [left, right] : llvm::zip_equal(first.iteration, second.iteration)) {
    std::optional<Polynomial::Symbol> one = symbolic.get(left, first.run).getSymbol();
    std::optional<Polynomial::Symbol> other = symbolic.get(right, second.run).getSymbol();
    if (!one || !other || !forceEqual(prover, differences, *one, *other))
      return Overlap::Unknown;
    for (Polynomial &difference : differences)
      difference = difference.substitute(*one, Polynomial::of(*other));
  }
  return Overlap::SameIteration;
}
