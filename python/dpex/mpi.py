"""Devices and their arrays in an MPI program. The messages themselves are mpi4py's.

A process that no launcher started needs no mpi4py, so the same program runs alone.
"""

from __future__ import annotations

import ctypes
import functools
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _devices
from ._errors import Error
from ._runtime import Device, ndarray

__all__ = ["barrier", "bind_local_device", "receive_buffer", "send_buffer", "synchronize_for_mpi"]

# Those of Hydra (MPICH and Intel MPI), Open MPI, MVAPICH and srun.
_SIZE_VARIABLES = (
    "PMI_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "SLURM_STEP_NUM_TASKS",
)
_LONGEST_NAP_SECONDS = 0.005

# The barriers that timed out, by their communicators' handles.
_unfinished: dict[int, Any] = {}


def __dir__() -> list[str]:
    return __all__


def _was_launched_with_others() -> bool:
    for name in _SIZE_VARIABLES:
        if size := os.environ.get(name):
            return size != "1"
    return "PMIX_RANK" in os.environ or "PMI_RANK" in os.environ


def _communicator(comm: Any) -> Any:
    """Give the one that is meant, or None if this process is alone in it."""
    if comm is None:
        mpi = sys.modules.get("mpi4py.MPI")
        if (mpi is None or not mpi.Is_initialized()) and not _was_launched_with_others():
            return None
        try:
            from mpi4py import MPI
        except ImportError as error:
            message = "this process is one of several ranks, so dpex.mpi needs mpi4py"
            raise ImportError(f"{message}: pip install 'dpex[mpi]'") from error
        comm = MPI.COMM_WORLD
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm):
        raise TypeError(f"comm must be an mpi4py intracommunicator, not {type(comm).__name__}")
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise Error("MPI has not been initialised, or has been finalised")
    return comm if comm.Get_size() > 1 else None


