# Each backend over a driver that fails each call in turn.
find_package(Catch2 3 REQUIRED)
add_executable(dpex-fault-tests OpenCLLayer.cpp OpenCLTest.cpp Sweep.cpp)
target_include_directories(dpex-fault-tests PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_include_directories(dpex-fault-tests SYSTEM PRIVATE ${DPEX_OPENCL_INCLUDE_DIR})
target_compile_options(dpex-fault-tests PRIVATE -O0)
target_link_libraries(dpex-fault-tests PRIVATE dpex-conformance Catch2::Catch2WithMain)
add_test(NAME faults-opencl COMMAND dpex-fault-tests "[opencl]")
# With fewer threads than cores, the backend makes a sub-device too.
set_tests_properties(faults-opencl PROPERTIES ENVIRONMENT DPEX_NUM_THREADS=1)

if(TARGET dpex-strict-driver)
  target_sources(dpex-fault-tests PRIVATE LevelZeroTest.cpp)
  target_link_libraries(dpex-fault-tests PRIVATE dpex-strict-core dpex-level-zero-headers)
  add_dependencies(dpex-fault-tests dpex-strict-driver)
  add_test(NAME faults-level-zero COMMAND ${CMAKE_COMMAND} -E env
           ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:dpex-strict-driver>
           ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
           $<TARGET_FILE:dpex-fault-tests> "[level_zero]")
endif()

# Apart, for an OpenCL driver could take the double for the real libcuda.
if(TARGET dpex-cuda-tests)
  target_sources(dpex-cuda-tests PRIVATE CudaTest.cpp Sweep.cpp)
  target_include_directories(dpex-cuda-tests PRIVATE ${PROJECT_SOURCE_DIR}/test)
endif()
