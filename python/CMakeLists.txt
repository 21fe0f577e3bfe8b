find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(pybind11 CONFIG REQUIRED)

# Links, not copies, so that an edit to the Python source needs no build.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/dpex dpex/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY ${DPEX_PACKAGE_DIR})
file(GLOB old_entries ${DPEX_PACKAGE_DIR}/*)
foreach(entry IN LISTS old_entries)
  if(IS_SYMLINK ${entry} AND NOT EXISTS ${entry})
    file(REMOVE ${entry})
  endif()
endforeach()
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/dpex/${entry} ${DPEX_PACKAGE_DIR}/${entry} SYMBOLIC)
endforeach()

# An installer writes bytecode. Without it, PYTHONDONTWRITEBYTECODE triples the tracer's import time.
if(NOT SKBUILD)
  add_custom_target(dpex-python-bytecode ALL
    COMMAND Python::Interpreter -m compileall -qq ${CMAKE_CURRENT_SOURCE_DIR}/dpex ${DPEX_PACKAGE_DIR}
      || ${CMAKE_COMMAND} -E true
    VERBATIM)
endif()

# pytest finds a plugin by the metadata that an installer writes, so a checkout needs its own.
if(NOT SKBUILD)
  cmake_path(GET DPEX_PACKAGE_DIR PARENT_PATH site)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_dpex_pytest ${site}/_dpex_pytest SYMBOLIC)
  file(WRITE ${site}/dpex_checkout-0.dist-info/METADATA
    "Metadata-Version: 2.1\nName: dpex-checkout\nVersion: 0\n")
  file(WRITE ${site}/dpex_checkout-0.dist-info/entry_points.txt "[pytest11]\ndpex = _dpex_pytest\n")
endif()

install(DIRECTORY dpex DESTINATION . COMPONENT python PATTERN __pycache__ EXCLUDE)

# Adds the target dpex-python-NAME, which builds the extension module dpex._NAME.
function(dpex_add_extension name)
  set(target dpex-python-${name})
  pybind11_add_module(${target} NO_EXTRAS ${ARGN})
  set(exports ${PROJECT_SOURCE_DIR}/python/bindings/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    LINK_DEPENDS ${exports}
    OUTPUT_NAME _${name}
    LIBRARY_OUTPUT_DIRECTORY ${DPEX_PACKAGE_DIR}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} LIBRARY DESTINATION dpex COMPONENT python)
endfunction()

add_subdirectory(bindings/runtime)
if(DPEX_BUILD_COMPILER)
  add_subdirectory(bindings/compiler)
  add_subdirectory(bindings/loader)
endif()
