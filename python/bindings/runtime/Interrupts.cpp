#include "Interrupts.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

namespace dpex::bindings {
namespace {

using Handler = void (*)(int);

unsigned long mainThread = 0;

constinit std::atomic<Handler> pythonsHandler = nullptr;
/// Any change of the Python function also puts Python's handler back, so this is never stale.
constinit std::atomic<bool> willRaise = false;
constinit std::atomic<bool> hasCome = false;
constinit std::atomic<DpexFailure *> watched = nullptr;
/// How many threads are in the handler, and may be about to write the record.
constinit std::atomic<int> writers = 0;

void onSigint(int number) {
  pythonsHandler.load()(number);
  if (!willRaise)
    return;
  hasCome = true;
  ++writers;
  if (DpexFailure *record = watched)
    runtime::KernelStopper::stop(*record);
  --writers;
}

/// Another library's handler may call the one before it, which could be ours.
bool isPythons(Handler handler) {
  Dl_info own{};
  Dl_info python{};
  return handler != SIG_DFL && handler != SIG_IGN &&
         dladdr(reinterpret_cast<void *>(handler), &own) != 0 &&
         dladdr(reinterpret_cast<void *>(PyErr_CheckSignals), &python) != 0 &&
         own.dli_fbase == python.dli_fbase;
}

} // namespace

bool isMainThread() { return PyThread_get_thread_ident() == mainThread; }

bool SigintStopper::install() {
  static Handler foreign = SIG_DFL; // Looking a handler up is slow.
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  Handler found = action.sa_handler;
  if (found == onSigint || found == foreign)
    return false;
  // faulthandler's handler is in Python's library too, and differs by these flags.
  if (found != pythonsHandler && (action.sa_flags & (SA_RESTART | SA_NODEFER)) != 0)
    return false;
  if (found != pythonsHandler && (pythonsHandler || !isPythons(found))) {
    foreign = found;
    return false;
  }
  scope->withGil([] {
    py::module_ signal = py::module_::import("_signal");
    willRaise = signal.attr("getsignal")(SIGINT).is(signal.attr("default_int_handler"));
  });
  pythonsHandler = found;
  action.sa_handler = onSigint;
  sigaction(SIGINT, &action, nullptr);
  return true;
}

bool SigintStopper::watch(DpexFailure &record) {
  if (isWatching || !isMainThread())
    return false;
  bool isNew = !std::exchange(hasLooked, true) && install();
  isWatching = true;
  watched = &record;
  return hasCome.exchange(false) || isNew;
}

void SigintStopper::unwatch() noexcept {
  if (!std::exchange(isWatching, false))
    return;
  watched = nullptr;
  while (writers != 0)
    std::this_thread::yield();
}

void setUpInterrupts() {
  mainThread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  pthread_atfork(nullptr, nullptr, [] {
    mainThread = PyThread_get_thread_ident();
    writers = 0;
  });
}

} // namespace dpex::bindings
