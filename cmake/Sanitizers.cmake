# Instruments every target. `tools/dev sanitize` sets this, and the options for running the tests.

set(DPEX_SANITIZE "" CACHE STRING "What follows -fsanitize=, such as address,undefined or thread")
if(DPEX_SANITIZE)
  # Without optimisation, the build takes half as long and no access is optimised away unchecked.
  add_compile_options(-fsanitize=${DPEX_SANITIZE} -fno-sanitize-recover=all -O0 -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${DPEX_SANITIZE})
endif()
