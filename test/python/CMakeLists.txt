# A test builds caller.c as a user would. It is compiled here too, so that clang-tidy has its flags.
set(header ${CMAKE_CURRENT_BINARY_DIR}/model.h)
add_custom_command(
  OUTPUT ${header}
  COMMAND dpexc ${CMAKE_CURRENT_SOURCE_DIR}/modules/model.py --target=host --header=${header}
          -o ${CMAKE_CURRENT_BINARY_DIR}/libmodel.so
  DEPENDS modules/model.py
  VERBATIM)
add_library(dpex-caller-check OBJECT modules/caller.c ${header})
add_dependencies(dpex-caller-check dpexc dpex-python-compiler dpex-python-loader
  dpex-python-runtime)
target_include_directories(dpex-caller-check SYSTEM
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${DPEX_PACKAGE_DIR}/include)
