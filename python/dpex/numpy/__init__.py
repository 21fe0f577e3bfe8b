"""NumPy's functions under NumPy's names. In compiled code ``dpex.numpy.f`` is ``numpy.f``.

The private modules here implement them, a topic each, on the primitives of ``dpex.frontend``.
"""

import typing as _typing

import numpy as _numpy


def __getattr__(name: str) -> _typing.Any:
    if name.startswith("_") or not hasattr(_numpy, name):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_numpy, name)
