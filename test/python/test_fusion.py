"""How many kernels a program becomes, and what memory it takes, beside its values."""

import subprocess

import numpy as np
import pytest

import dpex
from dpex import _runtime, dpjit, prange
from support import COLUMNS, ROWS, SIZE, assert_matches_numpy, assert_same, sample, spirv_text

OPENCL_DEVICES = [device for device in dpex.devices() if device.backend == "opencl"]
LARGE = 1_000_003


def run_profiled(function, *arguments):
    """Check against NumPy, and give the profile of that call."""
    with dpex.profile() as profile:
        assert_matches_numpy(function, *arguments)
    return profile


def count_kernels(function, *arguments):
    profile = run_profiled(function, *arguments)
    return len(profile.launches) + len(profile.inlined)


@dpjit
def chain(a, b):
    total = a + b
    scaled = np.exp(-total * total)
    scaled += 1.0
    ratio = np.where(a > b, total, scaled) / scaled
    return scaled, ratio


def test_chain_on_numpy_arrays_is_one_launch_that_allocates_its_results():
    a, b = sample(LARGE), sample(LARGE, seed=1)
    profile = run_profiled(chain, a, b)
    assert len(profile.launches) == 1
    assert not profile.inlined
    assert not profile.transfers
    assert profile.peak_bytes == 2 * a.nbytes


@pytest.mark.parametrize("device", OPENCL_DEVICES, ids=lambda device: device.spec)
def test_chain_on_a_device_is_one_launch_that_allocates_its_results(device):
    a, b = sample(LARGE), sample(LARGE, seed=1)
    arguments = dpex.asarray(a, device=device), dpex.asarray(b, device=device)
    with dpex.profile() as profile:
        results = chain(*arguments)
    assert [launch.device for launch in profile.launches] == [device]
    assert not profile.inlined
    assert not profile.transfers
    assert profile.peak_bytes == 2 * a.nbytes
    assert_same(tuple(map(dpex.asnumpy, results)), chain.py_func(a, b))


def test_small_work_runs_inline(cpu_schedule):
    profile = run_profiled(chain, sample(10), sample(10, seed=1))
    assert (len(profile.launches), len(profile.inlined)) == (0, 1)


def test_without_fusion_each_operation_is_a_kernel():
    _runtime.override_settings(device=dpex.device("host"), fusion=False)
    try:
        assert count_kernels(chain, sample(SIZE), sample(SIZE, seed=1)) == 9
    finally:
        _runtime.override_settings()


def reductions_share_a_pass(a, b):
    product = a[:, 1:] * b[:, 1:]
    return product.sum(), product.max(), np.abs(product).mean()


def stencil_of_a_stencil(a, b):
    slope = a[1:] - a[:-1]
    b[1:-1] = slope[1:] - slope[:-1]


def updates_in_place(a, b):
    a += b
    a *= a
    b[:] = a - b


def disjoint_halves(a, b):
    a[8:16] += a[:8]


def interleaved(a, b):
    a[:-1:2] = a[1::2] * 2


