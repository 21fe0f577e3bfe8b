// The C API on a stored module, where the sanitizers see it. test_modules.py has a real C caller.

#include "dpex/dpex.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <array>
#include <atomic>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr DLDataType float64{kDLFloat, 64, 1};

/// Gives the status of `shift`, which computes `x * by + 3` and its sum.
int shift(const DLTensor &x, double by, DLManagedTensor *&out, double &total) {
  const DpexLibrary *library = nullptr;
  if (int status = dpex_open(DPEX_TEST_MODULE, &library))
    return status;
  std::array<const void *, 2> arguments{&x, &by};
  std::array<void *, 2> results{static_cast<void *>(&out), &total};
  return dpex_call(library, "shift(float64[:], float64) -> (float64[:], float64)", arguments.data(),
                   results.data());
}

/// Makes a call that works, or else one that raises, and tells if all was as it should be.
bool callRightly(int64_t size, double by) {
  std::vector<double> ones(size, 1);
  DLTensor x{ones.data(), {kDLCPU, 0}, 1, float64, &size, nullptr, 0};
  DLManagedTensor *out = nullptr;
  double total = 0;
  int status = shift(x, by, out, total);
  if (size == 0)
    return status == DPEX_RAISED && !out && std::string(dpex_error_class()) == "IndexError";
  if (status != DPEX_OK)
    return false;
  bool isCopied = dpex_copy(&x, &out->dl_tensor) == DPEX_OK;
  out->deleter(out);
  return isCopied && ones.back() == by + 3 && total == (by + 3) * static_cast<double>(size);
}

} // namespace

TEST_CASE("threads open and call a module at once, and each has its own errors") {
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int number = 0; number < 8; ++number)
      threads.emplace_back([&wrong, number] {
        // The last size is enough for a launch to pay.
        for (int64_t size : {5, 0, 1, 1 << 20})
          wrong += number % 2 != 0 && size == 0 ? 0 : !callRightly(size, number);
        wrong += (*dpex_error_message() == '\0') != (number % 2 != 0);
      });
  }
  CHECK(wrong == 0);
}

TEST_CASE("a tensor that no memory could hold is refused") {
  auto [extent, stride, message] = GENERATE(table<int64_t, int64_t, std::string>({
      {-1, 1, "argument 1 has an impossible extent, -1"},
      {INT64_MAX, 1, "argument 1 has an impossible extent, 9223372036854775807"},
      {3, INT64_MAX / 8, "argument 1 has an impossible stride, 1152921504606846975"},
      {2, INT64_MIN, "argument 1 has an impossible stride, -9223372036854775808"},
  }));
  double number = 0;
  DLManagedTensor *out = nullptr;
  CHECK(shift({&number, {kDLCPU, 0}, 1, float64, &extent, &stride, 0}, 1, out, number) ==
        DPEX_BAD_ARGUMENT);
  CHECK(dpex_error_message() == message);
}
