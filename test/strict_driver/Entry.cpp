#include "Entry.h"

#include "Control.h"
#include "Objects.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <format>
#include <map>
#include <mutex>
#include <utility>

namespace dpex::strict {
namespace {

struct Failure {
  int64_t call;
  ze_result_t result;
};

struct Record {
  Record() {
    const char *request = std::getenv("DPEX_STRICT_FAIL");
    if (!request)
      return;
    std::string_view text = request;
    size_t colon = text.find(':');
    int64_t skipped = colon == text.npos ? 0 : std::strtoll(request + colon + 1, nullptr, 10);
    failures[std::string(text.substr(0, colon))] = {skipped + 1, ZE_RESULT_ERROR_DEVICE_LOST};
  }

  pid_t process = getpid();
  std::mutex mutex;
  std::map<std::string, int64_t> calls;
  std::map<std::string, Failure> failures;
  std::string violations;
};

/// Never destroyed, since programs release their handles during exit.
Record &record() {
  static auto *instance = new Record;
  return *instance;
}

void print(const std::string &line) { std::fprintf(stderr, "strict driver: %s\n", line.c_str()); }

/// Fails the process for a leak, or for a broken rule that no test has taken. It runs after the
/// handlers of `atexit`.
__attribute__((destructor)) void checkAtExit() {
  if (getpid() != record().process)
    return;
  std::map<std::string_view, int> counts;
  for (const auto &[handle, object] : objects())
    ++counts[object->kind];
  for (auto [kind, count] : counts)
    print(std::format("leaked {} of the kind '{}'", count, kind));
  if (counts.empty() && record().violations.empty())
    return;
  std::fflush(nullptr);
  _exit(EXIT_FAILURE);
}

} // namespace

ze_result_t enter(std::string_view function, const std::function<void()> &body) noexcept {
  Record &state = record();
  // Before the lock, which a thread of the parent may have held.
  if (getpid() != state.process) {
    print(std::format("{}: nothing survives fork", function));
    return ZE_RESULT_ERROR_UNINITIALIZED;
  }
  std::scoped_lock lock(state.mutex);
  std::string name(function);
  int64_t call = ++state.calls[name];
  if (auto found = state.failures.find(name);
      found != state.failures.end() && found->second.call == call)
    return found->second.result;
  try {
    body();
    return ZE_RESULT_SUCCESS;
  } catch (const Refusal &refusal) {
    if (!refusal.brokenRule.empty()) {
      std::string line = name + ": " + refusal.brokenRule;
      print(line);
      state.violations += line + "\n";
    }
    return refusal.result;
  } catch (const std::bad_alloc &) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
}

void *checkStructure(const void *structure, ze_structure_type_t type, ze_structure_type_t wanted) {
  const auto *base = static_cast<const ze_base_properties_t *>(structure);
  require(base && base->stype == type, "a structure has the wrong stype");
  auto *next = static_cast<ze_base_properties_t *>(base->pNext);
  while (next && next->stype != wanted)
    next = static_cast<ze_base_properties_t *>(next->pNext);
  return next;
}

} // namespace dpex::strict

using namespace dpex::strict;

const char *dpex_strict_take_violations() {
  thread_local std::string taken;
  std::scoped_lock lock(record().mutex);
  taken = std::exchange(record().violations, {});
  return taken.c_str();
}

void dpex_strict_fail(const char *function, int64_t skipped, uint32_t result) {
  std::scoped_lock lock(record().mutex);
  if (function)
    record().failures[function] = {record().calls[function] + skipped + 1,
                                   static_cast<ze_result_t>(result)};
  else
    record().failures.clear();
}

int64_t dpex_strict_count_calls(const char *function) {
  std::scoped_lock lock(record().mutex);
  return record().calls[function];
}

int64_t dpex_strict_count_objects() {
  std::scoped_lock lock(record().mutex);
  return static_cast<int64_t>(objects().size());
}
