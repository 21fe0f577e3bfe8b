find_package(Catch2 3 REQUIRED)
find_program(DPEX_SPIRV_AS spirv-as REQUIRED)

set(image ${CMAKE_CURRENT_BINARY_DIR}/kernels.spv)
add_custom_command(OUTPUT ${image}
  COMMAND ${DPEX_SPIRV_AS} --target-env spv1.0 ${CMAKE_CURRENT_SOURCE_DIR}/kernels.spvasm -o ${image}
  DEPENDS kernels.spvasm)

# It needs no file at run time, so that a program with it runs on any machine.
set(ptx ${CMAKE_CURRENT_SOURCE_DIR}/kernels.ptx)
add_library(dpex-conformance OBJECT ConformanceTest.cpp Harness.cpp Images.cpp ${image})
set_source_files_properties(Images.cpp PROPERTIES
  COMPILE_DEFINITIONS "DPEX_TEST_SPIRV=\"${image}\";DPEX_TEST_PTX=\"${ptx}\""
  OBJECT_DEPENDS "${image};${ptx}")
target_include_directories(dpex-conformance PUBLIC . ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(dpex-conformance PUBLIC dpex-runtime Catch2::Catch2)

add_executable(dpex-runtime-tests
  $<TARGET_OBJECTS:dpex-c>
  AbiTest.cpp
  ApiTest.cpp
  CallTest.cpp
  MutationsTest.cpp
  ParsersTest.cpp
  PoolTest.cpp
  RoutinesTest.cpp
  SelectionTest.cpp
  ThreadsTest.cpp)
target_link_libraries(dpex-runtime-tests PRIVATE dpex-conformance Catch2::Catch2WithMain)
set_source_files_properties(ApiTest.cpp MutationsTest.cpp PROPERTIES COMPILE_DEFINITIONS
  DPEX_TEST_MODULE="${PROJECT_SOURCE_DIR}/test/python/modules/format_1.so")
# Apart, since it sets variables, which is not safe beside the drivers' threads.
add_test(NAME mutations COMMAND dpex-runtime-tests [mutations])

# One process for all cases, since each process pays the drivers to build the kernels.
if(NOT TARGET dpex-level-zero-headers)
  add_test(NAME runtime COMMAND dpex-runtime-tests)
  return()
endif()

# Under ctest the strict driver is Level Zero's only one. Run by hand, the tests take real GPUs.
target_sources(dpex-runtime-tests PRIVATE LevelZeroTest.cpp)
target_include_directories(dpex-runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(dpex-runtime-tests PRIVATE dpex-strict-core dpex-level-zero-headers)
add_dependencies(dpex-runtime-tests dpex-strict-driver)
add_test(NAME runtime COMMAND dpex-runtime-tests "~[.],[strict]")
set(environment
  ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:dpex-strict-driver>
  ZE_ENABLE_VALIDATION_LAYER=1
  ZE_ENABLE_PARAMETER_VALIDATION=1)
set_tests_properties(runtime PROPERTIES
  ENVIRONMENT "${environment}"
  FAIL_REGULAR_EXPRESSION "strict driver: ")
