"""Compiles NumPy code to fused SPIR-V kernels."""

import importlib as _importlib
import typing as _typing

from ._devices import Device, asarray, asnumpy, device, devices, ndarray, profile, synchronize
from ._errors import CompileError, DeviceError, Error, PlacementError
from ._jit import dpjit, prange

if _typing.TYPE_CHECKING:
    from . import numpy as numpy

__all__ = [
    "CompileError",
    "Device",
    "DeviceError",
    "Error",
    "PlacementError",
    "asarray",
    "asnumpy",
    "device",
    "devices",
    "dpjit",
    "ndarray",
    "prange",
    "profile",
    "synchronize",
]


def __getattr__(name: str) -> object:
    if name == "numpy":
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
