# Defines the target dpex-level-zero-headers, if Level Zero's headers are to be found.
# The loader is not needed: it is opened at run time, and may be absent.

find_path(DPEX_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h)
if(NOT DPEX_LEVEL_ZERO_INCLUDE_DIR)
  message(NOTICE "Building without the level_zero backend, because level_zero/ze_api.h was not "
                 "found. Install libze-dev, or set DPEX_LEVEL_ZERO_INCLUDE_DIR.")
  return()
endif()

# Through a link, as /usr/include on the search path would hide the C library of conda's compiler.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/level-zero-headers)
file(CREATE_LINK ${DPEX_LEVEL_ZERO_INCLUDE_DIR}/level_zero
     ${PROJECT_BINARY_DIR}/level-zero-headers/level_zero SYMBOLIC)

add_library(dpex-level-zero-headers INTERFACE)
target_include_directories(dpex-level-zero-headers SYSTEM INTERFACE
                           ${PROJECT_BINARY_DIR}/level-zero-headers)
