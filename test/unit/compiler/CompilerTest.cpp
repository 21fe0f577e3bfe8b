#include "compiler/Compiler.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace dpex;
using Catch::Matchers::ContainsSubstring;

static constexpr std::string_view fill = R"(
  func.func @fill(%buffer: !array.buffer, %n: index, %x: f64) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %view = array.view %buffer[%c0] sizes(%n) strides(%c1) : <1, f64>
    array.map(%n) {
    ^bb0(%i: index):
      array.store %x, %view[%i] : <1, f64>
      array.yield
    }
    return
  })";

static std::string getFailure(std::string_view source) {
  return std::get<CompileFailure>(compile(source, {})).text();
}

TEST_CASE("an artifact embeds its SPIR-V, and is the same each time") {
  Artifact artifact = std::get<Artifact>(compile(fill, {}));
  CHECK(artifact.spirv.starts_with("\x03\x02\x23\x07"));
  CHECK(artifact.object.find(artifact.spirv) != std::string::npos);
  CHECK_FALSE(artifact.mayFail);
  CHECK(artifact.object == std::get<Artifact>(compile(fill, {})).object);
}

TEST_CASE("a target that launches nothing gets no SPIR-V") {
  CompileOptions options;
  options.target.launches = false;
  CHECK(std::get<Artifact>(compile(fill, options)).spirv.empty());
}

TEST_CASE("bad input is a failure that names the cause") {
  CHECK_THAT(getFailure("func.func @f() { array.nothing }"), ContainsSubstring("array.nothing"));
  CHECK_THAT(getFailure(""), ContainsSubstring("expected one function"));
  CHECK_THAT(
      getFailure("func.func @f(%x: f64) -> f64 { %y = arith.remf %x, %x : f64 return %y : f64 }"),
      ContainsSubstring("'arith.remf' op has no translation"));
}
