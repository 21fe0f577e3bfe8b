find_program(DPEX_LIT NAMES lit REQUIRED)
find_program(DPEX_FILECHECK NAMES FileCheck REQUIRED
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
cmake_path(GET DPEX_FILECHECK PARENT_PATH DPEX_FILECHECK_DIR)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${DPEX_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR})
