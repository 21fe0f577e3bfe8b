#include "dpex/runtime/Routines.h"

#include "Harness.h"
#include "dpex/runtime/Error.h"
#include "routines/Fortran.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <array>
#include <numeric>
#include <string>
#include <vector>

using namespace dpex::runtime;
using namespace dpex::runtime::test;
using Catch::Matchers::ContainsSubstring;

namespace {

using Numbers = std::vector<double>;
using Strides = std::array<int64_t, 2>;

struct Slots : std::vector<DpexSlot> {
  using vector::vector;

  Slots &view(const double *data, std::initializer_list<int64_t> sizesAndStrides) {
    push_back(slot(data));
    insert(end(), sizesAndStrides.begin(), sizesAndStrides.end());
    return *this;
  }
};

DpexStatus callRoutine(DpexCall *call, const char *name, const char *text, const Slots &slots) {
  int64_t result = 0;
  return call->services->callRoutine(call, name, text, slots.data(), &result);
}

} // namespace

TEST_CASE("matmul takes any strides and any inner size") {
  auto layouts = [] {
    return Catch::Generators::values<Strides>({{9, 1}, {1, 9}, {20, 2}, {-9, 1}, {0, 1}, {1, 1}});
  };
  Strides left = GENERATE_REF(layouts());
  Strides right = GENERATE_REF(layouts());
  int64_t inner = GENERATE(0, 1, 7);
  int64_t columns = GENERATE(1, 5, 6);
  constexpr int64_t rows = 5;
  Numbers memory(400);
  std::iota(memory.begin(), memory.end(), -200);
  const double *middle = &memory[150];

  Numbers expected(rows * columns);
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j)
      for (int64_t k = 0; k < inner; ++k)
        expected[(i * columns) + j] +=
            middle[(i * left[0]) + (k * left[1])] * middle[(k * right[0]) + (j * right[1])];

  Numbers product(rows * columns, -1);
  Slots slots{0, 1, 1, 1};
  slots.view(middle, {rows, inner, left[0], left[1]})
      .view(middle, {inner, columns, right[0], right[1]})
      .view(product.data(), {rows, columns, columns, 1});
  CHECK(runRoutine("matmul", "d", slots.data()) == 0);
  CHECK(product == expected);
}

TEST_CASE("solve runs over a stack, and reports a singular matrix") {
  Numbers a{2, 0, 0, 4, 0, 1, 2, 0};
  Numbers b{2, 8};
  Numbers x(4);
  Slots slots{1};
  slots.view(a.data(), {2, 2, 2, 4, 2, 1})
      .view(b.data(), {2, 2, 1, 0, 1, 1})
      .view(x.data(), {2, 2, 1, 2, 1, 1});
  CHECK(runRoutine("solve", "d", slots.data()) == 0);
  CHECK(x == Numbers{1, 2, 4, 2});
  a[5] = 0;
  CHECK(runRoutine("solve", "d", slots.data()) > 0);
}

TEST_CASE("a missing BLAS is an error that says where it was sought") {
  std::array<std::string, 2> libraries{"libnothing.so", "libm.so.6"};
  CHECK_THROWS_WITH(routines::Subroutine("dgemm", libraries),
                    ContainsSubstring("dgemm") && ContainsSubstring("libnothing.so, libm.so.6"));
}

TEST_CASE_METHOD(FakeDevice, "a routine's error reaches the caller, not compiled code") {
  auto failWith = [&](const char *name) {
    Call call(module, device);
    run(call, [&](DpexCall *call) { return callRoutine(call, name, "d", {0}); });
  };
  CHECK_THROWS_WITH(failWith("transmute"), ContainsSubstring("no routine 'transmute'"));
  CHECK_THROWS_WITH(failWith("print"), ContainsSubstring("needs a caller in Python"));
}

TEST_CASE_METHOD(FakeDevice, "print goes to the call's printer") {
  std::string printed;
  Call call(module, device, nullptr,
            [&](std::string_view, const char *text, const DpexSlot *arguments) {
              printed = text + std::to_string(arguments[0]);
              return 0;
            });
  run(call, [](DpexCall *call) { return callRoutine(call, "print", "n = ", {7}); });
  CHECK(printed == "n = 7");
}
