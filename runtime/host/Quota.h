// The share of the processor that a container gets.
#ifndef DPEX_RUNTIME_HOST_QUOTA_H
#define DPEX_RUNTIME_HOST_QUOTA_H

#include <cstdint>
#include <optional>
#include <string>

namespace dpex::runtime::machine {

/// The tightest quota on a process's control groups and their parents, of version 1 or 2, rounded
/// up to whole CPUs. `process` is its folder in /proc.
std::optional<int64_t> cpuQuota(const std::string &process = "/proc/self");

} // namespace dpex::runtime::machine

#endif
