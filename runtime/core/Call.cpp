#include "dpex/runtime/Call.h"

#include "dpex/runtime/Blas.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Profile.h"
#include "dpex/runtime/Routines.h"
#include "dpex/runtime/Transfer.h"
#include "routines/QueuedMatmul.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace dpex::runtime {
namespace {

using namespace std::chrono_literals;

constexpr auto interruptPeriod = 50ms;
constexpr auto shortWork = 10ms;
constexpr int64_t maxPollInterval = 1024;
constexpr int64_t releasesBeforeSpares = 16;

/// Null for an argument, which needs no counting.
Block *asBlock(DpexBuffer *buffer) {
  return static_cast<Buffer *>(buffer)->pool ? static_cast<Block *>(buffer) : nullptr;
}

/// How many steps to take before the next check, given how long the last `steps` took.
int64_t adapt(int64_t steps, std::chrono::nanoseconds taken, int64_t most) {
  if (taken < shortWork)
    return std::min(steps * 4, most);
  return taken > interruptPeriod ? std::max<int64_t>(steps / 4, 1) : steps;
}

} // namespace

template <typename Service>
DpexStatus Call::serve(DpexCall *call, Service service) noexcept {
  Call &self = *static_cast<Call *>(call);
  try {
    service(self);
    return 0;
  } catch (const std::exception &) {
    if (!self.error)
      self.error = std::current_exception();
    return 1;
  }
}

const DpexServices Call::serviceTable = {
    .allocate =
        [](DpexCall *call, uint64_t bytes) {
          DpexBuffer *buffer = nullptr;
          serve(call, [&](Call &self) { buffer = self.allocate(bytes); });
          return buffer;
        },
    .retain =
        [](DpexCall *, DpexBuffer *buffer) {
          if (Block *block = asBlock(buffer))
            ++block->references;
        },
    .release =
        [](DpexCall *call, DpexBuffer *buffer) {
          if (Block *block = asBlock(buffer); block && --block->references == 0)
            static_cast<Call *>(call)->release(block);
        },
    .launch =
        [](DpexCall *call, int64_t kernel, int64_t groups, int64_t groupSize,
           const DpexSlot *arguments) {
          return serve(call, [&](Call &self) {
            self.launch({.kernel = kernel,
                         .groups = groups,
                         .groupSize = groupSize,
                         .arguments = arguments});
          });
        },
    .wait = [](DpexCall *call) { return serve(call, [](Call &self) { self.wait(); }); },
    .poll = [](DpexCall *call) { return serve(call, [](Call &self) { self.poll(); }); },
    .noteInline =
        [](DpexCall *call, int64_t kernel) {
          serve(call, [&](Call &self) {
            // The kernel is about to wait for these, which is not its own time.
            self.device.queue().wait();
            ProfiledCall::current().beginInline(
                {self.module.code().kernels[kernel].name, &self.device.listed(), {}});
          });
        },
    .fail =
        [](DpexCall *call, int64_t site, const int64_t *values, int64_t count) {
          serve(call, [&](Call &self) {
            DpexFailure failure{};
            failure.site = static_cast<int32_t>(site + 1);
            std::copy_n(values, std::min<int64_t>(count, DPEX_MAX_FAILURE_VALUES), failure.values);
            throw self.module.describe(failure);
          });
        },
    .callRoutine =
        [](DpexCall *call, const char *name, const char *text, const DpexSlot *arguments,
           int64_t *result) {
          return serve(call,
                       [&](Call &self) { *result = self.callRoutine(name, text, arguments); });
        },
    .read =
        [](DpexCall *call, void *host, const void *device, int64_t bytes) {
          return serve(call, [&](Call &self) {
            self.wait();
            readMemory(self.device, host, device, static_cast<size_t>(bytes));
          });
        },
    .write =
        [](DpexCall *call, void *device, const void *host, int64_t bytes) {
          return serve(call, [&](Call &self) {
            self.wait();
            writeMemory(self.device, device, host, static_cast<size_t>(bytes));
          });
        },
    .noteWork =
        [](DpexCall *call, const char *file, int64_t line, int64_t bytes) {
          serve(call, [&](Call &) { ProfiledCall::current().noteWork({file, line}, bytes); });
        },
    .noteInlineEnd = [](DpexCall *) { ProfiledCall::current().endInline(); },
};

