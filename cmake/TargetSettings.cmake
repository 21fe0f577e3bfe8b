# Settings that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

add_compile_options(-Wall -Wextra -Wno-unused-parameter)

# The build tree holds an importable package here.
set(DPEX_PACKAGE_DIR ${PROJECT_BINARY_DIR}/python/dpex)

# Puts a file in a folder of the package, in the build tree and when it is installed.
function(dpex_add_to_package file folder)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${DPEX_PACKAGE_DIR}/${folder}/${name} COPYONLY)
  install(FILES ${file} DESTINATION dpex/${folder} COMPONENT python)
endfunction()
