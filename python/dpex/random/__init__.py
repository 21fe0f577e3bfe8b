"""Random numbers for ``prange``, kernels and GPUs, which are the same on each, and uncompiled."""

from ._generator import Generator, default_rng

__all__ = ["Generator", "default_rng"]
