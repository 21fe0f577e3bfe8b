// The grammars of filter strings and of ONEAPI_DEVICE_SELECTOR.

#include "core/Filter.h"
#include "core/Selector.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

using namespace dpex::runtime;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Candidate {
  std::string name;
  std::string backend;
  std::string type;
  std::vector<size_t> path;
};

/// The names of the devices that a selector leaves, on a machine that has some of everything.
std::string available(const std::string &text) {
  const std::vector<Candidate> machine{{"z0", "level_zero", "gpu", {0}},
                                       {"z0.0", "level_zero", "gpu", {0, 0}},
                                       {"z0.0.0", "level_zero", "gpu", {0, 0, 0}},
                                       {"z0.0.1", "level_zero", "gpu", {0, 0, 1}},
                                       {"z0.1", "level_zero", "gpu", {0, 1}},
                                       {"z1", "level_zero", "gpu", {1}},
                                       {"z1.0", "level_zero", "gpu", {1, 0}},
                                       {"gpu", "opencl", "gpu", {0}},
                                       {"cpu", "opencl", "cpu", {1}},
                                       {"fpga", "opencl", "accelerator", {2}}};
  Selector selector(text);
  std::string names;
  for (const Candidate &device : machine) {
    if (selector.whyExcluded(device.backend, device.type, device.path))
      continue;
    CHECK(selector.mayAccept(device.backend));
    names += (names.empty() ? "" : " ") + device.name;
  }
  return names;
}

} // namespace

TEST_CASE("each part of a filter may be left out") {
  auto [text, filter] = GENERATE(table<std::string, Filter>({
      {"level_zero:gpu:12", {"level_zero", "gpu", 12}},
      {"opencl:accelerator", {"opencl", "accelerator", std::nullopt}},
      {"cuda:1", {"cuda", "", 1}},
      {"gpu:0", {"", "gpu", 0}},
      {"hip", {"hip", "", std::nullopt}},
      {"cpu", {"", "cpu", std::nullopt}},
      {"3", {"", "", 3}},
  }));
  CAPTURE(text);
  CHECK(parseFilters(text) == std::vector{filter});
}

TEST_CASE("commas join filters") {
  CHECK(parseFilters("level_zero:gpu:1,host") ==
        std::vector<Filter>{{"level_zero", "gpu", 1}, {"host", "", std::nullopt}});
}

TEST_CASE("a malformed filter names the part at fault") {
  auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "a part is empty"},
      {"gpu,", "a part is empty"},
      {"opencl::0", "a part is empty"},
      {"gpu:opencl", "'opencl' is out of place"},
      {"gpu:0:1", "'1' is out of place"},
      {"opencl:*", "'*' is no backend"},
      {"cpu,levelzero", "'levelzero' is no backend"},
      {"gpu:+1", "'+1' is no backend"},
  }));
  CHECK_THROWS_WITH(parseFilters(text), ContainsSubstring(cause));
}

TEST_CASE("a selector leaves the devices that it accepts and does not discard") {
  auto [text, names] = GENERATE(table<std::string, std::string>({
      {"", "z0 z1 gpu cpu fpga"},
      {"*:*", "z0 z1 gpu cpu fpga"},
      {"opencl:*", "gpu cpu fpga"},
      {"OpenCL:CPU,Gpu", "gpu cpu"},
      {"*:fpga", "fpga"},
      {"opencl:gpu;level_zero:gpu", "z0 z1 gpu"},
      {"*:1", "z1 cpu"},
      {"opencl:0,2,7", "gpu fpga"},
      {"cuda:*;hip:0", ""},
      {"opencl:*;!opencl:0", "cpu fpga"},
      {"*:gpu;!opencl:*;!cuda:*", "z0 z1"},
      {"!*:cpu", "z0 z1 gpu fpga"},
      {"level_zero:0.1", "z0.1"},
      {"level_zero:0.*", "z0.0 z0.1"},
      {"level_zero:*,*.*", "z0 z0.0 z0.1 z1 z1.0"},
      {"level_zero:0.0.1", "z0.0.1"},
      {"*:*.*.*", "z0.0.0 z0.0.1"},
      {"*:*.*;!level_zero:0", "z1.0"},
      {"level_zero:*,*.*;!level_zero:0.*", "z0 z1 z1.0"},
  }));
  CAPTURE(text);
  CHECK(available(text) == names);
}

TEST_CASE("a selector tells which backends need not be loaded") {
  CHECK_FALSE(Selector("opencl:*").mayAccept("level_zero"));
  CHECK_FALSE(Selector("!level_zero:*").mayAccept("level_zero"));
  CHECK(Selector("!level_zero:0,gpu,*.*").mayAccept("level_zero"));
}

TEST_CASE("a selector says what excluded a device") {
  std::vector<size_t> whole{0};
  std::vector<size_t> part{0, 1};
  CHECK(Selector("*:*;!*:cpu").whyExcluded("opencl", "cpu", whole) ==
        "'!*:cpu' in ONEAPI_DEVICE_SELECTOR discards it");
  CHECK(Selector("*:gpu").whyExcluded("opencl", "cpu", whole) ==
        "ONEAPI_DEVICE_SELECTOR is '*:gpu', which does not accept it");
  CHECK(Selector("").whyExcluded("level_zero", "gpu", part) ==
        "a sub-device is available only if ONEAPI_DEVICE_SELECTOR names it");
}

TEST_CASE("a malformed selector names the cause") {
  auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"gpu", "'gpu' is not of the form backend:devices"},
      {"!", "'!' is not of the form backend:devices"},
      {"opencl:cpu:0", "is not of the form backend:devices"},
      {"opencl:*,level_zero:*", "Terms are joined by ';'"},
      {"opencl:*;", "one of its terms is empty"},
      {":gpu", "'' is no backend"},
      {"vulkan:*", "'vulkan' is no backend"},
      {"host:*", "The host is always available"},
      {"opencl:", "'' in 'opencl:' is no device"},
      {"opencl:tpu", "'tpu' in 'opencl:tpu' is no device"},
      {"opencl:-1", "is no device"},
      {"opencl:99999999999999999999999", "is no device"},
      {"level_zero:gpu.0", "is no device"},
      {"level_zero:0.", "is no device"},
      {"level_zero:0.0.0.0", "is no device"},
      {"level_zero:*.0", "has a number after a '*'"},
      {"!opencl:0;opencl:*", "'opencl:*' must come before the terms that start with '!'"},
  }));
  CHECK_THROWS_WITH(Selector(text), ContainsSubstring("ONEAPI_DEVICE_SELECTOR is '" + text) &&
                                        ContainsSubstring(cause));
}
