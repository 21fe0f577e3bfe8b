#include "opencl/Api.h"

#include "core/Loader.h"
#include "dpex/runtime/Error.h"
#include "opencl/PipDriver.h"

#include <cstdlib>
#include <format>

namespace dpex::runtime::opencl {
namespace {

Api load() {
  // PoCL 7.1 repeats a load after a barrier instead of keeping its value, which may have changed.
  setenv("POCL_PREGION_VALUE_REMAT", "0", /*overwrite=*/0);
  // It may also run a loop twice when it moves the loop over items inside, and its default way of
  // compiling barriers gives wrong scans.
  setenv("POCL_FORCE_PARALLEL_OUTER_LOOP", "0", /*overwrite=*/0);
  setenv("POCL_WORK_GROUP_METHOD", "cbs", /*overwrite=*/0);
  PipDriver pipDriver;
  Loader loader("libOpenCL.so.1");
  Api functions;
#define DPEX_LOAD(name) loader.find(functions.name, #name);
  DPEX_OPENCL_FUNCTIONS(DPEX_LOAD)
#undef DPEX_LOAD
  // A loader looks for drivers once, at its first call.
  if (cl_uint count = 0; pipDriver.isOffered())
    functions.clGetPlatformIDs(0, nullptr, &count);
  return functions;
}

std::string statusName(cl_int status) {
#define DPEX_CASE(name)                                                                            \
  case name:                                                                                       \
    return #name
  switch (status) {
    DPEX_CASE(CL_BUILD_PROGRAM_FAILURE);
    DPEX_CASE(CL_COMPILER_NOT_AVAILABLE);
    DPEX_CASE(CL_DEVICE_NOT_AVAILABLE);
    DPEX_CASE(CL_INVALID_ARG_INDEX);
    DPEX_CASE(CL_INVALID_ARG_SIZE);
    DPEX_CASE(CL_INVALID_ARG_VALUE);
    DPEX_CASE(CL_INVALID_BINARY);
    DPEX_CASE(CL_INVALID_BUILD_OPTIONS);
    DPEX_CASE(CL_INVALID_COMMAND_QUEUE);
    DPEX_CASE(CL_INVALID_CONTEXT);
    DPEX_CASE(CL_INVALID_DEVICE);
    DPEX_CASE(CL_INVALID_GLOBAL_WORK_SIZE);
    DPEX_CASE(CL_INVALID_KERNEL_ARGS);
    DPEX_CASE(CL_INVALID_KERNEL_NAME);
    DPEX_CASE(CL_INVALID_OPERATION);
    DPEX_CASE(CL_INVALID_PROGRAM_EXECUTABLE);
    DPEX_CASE(CL_INVALID_VALUE);
    DPEX_CASE(CL_INVALID_WORK_GROUP_SIZE);
    DPEX_CASE(CL_INVALID_WORK_ITEM_SIZE);
    DPEX_CASE(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    DPEX_CASE(CL_OUT_OF_HOST_MEMORY);
    DPEX_CASE(CL_OUT_OF_RESOURCES);
  default:
    return std::format("status {}", status);
  }
#undef DPEX_CASE
}

} // namespace

const Api &api() {
  // Not const, for tests put a layer of faults in it.
  static Api functions = load();
  return functions;
}

void check(cl_int status, std::string_view function, std::string_view device,
           std::string_view detail) {
  if (status != CL_SUCCESS)
    throw Error(Error::Kind::Device,
                std::format("{} failed with {} on {}{}{}", function, statusName(status), device,
                            detail.empty() ? "" : ":\n", detail));
}

bool isAnswered(cl_int status, std::string_view function, std::string_view subject) {
  if (status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES ||
      status == CL_INVALID_DEVICE)
    check(status, function, subject);
  return status == CL_SUCCESS;
}

} // namespace dpex::runtime::opencl
