#include "faults/OpenCLLayer.h"
#include "opencl/Api.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cstring>
#include <string_view>
#include <utility>

using namespace dpex::runtime;
using namespace dpex::runtime::test;
using enum opencl::MemoryModel;

namespace {

/// What is left out when the device gives this answer to a query.
std::string omissionIf(cl_device_info query, std::string_view answer) {
  static decltype(&clGetDeviceInfo) real;
  static std::pair<cl_device_info, std::string_view> pose;
  FaultyBackend backend = layOverOpenCL(Host);
  auto &slot = const_cast<opencl::Api &>(opencl::api()).clGetDeviceInfo;
  real = slot;
  pose = {query, answer};
  slot = [](cl_device_id device, cl_device_info asked, size_t room, void *value, size_t *size) {
    if (asked != pose.first)
      return real(device, asked, room, value, size);
    if (value)
      std::memcpy(value, pose.second.data(), pose.second.size());
    if (size)
      *size = pose.second.size();
    return CL_SUCCESS;
  };
  Discovery discovery = backend.discover();
  slot = real;
  CHECK(discovery.drivers.empty());
  return discovery.omissions.empty() ? "" : discovery.omissions[0];
}

} // namespace

TEST_CASE("each call of OpenCL may fail in discovery", "[opencl]") {
  sweepDiscovery(layOverOpenCL(GENERATE(Host, Unified, Virtual)));
}

TEST_CASE("each call of OpenCL may fail at work", "[opencl]") {
  auto model = GENERATE(Host, Unified, Virtual);
  FaultyBackend backend = layOverOpenCL(model);
  // clSVMAlloc gives no cause, so its failure is a lack of memory, and is followed by a repeat.
  backend.dispensable = {"clBuildProgram",
                         "clCreateProgramWithBinary",
                         "clCreateSubDevices",
                         "clFinish",
                         "clGetEventProfilingInfo",
                         "clGetProgramInfo",
                         "clSVMAlloc",
                         "clWaitForEvents"};
  // Each trial builds a program, and the models differ only in their memory.
  if (model != Host)
    std::erase_if(backend.functions, [](std::string_view name) {
      return name.find("SVM") == name.npos && !name.ends_with("INTEL");
    });
  sweepWork(backend);
}

TEST_CASE("a device that lacks what the backend calls for is left out", "[opencl]") {
  using Catch::Matchers::EndsWith;
  CHECK_THAT(omissionIf(CL_DEVICE_VERSION, "OpenCL 2.0 with cl_khr_il_program"),
             EndsWith("its driver is older than OpenCL 2.1"));
  cl_device_svm_capabilities coarse = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  CHECK_THAT(omissionIf(CL_DEVICE_SVM_CAPABILITIES,
                        {reinterpret_cast<const char *>(&coarse), sizeof coarse}),
             EndsWith("its driver takes no pointer to the host's own memory"));
}
