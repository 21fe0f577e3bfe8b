// What the test doubles of drivers keep about their calls: counts, failures on request, and the
// rules that were broken.
#ifndef DPEX_TEST_DOUBLES_LEDGER_H
#define DPEX_TEST_DOUBLES_LEDGER_H

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dpex::doubles {

class Ledger {
public:
  /// The variable may ask for a failure, as FUNCTION[:SKIPPED[:RESULT]].
  Ledger(const char *label, const char *variable, uint32_t usualResult) : label(label) {
    const char *request = std::getenv(variable);
    if (!request)
      return;
    std::string function(request, std::strcspn(request, ":"));
    char *rest = const_cast<char *>(request) + function.size();
    int64_t skipped = *rest == ':' ? std::strtoll(rest + 1, &rest, 10) : 0;
    fail(function.c_str(), skipped,
         *rest == ':' ? std::strtoul(rest + 1, nullptr, 0) : usualResult);
  }

  /// Ask before taking the lock, which a thread of the parent may have held.
  bool isForked() const { return getpid() != process; }
  void print(const std::string &line) const {
    std::fprintf(stderr, "%s: %s\n", label, line.c_str());
  }

  /// Guards all that follows, and the double's own state.
  std::mutex mutex;

  /// Counts a call, and gives its result if it is to fail.
  std::optional<uint32_t> noteCall(const std::string &function) {
    int64_t call = ++calls[function];
    auto found = failures.find(function);
    if (found == failures.end() || found->second.call != call)
      return std::nullopt;
    return found->second.result;
  }
  /// Such a function does its work even when it is told to fail, for nobody could call it again.
  static bool releases(std::string_view function) {
    return std::ranges::any_of(
        std::array{"Destroy", "Free", "Pop", "Release", "Unload"},
        [&](const char *word) { return function.find(word) != function.npos; });
  }
  int64_t countCalls(const char *function) { return calls[function]; }

  /// A null function withdraws all requests.
  void fail(const char *function, int64_t skipped, uint32_t result) {
    if (function)
      failures[function] = {calls[function] + skipped + 1, result};
    else
      failures.clear();
  }

  void noteViolation(const std::string &line) {
    print(line);
    violations += line + "\n";
  }
  /// The text lasts until the thread's next time.
  const char *takeViolations() {
    thread_local std::string taken;
    taken = std::exchange(violations, {});
    return taken.c_str();
  }

  /// Fails the process for a leak, or for a broken rule that no test has taken.
  void checkAtExit(const std::map<std::string_view, int> &leaks) const {
    for (auto [kind, count] : leaks)
      print("leaked " + std::to_string(count) + " of the kind '" + std::string(kind) + "'");
    if (leaks.empty() && violations.empty())
      return;
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }

private:
  struct Failure {
    int64_t call;
    uint32_t result;
  };

  const char *label;
  pid_t process = getpid();
  std::map<std::string, int64_t> calls;
  std::map<std::string, Failure> failures;
  std::string violations;
};

} // namespace dpex::doubles

#endif
