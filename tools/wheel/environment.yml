# The tools that make a wheel stand alone. Its Python, which has no LLVM and no OpenCL beside it,
# also makes the plain virtual environment in which the wheel is checked.
name: dpex-wheel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12.15
  - auditwheel=6.6.0
  - patchelf=0.19.2
