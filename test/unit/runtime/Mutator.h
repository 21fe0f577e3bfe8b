// Seeded damage to the inputs of parsers.
#ifndef DPEX_TEST_UNIT_RUNTIME_MUTATOR_H
#define DPEX_TEST_UNIT_RUNTIME_MUTATOR_H

#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace dpex::runtime::test {

/// DPEX_TEST_MUTATIONS asks for a longer run, which starts with the same cases.
inline long mutationCount() {
  const char *text = std::getenv("DPEX_TEST_MUTATIONS");
  return text ? std::stol(text) : 3000;
}

class Mutator {
public:
  /// Changes take their text from the samples too, so that they get past the first check.
  // NOLINTNEXTLINE(bugprone-random-generator-seed): each run must be the same.
  explicit Mutator(std::vector<std::string> samples) : samples(std::move(samples)) {}

  size_t below(size_t count) { return engine() % count; }

  std::string next() {
    std::string text = samples[below(samples.size())];
    for (size_t changes = 1 + below(3); changes != 0; --changes)
      text.replace(below(text.size() + 1), below(2) * below(8), piece());
    if (below(8) == 0)
      text.resize(below(text.size() + 1));
    return text;
  }

private:
  std::string piece() {
    static const std::vector<std::string> odd{
        "0", "-1", "2147483648", "18446744073709551615", "18446744073709551616", "{}", "%s", "é"};
    const std::string &other = samples[below(samples.size())];
    switch (below(6)) {
    case 0:
      return "";
    case 1:
      return {static_cast<char>(engine())};
    case 2:
      return odd[below(odd.size())];
    default:
      return other.substr(below(other.size()), 1 + (below(2) * below(12)));
    }
  }

  std::vector<std::string> samples;
  std::mt19937_64 engine;
};

} // namespace dpex::runtime::test

#endif
