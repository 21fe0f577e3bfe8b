#include "compiler/codegen/Recovery.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <exception>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

using namespace dpex;

/// Where this thread goes on if LLVM gives up.
static thread_local std::jmp_buf *landing = nullptr;
static thread_local std::array<char, 512> lastReason;
static std::new_handler othersNewHandler = nullptr;
static struct sigaction othersFaultAction;
/// The fault handler must not be the first to touch a thread's storage, which allocates it.
static pthread_key_t hasLanding;

static constexpr int gaveUp = 1, lacksMemory = 2;
static constexpr uintptr_t pageBytes = 4096;

// The handlers are the whole process's, so for other threads they do what would have happened.

static void onFatalError(void *, const char *reason, bool) {
  if (!landing) {
    llvm::errs() << "LLVM ERROR: " << reason << "\n";
    return;
  }
  std::snprintf(lastReason.data(), lastReason.size(), "%s", reason);
  std::longjmp(*landing, gaveUp);
}

static void onFailedMalloc(void *, const char *reason, bool) {
  if (landing)
    std::longjmp(*landing, lacksMemory);
  llvm::errs() << "LLVM ERROR: out of memory\n" << reason << "\n";
  std::abort();
}

static void onFailedNew() {
  if (landing)
    std::longjmp(*landing, lacksMemory);
  if (!othersNewHandler)
    throw std::bad_alloc();
  othersNewHandler();
}

static void onFault(int number, siginfo_t *details, void *context) {
  if (pthread_getspecific(hasLanding)) {
    // MLIR does not check what malloc gives.
    if (errno == ENOMEM && reinterpret_cast<uintptr_t>(details->si_addr) < pageBytes)
      std::longjmp(*landing, lacksMemory);
    onFatalError(nullptr, "a segmentation fault", false);
  }
  if (othersFaultAction.sa_handler == SIG_DFL || othersFaultAction.sa_handler == SIG_IGN ||
      (othersFaultAction.sa_flags & SA_RESETHAND) != 0) {
    sigaction(number, &othersFaultAction, nullptr);
    // A real fault comes again by itself.
    if (details->si_code <= 0)
      raise(number);
  } else if ((othersFaultAction.sa_flags & SA_SIGINFO) != 0) {
    othersFaultAction.sa_sigaction(number, details, context);
  } else {
    othersFaultAction.sa_handler(number);
  }
}

static void installHandlers() {
  static std::mutex mutex;
  static bool hasInstalled = false;
  std::scoped_lock lock(mutex);
  struct sigaction action{};
  if (!std::exchange(hasInstalled, true)) {
    llvm::install_fatal_error_handler(onFatalError);
    llvm::install_bad_alloc_error_handler(onFailedMalloc);
    othersNewHandler = std::set_new_handler(onFailedNew);
    pthread_key_create(&hasLanding, nullptr);
  } else {
    // An earlier handler takes ours with it when it leaves. A later one may be calling ours.
    sigaction(SIGSEGV, nullptr, &action);
    if (action.sa_handler != SIG_DFL)
      return;
  }
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(SIGSEGV, &action, &othersFaultAction);
}

namespace {

/// Makes a place this thread's landing, and gives the fault handler room when the stack is full.
class Landing {
public:
  Landing() {
    landing = &place;
    // A thread's storage is allocated at its first use, which must not be when there is no memory.
    lastReason.front() = 0;
    pthread_setspecific(hasLanding, landing);
    stack_t own{.ss_sp = spareStack.data(), .ss_flags = 0, .ss_size = spareStack.size()};
    sigaltstack(&own, &outerStack);
  }
  Landing(const Landing &) = delete;
  Landing &operator=(const Landing &) = delete;
  ~Landing() {
    sigaltstack(&outerStack, nullptr);
    landing = outer;
    pthread_setspecific(hasLanding, landing);
  }

  std::jmp_buf place{};

private:
  std::jmp_buf *outer = landing;
  stack_t outerStack{};
  std::vector<char> spareStack = std::vector<char>(64 << 10);
};

} // namespace

static std::optional<FatalError> runOrCatch(llvm::function_ref<void()> work) try {
  work();
  return std::nullopt;
} catch (const std::exception &error) {
  return FatalError{error.what()};
}

/// A jump out of the initialiser of one of LLVM's statics would block it for good. They need little
/// memory, so work that starts with room to spare is all but sure to fail elsewhere.
static bool hasHeadroom() {
  constexpr size_t bytes = size_t{32} << 20;
  void *room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

std::optional<FatalError> dpex::runOrRecover(llvm::function_ref<void()> work) {
  if (!hasHeadroom())
    return FatalError{"out of memory", /*lacksMemory=*/true};
  installHandlers();
  std::optional<Landing> here(std::in_place);
  int cause = setjmp(here->place);
  if (cause == 0)
    return runOrCatch(work);
  here.reset();
  if (cause == lacksMemory)
    return FatalError{"out of memory", /*lacksMemory=*/true};
  return FatalError{lastReason.data()};
}
