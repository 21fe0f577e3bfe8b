"""What dispatch needs of dpctl and dpnp. It is first imported for an array or a queue of theirs."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import dpctl
import dpctl.memory
import numpy.typing as npt

from . import _runtime
from ._errors import DeviceError, PlacementError

KINDS = ("device", "shared", "host")
"""Where operands differ, dpnp's result has the first of their kinds."""

_MEMORIES = dpctl.memory.MemoryUSMDevice, dpctl.memory.MemoryUSMShared, dpctl.memory.MemoryUSMHost


class OtherDeviceError(PlacementError):
    """A function turned out to run on another device than the one that it was being traced for."""

    def __init__(self, message: str, device: _runtime.Device) -> None:
        super().__init__(message)
        self.device = device


def locate(array: Any, syclobj: Any, read_only: Any) -> tuple[Any, str, bool, bool]:
    """Give an array's queue and kind, and whether it is a ``usm_ndarray`` and is writable.

    The interface's flag means read-only, but dpctl's own memory sets it to mean the opposite.
    """
    if (dpnp := sys.modules.get("dpnp")) is not None:
        is_tensor = isinstance(array, dpnp.tensor.usm_ndarray)
        if is_tensor or isinstance(array, dpnp.ndarray):
            return syclobj, array.usm_type, is_tensor, array.flags.writable
    # This checks that the pointer belongs to the context.
    memory = dpctl.memory.as_usm_memory(array)
    writable = isinstance(array, _MEMORIES) or not read_only
    return memory.sycl_queue, memory.get_usm_type(), False, writable


def is_handle(value: object) -> bool:
    """Whether a value stands for a queue, a device or a context. None of those can change."""
    if isinstance(value, dpctl.SyclQueue | dpctl.SyclDevice | dpctl.SyclContext):
        return True
    return "dpnp" in sys.modules and isinstance(value, sys.modules["dpnp"].tensor.Device)


def describe_queue(queue: Any) -> str:
    return f"the SYCL queue {hash(queue):#x} of {devices_for(queue)[0].spec}"


def _identity(device: Any) -> tuple[str, str, str]:
    backend = device.backend.name
    return backend, device.name.strip(), device.sycl_platform.name * (backend == "opencl")


def _listed(device: Any) -> _runtime.Device:
    """Find the one of ``dpex.devices()`` that a SYCL device is, or is a part of."""
    while device.parent_device is not None:
        device = device.parent_device
    backend, name, platform = identity = _identity(device)
    ours = _runtime.survey_backend(backend).devices if backend in _runtime.backend_names() else []
    alike = [d for d in ours if d.name.strip() == name and platform in ("", d.platform)]
    if not alike:
        raise DeviceError(
            f"the arrays are on {name} ({backend}), which is not among dpex.devices(). "
            "`python -m dpex doctor` tells why."
        )
    # Devices of one model differ only in their number, which labels them and no more.
    theirs = [d for d in dpctl.get_devices(backend=backend) if _identity(d) == identity]
    return alike[min(theirs.index(device) if device in theirs else 0, len(alike) - 1)]


@functools.cache
def _adopted(context: Any, device: Any) -> tuple[_runtime.Device, ...]:
    listed, queue = _listed(device), dpctl.SyclQueue(context, device)
    return tuple(
        _runtime.adopt_context(
            listed,
            library=os.fsencode(Path(dpctl.__file__).with_name("libDPCTLSyclInterface.so")),
            queue=queue.addressof_ref(),
            usm_type=kind,
            compute_units=device.max_compute_units,
            host_accessible=listed.host_accessible,
        )
        for kind in KINDS
    )


@functools.lru_cache(maxsize=64)
def devices_for(queue: Any) -> tuple[_runtime.Device, ...]:
    """Give the devices that work in a queue's context: one for each kind of memory."""
    return _adopted(queue.sycl_context, queue.sycl_device)


@functools.cache
def _memory_maker() -> Any:
    """Give ``Memory_Make`` of dpctl's C API. A capsule's name is its function's signature."""
    signature = b"PyObject *(DPCTLSyclUSMRef, size_t, DPCTLSyclQueueRef, PyObject *)"
    pointer, anything = ctypes.c_void_p, ctypes.py_object
    unwrap = ctypes.PYFUNCTYPE(pointer, anything, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    try:
        address = unwrap(dpctl.memory._memory.__pyx_capi__["Memory_Make"], signature)
    except (AttributeError, KeyError, ValueError) as error:
        message = f"dpctl {dpctl.__version__} lacks the C function Memory_Make that dpex knows"
        raise DeviceError(message) from error
    return ctypes.PYFUNCTYPE(anything, pointer, ctypes.c_size_t, pointer, anything)(address)


def own(address: int, nbytes: int, queue: Any) -> Any:
    """Make dpctl the owner of an allocation.

    Lending it would let the pool have it back. But dpnp lets go of borrowed memory in a host task
    that takes the GIL, and on an in-order queue `dpnp.linalg.inv` waits for that with the GIL held.
    """
    return _memory_maker()(address, nbytes, queue.addressof_ref(), None)


class _Borrowed(NamedTuple):
    """Shows dpctl a part of the memory that ``owner`` keeps alive."""

    owner: object
    interface: dict[str, Any]

    @property
    def __sycl_usm_array_interface__(self) -> dict[str, Any]:
        return self.interface


def _start(memory: Any) -> int:
    return int(memory.__sycl_usm_array_interface__["data"][0])


def make_array(
    layout: npt.NDArray[Any], address: int, owner: Any, queue: Any, is_tensor: bool
) -> Any:
    """Make an array like ``layout`` at an address in ``owner``, an array or dpctl's memory."""
    import dpnp

    size = layout.itemsize
    steps = tuple(stride // size for stride in layout.strides)
    memory = owner.get_array() if isinstance(owner, dpnp.ndarray) else owner
    memory = memory.usm_data if isinstance(memory, dpnp.tensor.usm_ndarray) else memory
    if not layout.size:  # it may point anywhere
        memory = dpctl.memory.as_usm_memory(memory)
        memory, offset, steps = type(memory)(size, queue=queue), 0, (0,) * layout.ndim
    elif isinstance(memory, _MEMORIES) and (distance := address - _start(memory)) % size == 0:
        offset = distance // size
    else:
        interface: dict[str, Any] = {
            "data": (address, False),
            "shape": layout.shape,
            "strides": steps,
        }
        interface |= {"typestr": layout.dtype.str, "syclobj": queue, "version": 1}
        memory = dpctl.memory.as_usm_memory(_Borrowed(owner, interface))
        offset = (address - _start(memory)) // size
    strides = None if layout.flags.c_contiguous else steps if is_tensor else layout.strides
    where = {} if is_tensor else {"sycl_queue": queue}
    array = (dpnp.tensor.usm_ndarray if is_tensor else dpnp.ndarray)(
        layout.shape, dtype=layout.dtype, strides=strides, buffer=memory, offset=offset, **where
    )
    if not layout.flags.writeable:
        array.flags["W"] = False
    return array
