"""Choosing devices and moving arrays."""

from __future__ import annotations

import contextvars
import operator
import sys
from contextlib import AbstractContextManager
from typing import Any, SupportsIndex

import numpy as np
import numpy.typing as npt

from . import _foreign, _runtime
from ._foreign import CopyNeededError
from ._runtime import Device, ndarray

__all__ = [
    "Device",
    "asarray",
    "asnumpy",
    "default_device",
    "device",
    "devices",
    "get_num_threads",
    "ndarray",
    "set_default_device",
    "set_num_threads",
    "synchronize",
]


def devices(spec: str | None = None) -> list[Device]:
    """List the devices that dpex can use.

    Parameters
    ----------
    spec : str, optional
        List only those that match, as for `device`. NVIDIA's GPUs are listed only if it names
        their backend, as in ``"cuda"``.

    Returns
    -------
    list of Device
        Those that ``ONEAPI_DEVICE_SELECTOR`` allows, the best first: GPUs, then CPUs. Without a
        `spec` the last is ``host``, which needs no driver and is always there.
    """
    if spec is None:
        return _runtime.devices()
    if not isinstance(spec, str):
        raise TypeError(f"devices are matched by a str, not by {type(spec).__name__}")
    return _runtime.matching_devices(_encodable(spec))


def device(spec: str | Device | None = None) -> Device:
    """Find a device.

    Parameters
    ----------
    spec : str or Device, optional
        ``backend:type:number``, of which any part may be left out, as in ``"gpu"``, ``"host"`` or
        ``"opencl:cpu:1"``. Alternatives joined by commas give the best device that matches any.
        None gives the default device.

    Returns
    -------
    Device

    Raises
    ------
    DeviceError
        If nothing matches. The message lists each device found and what excluded it.
    """
    return _find(spec)


def _encodable(spec: str) -> str:
    """A command line's stray bytes become surrogates, which the runtime cannot be given."""
    return spec.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def _find(spec: object) -> Device:
    if spec is None:
        return _runtime.settings().device
    if isinstance(spec, Device):
        return spec
    if isinstance(spec, str):
        return _runtime.select_device(_encodable(spec))
    raise TypeError(f"a device is given by a str or a Device, not by {type(spec).__name__}")


def set_default_device(device: str | Device | None) -> None:
    """Choose the default device of every thread and task that is outside `default_device`.

    Arrays stay where they are.

    Parameters
    ----------
    device : str or Device or None
        None goes back to ``DPEX_DEVICE``, or else to the best device.
    """
    _runtime.set_default_device(None if device is None else _find(device))


class _DefaultDevice:
    """Not by ``contextmanager``, whose decorator would end the block before a coroutine starts."""

    def __init__(self, device: str | Device | None) -> None:
        self._device = device
        self._token: contextvars.Token[Any] | None = None

    def __enter__(self) -> Device:
        chosen = _find(self._device)
        if self._token is not None:
            raise RuntimeError("this block is open already. Call default_device for each one.")
        self._token = _runtime.enter_default_device(chosen)
        return chosen

    def __exit__(self, *_: object) -> None:
        token, self._token = self._token, None
        if token is not None:
            token.var.reset(token)


def default_device(device: str | Device | None) -> AbstractContextManager[Device, None]:
    """Choose the default device of this thread or asyncio task, within a ``with`` block.

    The choice is a context variable: a task made in the block inherits it, and a thread does only
    if it runs in a copy of the context, as with `asyncio.to_thread`.

    Parameters
    ----------
    device : str or Device or None
        None keeps the present default.

    Returns
    -------
    context manager
        It gives the `Device`.
    """
    return _DefaultDevice(device)


def asarray(
    x: object,
    device: str | Device | None = None,
    *,
    dtype: npt.DTypeLike | None = None,
    copy: bool | None = None,
) -> ndarray:
    """Copy an array to a device, unless it is there already.

    Parameters
    ----------
    x : array_like or ndarray
        Booleans or numbers, from any library. Fortran order is kept.
    device : str or Device, optional
        By default a `dpex.ndarray` or a CUDA array stays where it is, and all else goes to the
        default device.
    dtype : dtype, optional
        What to convert the elements to.
    copy : bool, optional
        True always copies. False never does, so a CPU device then shares the memory of a NumPy
        array, and what needs a copy raises ValueError.

    Returns
    -------
    ndarray
    """
    if copy is not None and not copy:
        return _without_copy(x, device, dtype)
    source = read_array(x, dtype)
    if not isinstance(source, ndarray):
        return _runtime.to_device(source, _find(device))
    target = source.device if device is None else _find(device)
    if source._is_scalar:  # NumPy makes a new array of one
        source, copy = _as_array(source), True
    wanted = source.dtype if dtype is None else np.dtype(dtype)
    if target is source.device:
        if wanted != source.dtype:
            return source.astype(wanted)
        return source.copy(order="K") if copy else source
    if wanted == source.dtype:
        return _runtime.to_device(source, target)
    if target.has_float64:
        return _runtime.to_device(source, target).astype(wanted)
    return _runtime.to_device(source.astype(wanted), target)


