"""Times dpex beside NumPy, numexpr, Numba and JAX."""
