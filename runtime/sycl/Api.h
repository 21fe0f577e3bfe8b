// dpctl's public C interface to SYCL. It is declared here so that a build needs no dpctl.
#ifndef DPEX_RUNTIME_SYCL_API_H
#define DPEX_RUNTIME_SYCL_API_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace dpex::runtime::sycl {

/// Any of dpctl's opaque references. A function that fails gives null.
using Ref = void *;
using Handle = std::unique_ptr<void, void (*)(Ref)>;

// NOLINTNEXTLINE(performance-enum-size): it is a C enum.
enum class ArgumentType : int { UInt8 = 1, UInt16 = 3, UInt32 = 5, UInt64 = 7, Pointer = 10 };

constexpr int unknownPointer = 0;
constexpr int queueWithProfiling = 1 << 0;
constexpr int queueInOrder = 1 << 1;

struct Api {
  /// The library must be loaded already. Throws if it lacks a function.
  explicit Api(const std::string &library);

  Ref (*contextOf)(Ref queue) = nullptr;
  Ref (*deviceOf)(Ref queue) = nullptr;
  void (*deleteContext)(Ref) = nullptr;
  void (*deleteDevice)(Ref) = nullptr;

  Ref (*createQueue)(Ref context, Ref device, void (*onError)(int), int properties) = nullptr;
  void (*waitForQueue)(Ref) = nullptr;
  void (*deleteQueue)(Ref) = nullptr;

  using Allocator = void *(*)(size_t alignment, size_t bytes, Ref queue);
  Allocator allocateDevice = nullptr;
  Allocator allocateShared = nullptr;
  Allocator allocateHost = nullptr;
  void (*free)(void *data, Ref context) = nullptr;
  int (*pointerKind)(void *data, Ref context) = nullptr;
  Ref (*copy)(Ref queue, void *destination, const void *source, size_t bytes) = nullptr;

  Ref (*build)(Ref context, Ref device, const void *spirv, size_t bytes,
               const char *options) = nullptr;
  Ref (*kernelOf)(Ref bundle, const char *name) = nullptr;
  void (*deleteBundle)(Ref) = nullptr;
  void (*deleteKernel)(Ref) = nullptr;
  /// An argument is a pointer itself, or the address of a scalar.
  Ref (*submit)(Ref kernel, Ref queue, void **arguments, const ArgumentType *types, size_t count,
                const size_t *globalSizes, const size_t *localSizes, size_t rank, const Ref *events,
                size_t eventCount) = nullptr;

  void (*waitForEvent)(Ref) = nullptr;
  uint64_t (*startOf)(Ref event) = nullptr; ///< In nanoseconds, or zero if it is not known.
  uint64_t (*endOf)(Ref event) = nullptr;
  void (*deleteEvent)(Ref) = nullptr;
};

} // namespace dpex::runtime::sycl

#endif
