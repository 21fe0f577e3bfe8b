# Finds MLIR, LLVM and the SPIR-V tools, and defines dpex_use_mlir().

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(WARNING "Build dpex with the compiler that built libMLIR, which is GCC for conda-forge's. "
                  "Clang and GCC name traits differently, and MLIR then fails to see them.")
endif()

find_package(MLIR 19.1 REQUIRED CONFIG)
find_package(SPIRV-Tools REQUIRED CONFIG)
find_program(DPEX_LLVM_SPIRV NAMES llvm-spirv-19 REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(DPEX_MLIR_TBLGEN NAMES mlir-tblgen REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR})

add_library(dpex-mlir INTERFACE)
target_include_directories(dpex-mlir SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
                                                      ${PROJECT_BINARY_DIR}/generated)
target_include_directories(dpex-mlir INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(dpex-mlir INTERFACE MLIR LLVM)
# The time of a compilation goes to libMLIR and libLLVM, so more than -O1 only slows our build.
if(NOT DPEX_SANITIZE)
  target_compile_options(dpex-mlir INTERFACE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/Precompiled.cpp CONTENT "")
add_library(dpex-precompiled OBJECT ${PROJECT_BINARY_DIR}/generated/Precompiled.cpp)
target_link_libraries(dpex-precompiled PRIVATE dpex-mlir)
target_precompile_headers(dpex-precompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Complex/IR/Complex.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/ImplicitLocOpBuilder.h>
  <mlir/IR/Matchers.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <llvm/ADT/TypeSwitch.h>)

function(dpex_use_mlir target)
  target_link_libraries(${target} PRIVATE dpex-mlir)
  target_precompile_headers(${target} REUSE_FROM dpex-precompiled)
endfunction()

# dpex_tablegen(<target> <file.td> <output> <flag> [<output> <flag>]...)
function(dpex_tablegen target source)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  cmake_path(GET source PARENT_PATH subfolder)
  set(destination ${PROJECT_BINARY_DIR}/generated/${folder}/${subfolder})
  file(MAKE_DIRECTORY ${destination})
  file(GLOB definitions ${PROJECT_SOURCE_DIR}/dialects/*/*.td)
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    add_custom_command(OUTPUT ${destination}/${output}
      COMMAND ${DPEX_MLIR_TBLGEN} ${flags} ${includes} -I${PROJECT_SOURCE_DIR} --write-if-changed
              ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${destination}/${output}
      DEPENDS ${source} ${definitions} VERBATIM)
    list(APPEND outputs ${destination}/${output})
  endwhile()
  add_custom_target(${target} DEPENDS ${outputs})
endfunction()
