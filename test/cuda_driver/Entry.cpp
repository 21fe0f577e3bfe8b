#include "Entry.h"

#include "Control.h"
#include "Objects.h"
#include "Streams.h"
#include "doubles/Ledger.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>

namespace dpex::cuda_double {
namespace {

struct Result {
  CUresult code;
  const char *name;
  bool isSticky;
};

#define DPEX_RESULT(name, isSticky)                                                                \
  Result { CUDA_ERROR_##name, "CUDA_ERROR_" #name, isSticky }
constexpr std::array results{DPEX_RESULT(ASSERT, true),
                             DPEX_RESULT(CONTAINED, true),
                             DPEX_RESULT(EXTERNAL_DEVICE, true),
                             DPEX_RESULT(HARDWARE_STACK_ERROR, true),
                             DPEX_RESULT(ILLEGAL_ADDRESS, true),
                             DPEX_RESULT(ILLEGAL_INSTRUCTION, true),
                             DPEX_RESULT(INVALID_ADDRESS_SPACE, true),
                             DPEX_RESULT(INVALID_PC, true),
                             DPEX_RESULT(LAUNCH_FAILED, true),
                             DPEX_RESULT(LAUNCH_TIMEOUT, true),
                             DPEX_RESULT(MISALIGNED_ADDRESS, true),
                             DPEX_RESULT(MPS_CLIENT_TERMINATED, true),
                             DPEX_RESULT(TENSOR_MEMORY_LEAK, true),
                             DPEX_RESULT(INVALID_CONTEXT, false),
                             DPEX_RESULT(INVALID_DEVICE, false),
                             DPEX_RESULT(INVALID_HANDLE, false),
                             DPEX_RESULT(INVALID_IMAGE, false),
                             DPEX_RESULT(INVALID_PTX, false),
                             DPEX_RESULT(INVALID_VALUE, false),
                             DPEX_RESULT(NO_BINARY_FOR_GPU, false),
                             DPEX_RESULT(NO_DEVICE, false),
                             DPEX_RESULT(NOT_FOUND, false),
                             DPEX_RESULT(NOT_INITIALIZED, false),
                             DPEX_RESULT(OUT_OF_MEMORY, false),
                             DPEX_RESULT(UNKNOWN, false),
                             DPEX_RESULT(UNSUPPORTED_PTX_VERSION, false)};
#undef DPEX_RESULT

const Result *findResult(uint32_t code) {
  const auto *found = std::ranges::find(results, code, &Result::code);
  return found == results.end() ? nullptr : found;
}

/// Never destroyed, since programs release their handles during exit.
doubles::Ledger &ledger() {
  static auto *instance =
      new doubles::Ledger("CUDA double", "DPEX_CUDA_DOUBLE_FAIL", CUDA_ERROR_UNKNOWN);
  return *instance;
}

const char *callInProgress = nullptr;
std::string &callLog() {
  static auto *text = new std::string;
  return *text;
}

/// A context's last release frees all that is in it. This runs after the handlers of `atexit`.
__attribute__((destructor)) void checkAtExit() {
  if (ledger().isForked())
    return;
  std::map<std::string_view, int> leaks;
  // Only the end of the process clears a poisoned context.
  for (const Gpu &gpu : machine().gpus)
    if (gpu.references != 0 && gpu.poison == CUDA_SUCCESS)
      leaks["reference to a context"] += gpu.references;
  ledger().checkAtExit(leaks);
}

void checkNeeds(Needs needs) {
  if (needs != Needs::Nothing)
    require(machine().isStarted, "cuInit must come first", CUDA_ERROR_NOT_INITIALIZED);
  if (needs != Needs::Context)
    return;
  require(currentGpu() != nullptr, "the thread has no context", CUDA_ERROR_INVALID_CONTEXT);
  require(currentGpu()->references > 0, "the current context has been released",
          CUDA_ERROR_CONTEXT_IS_DESTROYED);
  if (currentGpu()->poison != CUDA_SUCCESS)
    throw Refusal{currentGpu()->poison};
}

} // namespace

CUresult enter(const char *function, Needs needs, const std::function<void()> &body) noexcept {
  if (ledger().isForked()) {
    if (std::string_view(function) != "cuInit")
      ledger().print(std::string(function) + ": nothing survives fork");
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  std::scoped_lock lock(ledger().mutex);
  callInProgress = function;
  try {
    std::optional<uint32_t> failure = ledger().noteCall(function);
    checkNeeds(needs);
    if (failure) {
      if (doubles::Ledger::releases(function))
        body();
      if (const Result *known = findResult(*failure); known && known->isSticky && currentGpu())
        currentGpu()->poison = known->code;
      throw Refusal{*failure};
    }
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal &refusal) {
    if (!refusal.brokenRule.empty())
      ledger().noteViolation(std::string(function) + ": " + refusal.brokenRule);
    return static_cast<CUresult>(refusal.result);
  } catch (const std::bad_alloc &) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

void logCall(std::initializer_list<const void *> handles, const std::string &text) {
  // A long run that never asks must not fill the memory.
  if (callLog().size() > (16 << 20))
    callLog().clear();
  callLog() += callInProgress;
  for (const void *handle : handles) {
    std::array<char, 24> digits{};
    std::snprintf(digits.data(), digits.size(), " 0x%lx", reinterpret_cast<uintptr_t>(handle));
    callLog() += digits.data();
  }
  callLog() += (text.empty() ? "" : " ") + text + "\n";
}

} // namespace dpex::cuda_double

using namespace dpex::cuda_double;

CUresult cuGetErrorName(CUresult error, const char **text) {
  const Result *known = findResult(error);
  *text = known ? known->name : nullptr;
  return known ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  *text = findResult(error) ? "from the test double" : nullptr;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

const char *dpex_cuda_take_violations() {
  std::scoped_lock lock(ledger().mutex);
  return ledger().takeViolations();
}

const char *dpex_cuda_take_calls() {
  thread_local std::string taken;
  std::scoped_lock lock(ledger().mutex);
  taken = std::exchange(callLog(), {});
  return taken.c_str();
}

void dpex_cuda_fail(const char *function, int64_t skipped, uint32_t result) {
  std::scoped_lock lock(ledger().mutex);
  ledger().fail(function, skipped, result);
}

int64_t dpex_cuda_count_calls(const char *function) {
  std::scoped_lock lock(ledger().mutex);
  return ledger().countCalls(function);
}

int64_t dpex_cuda_count_objects(const char *kind) {
  std::scoped_lock lock(ledger().mutex);
  return std::ranges::count_if(machine().objects, [&](const auto &entry) {
    // A function is a part of its module.
    std::string_view own = entry.second->kind;
    return kind ? own == kind : own != "function";
  });
}

void dpex_cuda_restart() {
  std::scoped_lock lock(ledger().mutex);
  for (Gpu &gpu : machine().gpus)
    forgetWork(gpu);
  machine().objects.clear();
  machine().gpus.clear();
  machine().isStarted = false;
  ledger().fail(nullptr, 0, 0);
}
