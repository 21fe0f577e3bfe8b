# Names all that the build needs and lacks in one message, before anything is compiled.

include(CheckIncludeFileCXX)

function(dpex_check_prerequisites)
  set(missing)
  set(CMAKE_REQUIRED_QUIET ON)
  check_include_file_cxx(format DPEX_HAS_FORMAT)
  if(NOT DPEX_HAS_FORMAT)
    list(APPEND missing "a C++20 compiler with <format>, such as GCC 13 or later \
(${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION})")
  endif()
  find_path(DPEX_OPENCL_INCLUDE_DIR CL/cl.h)
  if(NOT DPEX_OPENCL_INCLUDE_DIR)
    list(APPEND missing "OpenCL's headers (CL/cl.h)")
  endif()

  if(DPEX_BUILD_COMPILER)
    find_package(MLIR 19.1 QUIET CONFIG)
    if(NOT MLIR_FOUND)
      list(APPEND missing "MLIR and LLVM 19.1, with their headers (MLIRConfig.cmake)")
    endif()
    find_package(SPIRV-Tools QUIET CONFIG)
    if(NOT SPIRV-Tools_FOUND)
      list(APPEND missing "SPIRV-Tools (SPIRV-ToolsConfig.cmake)")
    endif()
    find_program(DPEX_LLVM_SPIRV NAMES llvm-spirv-19 HINTS ${LLVM_TOOLS_BINARY_DIR})
    if(NOT DPEX_LLVM_SPIRV)
      list(APPEND missing "the SPIR-V translator for LLVM 19 (llvm-spirv-19)")
    endif()
  endif()

  if(missing)
    list(JOIN missing "\n   - " lines)
    message(FATAL_ERROR
      " dpex cannot be built here. These are missing:\n"
      "   - ${lines}\n"
      " environment.yml, in dpex's source, has them all:\n"
      "   micromamba create -f environment.yml && micromamba activate dpex-dev\n"
      " Or install a wheel, which needs none of them. See docs/installing.md.")
  endif()
endfunction()

dpex_check_prerequisites()
