"""Arrays and calls on devices whose memory the host cannot reach: two GPUs of the strict driver."""

import contextlib
import functools
import gc
import io
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dpex
import strict
from dpex import dpjit

WEIGHTS = np.arange(4.0)


def on_two_gpus(test, **pose):
    """Run a test in a process of its own, which must end with no rule broken and nothing leaked."""

    @functools.wraps(test)
    def run():
        ours = ("DPEX_", "ONEAPI_")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        environment |= strict.ENVIRONMENT | pose
        environment |= {"DPEX_STRICT_DEVICES": "2", "ZEL_ENABLE_BASIC_LEAK_CHECKER": "1"}
        name = test.__module__
        done = subprocess.run(
            [sys.executable, "-c", f"import {name}; kept = {name}.{test.__name__}.__wrapped__()"],
            cwd=Path(__file__).parent,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        output = done.stdout + done.stderr
        assert done.returncode == 0, output
        assert "zeContextDestroy" in output  # the leak checker's table
        assert "LEAK" not in output
        assert "strict driver:" not in output

    return run


def routes(profile):
    return [(t.source, t.destination, t.nbytes) for t in profile.transfers]


@on_two_gpus
def test_any_layout_goes_to_a_gpu_and_back():
    gpu = dpex.device("gpu")
    base = np.arange(24.0).reshape(2, 3, 4)
    for x in (
        base,
        base.T,
        base[::-1, 1:, ::2],
        base.astype(">i4").T,
        base[:0],
        np.broadcast_to(base[0, 0], (5, 4)),
        np.array(2 + 3j),
    ):
        with dpex.profile() as p:
            y = dpex.asnumpy(dpex.asarray(x, device=gpu))
        np.testing.assert_array_equal(y, x)
        assert y.shape == x.shape
        assert np.isfortran(y) == np.isfortran(x)
        assert routes(p) == [(None, gpu, x.nbytes), (gpu, None, x.nbytes)]


@dpjit
def views(a):
    return a[::-1, ::3], a[:, 7], a.T[5:2:-1], a[::400, ::-1], np.broadcast_to(a[:3, 1], (2, 3))


@on_two_gpus
def test_views_move_between_any_two_devices():
    a = np.arange(1e6).reshape(1000, 1000)
    devices = [dpex.device(spec) for spec in ("gpu:0", "gpu:1", "opencl", "host")]
    for source, target in itertools.permutations(devices, 2):
        found = views(dpex.asarray(a, device=source))
        for view, expected in zip(found, views.py_func(a), strict=True):
            with dpex.profile() as p:
                moved = dpex.asarray(view, device=target)
            assert moved.device is target
            assert routes(p) == [(source, target, expected.nbytes)]
            np.testing.assert_array_equal(dpex.asnumpy(moved), expected)
    return found  # alive at exit


@on_two_gpus
def test_a_call_runs_where_its_arrays_are():
    gpu, other, cpu = (dpex.device(spec) for spec in ("gpu:0", "gpu:1", "cpu"))
    assert dpex.device() is gpu

    @dpjit
    def add(a, b):
        return a + b

    with dpex.profile() as p:
        y = add(WEIGHTS, WEIGHTS)
    assert type(y) is np.ndarray
    assert {kernel.device for kernel in p.launches + p.inlined} == {cpu}

    there = dpex.asarray(WEIGHTS, device=other)
    with dpex.profile() as p:
        y = add(there, there)
    assert y.device is other
    assert ([launch.device for launch in p.launches], p.transfers) == ([other], [])
    np.testing.assert_array_equal(dpex.asnumpy(y), 2 * WEIGHTS)

    with pytest.raises(dpex.PlacementError, match=f"`a` is on {gpu.spec}.*`b` is on {other.spec}"):
        add(dpex.asarray(WEIGHTS), there)


@on_two_gpus
def test_a_call_without_arrays_gives_arrays_of_the_default_gpu():
    @dpjit
    def make(n):
        x = np.arange(n)
        return x, x.sum(), np.complex64(n + 2j), n + 1

    x, total, number, plain = make(5)
    assert x.device is total.device is number.device is dpex.device("gpu")
    assert (total.shape, int(total), complex(number), plain) == ((), 10, 5 + 2j, 6)
    assert dpex.asnumpy(x).tolist() == [0, 1, 2, 3, 4]


@on_two_gpus
def test_a_returned_reduction_stays_on_the_device():
    @dpjit
    def summary(a):
        return a.sum(), (a * 1j).mean(), (a > 2).any(), a.astype(np.float16).max()

    a = dpex.asarray(WEIGHTS)
    with dpex.profile() as p:
        results = summary(a)
    assert p.launches
    assert not p.transfers
    for got, want in zip(results, summary.py_func(WEIGHTS), strict=True):
        assert (got.device, got.shape, got.dtype) == (a.device, (), want.dtype)
        assert dpex.asnumpy(got) == want


@functools.partial(on_two_gpus, DPEX_STRICT_FLOAT64="0")
def test_a_gpu_without_float64_refuses_by_the_line_and_the_remedy_works():
    def ramp(a, rate):
        scaled = a * rate - a.mean()
        return scaled + np.arange(len(a)) / len(a), float(scaled.max())

    a = dpex.asarray(WEIGHTS.astype(np.float32))
    assert not a.device.has_float64
    line = ramp.__code__.co_firstlineno + 2
    message = rf"(?s)memory\.py:{line}\b.*float64.*dpjit\(default_float=np\.float32\)"
    with pytest.raises(dpex.CompileError, match=message):
        dpjit(ramp)(a, 0.5)
    with dpex.profile() as p:
        got, peak = dpjit(ramp, default_float=np.float32)(a, 0.5)
    assert p.launches
    assert (got.dtype, peak) == (np.float32, 0.0)
    assert dpex.asnumpy(got).tolist() == ramp(WEIGHTS, 0.5)[0].tolist()


@functools.partial(on_two_gpus, DPEX_STRICT_FLOAT64="0")
def test_eager_operations_without_float64_narrow_lists_and_give_their_own_remedy():
    a = dpex.asarray(np.ones(40, np.float32))
    assert (a * ([0.5] * 40)).tolist() == [0.5] * 40
    with pytest.raises(dpex.CompileError, match=r"^`mul` needs float64.*Convert its operands"):
        a * np.float64(2)


@on_two_gpus
def test_a_captured_numpy_array_is_refused_on_a_gpu():
    @dpjit
    def weigh(a):
        return a * WEIGHTS

    np.testing.assert_array_equal(weigh(WEIGHTS), WEIGHTS**2)
    message = "the captured `WEIGHTS` is a NumPy array, but the call runs on level_zero:gpu:0"
    with pytest.raises(dpex.PlacementError, match=message):
        weigh(dpex.asarray(WEIGHTS))


@on_two_gpus
def test_routines_and_print_make_a_round_trip():
    gpu = dpex.device("gpu")

    @dpjit
    def solve(a, b):
        print(a[::-1, 0], b.size)
        return np.linalg.solve(a, b)

    a, b = np.array([[2.0, 1.0], [1.0, 3.0]]), np.array([[3.0], [4.0]])
    arguments = dpex.asarray(a), dpex.asarray(b)
    with dpex.profile() as p, contextlib.redirect_stdout(io.StringIO()) as printed:
        x = solve(*arguments)
    assert printed.getvalue() == "[1. 2.] 2\n"
    assert routes(p) == [(gpu, None, 16), (gpu, None, 32), (gpu, None, 16), (None, gpu, 16)]
    np.testing.assert_allclose(dpex.asnumpy(x), [[1.0], [1.0]])
    with pytest.raises(np.linalg.LinAlgError):
        solve(dpex.asarray(np.ones((2, 2))), arguments[1])


@on_two_gpus
def test_reading_the_failure_record_is_no_transfer():
    @dpjit
    def take(a, indices):
        return a[indices]

    a, indices = dpex.asarray(WEIGHTS), dpex.asarray(np.array([1, 9]))
    with dpex.profile() as p, pytest.raises(IndexError, match="9"):
        take(a, indices)
    assert p.launches
    assert not p.transfers


@functools.partial(on_two_gpus, DPEX_STRICT_MEMORY=str(2**20))
def test_a_full_gpu_empties_its_pool_and_then_gives_the_sizes():
    @dpjit
    def both(a, size):
        return a + 1, np.ones(size, np.int8)

    a = dpex.asarray(np.zeros(2**16, np.int8))
    message = (
        f"cannot allocate {2**20} bytes on Strict test GPU, which has {2**20} in all, of which"
    )
    for _ in range(20):
        with pytest.raises(MemoryError, match=message):
            both(a, 2**20)
    a + a  # it leaves a block in the pool, behind a queued kernel
    del a
    assert dpex.asnumpy(dpex.asarray(np.ones(2**20, np.int8))).all()


@on_two_gpus
def test_arrays_and_functions_may_be_dropped_while_their_kernels_are_queued():
    double = dpjit(lambda a: a * 2)
    first = dpex.asarray(WEIGHTS)
    waits = strict.count_calls("zeEventHostSynchronize")
    result = double(double(first))
    del first
    assert strict.count_calls("zeEventHostSynchronize") == waits  # so nothing has run yet
    other = dpex.asarray(-WEIGHTS)
    last = double(other)
    del double, other
    gc.collect()
    np.testing.assert_array_equal(dpex.asnumpy(result), 4 * WEIGHTS)
    np.testing.assert_array_equal(dpex.asnumpy(last), -2 * WEIGHTS)


@on_two_gpus
def test_a_drivers_fault_is_a_device_error_and_the_next_call_works():
    @dpjit
    def take(a, indices):
        return a[indices].sum()

    def work():
        return float(take(dpex.asarray(WEIGHTS), dpex.asarray(np.array([1, 3]))))

    for function in (
        "zeMemAllocDevice",
        "zeModuleCreate",
        "zeCommandListAppendMemoryCopy",
        "zeCommandListAppendLaunchKernel",
        "zeEventHostSynchronize",
    ):
        strict.fail(function)
        with pytest.raises(dpex.DeviceError, match=f"{function} failed .* on Strict test GPU"):
            work()
    assert work() == 4


@on_two_gpus
def test_a_forked_process_is_refused():
    x = dpex.asarray(WEIGHTS)
    child = os.fork()
    if child == 0:
        for use in (lambda: dpex.asnumpy(x), lambda: dpex.asarray(np.ones(10**6))):
            with pytest.raises(dpex.DeviceError, match="does not survive a fork"):
                use()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    np.testing.assert_array_equal(dpex.asnumpy(x), WEIGHTS)
