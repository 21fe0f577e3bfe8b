#include "Entry.h"

#include "Control.h"
#include "Objects.h"
#include "doubles/Ledger.h"

#include <map>
#include <mutex>
#include <optional>

namespace dpex::strict {
namespace {

/// Never destroyed, since programs release their handles during exit.
doubles::Ledger &ledger() {
  static auto *instance =
      new doubles::Ledger("strict driver", "DPEX_STRICT_FAIL", ZE_RESULT_ERROR_DEVICE_LOST);
  return *instance;
}

/// It runs after the handlers of `atexit`.
__attribute__((destructor)) void checkAtExit() {
  if (ledger().isForked())
    return;
  std::map<std::string_view, int> counts;
  for (const auto &[handle, object] : objects())
    ++counts[object->kind];
  ledger().checkAtExit(counts);
}

} // namespace

ze_result_t enter(std::string_view function, const std::function<void()> &body) noexcept {
  std::string name(function);
  if (ledger().isForked()) {
    ledger().print(name + ": nothing survives fork");
    return ZE_RESULT_ERROR_UNINITIALIZED;
  }
  std::scoped_lock lock(ledger().mutex);
  std::optional<uint32_t> failure = ledger().noteCall(name);
  try {
    if (!failure || doubles::Ledger::releases(name))
      body();
    return static_cast<ze_result_t>(failure.value_or(ZE_RESULT_SUCCESS));
  } catch (const Refusal &refusal) {
    if (!refusal.brokenRule.empty())
      ledger().noteViolation(name + ": " + refusal.brokenRule);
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
  std::scoped_lock lock(ledger().mutex);
  return ledger().takeViolations();
}

void dpex_strict_fail(const char *function, int64_t skipped, uint32_t result) {
  std::scoped_lock lock(ledger().mutex);
  ledger().fail(function, skipped, result);
}

int64_t dpex_strict_count_calls(const char *function) {
  std::scoped_lock lock(ledger().mutex);
  return ledger().countCalls(function);
}

int64_t dpex_strict_count_objects() {
  std::scoped_lock lock(ledger().mutex);
  return static_cast<int64_t>(objects().size());
}
