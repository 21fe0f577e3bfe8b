"""The GPU schedules, forced on the CPU drivers."""

import dataclasses

import numpy as np
import pytest

import dpex
from dpex import _compiler, dpjit, prange
from support import (
    COLUMNS,
    ROWS,
    SIZE,
    assert_matches_numpy,
    assert_raises_like_numpy,
    sample,
    spirv_text,
)

pytestmark = pytest.mark.usefixtures("on_gpu")


def get_launches(function, *arguments):
    """Check against NumPy, and give the kernels' groups, by their names without the function's."""
    with dpex.profile() as profile:
        assert_matches_numpy(function, *arguments)
    assert not profile.inlined
    prefix = f"{function.__name__}_"
    return {launch.name.removeprefix(prefix): launch.groups for launch in profile.launches}


def disassemble(function, *arguments):
    return spirv_text(dpjit(function).compile(*arguments))


def assert_reduces_by_groups(function, *arguments):
    text = disassemble(function, *arguments)
    assert b"OpTypePointer Workgroup" in text
    assert b"OpControlBarrier" in text
    assert (b"OpSubgroupShuffleXorINTEL" in text) == bool(dpex.device().sub_group_sizes)


def test_map_is_spread_over_groups_with_narrow_indices():
    def shift(a, b):
        b[1:, 2:] = a[:-1, :-2] * 2

    arguments = sample((ROWS, COLUMNS)), sample((ROWS, COLUMNS), seed=1)
    launches = get_launches(shift, *arguments)
    assert list(launches) == ["0"]
    assert launches["0"] > 1
    text = disassemble(shift, *arguments)
    assert b"LocalSize 64 1 1" in text
    assert b"VecTypeHint" not in text  # The driver is to pack these items into lanes.
    assert b"OpUDiv %uint " in text


def test_indices_are_wide_where_a_view_spans_more_than_31_bits(on_gpu, tmp_path):
    def corners(a):
        a[:, 1:] = a[:, :1] + 1

    @dpjit
    def start(whole):
        whole[:, 0] = np.arange(10, 40, 10)
        return whole[:, :3]

    # Only the pages that are touched exist, so long as nothing copies the whole.
    shape = 3, 2**31 + 8
    if on_gpu.device.host_accessible:
        a = start(np.asarray(np.memmap(tmp_path / "sparse", np.int8, "w+", shape=shape)))
    else:
        allocate = dpjit(lambda like: np.empty_like(like, shape=shape))
        a = start(allocate(dpex.asarray(np.zeros(1, np.int8), device=on_gpu.device)))
    with dpex.profile() as profile:
        dpjit(corners)(a)
    assert dpex.asnumpy(a).tolist() == [[10, 11, 11], [20, 21, 21], [30, 31, 31]]
    assert all(launch.name.endswith("_wide") for launch in profile.launches)
    assert profile.launches


@pytest.mark.parametrize("size", [2, SIZE])
def test_whole_array_reduces_by_sub_groups_and_groups(size):
    def summary(a):
        return a.sum(), a.max(), a.argmin(), (a > 3).any()

    launches = get_launches(summary, sample(size))
    assert list(launches) == ["0", "0_total"]
    assert (launches["0"] > 1) == (size == SIZE)
    assert_reduces_by_groups(summary, sample(size))


