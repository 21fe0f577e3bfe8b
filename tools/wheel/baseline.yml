# The oldest C++ library that a wheel runs with. libLLVM needs this release, which is Ubuntu 22.04's.
name: dpex-wheel-baseline
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libstdcxx=12.4.0
