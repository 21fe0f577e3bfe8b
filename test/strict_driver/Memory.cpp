#include "Memory.h"

#include "Cpu.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstring>

namespace dpex::strict {
namespace {

/// Closed pages on both sides of an allocation. The pointer of an empty view may lie there.
constexpr size_t marginBytes = 16 << 20;
constexpr size_t leastAlignment = 64;

/// As floats of any width these are huge, and as indices they are far out of range.
constexpr char garbage = 0x7b;
/// Beyond this, new pages are left untouched, so that a test can afford over 4 GB of them.
constexpr size_t mostGarbageBytes = 256 << 20;

size_t roundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/// By the end of the upper margin.
std::map<const void *, Allocation *> &allocations() {
  static auto *all = new std::map<const void *, Allocation *>;
  return *all;
}

const char *limitOf(const Allocation &allocation) {
  return allocation.pages.data() + allocation.pages.size() + marginBytes;
}

struct sigaction previousAction;

void explainFault(int, siginfo_t *fault, void *) {
  if (const Allocation *allocation = findAllocation(fault->si_addr)) {
    std::string_view line = !allocation->contains(fault->si_addr)
                                ? "strict driver: an access is outside its allocation\n"
                            : cpu::isRunning()
                                ? "strict driver: a kernel touched memory that it was not given\n"
                                : "strict driver: the host touched device memory\n";
    std::ignore = write(STDERR_FILENO, line.data(), line.size());
  }
  // The access is tried again, and faults into the handler that was there before.
  sigaction(SIGSEGV, &previousAction, nullptr);
}

void allocate(ze_context_handle_t context, ze_memory_type_t type, ze_device_handle_t handle,
              size_t size, size_t alignment, bool relaxed, void **pointer) {
  require(size != 0, "an allocation is empty", ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  require(relaxed || size <= pose::maxAllocationBytes(), "an allocation is over maxMemAllocSize",
          ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  require(alignment == 0 || std::has_single_bit(alignment), "an alignment is no power of two",
          ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
  if (alignment > static_cast<size_t>(getpagesize()))
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT};
  Device *device = handle ? &lookUpDevice(handle).root() : nullptr;
  if (size > pose::memoryBytes() && device)
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_SIZE};
  if (device && device->usedBytes + size > pose::memoryBytes())
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  auto allocation =
      std::make_unique<Allocation>(lookUp<Context>(context), type, device, size, alignment);
  *pointer = allocation->bytes.data();
  objects()[*pointer] = std::move(allocation);
}

bool isRelaxed(const void *description, ze_structure_type_t type) {
  const auto *limits = static_cast<ze_relaxed_allocation_limits_exp_desc_t *>(
      checkStructure(description, type, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC));
  return limits && (limits->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE);
}

void allocateOnDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *description,
                      size_t size, size_t alignment, ze_device_handle_t device, void **pointer) {
  allocate(context, ZE_MEMORY_TYPE_DEVICE, device, size, alignment,
           isRelaxed(description, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC), pointer);
}

void allocateOnHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *description,
                    size_t size, size_t alignment, void **pointer) {
  allocate(context, ZE_MEMORY_TYPE_HOST, nullptr, size, alignment,
           isRelaxed(description, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC), pointer);
}

void allocateShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *description,
                    const ze_host_mem_alloc_desc_t *hostDescription, size_t size, size_t alignment,
                    ze_device_handle_t device, void **pointer) {
  checkStructure(hostDescription, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  allocate(context, ZE_MEMORY_TYPE_SHARED, device, size, alignment,
           isRelaxed(description, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC), pointer);
}

/// Whether the rest of the allocation's pages, where nothing faults, still holds garbage.
bool isPaddingIntact(const Allocation &allocation) {
  auto isGarbage = [](char byte) { return byte == garbage; };
  allocation.setOpen(true);
  bool intact = std::all_of(allocation.pages.data(), allocation.bytes.data(), isGarbage) &&
                std::all_of(std::to_address(allocation.bytes.end()),
                            std::to_address(allocation.pages.end()), isGarbage);
  allocation.setOpen(false);
  return intact;
}

void release(ze_context_handle_t context, void *pointer) {
  const auto &allocation = lookUp<Allocation>(pointer);
  requireOneContext(allocation.context, lookUp<Context>(context), "memory");
  bool intact = isPaddingIntact(allocation);
  destroy<Allocation>(pointer);
  require(intact, "something wrote outside the allocation");
}

void getProperties(ze_context_handle_t context, const void *pointer,
                   ze_memory_allocation_properties_t *properties, ze_device_handle_t *device) {
  checkStructure(properties, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  const Allocation *found = findAllocation(pointer);
  bool known =
      found && found->contains(pointer) && found->context.get() == &lookUp<Context>(context);
  properties->type = known ? found->type : ZE_MEMORY_TYPE_UNKNOWN;
  properties->id = known ? reinterpret_cast<uintptr_t>(found) : 0;
  properties->pageSize = getpagesize();
  if (device)
    *device = known ? reinterpret_cast<ze_device_handle_t>(found->device) : nullptr;
}

} // namespace

Allocation::Allocation(Context &context, ze_memory_type_t type, Device *device, size_t size,
                       size_t alignment)
    : Object("memory"), context(context), type(type), device(device) {
  size_t padded = roundUp(size, std::max(alignment, leastAlignment));
  size_t mapped = roundUp(padded, getpagesize());
  void *start = mmap(nullptr, mapped + 2 * marginBytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw std::bad_alloc();
  pages = {static_cast<char *>(start) + marginBytes, mapped};
  // At the end of its pages, so that an overrun soon faults.
  bytes = pages.last(padded).first(size);
  mprotect(pages.data(), mapped, PROT_READ | PROT_WRITE);
  std::ranges::fill(pages.first(std::min(mapped, mostGarbageBytes)), garbage);
  std::ranges::fill(pages.last(getpagesize()), garbage);
  setOpen(false);
  allocations()[limitOf(*this)] = this;
  if (device)
    device->usedBytes += size;
}

Allocation::~Allocation() {
  if (device)
    device->usedBytes -= bytes.size();
  allocations().erase(limitOf(*this));
  munmap(pages.data() - marginBytes, pages.size() + 2 * marginBytes);
}

void Allocation::setOpen(bool open) const {
  if (type == ZE_MEMORY_TYPE_DEVICE)
    mprotect(pages.data(), pages.size(), open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

Allocation *findAllocation(const void *address) {
  auto next = allocations().upper_bound(address);
  if (next == allocations().end() || address < next->second->pages.data() - marginBytes)
    return nullptr;
  return next->second;
}

std::vector<Allocation *> listAllocations(const Use<Context> &context, Device &device) {
  std::vector<Allocation *> list;
  for (auto [limit, allocation] : allocations())
    if (allocation->context.get() == context.get() && allocation->device == &device.root())
      list.push_back(allocation);
  return list;
}

void requireAccess(const Allocation &allocation, const Use<Context> &context, Device &device) {
  requireOneContext(allocation.context, context, "memory");
  require(!allocation.device || allocation.device == &device.root(),
          "the memory belongs to another device");
}

void explainFaults() {
  static bool installed = false;
  if (std::exchange(installed, true))
    return;
  struct sigaction action{};
  action.sa_sigaction = explainFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previousAction);
}

DPEX_TABLE(Mem, ze_mem_dditable_t) {
  DPEX_OFFER(Mem, AllocDevice, allocateOnDevice);
  DPEX_OFFER(Mem, AllocHost, allocateOnHost);
  DPEX_OFFER(Mem, AllocShared, allocateShared);
  DPEX_OFFER(Mem, Free, release);
  DPEX_OFFER(Mem, GetAllocProperties, getProperties);
  return ZE_RESULT_SUCCESS;
}

} // namespace dpex::strict
