// OpenCL's functions, from a loader that is opened at run time.
#ifndef DPEX_RUNTIME_OPENCL_API_H
#define DPEX_RUNTIME_OPENCL_API_H

#include "core/Handle.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <string>
#include <string_view>

#define DPEX_OPENCL_FUNCTIONS(X)                                                                   \
  X(clBuildProgram)                                                                                \
  X(clCreateCommandQueueWithProperties)                                                            \
  X(clCreateContext)                                                                               \
  X(clCreateKernel)                                                                                \
  X(clCreateProgramWithBinary)                                                                     \
  X(clCreateProgramWithIL)                                                                         \
  X(clCreateSubDevices)                                                                            \
  X(clEnqueueNDRangeKernel)                                                                        \
  X(clEnqueueSVMMemcpy)                                                                            \
  X(clFinish)                                                                                      \
  X(clFlush)                                                                                       \
  X(clGetDeviceIDs)                                                                                \
  X(clGetDeviceInfo)                                                                               \
  X(clGetEventProfilingInfo)                                                                       \
  X(clGetExtensionFunctionAddressForPlatform)                                                      \
  X(clGetPlatformIDs)                                                                              \
  X(clGetPlatformInfo)                                                                             \
  X(clGetProgramBuildInfo)                                                                         \
  X(clGetProgramInfo)                                                                              \
  X(clReleaseCommandQueue)                                                                         \
  X(clReleaseContext)                                                                              \
  X(clReleaseDevice)                                                                               \
  X(clReleaseEvent)                                                                                \
  X(clReleaseKernel)                                                                               \
  X(clReleaseProgram)                                                                              \
  X(clSVMAlloc)                                                                                    \
  X(clSVMFree)                                                                                     \
  X(clSetKernelArg)                                                                                \
  X(clSetKernelArgSVMPointer)                                                                      \
  X(clWaitForEvents)

namespace dpex::runtime::opencl {

struct Api {
#define DPEX_DECLARE(name) decltype(&::name) name = nullptr;
  DPEX_OPENCL_FUNCTIONS(DPEX_DECLARE)
#undef DPEX_DECLARE
};

/// Opens the loader the first time. Throws if there is none.
const Api &api();

/// Throws an Error that names the function, the device and the status, unless that is success.
void check(cl_int status, std::string_view function, std::string_view device,
           std::string_view detail = {});

template <typename Raw, auto Release>
using Handle = DriverHandle<Raw, api, Release>;

using ContextHandle = Handle<cl_context, &Api::clReleaseContext>;
using DeviceHandle = Handle<cl_device_id, &Api::clReleaseDevice>;
using QueueHandle = Handle<cl_command_queue, &Api::clReleaseCommandQueue>;
using ProgramHandle = Handle<cl_program, &Api::clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, &Api::clReleaseKernel>;
using EventHandle = Handle<cl_event, &Api::clReleaseEvent>;

/// Whether a query was answered. One that the driver does not know was not, and a fault throws: to
/// take it for a "no" would change the device's code and results in silence.
bool isAnswered(cl_int status, std::string_view function, std::string_view subject);

/// Asks a clGet*Info function for text. It is empty if the driver does not know the query.
template <typename Query, typename... Arguments>
std::string queryText(std::string_view function, std::string_view subject, Query query,
                      Arguments... arguments) {
  size_t size = 0;
  if (!isAnswered(query(arguments..., 0, nullptr, &size), function, subject))
    return {};
  std::string text(size, '\0');
  if (!isAnswered(query(arguments..., size, text.data(), nullptr), function, subject))
    return {};
  // Drivers pad their names.
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

/// It is zero if the driver does not know the query.
template <typename T>
T queryDevice(cl_device_id device, cl_device_info query) {
  T value{};
  cl_int status =
      api().clGetDeviceInfo(device, query, sizeof(T), static_cast<void *>(&value), nullptr);
  return isAnswered(status, "clGetDeviceInfo", "a device") ? value : T{};
}

} // namespace dpex::runtime::opencl

#endif