def one_row_from_another(a, b):
    a[len(a) // 2] -= 3 * a[len(b) // 3]


def loop_joins_its_neighbour(a, b):
    out = np.empty(len(a))
    for i in prange(len(a)):
        out[i] = a[i, 0] * i
    return out + a[:, 1]


def softmax(a, b):
    weights = np.exp(a - a.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize(
    "function",
    [
        reductions_share_a_pass,
        stencil_of_a_stencil,
        updates_in_place,
        disjoint_halves,
        interleaved,
        one_row_from_another,
        loop_joins_its_neighbour,
        softmax,
    ],
)
def test_is_one_kernel(function, mode):
    shape = ROWS, COLUMNS
    # A GPU combines the groups' partial results in a second kernel, where a CPU's host does.
    on_gpu = mode.device._is_gpu or (mode.gpu_schedule and mode.device._launches)
    # Results on device arrays stay there, so one more item divides for the mean.
    wanted = 1 + on_gpu + mode.device._is_gpu if function is reductions_share_a_pass else 1
    assert count_kernels(function, sample(shape), sample(shape, seed=1)) == wanted


def shifted_onto_itself(a):
    a[1:] += a[:-1]


def test_overlapping_store_keeps_a_temporary_and_says_why(mode):
    a = sample(SIZE)
    assert count_kernels(shifted_onto_itself, a) == 2
    line = shifted_onto_itself.__code__.co_firstlineno + 1
    assert (
        f"temporary at test_fusion.py:{line}: stored, because the loop that reads it writes over"
        in dpjit(shifted_onto_itself).compile(a).explain()
    )


def test_overlapping_arguments_keep_a_temporary_only_when_they_overlap(mode):
    @dpjit
    def double(target, source):
        target[:] = 2 * source

    a = sample(SIZE)
    assert count_kernels(double, a[1:], sample(SIZE - 1)) == 1
    assert count_kernels(double, a[1:], a[:-1]) == 2


def test_costly_producer_is_stored_rather_than_broadcast(mode):
    def weigh(matrix, row):
        return matrix * np.exp(row)

    assert count_kernels(weigh, sample((ROWS, COLUMNS)), sample(COLUMNS)) == 2


@dpjit
def relax(old, new, steps):
    for _ in range(steps):
        new[1:-1] = 0.5 * (old[:-2] + old[2:])
        old, new = new, old
    return old


def test_swapped_arrays_need_no_temporary(mode):
    profile = run_profiled(relax, sample(SIZE), sample(SIZE, seed=1), 7)
    # Tiles take six of the steps, as bands and then wedges.
    is_tiled = mode.offload_always and not mode.gpu_schedule and mode.device.backend == "opencl"
    assert len(profile.launches) + len(profile.inlined) == (3 if is_tiled else 7)
    assert profile.peak_bytes == 0


def test_time_loop_grows_neither_in_code_nor_in_memory(mode):
    def decay(steps):
        @dpjit
        def run(a):
            for _ in range(steps):
                a = 0.5 * (a + a[::-1]) + 1
            return a

        return run

    a = sample(SIZE)
    short, long = decay(10), decay(1000)
    assert long.compile(a).mlir.count("\n") == short.compile(a).mlir.count("\n")
    assert run_profiled(long, a).peak_bytes == run_profiled(short, a).peak_bytes == 2 * a.nbytes


@pytest.mark.parametrize("device", OPENCL_DEVICES, ids=lambda device: device.spec)
def test_arrays_beyond_the_caches_are_streamed_whatever_their_alignment(device):
    def negate(source, target):
        target[:] = -source
        return source + 1

    source = np.arange(6_000_011.0)
    memory = np.zeros(len(source) + 8)
    _runtime.override_settings(device=device, gpu_schedule=False)
    try:
        compiled = dpjit(negate)
        aligned = -memory.ctypes.data % 64 // 8
        for start in (aligned, (aligned + 1) % 8):
            target = memory[start : start + len(source)]
            with dpex.profile() as profile:
                assert np.array_equal(compiled(source, target), source + 1)
            assert np.array_equal(target, -source)
            assert profile.launches
    finally:
        _runtime.override_settings()


def test_compile_shows_the_fused_program_and_valid_spirv(cpu_schedule):
    compiled = chain.compile(sample(SIZE), sample(SIZE))
    assert compiled.mlir.count("array.map") == 1
    assert "reads 2 arrays, writes 2 arrays" in compiled.explain()
    [image] = compiled.spirv
    subprocess.run(["spirv-val", "-"], input=image, check=True)
    text = spirv_text(compiled)
    assert b'"chain_0"' in text
    assert b"OpTypeVector %double" in text


def test_products_are_not_contracted(mode):
    def residue(a, b):
        return a * a - b

    a = 1 + sample(SIZE) * 2.0**-20
    assert not assert_matches_numpy(residue, a, a * a).any()


def test_sums_are_accurate_and_repeat_exactly(mode):
    total = dpjit(lambda a: a.sum())
    a = np.full(LARGE, 0.1, np.float32)
    first = assert_matches_numpy(total, a)
    assert abs(first - a.sum(dtype=np.float64)) < 1e-6 * first
    assert all(total(a) == first for _ in range(5))
    a[12345] = np.inf
    assert total(a) == np.inf


def test_arrays_carried_inside_a_parallel_loop_keep_apart(mode):
    def fibonacci(start):
        out = np.empty_like(start)
        for i in prange(len(start)):
            previous, current = start[i], start[i] + 1
            for _ in range(i % 5):
                previous, current = current, previous + current[::-1]
            out[i] = current - previous
        return out

    assert_matches_numpy(fibonacci, sample((SIZE, 3)))


@pytest.mark.parametrize("shape", [(ROWS, COLUMNS), (3, 5000), (1001, 3), (9, 17, 65)])
def test_column_reductions_walk_along_rows(shape, mode):
    def statistics(a):
        mean = a.mean(axis=0)
        return mean, a.std(axis=0), a.argmax(axis=0), (a * mean).min(axis=0).sum()

    assert_matches_numpy(statistics, sample(shape))


def test_kernel_takes_more_numbers_than_a_driver_takes_arguments(mode):
    def polynomial(x, coefficients):
        total = x
        for coefficient in coefficients:
            total = total * x + coefficient
        return total

    kinds = float, int, np.float32, np.int8, bool
    coefficients = tuple(kinds[k % 5](k % 7 - 3) for k in range(300))
    assert count_kernels(polynomial, np.linspace(-1, 1, SIZE), coefficients) == 1
