"""Scans, sorts, histograms and products of matrices, in their forms for work-groups."""

import dataclasses

import numpy as np
import pytest

import dpex
from dpex import dpjit, prange
from dpex._target import Target
from support import SIZE, assert_matches_numpy, sample, spirv_text

pytestmark = pytest.mark.usefixtures("on_gpu")


def assert_uses_groups(function, *arguments, also=()):
    """Check against NumPy, and that several groups ran a kernel that shares local memory."""
    with dpex.profile() as profile:
        got = assert_matches_numpy(function, *arguments)
    assert not profile.inlined
    several = {x.name for x in profile.launches if x.name.endswith("_groups") and x.groups > 1}
    kernels = disassemble(function, *arguments)
    wanted = "OpControlBarrier", "%_ptr_Workgroup", *also
    assert any(all(word in kernels[name] for word in wanted) for name in several)
    return got, profile


def disassemble(function, *arguments):
    """Give the text of each kernel, by its name."""
    pieces = spirv_text(function.compile(*arguments)).decode().split(" = OpFunction ")
    names = (piece.rpartition("%")[2] for piece in pieces)
    return dict(zip(names, pieces[1:], strict=False))


def small_integers(shape, dtype=np.float64, seed=0):
    """Their sums and products are exact in any order."""
    x, y = np.random.default_rng(seed).integers(-4, 5, (2, *np.atleast_1d(shape)))
    return (x + 1j * y if np.dtype(dtype).kind == "c" else x).astype(dtype)


@dpjit
def running(a, axis):
    return np.cumsum(a, axis)


def test_scan_of_a_long_line():
    assert_uses_groups(running, small_integers(SIZE), 0)
    for size in 0, 2, 127, 128, 448, 449, 1792, 1793, 256 * 1792 + 1:
        assert_matches_numpy(running, small_integers(size), 0)


def test_scan_of_rows_and_of_columns():
    for axis, shape in (1, (5, 3001)), (0, (3001, 5)):
        assert_uses_groups(running, small_integers(shape, np.complex128), axis)
        for other in (130, 1100), (300, 2000), (0, 200):
            assert_matches_numpy(running, small_integers(other, np.complex128), axis)


def test_scan_keeps_the_order_of_its_operands():
    @dpjit
    def extremes(a):
        return np.maximum.accumulate(a), np.logical_or.accumulate(a > 3.5)

    a = sample(SIZE)
    a[15_000] = np.nan
    assert_uses_groups(extremes, a)


def test_a_sum_never_steps_back_and_repeats():
    a = np.exp(9 * sample(10**6, np.float32)) * sample(10**6, bool, seed=1)
    sums = running(a, 0)
    np.testing.assert_allclose(sums, np.cumsum(a, dtype=float), rtol=1e-5)
    assert (np.diff(sums) >= 0).all()
    assert not np.diff(sums)[a[1:] == 0].any()
    np.testing.assert_array_equal(running(a, 0), sums)


def test_compaction():
    @dpjit
    def above(a, level):
        return a[a > level], np.flatnonzero(a < level)

    assert_uses_groups(above, sample(SIZE), 0.5)
    for size, level in (0, 0.0), (9, 0.0), (SIZE, 9.0), (500_003, 2.0):
        assert_matches_numpy(above, sample(size), level)


@dpjit
def ordered(a):
    return np.sort(a), np.argsort(a, kind="stable")


def test_sort_is_stable_with_nan_last():
    a = sample(SIZE).round(1)
    a[::17] = np.nan
    assert_uses_groups(ordered, a)
    for size in 0, 2, 32, 33, 255, 256, 257, 1024, 1025, 4097:
        assert_matches_numpy(ordered, a[:size].copy())


@pytest.mark.parametrize("dtype", [np.int8, np.complex128])
def test_sort_of_rows(dtype):
    assert_uses_groups(ordered, small_integers((2500, 3), dtype).T)


def test_colliding_stores_and_updates_keep_their_order():
    @dpjit
    def scattered(last, sums, where, values):
        last[where] = values
        np.add.at(sums, where, values)

    def arguments(size):
        where = np.random.default_rng(0).integers(-999, 999, size)
        return np.zeros(999), np.zeros(999), where, sample(size)

    assert_uses_groups(scattered, *arguments(SIZE))
    for size in 0, 255, 256, SIZE:
        ours, theirs = arguments(size), arguments(size)
        scattered(*ours)
        scattered.py_func(*theirs)
        np.testing.assert_array_equal(ours[:2], theirs[:2])