def bind_local_device(device: str | Device | None = None, *, comm: Any = None) -> Device:
    """Give each rank of a machine its own GPU, or its share of the cores. All ranks must call it.

    The ranks of a machine take the devices of one kind in turn, and each makes its own the default.
    Ranks that may run on the same cores divide `dpex.get_num_threads` among them, unless
    ``DPEX_NUM_THREADS`` or ``OMP_NUM_THREADS`` is set.

    Parameters
    ----------
    device : str or Device, optional
        The kind of device, such as ``"cuda"``. By default, that of the default device. A spec with
        a number, here or in ``DPEX_DEVICE``, and a `Device`, mean that very one.
    comm : mpi4py.MPI.Intracomm, optional
        By default, all ranks.

    Returns
    -------
    Device
    """
    position, sharers = 0, 1
    if (comm := _communicator(comm)) is not None:
        from mpi4py import MPI

        neighbours = comm.Split_type(MPI.COMM_TYPE_SHARED)
        cores = os.sched_getaffinity(0)
        position = neighbours.Get_rank()
        sharers = sum(not cores.isdisjoint(theirs) for theirs in neighbours.allgather(cores))
        neighbours.Free()
    # Only now may one rank fail alone, without leaving the others to wait for it.
    chosen = _devices.device(device)
    spec = os.environ.get("DPEX_DEVICE", "") if device is None else device
    if isinstance(spec, str) and not re.search(r"\d", spec):
        alike = _devices_like(chosen)
        chosen = alike[position % len(alike)]
    _devices.set_default_device(chosen)
    if sharers > 1 and not any(map(os.environ.get, ("DPEX_NUM_THREADS", "OMP_NUM_THREADS"))):
        _devices.set_num_threads(max(1, _undivided_threads() // sharers))
    return chosen


@functools.cache
def _undivided_threads() -> int:
    return _devices.get_num_threads()


def _devices_like(example: Device) -> list[Device]:
    # A machine's other CPU devices are other drivers for the same cores.
    if example.type == "cpu":
        return [example]
    kind = example.type, example.platform, example.name
    return [x for x in _devices.devices(example.backend) if (x.type, x.platform, x.name) == kind]


def barrier(comm: Any = None, *, timeout: float | None = None) -> None:
    """Wait until all ranks have called this. In a single process it does nothing.

    It sleeps while it waits, and does not wait for devices.

    Parameters
    ----------
    comm : mpi4py.MPI.Intracomm, optional
        By default, all ranks.
    timeout : float, optional
        In seconds. By default there is none.

    Raises
    ------
    TimeoutError
        If some rank has not come by then. MPI cannot take a barrier back, so this rank's next call
        on the communicator goes on waiting for the same one.
    """
    if timeout is not None and not timeout >= 0:
        raise ValueError(f"timeout must be None or a number of seconds from 0, not {timeout}")
    if (comm := _communicator(comm)) is None:
        return
    start, key = time.monotonic(), comm.py2f()
    if key not in _unfinished:
        _unfinished[key] = comm.Ibarrier()
    while not _unfinished[key].Test():
        waited = time.monotonic() - start
        if timeout is not None and waited >= timeout:
            rank = f"rank {comm.Get_rank()} of {comm.Get_size()}"
            raise TimeoutError(f"{rank} waited {timeout:g} s at a barrier, and not all others came")
        time.sleep(min(waited / 10, _LONGEST_NAP_SECONDS))
    del _unfinished[key]


def _is_sycl(array: object) -> bool:
    return hasattr(type(array), "__sycl_usm_array_interface__")


def synchronize_for_mpi(*arrays: Any) -> None:
    """Wait for the work that is queued on these arrays' devices, of which MPI knows nothing.

    `send_buffer` and `receive_buffer` do so themselves.

    Parameters
    ----------
    *arrays : dpex.ndarray, dpnp.ndarray or numpy.ndarray
    """
    for array in arrays:
        if isinstance(array, ndarray):
            _devices.synchronize(array.device)
        elif _is_sycl(array):
            array.sycl_queue.wait()
        elif not isinstance(array, np.ndarray):
            kind = type(array).__name__
            raise TypeError(f"dpex.mpi takes dpex's, dpnp's and NumPy's arrays, not {kind}")


@functools.cache
def _library_reaches_cuda(path: str) -> bool:
    query = getattr(ctypes.CDLL(path), "MPIX_Query_cuda_support", None)
    return query is not None and query() == 1


def _mpi_reaches_cuda() -> bool:
    mpi = sys.modules.get("mpi4py.MPI")
    return mpi is not None and mpi.Is_initialized() and _library_reaches_cuda(mpi.__file__)


def _in_place(array: Any) -> Any:
    """Give the array's own memory in a form that mpi4py takes, or None."""
    if _is_sycl(array) or not array.flags.c_contiguous:
        return None
    if isinstance(array, np.ndarray):
        return array.view()
    if array.device.host_accessible:
        return np.from_dlpack(array)
    return array if array.device.backend == "cuda" and _mpi_reaches_cuda() else None


def _staged(array: Any) -> Any:
    if isinstance(array, ndarray) and not array.flags.c_contiguous:
        array = array.copy()  # on the device, so that the gaps are not moved too
    return np.asarray(_devices.asnumpy(array), order="C")


@contextmanager
def send_buffer(array: Any) -> Iterator[Any]:
    """Give MPI an array's elements to read, in C order, within a ``with`` block.

    A request that uses the buffer must be complete by the end of the block.

    Parameters
    ----------
    array : dpex.ndarray, dpnp.ndarray or numpy.ndarray
        With any strides, on any device.

    Yields
    ------
    buffer
        The array's own memory if that is in C order and MPI can reach it, and otherwise a copy on
        the host.
    """
    synchronize_for_mpi(array)
    if (buffer := _in_place(array)) is None:
        buffer = _staged(array)
    if isinstance(buffer, np.ndarray):
        buffer.flags.writeable = False  # what was received into a copy would be lost
    yield buffer


@contextmanager
def receive_buffer(array: Any) -> Iterator[Any]:
    """Give MPI an array's elements to write, in C order, within a ``with`` block.

    The buffer starts with the array's values, so it serves ``MPI.IN_PLACE``, short messages and
    ``MPI.PROC_NULL``. A request that uses it must be complete by the end of the block.

    Parameters
    ----------
    array : dpex.ndarray, dpnp.ndarray or numpy.ndarray
        With any strides, on any device.

    Yields
    ------
    buffer
        The array's own memory if that is in C order and MPI can reach it. Otherwise it is a copy on
        the host, which is copied back unless the block raises.
    """
    synchronize_for_mpi(array)
    if not (array.flags.writable if _is_sycl(array) else array.flags.writeable):
        raise ValueError("MPI cannot receive into a read-only array")
    if isinstance(array, ndarray) and array._is_scalar:
        raise TypeError(
            "MPI cannot receive into an element such as x[0], which is a copy. Pass x[:1]."
        )
    if (buffer := _in_place(array)) is not None:
        yield buffer
        return
    buffer = _staged(array)
    yield buffer
    if isinstance(array, ndarray):
        array.copyfrom(buffer)
    else:
        array[...] = buffer
