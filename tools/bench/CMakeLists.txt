# The tuned loops that `tools/dev bench` measures bandwidth against. They are for this machine alone.
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(dpex-bench-loops MODULE loops.c)
  target_compile_options(dpex-bench-loops PRIVATE -O3 -march=native)
  target_link_libraries(dpex-bench-loops PRIVATE OpenMP::OpenMP_C)
  set_target_properties(dpex-bench-loops PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