Call::Call(Module &module, Device &device, InterruptCheck isInterrupted, Interpreter interpret,
           Drawer *drawer, KernelStopper *stopper)
    : DpexCall{}, module(module), device(device), isInterrupted(std::move(isInterrupted)),
      interpret(std::move(interpret)), drawer(drawer), stopper(stopper) {
  services = &serviceTable;
  pollCountdown = pollInterval;
  profiling = Profile::isActive();
  computeUnits = device.usableUnits();
}

Call::~Call() {
  if (stopper && failureBlock)
    stopper->unwatch();
  if (failureBlock && !device.isGpu())
    device.queue().forget(*static_cast<DpexFailure *>(failureBlock->data));
  while (Block *block = blocks.back())
    returnToPool(block);
}

void Call::run(const DpexSlot *arguments, DpexSlot *results, Completion completion) {
  std::optional<ProfiledCall> profiled;
  if (profiling)
    profiled.emplace();
  pending = !device.queue().isIdle();
  DpexStatus status = module.code().entry(this, arguments, results);
  if (status == 0 && pending) {
    status = serve(this, [&](Call &self) {
      if (completion == Completion::Finished)
        self.wait();
      else
        self.device.queue().flush();
    });
  }
  if (status != 0 || error)
    throwFirstError();
}

void Call::throwFirstError() {
  // The caller is about to free the arguments. Also, a kernel that failed did so first.
  if (wasInterrupted)
    device.queue().tryWait();
  else if (pending)
    wait();
  if (error)
    std::rethrow_exception(error);
  throw Error(Error::Kind::Module, "compiled code failed without giving a cause");
}

OwnedBlock Call::take(Block *block) {
  blocks.remove(block);
  return OwnedBlock(block);
}

Block *Call::allocate(uint64_t bytes) {
  if (spares && bytes <= maxSpareBytes) {
    if (Block *&spare = (*spares)[Pool::binFor(Pool::capacityFor(bytes))]) {
      spare->bytes = bytes;
      spare->references = 1;
      return std::exchange(spare, spare->nextSpare);
    }
  }
  Block *block =
      device.pool().allocate(bytes, pending ? FirstUse::Queue : FirstUse::Host).release();
  block->references = 1;
  blocks.pushBack(block);
  return block;
}

void Call::release(Block *block) noexcept {
  // A spare must be free for the host at once, and a profile must see each release.
  bool canBeSpare = !pending && !profiling && block->capacity <= maxSpareBytes;
  if (!canBeSpare || (!spares && ++releases < releasesBeforeSpares))
    return returnToPool(block);
  if (!spares)
    spares.emplace();
  block->nextSpare = std::exchange((*spares)[Pool::binFor(block->capacity)], block);
}

void Call::returnToPool(Block *block) noexcept {
  blocks.remove(block);
  // Other threads' kernels have never seen the block, so only this call's work counts.
  device.pool().release(block, pending ? device.queue().end() : 0);
}

DpexFailure *Call::failureRecord() {
  if (!failureBlock) {
    OwnedBlock block = device.pool().allocateShared(sizeof(DpexFailure));
    DpexFailure clean{};
    device.queue().copyCommon(block->data, &clean, sizeof clean);
    if (!device.isGpu())
      device.queue().stopAtExit(*static_cast<DpexFailure *>(block->data));
    failureBlock = std::move(block);
  }
  return static_cast<DpexFailure *>(failureBlock->data);
}

template <typename Enqueue>
void Call::queue(const char *name, int64_t groups, int64_t groupSize, const Enqueue &enqueue) {
  if (launchesSinceWait >= launchWindow)
    throttle();
  if (launchesSinceWait == 0)
    windowStart = Clock::now();

  double start = profiling ? Profile::now() : 0;
  std::unique_ptr<Timer> timer = enqueue();
  pending = 1;
  ++launchesSinceWait;
  if (profiling)
    ProfiledCall::current().noteLaunch({name, &device.listed(), {}, groups, groupSize, start},
                                       std::move(timer));
}

