// Each parser takes damaged input, and either reads it rightly or refuses it with its own error.

#include "Mutator.h"
#include "core/Filter.h"
#include "core/Selector.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Library.h"
#include "dpex/runtime/Settings.h"

#include <catch2/catch_test_macros.hpp>

#include <array>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iterator>

using namespace dpex::runtime;
using namespace dpex::runtime::test;

namespace {

/// `read` tells if it took the text. Both outcomes must be common, or little has been tried.
void mutate(std::vector<std::string> samples,
            const std::function<bool(const std::string &)> &read) {
  for (const std::string &sample : samples)
    REQUIRE(read(sample));
  Mutator mutator(std::move(samples));
  long count = mutationCount(), taken = 0;
  for (long k = 0; k < count; ++k) {
    std::string text = mutator.next();
    CAPTURE(k, text);
    taken += read(text);
  }
  CHECK(taken > count / 100);
  CHECK(taken < count - (count / 100));
}

bool succeeds(Error::Kind kind, std::string_view refusal, const std::function<void()> &work) {
  try {
    work();
    return true;
  } catch (const Error &error) {
    CAPTURE(error.what());
    REQUIRE(error.kind == kind);
    REQUIRE(std::string_view(error.what()).starts_with(refusal));
    return false;
  }
}

std::string spell(const std::vector<Filter> &filters) {
  std::string text;
  for (const Filter &filter : filters) {
    for (const std::string &part :
         {filter.backend, filter.type, filter.number ? std::to_string(*filter.number) : ""})
      text += part.empty() ? "" : part + ":";
    text.back() = ',';
  }
  return text.substr(0, text.size() - 1);
}

/// Calls index by these without a check.
void requireSound(const Overload &overload) {
  size_t parameters = overload.prototype.parameters.size();
  for (size_t k : overload.exactScalars)
    REQUIRE(k < parameters);
  for (const Variant &variant : overload.variants) {
    REQUIRE(variant.code != nullptr);
    for (size_t k : variant.written)
      REQUIRE(k < parameters);
    for (const Constant &constant : variant.constants) {
      REQUIRE(constant.type.element != nullptr);
      for (int64_t extent : constant.shape)
        REQUIRE(extent >= 0);
    }
  }
}

} // namespace

TEST_CASE("a damaged filter is refused, or means what it says", "[.mutations]") {
  mutate({"level_zero:gpu:12", "opencl:cpu,host", "cuda:1,accelerator:0", "3"}, [](auto &text) {
    return succeeds(Error::Kind::Device, "'", [&] {
      std::vector<Filter> filters = parseFilters(text);
      REQUIRE(parseFilters(spell(filters)) == filters);
    });
  });
}

TEST_CASE("a damaged selector is refused, or agrees with itself", "[.mutations]") {
  mutate(
      {"*:*", "opencl:0,2;level_zero:*.*;!cuda:gpu", "!*:cpu", "Level_Zero:0.1.*"}, [](auto &text) {
        return succeeds(Error::Kind::Device, "ONEAPI_DEVICE_SELECTOR is '", [&] {
          Selector selector(text);
          for (const char *backend : {"opencl", "level_zero", "cuda"})
            for (const std::vector<size_t> &path : {std::vector<size_t>{0}, {0, 1}, {0, 1, 2}})
              REQUIRE((selector.whyExcluded(backend, "gpu", path) || selector.mayAccept(backend)));
        });
      });
}

TEST_CASE("a damaged prototype is refused, or reads back from its own text", "[.mutations]") {
  mutate({"(float64[:, ::1], int64) -> (complex64, uint8[::1, :])", "boolean[()](void, int8)",
          "void(float16[:])", "() -> ()"},
         [](auto &text) {
           std::optional<Prototype> prototype = Prototype::parse(text);
           if (prototype)
             REQUIRE(Prototype::parse(prototype->text()).value().text() == prototype->text());
           return prototype.has_value();
         });
}

TEST_CASE("a damaged manifest is refused, or names only what there is", "[.mutations]") {
  static const DpexModule code{};
  static const std::array<const void *, 2> addresses{&code, &code};
  mutate({"function f(float64[:], int64) -> (float64[:], int64)\npython {}\nexact-scalars 1\n"
          "refusal No.\nvariant 0\nneeds cpu group-size=64\nwritten 0\nnumpy-scalars 1\nmay-fail\n"
          "constant 1 int8[:,::1] 2 3\nresults argument=0 value=1=2\ntree []\n",
          "function g() -> (int8[:], int8[:])\nvariant 1\nresults slots same=0\n"},
         [](auto &text) {
           return succeeds(Error::Kind::Module, "the module is damaged: its manifest says '", [&] {
             DpexLibrary library{{1, 1}, text.c_str(), addresses.data(), addresses.size()};
             for (const Overload &overload : readManifest(library))
               requireSound(overload);
           });
         });
}

TEST_CASE("a damaged setting is refused by its name", "[.mutations]") {
  for (std::string name : {"DPEX_NUM_THREADS", "DPEX_SCHEDULE", "DPEX_OFFLOAD", "DPEX_FUSION"}) {
    const char *found = std::getenv(name.c_str());
    std::string before = found ? found : "";
    std::string sample = name == "DPEX_NUM_THREADS" ? "12" : name == "DPEX_FUSION" ? "1" : "auto";
    mutate({sample}, [&](auto &text) {
      setenv(name.c_str(), text.c_str(), 1);
      return succeeds(Error::Kind::Setting, name + " is '", [] {
        readSettings();
        REQUIRE(readThreadCount().value_or(1) > 0);
      });
    });
    setenv(name.c_str(), before.c_str(), 1);
  }
}

TEST_CASE("a damaged module is refused, or is whole where it matters", "[.mutations]") {
  std::ifstream stream(DPEX_TEST_MODULE, std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(stream), {});
  std::string_view manifest = openLibrary(whole, "m.so").manifest;
  Mutator mutator({whole});
  long count = mutationCount(), opened = 0;
  // What opens stays mapped, and a process has only so many mappings.
  for (long k = 0; k < count && opened < 4000; ++k) {
    // The headers and the loader's tables come first, and are where damage is worst.
    size_t start = mutator.below(k % 2 == 0 ? 1024 : whole.size());
    size_t length = std::min(k % 3 == 0 ? 1 + mutator.below(600) : 1, whole.size() - start);
    std::string damaged = whole;
    damaged.replace(start, length, length,
                    static_cast<char>(mutator.below(2) * mutator.below(256)));
    CAPTURE(k, start, length);
    opened += succeeds(Error::Kind::Module, "m.so ", [&] {
      const DpexLibrary &library = openLibrary(damaged, "m.so");
      REQUIRE(library.manifest == manifest);
      REQUIRE(overloadsOf(library).at(0).variants.at(0).code->entry != nullptr);
    });
  }
  CHECK(opened < count / 2);
}
