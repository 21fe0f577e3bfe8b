// A correct program on the strict driver, for tests to spoil.
#ifndef DPEX_TEST_STRICT_DRIVER_GPU_H
#define DPEX_TEST_STRICT_DRIVER_GPU_H

#include <level_zero/ze_api.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace dpex::strict::test {

/// The kernel `copy(to, from)` copies one 32-bit integer for each item.
struct Source {
  bool usesFloat64 = false;
  int requiredGroupSize = 0;
  int skipped = 0;               ///< How many integers at `from` to pass over.
  bool takesLocalMemory = false; ///< As a third argument.
};
std::vector<uint32_t> assemble(Source source = {});

/// Owns a context and all that is made in it. It checks that no rule was broken unnoticed.
class Gpu {
public:
  explicit Gpu(size_t deviceNumber = 0);
  Gpu(const Gpu &) = delete;
  ~Gpu();

  int32_t *allocate(size_t count, ze_memory_type_t type = ZE_MEMORY_TYPE_DEVICE);
  ze_command_list_handle_t makeList(uint32_t ordinal, bool inOrder = true);
  ze_event_handle_t makeEvent(ze_event_pool_flags_t flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
  ze_kernel_handle_t makeKernel(Source source = {});
  ze_result_t build(const std::vector<uint32_t> &words, std::string &log,
                    ze_module_format_t format = ZE_MODULE_FORMAT_IL_SPIRV);

  ze_result_t copy(void *to, const void *from, size_t count, ze_event_handle_t signal = nullptr);
  ze_result_t launch(ze_kernel_handle_t kernel, void *to, const void *from, uint32_t count = 1);
  ze_result_t wait();
  int32_t read(const int32_t *from);

  ze_driver_handle_t driver = nullptr;
  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t list = nullptr;
  ze_module_handle_t module = nullptr; ///< The latest.

private:
  std::vector<std::function<ze_result_t()>> releases;
};

/// Sets one of the driver's variables for a scope.
class Pose {
public:
  Pose(const char *name, const char *value);
  Pose(const Pose &) = delete;
  ~Pose();

private:
  const char *name;
};

/// Checks that a call failed, for breaking the rule with these words in it.
void checkCaught(ze_result_t result, const std::string &words);

/// Runs a test case in a new process, and gives what that printed.
std::string runAlone(const std::string &testCase);

} // namespace dpex::strict::test

#endif
