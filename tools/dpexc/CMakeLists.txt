find_package(Python 3.12 REQUIRED COMPONENTS Interpreter)
find_package(SPIRV-Tools-opt REQUIRED CONFIG)
find_package(SPIRV-Tools-link REQUIRED CONFIG)

# Apart from the rest, which are quicker to compile without MLIR's precompiled header.
add_library(dpexc-mlir OBJECT MlirFrontend.cpp)
dpex_use_mlir(dpexc-mlir)
target_link_libraries(dpexc-mlir PRIVATE dpex-compiler dpex-abi)

add_executable(dpexc
  Assembly.cpp
  Diagnostics.cpp
  ElfWriter.cpp
  Header.cpp
  Image.cpp
  Listings.cpp
  Main.cpp
  Outputs.cpp
  PtxListing.cpp
  PythonFrontend.cpp
  Targets.cpp)
target_link_libraries(dpexc PRIVATE dpexc-mlir dpex-compiler dpex-mlir dpex-runtime SPIRV-Tools
                                    SPIRV-Tools-link ${CMAKE_DL_LIBS})
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS DPEX_VERSION="${PROJECT_VERSION}")
set(python_name python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
set_source_files_properties(PythonFrontend.cpp PROPERTIES
  COMPILE_DEFINITIONS "DPEX_PYTHON=\"${Python_EXECUTABLE}\";DPEX_PYTHON_NAME=\"${python_name}\"")

# It lives in the package, and finds all else from there.
set_target_properties(dpexc PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${DPEX_PACKAGE_DIR}/bin
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS dpexc RUNTIME DESTINATION dpex/bin COMPONENT python)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(dpexConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
dpex_add_to_package(${CMAKE_CURRENT_BINARY_DIR}/dpexConfigVersion.cmake lib/cmake/dpex)
dpex_add_to_package(${PROJECT_SOURCE_DIR}/cmake/dpexConfig.cmake lib/cmake/dpex)

# With the build tree's `bin` on PATH, a shell finds dpexc and CMake finds the package.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib/cmake)
file(CREATE_LINK ../python/dpex/bin/dpexc ${PROJECT_BINARY_DIR}/bin/dpexc SYMBOLIC)
file(CREATE_LINK ../../python/dpex/lib/cmake/dpex ${PROJECT_BINARY_DIR}/lib/cmake/dpex SYMBOLIC)