void Call::launch(Launch launch) {
  const DpexKernel &kernel = module.code().kernels[launch.kernel];
  // Before the module's lock, which a thread lost in a fork may hold.
  device.queue().checkOpen();
  launch.program = &module.programFor(device, launch.kernel);
  launch.timed = profiling != 0;
  if (std::strchr(kernel.parameters, 'f'))
    launch.failure = failureRecord();
  queue(kernel.name, launch.groups, launch.groupSize, [&] {
    if (launch.failure && stopper && !device.isGpu() && stopper->watch(*launch.failure))
      stopIfInterrupted();
    return device.queue().launch(launch);
  });
}

/// After a failed check the factors may hold anything, but their sizes came from the host.
bool Call::queueMatmul(char elementType, const DpexSlot *arguments) {
  std::vector<Product> products = routines::planProducts(elementType, arguments);
  Blas *blas = products.empty() ? nullptr : device.queue().blas();
  if (!blas)
    return false;
  for (const Product &product : products)
    queue(blas->kernelName(), 0, 0, [&] {
      std::unique_ptr<Timer> timer;
      device.queue().submit([&] { timer = blas->multiply(product, profiling != 0); });
      return timer;
    });
  return true;
}

/// Queued work cannot be cancelled, so an interrupt is only as quick as the queue is short.
void Call::throttle() {
  wait();
  Clock::time_point now = Clock::now();
  launchWindow = adapt(launchWindow, now - windowStart, Queue::maxDepth);
  checkInterrupt(now);
}

void Call::wait() {
  device.queue().wait();
  pending = 0;
  launchesSinceWait = 0;
  if (!failureBlock)
    return;
  if (stopper)
    stopper->unwatch();
  DpexFailure failure;
  device.queue().copyCommon(&failure, failureBlock->data, sizeof failure);
  if (failure.site == KernelStopper::stoppedSite) {
    stopIfInterrupted();
    throwInterrupt();
  }
  if (failure.site != 0)
    throw module.describe(failure);
}

int64_t Call::callRoutine(std::string_view name, const char *text, const DpexSlot *arguments) {
  if (drawer && name == "draw")
    return drawer->draw(text, arguments);
  if (name == "queue_matmul")
    return queueMatmul(*text, arguments) ? 1 : 0;
  // A loop polls only after many rounds, and one routine may take seconds.
  checkInterrupt(Clock::now());
  bool isRemote = !device.info().hostAccessible;
  // A round trip waits in any case, and must not bring back what a failed kernel left undone.
  if (isRemote && pending)
    wait();
  if (drawer && name == "fill") {
    drawer->fill(text, arguments);
    return 0;
  }
  if (name != "print" && name != "python")
    return runRoutine(name, text, arguments, isRemote ? &device : nullptr, computeUnits);
  if (!interpret)
    throw Error(Error::Kind::Module, "the module prints, which needs a caller in Python");
  int64_t result = interpret(name, text, arguments);
  // Compiled code takes the queue to be empty after a routine, and Python may have used it.
  if (!device.queue().isIdle())
    wait();
  return result;
}

void Call::poll() {
  Clock::time_point now = Clock::now();
  if (lastPoll != Clock::time_point())
    pollInterval = adapt(pollInterval, now - lastPoll, maxPollInterval);
  lastPoll = now;
  pollCountdown = pollInterval;
  checkInterrupt(now);
}

void Call::checkInterrupt(Clock::time_point now) {
  // Counting from the first occasion spares short calls from reading the clock.
  if (!lastInterruptCheck)
    lastInterruptCheck = now;
  if (now - *lastInterruptCheck < interruptPeriod)
    return;
  lastInterruptCheck = now;
  stopIfInterrupted();
}

void Call::stopIfInterrupted() {
  if (!wasInterrupted && isInterrupted && isInterrupted())
    throwInterrupt();
}

void Call::throwInterrupt() {
  wasInterrupted = true;
  // Queued kernels then skip their work.
  if (failureBlock && !device.isGpu())
    KernelStopper::stop(*failureRecord());
  throw Error(Error::Kind::Interrupted, "the call was interrupted");
}

} // namespace dpex::runtime
