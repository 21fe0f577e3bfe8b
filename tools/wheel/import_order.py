"""Loads and uses each owner of an LLVM in the order given, then each again beside the others.

It prints the platform of each driver that ran a kernel. The disk cache must be off.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

_VALUES = np.linspace(0, 1, 1000, dtype=np.float32)
_ALL_DEVICES = ctypes.c_uint64(0xFFFFFFFF)


def _new_function(library: Any = np) -> Callable[[Any], Any]:
    return lambda x: library.sin(x) * x


def _compare(found: Any) -> None:
    np.testing.assert_allclose(found, _new_function()(_VALUES), rtol=1e-5)


def _use_dpex() -> None:
    import dpex

    _compare(dpex.asnumpy(dpex.dpjit(_new_function())(dpex.asarray(_VALUES, device="host"))))


def _use_numba() -> None:
    import numba

    _compare(numba.njit(lambda x: np.sin(x) * x)(_VALUES))


def _use_jax() -> None:
    import jax

    _compare(jax.jit(_new_function(jax.numpy))(_VALUES))


def _list(query: Any, *arguments: object) -> list[ctypes.c_void_p]:
    handles, count = (ctypes.c_void_p * 16)(), ctypes.c_uint()
    query(*arguments, len(handles), handles, ctypes.byref(count))
    return [ctypes.c_void_p(handle) for handle in handles[: count.value]]


def _use_drivers() -> None:
    """Make each driver compile OpenCL C, which needs its LLVM and not ours."""
    import dpex

    dpex.devices()
    cl = ctypes.CDLL("libOpenCL.so.1")
    cl.clCreateContext.restype = cl.clCreateProgramWithSource.restype = ctypes.c_void_p
    source = ctypes.pointer(ctypes.c_char_p(b"kernel void f(global int *x) { *x = 1; }"))
    for platform in _list(cl.clGetPlatformIDs):
        for device in _list(cl.clGetDeviceIDs, platform, _ALL_DEVICES):
            context = cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None)
            program = cl.clCreateProgramWithSource(ctypes.c_void_p(context), 1, source, None, None)
            if status := cl.clBuildProgram(ctypes.c_void_p(program), 0, None, None, None, None):
                sys.exit(f"clBuildProgram gave {status}")


def _launch_on_each_driver() -> None:
    import dpex

    for device in dpex.devices():
        with dpex.profile() as profile:
            result = dpex.dpjit(_new_function())(dpex.asarray(_VALUES, device=device))
            _compare(dpex.asnumpy(result))
        if profile.launches:
            print(device.platform)


_USES = {"dpex": _use_dpex, "numba": _use_numba, "jax": _use_jax, "drivers": _use_drivers}
# Each comes first once, and each pair comes in both orders.
ORDERS = [[*_USES][k:] + [*_USES][:k] for k in range(len(_USES))]

if __name__ == "__main__":
    os.environ.update(DPEX_OFFLOAD="always", JAX_PLATFORMS="cpu", POCL_KERNEL_CACHE="0")
    for name in (*sys.argv[1:], "numba", "jax"):
        _USES[name]()
    _launch_on_each_driver()
