#include "host/Machine.h"

#include "dpex/runtime/Driver.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>

namespace dpex::runtime::machine {
namespace {

constexpr size_t mappedFrom = size_t{128} << 10;
constexpr size_t hugePageBytes = size_t{2} << 20;
/// A load stalls behind a store whose address is the same modulo this.
constexpr size_t aliasingPeriod = 4096;

size_t roundUp(size_t value, size_t step) { return (value + step - 1) / step * step; }

size_t pageBytes() {
  static const auto bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

size_t mappingBytes(size_t bytes) { return roundUp(bytes + aliasingPeriod, pageBytes()); }

/// Arrays that one loop walks must not all start at one offset in a page. A step near the golden
/// section of the period keeps any few successive blocks far apart.
size_t nextStagger() {
  constexpr size_t step = 25 * Driver::alignment;
  static std::atomic<size_t> count = 0;
  return ++count * step % aliasingPeriod;
}

char *mapAligned(size_t bytes, size_t alignment) {
  size_t slack = alignment - pageBytes();
  void *mapping =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return nullptr;
  auto address = reinterpret_cast<uintptr_t>(mapping);
  size_t before = roundUp(address, alignment) - address;
  char *start = static_cast<char *>(mapping) + before;
  if (before != 0)
    munmap(mapping, before);
  if (before != slack)
    munmap(start + bytes, slack - before);
  return start;
}

std::string readCpuInfo(std::string_view field, const char *fallback) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);)
    if (size_t colon = line.find(": "); line.starts_with(field) && colon != line.npos)
      return line.substr(colon + 2);
  return fallback;
}

} // namespace

std::string processorName() { return readCpuInfo("model name", "CPU"); }

std::string vendor() {
  std::string id = readCpuInfo("vendor_id", "unknown");
  if (id == "GenuineIntel")
    return "Intel";
  return id == "AuthenticAMD" ? "AMD" : id;
}

std::string architecture() {
  utsname system{};
  return uname(&system) == 0 ? system.machine : "unknown";
}

int vectorBytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    return 64;
  if (__builtin_cpu_supports("avx"))
    return 32;
#endif
  return 16;
}

uint64_t memoryBytes() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * pageBytes(); }

int64_t usableCpus() {
  // One set holds 1024 CPUs, and Linux may have eight times as many.
  std::array<cpu_set_t, 8> sets{};
  if (sched_getaffinity(getpid(), sizeof sets, sets.data()) == 0)
    return CPU_COUNT_S(sizeof sets, sets.data());
  return std::max<int64_t>(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

void *allocate(size_t bytes) {
  if (bytes < mappedFrom)
    return std::aligned_alloc(Driver::alignment, roundUp(bytes, Driver::alignment));
  bool isHuge = bytes >= hugePageBytes;
  char *start = mapAligned(mappingBytes(bytes), isHuge ? hugePageBytes : pageBytes());
  if (!start)
    return nullptr;
  if (isHuge)
    madvise(start, mappingBytes(bytes), MADV_HUGEPAGE);
  return start + nextStagger();
}

void preferHugePages(void *data, size_t bytes) noexcept {
  size_t skipped = -reinterpret_cast<uintptr_t>(data) % hugePageBytes;
  if (bytes >= skipped + hugePageBytes)
    madvise(static_cast<char *>(data) + skipped, (bytes - skipped) & ~(hugePageBytes - 1),
            MADV_HUGEPAGE);
}

void free(void *data, size_t bytes) noexcept {
  if (bytes < mappedFrom) {
    std::free(data);
    return;
  }
  size_t stagger = reinterpret_cast<uintptr_t>(data) % aliasingPeriod;
  munmap(static_cast<char *>(data) - stagger, mappingBytes(bytes));
}

} // namespace dpex::runtime::machine