@dpjit
def counted(k, weights, bins):
    return np.bincount(k, weights, bins)


@pytest.mark.parametrize("weighted", [False, True])
def test_bincount_is_private_to_each_group(weighted):
    def arguments(bins, size=SIZE):
        k = np.random.default_rng(0).integers(0, bins, size)
        return k, small_integers(size) if weighted else None, bins

    assert_uses_groups(counted, *arguments(50), also=[] if weighted else ["OpAtomicIAdd"])
    for bins in 1, 1000, 2047, 2048, 4095, 4096, 8191, 8192, 10**6:
        assert_matches_numpy(counted, *arguments(bins))
    assert_matches_numpy(counted, *arguments(5, size=3))


def test_weighted_counts_repeat_bit_for_bit():
    for bins in 7, 10**5:
        arguments = np.arange(10 * SIZE) ** 2 % bins, sample(10 * SIZE), bins
        first = counted(*arguments)
        np.testing.assert_allclose(first, counted.py_func(*arguments), atol=1e-10)
        np.testing.assert_array_equal(counted(*arguments), first)


def test_histogram_drops_what_is_outside():
    @dpjit
    def histograms(a, k):
        plain, uneven = np.histogram(a, 40, (-1, 1))[0], np.histogram(a, [0, 1, 3], weights=k)[0]
        return plain, uneven, np.histogram(a, 3, (0, 1), weights=k.astype(np.uint8))[0]

    assert_uses_groups(
        histograms, sample(SIZE), sample(SIZE, np.int64) >> 26, also=["OpAtomicIAdd"]
    )


@dpjit
def product(a, b):
    return a @ b


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, "f2", "f4", "f8", np.complex128])
def test_matmul_in_tiles(dtype):
    a, b = small_integers((70, 37), dtype), small_integers((37, 131), dtype, seed=1)
    _, profile = assert_uses_groups(product, a, b)
    assert not profile.transfers


def test_matmul_of_any_size():
    for n, k, m in (64, 32, 64), (9, 0, 8), (0, 9, 9), (3, 5, 2), (5, 5000, 3), (70, 2100, 9):
        assert_matches_numpy(product, small_integers((n, k)), small_integers((k, m), seed=1))
    a, b = np.ones((9, 17)), np.ones((17, 9))
    a[2, -1], b[-1, 3] = np.inf, np.nan
    assert_matches_numpy(product, a, b)


def test_matmul_of_strided_stacks_and_mixed_dtypes():
    a, b = small_integers((3, 1, 40, 70), np.int16), small_integers((2, 66, 40), np.float32)
    _, profile = assert_uses_groups(
        product, a.swapaxes(2, 3)[:, :, ::-1], b.swapaxes(1, 2)[..., ::2]
    )
    assert not profile.transfers


def test_contraction_over_several_axes():
    @dpjit
    def contracted(a, b):
        return np.einsum("iajb,bkla->lkij", a, b)

    assert_uses_groups(contracted, small_integers((9, 3, 8, 7)), small_integers((7, 4, 5, 3)))


def test_products_with_vectors_are_folds():
    @dpjit
    def vectors(a, x):
        return a @ x, x @ a, x @ x

    with dpex.profile() as profile:
        assert_matches_numpy(vectors, small_integers((70, 70)), small_integers(70))
    assert not profile.transfers
    assert "{local}" not in vectors.compile(sample((70, 70)), sample(70)).mlir


def test_a_prange_keeps_the_serial_forms():
    @dpjit
    def each(a, out):
        for i in prange(len(a)):
            out[i] = np.cumsum(np.sort(a[i] @ a[i]), axis=1)

    arguments = small_integers((70, 9, 9)), np.zeros((70, 9, 9))
    assert_matches_numpy(each, *arguments)
    assert "group_size" not in each.compile(*arguments).mlir


def test_all_fit_a_small_device(monkeypatch):
    of = Target.of
    small = {"local_bytes": 4096, "group_size": 32}
    monkeypatch.setattr(Target, "of", lambda device: dataclasses.replace(of(device), **small))

    @dpjit
    def everything(a, k):
        flat = a.ravel()
        return np.cumsum(flat), np.sort(flat), np.bincount(k, flat.real), a @ a

    a = small_integers((70, 70), np.complex128)
    _, profile = assert_uses_groups(everything, a, np.arange(a.size) % 9)
    assert max(launch.group_size for launch in profile.launches) == 32