def _as_array(x: ndarray) -> ndarray:
    """View a scalar as a 0-d array, which compiled code may write."""
    if not x._is_scalar:
        return x
    address, read_only = x._locate()
    return x._view(x.dtype, (), (), address, not read_only)


def _without_copy(x: Any, device: str | Device | None, dtype: npt.DTypeLike | None) -> ndarray:
    try:
        if not isinstance(x, ndarray):
            require_no_mask(x)
            is_array = _runtime.offers_memory(x)
            x = _foreign.borrow(x if is_array else np.asarray(x, copy=False), may_copy=False)
    except CopyNeededError:
        raise
    except BufferError as error:
        raise CopyNeededError(f"{str(error).removesuffix('.')}, and copy=False") from None
    if dtype is not None and np.dtype(dtype) != x.dtype:
        raise CopyNeededError(f"converting {x.dtype} to {np.dtype(dtype)} copies, and copy=False")
    target = x.device if device is None and isinstance(x, ndarray) else _find(device)
    if (view := view_on(target, x)) is not None:
        return view
    if isinstance(x, ndarray) or x.flags.aligned:
        home = f"on {x.device.spec}" if isinstance(x, ndarray) else "in the host's memory"
        raise CopyNeededError(f"the array is {home} and not on {target.spec}, and copy=False")
    raise CopyNeededError("the array is not aligned for its dtype, and copy=False")


def view_on(device: Device, x: _foreign.Borrowed) -> ndarray | None:
    """Give an array on the same memory, if the device's kernels can use that."""
    if isinstance(x, ndarray):
        return _as_array(x) if x.device is device else None
    if not (device.host_accessible and x.flags.aligned):
        return None
    return _runtime.borrow(x, x.ctypes.data, x.dtype, x.shape, x.strides, x.flags.writeable, device)


def require_no_mask(x: object) -> None:
    if isinstance(x, np.ndarray) and hasattr(x, "mask"):
        raise TypeError("a device array has no mask. Pass x.filled() or x.data.")


def read_array(x: Any, dtype: npt.DTypeLike | None = None) -> npt.NDArray[Any] | ndarray:
    """Give an array that dpex can copy from. Only one on the host takes the dtype."""
    if isinstance(x, ndarray):
        return x
    require_no_mask(x)
    if hasattr(type(x), "__sycl_usm_array_interface__"):
        import dpnp

        x = dpnp.asnumpy(dpnp.asarray(x))
    elif _foreign.is_foreign(x) and not _foreign.converts_itself(x):
        try:
            x = _foreign.borrow(x)
        except _foreign.OutOfReachError:
            x = _foreign.fetch(x)
    return x if isinstance(x, ndarray) else np.asarray(x, dtype)


def asnumpy(x: object) -> npt.NDArray[Any]:
    """Copy a device array to the host, after waiting for its device.

    Parameters
    ----------
    x : ndarray or array_like
        It may be any library's. One in the host's memory is not copied.

    Returns
    -------
    numpy.ndarray
    """
    if isinstance(x, np.ndarray):
        return x
    if not (_runtime.offers_memory(x) or hasattr(type(x), "__sycl_usm_array_interface__")):
        return np.asanyarray(x)
    array = read_array(x)
    return _runtime.to_host(array) if isinstance(array, ndarray) else array


def synchronize(device: str | Device | None = None) -> None:
    """Wait until queued work has finished.

    Reading an array waits by itself, so this is for taking times.

    Parameters
    ----------
    device : str or Device, optional
        By default, all devices.
    """
    _runtime.synchronize(None if device is None else _find(device))


def get_num_threads() -> int:
    """Tell how many threads may compute at once, in a CPU's driver and in BLAS.

    Returns
    -------
    int
        What `set_num_threads` or ``DPEX_NUM_THREADS`` asked for, or else the lower of the CPU quota
        and ``OMP_NUM_THREADS``. It is never more than the CPUs that the process may run on.
    """
    return _runtime.thread_limit()


def set_num_threads(n: SupportsIndex) -> None:
    """Bound the threads of later calls, from any thread of this process.

    Nothing is compiled again, and plain NumPy keeps its own setting. A floating-point reduction may
    round differently at another setting.

    Parameters
    ----------
    n : int
        At least 1. More than the CPUs that the process may run on means all of them.
    """
    count = operator.index(n)
    if count < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    _runtime.set_thread_limit(min(count, sys.maxsize))
