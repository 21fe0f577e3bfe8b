"""The host's memory runs out, stays flat over many calls, and outlives the kernels that use it."""

import contextlib
import ctypes
import functools
import gc
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dpex
import dpex.numpy as xp
from dpex import _runtime, dpjit

MIB = 2**20


def in_a_new_process(test):
    @functools.wraps(test)
    def run():
        name = test.__module__
        environment = {k: v for k, v in os.environ.items() if k != "DPEX_SCHEDULE"}
        # Each thread maps stacks and buffers of its own.
        environment |= {"DPEX_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # After a failure, malloc would map another arena of 64 MiB.
        environment["MALLOC_ARENA_MAX"] = "1"
        done = subprocess.run(
            [sys.executable, "-c", f"import {name}; {name}.{test.__name__}.__wrapped__()"],
            cwd=Path(__file__).parent,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def mapped_and_resident():
    pages = Path("/proc/self/statm").read_text().split()
    return [int(count) * resource.getpagesize() for count in pages[:2]]


@contextlib.contextmanager
def room_for(size):
    usual = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (mapped_and_resident()[0] + size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, usual)


@dpjit
def two_arrays(first, second):
    return np.empty(first, np.int8), np.empty(second, np.int8)


@in_a_new_process
def test_exhaustion_empties_each_pool_and_then_gives_the_sizes():
    host, other = dpex.device("host"), dpex.device("opencl:cpu")
    _runtime.override_settings(device=host)
    determinant = dpjit(lambda a: np.linalg.det(a))
    two_arrays(1, 1)
    determinant(np.broadcast_to(0.0, (300, 300)))
    source = xp.empty(48 * MIB, np.int8)

    # Each needs more than there is room for, unless the pool gives up its block.
    for device, work in (
        (host, lambda: two_arrays(40 * MIB, 1)),
        (other, lambda: two_arrays(96 * MIB, 1)),
        (other, lambda: dpex.asnumpy(source)),
        (other, lambda: determinant(np.broadcast_to(0.0, (2100, 2100)))),
    ):
        # An eager call would wake the driver, which cannot be denied memory.
        _runtime.allocate(device, np.dtype(np.int8), (128 * MIB,))
        with room_for(24 * MIB):
            work()

    with room_for(256 * MIB):
        # The last digits count the few bytes that eager operations keep.
        sizes = rf"cannot allocate {2**30} bytes on .*, which has \d+ in all, of which dpex's"
        for _ in range(5):
            with pytest.raises(
                MemoryError, match=rf"{sizes} arrays take {176 * MIB // 1000}\d{{3}}$"
            ):
                two_arrays(128 * MIB, 2**30)
        with pytest.raises(MemoryError, match=rf"{sizes} arrays take {48 * MIB // 1000}\d{{3}}$"):
            xp.empty(2**30, np.int8)
        with pytest.raises(MemoryError, match=f"cannot allocate {2**31} bytes of scratch"):
            determinant(np.broadcast_to(0.0, (2**14, 2**14)))
        assert two_arrays(192 * MIB, 1)[0].size == 192 * MIB


class _MallocInfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def usage():
    """Give Python's objects, malloc's bytes, and the resident bytes, which a driver's are among."""
    gc.collect()
    dpex.synchronize()
    query = ctypes.CDLL(None).mallinfo2
    query.restype = _MallocInfo
    counts = query().counts
    return np.array([sys.getallocatedblocks(), counts[4] + counts[7], mapped_and_resident()[1]])


def assert_flat(name, work, calls):
    """An object or a block of malloc's lost in one call of ten would show."""
    for _ in range(3):  # caches, pools and queues fill once
        before = usage()
        for _ in range(calls):
            work()
        growth = usage() - before
        if (growth < [calls / 10, 3 * calls, 8 * MIB]).all():
            return
    pytest.fail(f"{calls} {name} took {growth} objects, bytes of malloc's and resident bytes")


@in_a_new_process
def test_many_calls_leave_memory_flat():
    a, indices = np.ones(16), np.array([1, 99])
    add, take = dpjit(lambda a, b: a + b), dpjit(lambda a, k: (a + 1)[k])
    parts = dpjit(lambda a: (a[1:], a.sum(), [a * 2, 1.5]))

    def failing(exception, function, *arguments):
        def work():
            try:
                function(*arguments)
            except exception:
                return
            pytest.fail("it did not raise")

        return work

    def profiled():
        with dpex.profile() as p:
            add(x, x)
        assert len(p.launches + p.inlined) == 1

    def check(name, work, calls):
        work()
        assert_flat(name, work, calls)

    x = dpex.asarray(a, device="opencl:cpu")
    check("calls", lambda: add(a, a), 10**6)
    check("nested results", lambda: parts(a), 10_000)
    check("failed checks", failing(IndexError, take, a, indices), 5000)
    check("bad arguments", failing(TypeError, add, a), 5000)
    check("eager operations", lambda: (x[1:] * 2).sum(), 5000)
    check("transfers", lambda: dpex.asnumpy(dpex.asarray(a)[::2]), 5000)
    check("exchanges", lambda: dpex.from_dlpack(np.from_dlpack(x)), 5000)
    for gpu_schedule in False, True:
        _runtime.override_settings(offload_always=True, gpu_schedule=gpu_schedule)
        check("launches", lambda: add(x, x), 5000)
        check("failed kernels", failing(IndexError, take, a, indices), 2000)
        check("profiles", profiled, 2000)


@dpjit
def slowly(a):
    b = a
    for _ in range(20):
        b = np.sqrt(b * a)
    return b


@pytest.mark.parametrize("make", [dpex.asarray, dpex.from_dlpack])
def test_an_array_outlives_the_kernels_that_use_it(on_gpu, make):
    size = 200_000
    with dpex.profile() as p:
        # NumPy gives memory of this size back to the system.
        result = slowly(make(np.full(size, 4.0)))
        others = [dpex.asarray(np.full(size, -1.0)) for _ in range(4)]
    assert p.launches
    np.testing.assert_array_equal(dpex.asnumpy(result), 4.0)
    assert all((dpex.asnumpy(other) == -1).all() for other in others)
