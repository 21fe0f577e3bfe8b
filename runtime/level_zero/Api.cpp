#include "level_zero/Api.h"

#include "core/Loader.h"
#include "dpex/runtime/Error.h"

#include <format>

namespace dpex::runtime::level_zero {
namespace {

Api load() {
  Loader loader("libze_loader.so.1");
  Api functions;
#define DPEX_LOAD(name) loader.find(functions.name, #name);
  DPEX_LEVEL_ZERO_FUNCTIONS(DPEX_LOAD)
#undef DPEX_LOAD
  return functions;
}

} // namespace

const Api &api() {
  static const Api functions = load();
  return functions;
}

std::string statusName(ze_result_t status) {
#define DPEX_CASE(name)                                                                            \
  case name:                                                                                       \
    return #name
  switch (status) {
    DPEX_CASE(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE);
    DPEX_CASE(ZE_RESULT_ERROR_DEVICE_LOST);
    DPEX_CASE(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
    DPEX_CASE(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_ARGUMENT);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_ENUMERATION);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_SIZE);
    DPEX_CASE(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
    DPEX_CASE(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    DPEX_CASE(ZE_RESULT_ERROR_MODULE_LINK_FAILURE);
    DPEX_CASE(ZE_RESULT_ERROR_NOT_AVAILABLE);
    DPEX_CASE(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    DPEX_CASE(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
    DPEX_CASE(ZE_RESULT_ERROR_UNINITIALIZED);
    DPEX_CASE(ZE_RESULT_ERROR_UNKNOWN);
    DPEX_CASE(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    DPEX_CASE(ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
    DPEX_CASE(ZE_RESULT_ERROR_UNSUPPORTED_VERSION);
  default:
    return std::format("status {:#x}", static_cast<uint32_t>(status));
  }
#undef DPEX_CASE
}

void check(ze_result_t status, std::string_view function, std::string_view device,
           std::string_view detail) {
  if (status != ZE_RESULT_SUCCESS)
    throw Error(Error::Kind::Device,
                std::format("{} failed with {} on {}{}{}", function, statusName(status), device,
                            detail.empty() ? "" : ":\n", detail));
}

} // namespace dpex::runtime::level_zero
