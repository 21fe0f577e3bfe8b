"""numba-dpex's import paths for its errors and signature types, which `dpex` itself has too."""
