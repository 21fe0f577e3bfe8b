"""Compiles NumPy code to fused SPIR-V kernels."""

import importlib as _importlib
import typing as _typing

from . import _dask as _dask
from . import _moves as _moves
from . import _pickling as _pickling
from ._devices import (
    Device,
    asarray,
    asnumpy,
    default_device,
    device,
    devices,
    get_num_threads,
    ndarray,
    set_default_device,
    set_num_threads,
    synchronize,
)
from ._dlpack import from_dlpack
from ._eager import members as _members  # noqa: F401 (it completes ndarray)
from ._eager.inspection import assert_same_device, get_array_module
from ._errors import (
    CompileError,
    DeviceError,
    Error,
    ExecutionQueueInferenceError,
    InvalidKernelSpecializationError,
    KernelHasReturnValueError,
    PlacementError,
    RecompileWarning,
    SimulationError,
    UnmatchedNumberOfRangeDimsError,
    UnsupportedGroupWorkItemSizeError,
    UnsupportedKernelArgumentError,
)
from ._jit import dpjit, prange
from ._profiling import profile, timed_region
from ._sizes import cdiv, next_power_of_2, strides_from_shape

if _typing.TYPE_CHECKING:
    from . import kernel_api as kernel_api
    from . import mpi as mpi
    from . import numpy as numpy
    from . import random as random
    from . import testing as testing
    from . import types as types
    from ._compile_all import compile_all
    from ._extending import overload, vectorize
    from ._host_calls import host_call
    from ._loading import load
    from .kernel_api import NdRange, Range
    from .kernel_api._compiled.decorators import device_func, func, kernel
    from .kernel_api._compiled.launching import call_kernel, call_kernel_async
    from .kernel_api._implicit import (
        GLOBAL_MEM_FENCE,
        LOCAL_MEM_FENCE,
        atomic,
        barrier,
        get_global_id,
        get_global_size,
        get_group_id,
        get_local_id,
        get_local_size,
        get_num_groups,
        get_work_dim,
        local,
        mem_fence,
        private,
    )
    from .kernel_api._tuning.configs import Config
    from .kernel_api._tuning.tuned import autotune
    from .types import (
        DpnpNdArray,
        ItemType,
        NdItemType,
        USMNdArray,
        b1,
        bool_,
        boolean,
        complex64,
        complex128,
        double,
        f4,
        f8,
        float16,
        float32,
        float64,
        float_,
        i4,
        i8,
        int8,
        int16,
        int32,
        int64,
        none,
        u4,
        u8,
        uint8,
        uint16,
        uint32,
        uint64,
        usm_ndarray,
        void,
    )

__all__ = [
    "GLOBAL_MEM_FENCE",
    "LOCAL_MEM_FENCE",
    "CompileError",
    "Config",
    "Device",
    "DeviceError",
    "DpnpNdArray",
    "Error",
    "ExecutionQueueInferenceError",
    "InvalidKernelSpecializationError",
    "ItemType",
    "KernelHasReturnValueError",
    "NdItemType",
    "NdRange",
    "PlacementError",
    "Range",
    "RecompileWarning",
    "SimulationError",
    "USMNdArray",
    "UnmatchedNumberOfRangeDimsError",
    "UnsupportedGroupWorkItemSizeError",
    "UnsupportedKernelArgumentError",
    "asarray",
    "asnumpy",
    "assert_same_device",
    "atomic",
    "autotune",
    "b1",
    "barrier",
    "bool_",
    "boolean",
    "call_kernel",
    "call_kernel_async",
    "cdiv",
    "compile_all",
    "complex64",
    "complex128",
    "default_device",
    "device",
    "device_func",
    "devices",
    "double",
    "dpjit",
    "f4",
    "f8",
    "float16",
    "float32",
    "float64",
    "float_",
    "from_dlpack",
    "func",
    "get_array_module",
    "get_global_id",
    "get_global_size",
    "get_group_id",
    "get_local_id",
    "get_local_size",
    "get_num_groups",
    "get_num_threads",
    "get_work_dim",
    "host_call",
    "i4",
    "i8",
    "int8",
    "int16",
    "int32",
    "int64",
    "kernel",
    "load",
    "local",
    "mem_fence",
    "ndarray",
    "next_power_of_2",
    "none",
    "overload",
    "prange",
    "private",
    "profile",
    "set_default_device",
    "set_num_threads",
    "strides_from_shape",
    "synchronize",
    "timed_region",
    "u4",
    "u8",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "usm_ndarray",
    "vectorize",
    "void",
]

_SUBMODULES = ("core", "experimental", "kernel_api", "mpi", "numpy", "random", "testing", "types")
# The names of `__all__` that are not imported above load from the first of these that has them.
_LAZY_MODULES = (
    ".types",
    "._extending",
    "._host_calls",
    "._loading",
    ".kernel_api._compiled.launching",
    ".kernel_api._compiled.decorators",
    ".kernel_api._implicit",
    "._compile_all",
    ".kernel_api._tuning.tuned",
)


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return _importlib.import_module(f"{__name__}.{name}")
    for path in _LAZY_MODULES if name in __all__ else ():
        members = vars(_importlib.import_module(path, __name__))
        if name in members:
            return globals().setdefault(name, members[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_SUBMODULES})
