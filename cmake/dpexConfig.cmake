# The package that find_package(dpex) reads. It defines dpex::runtime, dpex::dpexc and
# dpex_add_module(). docs/dpexc.md has an example.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(dpex_FOUND FALSE)
  set(dpex_NOT_FOUND_MESSAGE "dpex needs CMake 3.21 or later")
  return()
endif()
cmake_policy(VERSION 3.21)

if(NOT TARGET dpex::runtime)
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _dpex_prefix)
  cmake_path(SET _dpex_prefix NORMALIZE "${_dpex_prefix}/../../..")
  add_library(dpex::runtime SHARED IMPORTED)
  set_target_properties(dpex::runtime PROPERTIES
    IMPORTED_LOCATION "${_dpex_prefix}lib/libdpex.so"
    IMPORTED_SONAME libdpex.so
    INTERFACE_INCLUDE_DIRECTORIES "${_dpex_prefix}include")
  add_executable(dpex::dpexc IMPORTED)
  set_target_properties(dpex::dpexc PROPERTIES IMPORTED_LOCATION "${_dpex_prefix}bin/dpexc")
  unset(_dpex_prefix)
endif()

# dpex_add_module(<name> <source> [TARGETS <class>...] [OPTIONS <option of dpexc>...])
#
# Builds lib<name>.so and <name>.h, and makes <name> a target that programs link with.
function(dpex_add_module name source)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "TARGETS;OPTIONS")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "dpex_add_module takes one source, and then TARGETS and OPTIONS. "
                        "It does not know: ${given_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  list(TRANSFORM given_TARGETS PREPEND --target=)
  string(MAKE_C_IDENTIFIER "${name}" prefix)
  set(module "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.dpex")
  file(MAKE_DIRECTORY "${folder}")

  add_custom_command(OUTPUT "${module}" "${folder}/${name}.h"
    COMMAND dpex::dpexc "${source}" -o "${module}" "--name=${prefix}"
            "--header=${folder}/${name}.h" "--depfile=${folder}/inputs.d"
            ${given_TARGETS} ${given_OPTIONS}
    DEPENDS "${source}" dpex::dpexc
    DEPFILE "${folder}/inputs.d"
    COMMENT "Building dpex module ${name}"
    VERBATIM)
  add_custom_target(${name}-dpexc ALL DEPENDS "${module}")

  add_library(${name} SHARED IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${module}"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${folder}"
    INTERFACE_LINK_LIBRARIES dpex::runtime)
  add_dependencies(${name} ${name}-dpexc)
endfunction()