def test_group_takes_a_row_only_if_it_is_long():
    @dpjit
    def softmax(a):
        weights = np.exp(a - a.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    [(name, groups)] = get_launches(softmax, sample((ROWS, COLUMNS))).items()
    assert name == "0_rows"
    assert groups > 1
    assert list(get_launches(softmax, sample((SIZE, 3)))) == ["0"]
    assert_reduces_by_groups(softmax, sample((ROWS, COLUMNS)))


def test_team_takes_a_column_only_if_it_is_long():
    @dpjit
    def spread(a):
        return a.std(axis=0)

    [(name, groups)] = get_launches(spread, sample((ROWS, COLUMNS))).items()
    assert name == "0_columns"
    assert groups > 1
    assert list(get_launches(spread, sample((3, COLUMNS)))) == ["0"]
    assert b"OpTypePointer Workgroup" in disassemble(spread, sample((ROWS, COLUMNS)))


def test_teams_write_each_column_once():
    @dpjit(boundscheck=False)
    def normalise(a):
        for j in prange(a.shape[1]):
            a[:, j] /= np.abs(a[:, j]).sum()
            a[0, j] += 1

    assert list(get_launches(normalise, sample((ROWS, COLUMNS)))) == ["0_columns"]


@pytest.mark.parametrize(("shape", "axis"), [((SIZE, 3), 0), ((3, SIZE), 1)])
def test_few_long_reductions_are_cut_into_parts(shape, axis):
    def peaks(a):
        return a.argmax(axis=axis), a.sum(axis=axis)

    def total(a):
        return (a * a).sum(axis=axis)

    assert_matches_numpy(peaks, sample(shape, np.int32))
    first, second = get_launches(total, sample(shape))
    assert first == ("0_rows" if axis else "0_columns")


def test_a_long_loop_over_few_points_returns_to_the_host_between_rounds():
    def settle(a):
        for _ in range(100_000):
            a[:] = np.cos(a)

    with dpex.profile() as profile:
        assert_matches_numpy(settle, sample(16))
    assert 1 < len(profile.launches) < 100


@pytest.mark.parametrize("dtype", [np.int8, np.complex128])
def test_transpose_goes_through_tiles(dtype):
    @dpjit
    def swap(a, out):
        out[...] = a.swapaxes(1, 2) * 2

    arguments = sample((2, ROWS, COLUMNS), dtype), np.zeros((2, COLUMNS, ROWS), dtype)
    [(name, groups)] = get_launches(swap, *arguments).items()
    assert name == "0_groups"
    assert groups > 1
    text = disassemble(swap, *arguments)
    assert b"OpTypePointer Workgroup" in text
    assert b"OpControlBarrier" in text
    narrow = sample((2, ROWS, 3), dtype), np.zeros((2, 3, ROWS), dtype)
    assert list(get_launches(swap, *narrow)) == ["1"]


def test_serial_loop_over_elements_is_one_kernel():
    def recur(a):
        for i in range(1, len(a)):
            a[i] += 0.5 * a[i - 1]

    assert get_launches(recur, sample(SIZE)) == {"serial_0": 1}


def test_numbers_pass_from_kernel_to_kernel_through_loops_and_branches():
    def normalise(a, steps):
        scale = 1.0
        for step in range(steps):
            a *= scale
            scale = 1 / np.abs(a).max() if step % 2 else scale + a[step]
        a[0] = scale

    assert_matches_numpy(normalise, sample(SIZE), 5)


def test_failure_in_a_kernel_with_barriers_is_raised():
    def gather(a, where):
        total = 0.0
        for i in prange(len(where)):
            total += a[where[i]]
        return total

    where = np.zeros(SIZE, int)
    where[777] = 50
    assert_raises_like_numpy(IndexError, "index 50 is out of bounds", gather, sample(50), where)
    assert_matches_numpy(gather, np.arange(1.0, 52.0), where)


def test_float32_program_has_no_float64():
    def decay(a, rate):
        return np.exp(-a * rate) + 0.5, (a * a).sum()

    assert b"OpTypeFloat 64" not in disassemble(decay, sample(SIZE, np.float32), 0.25)


def test_float64_is_refused_by_its_line_where_the_device_has_none(monkeypatch):
    def ramp(a):
        doubled = a * 2
        return doubled + np.linspace(0, 1, len(a))

    compile_for_device = _compiler.compile

    def compile_without_float64(text, target, **options):
        return compile_for_device(text, dataclasses.replace(target, has_float64=False), **options)

    monkeypatch.setattr(_compiler, "compile", compile_without_float64)
    line = ramp.__code__.co_firstlineno + 2
    with pytest.raises(dpex.CompileError, match=rf"schedule\.py:{line}: this needs float64"):
        dpjit(ramp)(sample(SIZE, np.float32))


def test_host_reads_only_the_condition_that_it_branches_on():
    def settle(a):
        change = 1.0
        while change > 0.1:
            before = a.sum()
            a[1:] = (a[1:] + a[:-1]) / 4
            change = (before - a.sum()) / (a.max() + len(a))

    a = np.abs(sample(SIZE))
    assert_matches_numpy(settle, a)
    with dpex.profile() as profile:
        dpjit(settle)(dpex.asarray(a, device=dpex.device()))
    tests = 1 + sum(launch.name == "settle_0" for launch in profile.launches)
    assert tests > 2
    # The one more is the copy of the argument.
    assert len(profile.transfers) <= tests + 1


def test_host_loop_with_checks_around_a_serial_kernel():
    def swap(a, b, c, k):
        for i in range(k, 4):
            c[0] += c[i]
            a, b = b, a
        return a

    assert_matches_numpy(swap, sample(5), sample(7, seed=1), sample(4), 1)
