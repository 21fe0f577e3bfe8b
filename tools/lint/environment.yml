# The C++ checkers. They are of another LLVM release than the compiler, so they live apart.
name: dpex-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - clang-22=22.1.0 # for the built-in headers, which clang-tools lacks
