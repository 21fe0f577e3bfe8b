add_library(dpex-abi INTERFACE)
target_include_directories(dpex-abi INTERFACE include)

find_package(Threads REQUIRED)
# Only the headers: the loader is opened at run time, and may be absent.
find_path(DPEX_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

add_library(dpex-runtime STATIC
  core/Call.cpp
  core/Device.cpp
  core/Filter.cpp
  core/Module.cpp
  core/OneKernel.cpp
  core/OwnFile.cpp
  core/Pool.cpp
  core/Profile.cpp
  core/Queue.cpp
  core/Registry.cpp
  core/ScalarLoops.cpp
  core/Selector.cpp
  core/Settings.cpp
  core/Spirv.cpp
  core/Team.cpp
  core/Threads.cpp
  core/Transfer.cpp
  cuda/Api.cpp
  cuda/Context.cpp
  cuda/Cublas.cpp
  cuda/CudaDriver.cpp
  cuda/CurrentContext.cpp
  cuda/Discovery.cpp
  cuda/Events.cpp
  cuda/Kernels.cpp
  host/HostDriver.cpp
  host/Machine.cpp
  host/Quota.cpp
  modules/Checksums.cpp
  modules/Choice.cpp
  modules/Libdevice.cpp
  modules/Manifest.cpp
  modules/Opening.cpp
  modules/Prototype.cpp
  opencl/Api.cpp
  opencl/Context.cpp
  opencl/Discovery.cpp
  opencl/Kernels.cpp
  opencl/Memory.cpp
  opencl/OpenCLDriver.cpp
  opencl/PipDriver.cpp
  opencl/TeamQueue.cpp
  routines/BlasThreads.cpp
  routines/Fortran.cpp
  routines/Fourier.cpp
  routines/Lapack.cpp
  routines/Matmul.cpp
  routines/QueuedMatmul.cpp
  routines/RoundTrip.cpp
  routines/Routines.cpp
  sycl/Api.cpp
  sycl/SyclDriver.cpp)
if(TARGET dpex-level-zero-headers)
  target_sources(dpex-runtime PRIVATE
    level_zero/Api.cpp
    level_zero/CommandList.cpp
    level_zero/Context.cpp
    level_zero/Discovery.cpp
    level_zero/Events.cpp
    level_zero/Kernels.cpp
    level_zero/LevelZeroDriver.cpp
    level_zero/Memory.cpp)
  target_link_libraries(dpex-runtime PRIVATE dpex-level-zero-headers)
  # Never built, but it tells the linter how to read the file.
  add_library(dpex-without-level-zero OBJECT EXCLUDE_FROM_ALL level_zero/Absent.cpp)
  target_include_directories(dpex-without-level-zero PRIVATE include)
else()
  target_sources(dpex-runtime PRIVATE level_zero/Absent.cpp)
endif()
target_include_directories(dpex-runtime PRIVATE .)
target_include_directories(dpex-runtime SYSTEM PRIVATE ${DPEX_OPENCL_INCLUDE_DIR})
target_link_libraries(dpex-runtime PUBLIC dpex-abi Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(dpex-runtime PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_subdirectory(c_api)
