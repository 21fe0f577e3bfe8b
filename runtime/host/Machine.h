// The processor and the memory that the host and all CPU devices share.
#ifndef DPEX_RUNTIME_HOST_MACHINE_H
#define DPEX_RUNTIME_HOST_MACHINE_H

#include <cstddef>
#include <cstdint>
#include <string>

namespace dpex::runtime::machine {

std::string processorName();
std::string vendor();
std::string architecture();
int vectorBytes();
uint64_t memoryBytes();
/// How many the process's affinity allows.
int64_t usableCpus();

/// Aligned as a Driver's memory must be. Gives null if there is no room.
void *allocate(size_t bytes);
void free(void *data, size_t bytes) noexcept;
/// Asks that memory from elsewhere take fewer faults when it is first touched.
void preferHugePages(void *data, size_t bytes) noexcept;

} // namespace dpex::runtime::machine

#endif
