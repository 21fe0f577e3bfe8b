add_library(dpex-c SHARED Api.cpp Calling.cpp Tensors.cpp)
target_include_directories(dpex-c PRIVATE ..)
target_link_libraries(dpex-c PRIVATE dpex-runtime)
# With a C++ library of its own, it links into a program of any compiler. Drivers call back into
# it at exit, so it is never unloaded.
target_link_options(dpex-c PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(dpex-c PROPERTIES
  OUTPUT_NAME dpex
  LIBRARY_OUTPUT_DIRECTORY ${DPEX_PACKAGE_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS dpex-c LIBRARY DESTINATION dpex/lib COMPONENT python)

foreach(header dltensor.h dpex.h)
  dpex_add_to_package(../include/dpex/${header} include/dpex)
endforeach()
