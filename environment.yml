# Everything needed to build, test and benchmark dpex. tools/dev creates it on first use.
name: dpex-dev
channels:
  - conda-forge
  - nodefaults
dependencies:
  # MLIR and the SPIR-V translator must be of one LLVM release.
  - mlir=19.1.7
  - llvmdev=19.1.7
  - libllvmspirv19=19.1.13
  - llvm-spirv-19=19.1.13
  - spirv-tools=2024.3
  - zlib=1.3.2
  - zstd=1.5.7

  # OpenCL: the loader and two CPU drivers.
  - ocl-icd=2.3.4
  - opencl-headers=2025.06.13
  - intel-opencl-rt=2025.3.2
  - pocl-cpu=7.1

  # The oneAPI loader and its layers. tools/dev gets the headers.
  - level-zero=1.33.1

  # GCC, because libMLIR was built with it and clang spells a trait's TypeID differently.
  - gcc=15.3.0
  - gxx=15.3.0
  - lld=22.1.6
  - ccache=4.14
  - cmake=4.4.4
  - ninja=1.13.2
  - pybind11=3.1.0
  - scikit-build-core=1.1.1

  - python=3.12.15
  - numpy=2.5.4

  # Tests and Python checks.
  - catch2=3.16.0
  - lit=22.1.1
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - hypothesis=6.170.1
  - mypy=1.20.0
  - ruff=0.16.9

  # Examples and benchmarks.
  - scipy=1.18.1
  - numba=0.68.0
  - numexpr=2.14.2
  - jax=0.10.2
  - matplotlib-base=3.11.2
  - rich=15.0.0
