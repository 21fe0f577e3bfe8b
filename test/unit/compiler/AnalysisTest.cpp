#include "compiler/Pipeline.h"
#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "dialects/array/Array.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

#include <catch2/catch_test_macros.hpp>

using namespace mlir;
using namespace dpex;

namespace {

/// A function of three buffers, of which the last two may overlap.
class Function {
public:
  explicit Function(const std::string &body) {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    module = parseSourceString<ModuleOp>(R"(
      func.func @f(%a: !array.buffer {array.alias = 0}, %b: !array.buffer {array.alias = 1},
                   %c: !array.buffer {array.alias = 1}, %raw: index, %k: index, %x: f64) {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %n = array.extent %raw
      )" + body + "\nreturn }",
                                         &context);
    REQUIRE(module);
  }

  template <typename Op>
  SmallVector<Op> getAll() {
    SmallVector<Op> ops;
    module->walk([&](Op op) { ops.push_back(op); });
    return ops;
  }

private:
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
};

} // namespace

/// Whether the buffers named by the two `kernel.retain` ops of `body` may alias.
static bool retainedMayAlias(const std::string &body) {
  Function function(body);
  SmallVector<Value> buffers;
  for (Operation *op : function.getAll<Operation *>())
    if (op->getName().getStringRef() == "kernel.retain")
      buffers.push_back(op->getOperand(0));
  REQUIRE(buffers.size() == 2);
  REQUIRE(mayAlias(buffers[0], buffers[1]) == mayAlias(buffers[1], buffers[0]));
  return mayAlias(buffers[0], buffers[1]);
}

static bool carriedMayAlias(const std::string &yielded) {
  return retainedMayAlias(R"(
    %last:2 = scf.for %t = %c0 to %n step %c1 iter_args(%p = %a, %q = %b)
        -> (!array.buffer, !array.buffer) {
      kernel.retain %p
      kernel.retain %q
      %new = array.alloc f64[%n]
      scf.yield )" + yielded +
                          " : !array.buffer, !array.buffer }");
}

TEST_CASE("arguments alias by group") {
  CHECK_FALSE(retainedMayAlias("kernel.retain %a kernel.retain %b"));
  CHECK(retainedMayAlias("kernel.retain %c kernel.retain %b"));
  CHECK_FALSE(retainedMayAlias("%new = array.alloc f64[] kernel.retain %a kernel.retain %new"));
}

TEST_CASE("buffers are followed through a loop in step") {
  CHECK_FALSE(carriedMayAlias("%q, %p"));
  CHECK_FALSE(carriedMayAlias("%new, %p"));
  CHECK(carriedMayAlias("%q, %q"));
  CHECK(carriedMayAlias("%new, %new"));
  CHECK(carriedMayAlias("%c, %q"));
}

/// The overlap of two stores to one matrix, from two iterations of one map.
static Overlap compare(const std::string &first, const std::string &second) {
  Function function(R"(
    %A = array.view %a[%c0] sizes(%n, %n) strides(%n, %c1) : <2, f64>
    array.map(%n) {
    ^bb0(%i: index):
      %next = arith.addi %i, %c1 : index
      %beyond = arith.addi %i, %n : index
      %even = arith.muli %i, %c2 : index
      %odd = arith.addi %even, %c1 : index
      %half = arith.divui %i, %c2 : index
      %scaled = arith.muli %i, %k : index
      scf.for %j = %c0 to %n step %c1 {
        %row = arith.muli %i, %n : index
        %flat = arith.addi %row, %j : index
        array.store %x, %A[)" +
                    first + R"(] : <2, f64>
        array.store %x, %A[)" +
                    second + R"(] : <2, f64>
      }
      array.yield
    })");
  array::MapOp map = function.getAll<array::MapOp>().front();
  Effects effects(map);
  Symbolic symbolic(map);
  Symbolic::Run one(map), other(map);
  return getOverlap(symbolic, {effects.accesses[0], one, map.getIndices()},
                    {effects.accesses[1], other, map.getIndices()});
}

TEST_CASE("accesses that never meet") {
  CHECK(compare("%c0, %i", "%c1, %i") == Overlap::Disjoint);
  CHECK(compare("%c0, %i", "%c0, %beyond") == Overlap::Disjoint);
  CHECK(compare("%c0, %even", "%c0, %odd") == Overlap::Disjoint);
}

TEST_CASE("accesses that meet only within an iteration") {
  CHECK(compare("%c0, %i", "%c0, %i") == Overlap::SameIteration);
  CHECK(compare("%k, %i", "%n, %i") == Overlap::SameIteration);
  CHECK(compare("%c0, %flat", "%c0, %flat") == Overlap::SameIteration);
}

TEST_CASE("accesses that may meet across iterations") {
  CHECK(compare("%c0, %i", "%c0, %next") == Overlap::Unknown);
  CHECK(compare("%i, %j", "%j, %i") == Overlap::Unknown);
  CHECK(compare("%c0, %half", "%c0, %half") == Overlap::Unknown);
  CHECK(compare("%c0, %scaled", "%c0, %scaled") == Overlap::Unknown);
  CHECK(compare("%c0, %j", "%c0, %j") == Overlap::Unknown);
}
