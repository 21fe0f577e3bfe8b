"""NumPy's functions for device arrays, and the namespace of the array API standard.

A function runs where its arrays are, and a constructor makes a `dpex.ndarray` on ``device``. In
compiled code ``dpex.numpy.f`` is ``numpy.f``.

The private modules here implement them, a topic each, on the primitives of ``dpex._frontend``.
"""

import sys as _sys
import typing as _typing

import numpy as _numpy

from .._devices import asnumpy, ndarray
from .._dlpack import from_dlpack
from .._eager import inspection as _inspection
from .._eager import namespace as _namespace
from .._eager.inspection import assert_same_device, get_array_module
from .._eager.members import API_VERSIONS as _API_VERSIONS

__array_api_version__ = _API_VERSIONS[-1]
__array_namespace_info__ = _inspection.NamespaceInfo

__all__ = ["asnumpy", "assert_same_device", "from_dlpack", "get_array_module", "ndarray"]
__all__ += [name for name in _numpy.__all__ if name not in __all__ and not name.startswith("_")]

for _name in _namespace.SUBMODULES:
    _sys.modules[f"{__name__}.{_name}"] = _namespace.Submodule(f"{__name__}.{_name}")


def __getattr__(name: str) -> _typing.Any:
    return globals().setdefault(name, _namespace.find_member(__name__, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
