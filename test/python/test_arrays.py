import numpy as np
import pytest

import dpex
from support import (
    COLUMNS,
    ROWS,
    SIZE,
    assert_matches_numpy,
    assert_raises_like_numpy,
    assert_refused,
    sample,
)

GRID = ROWS, COLUMNS


def test_slices_with_run_time_bounds(on_host):
    @dpex.dpjit
    def cut(a, i, j, k):
        return a[i:j], a[i:], a[:j], a[i:j:k], a[::k], a[i::k], a[:j:k], a[i:j:-2], a[i : j or None]

    bounds = -9, -5, -2, -1, 0, 1, 4, 5, 8
    for i in bounds:
        for j in bounds:
            for k in -3, -1, 1, 2:
                assert_matches_numpy(cut, np.arange(5), i, j, k)


def test_constant_slices_of_short_arrays(on_host):
    @dpex.dpjit
    def cut(a):
        return a[2:] + a[1:-1] + a[:-2], a[1:][1:][:-1], a[-3:], a[::-1][1::2], a[3 : 2**70]

    for size in range(6):
        assert_matches_numpy(cut, np.arange(size))


def test_views_share_memory(on_host):
    def views(a):
        return a[1], a[..., -1], a[None, :, None, 1::2], a.T[2], a.transpose(1, 0, 2), a[1, 2, ...]

    a = sample((3, 4, 5))
    assert_matches_numpy(views, a)
    assert all(np.shares_memory(view, a) for view in dpex.dpjit(views)(a))


def test_identity_of_results(on_host):
    def identities(a):
        b = a + 1
        return a, b, b

    a = sample(3)
    first, second, third = dpex.dpjit(identities)(a)
    assert first is a
    assert second is third


def test_attributes(on_host):
    def describe(a):
        return a.shape, a.size, a.ndim, len(a), a.dtype, a.nbytes, a.dtype == np.float32, a[0, 0].T

    assert_matches_numpy(describe, sample((3, 1), "f4"))


def test_stencil(mode):
    def relax(a, b, steps):
        for _ in range(steps):
            b[1:-1, 1:-1] = 0.25 * (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2])
            b[0], b[:, -1] = b[1], 0
            a, b = b, a
        return a

    assert_matches_numpy(relax, sample(GRID), sample(GRID, seed=1), 3)


def test_overlapping_stores(mode):
    def overlap(u, v, m, left, right):
        u[1:] += u[:-1]
        v[::-1] = v * 10
        v //= v[0] | 1
        m -= m.T
        left[:] = right * 2
        return right + 1

    shared = np.arange(SIZE + 1)
    arrays = np.arange(SIZE), np.arange(SIZE) % 77, sample((ROWS, ROWS)), shared[1:], shared[:-1]
    assert_matches_numpy(overlap, *arrays)


def test_strided_arguments_and_broadcasts(mode):
    def mix(c, f, strided, column, row):
        strided += row
        return c + f, f * 2, strided - column, column * row, c[:, :1] + f[:1], row[:, None] + row

    big = sample((2 * ROWS, 3 * COLUMNS))
    arrays = sample(GRID), sample(GRID[::-1]).T, big[::-2, ::3], sample((ROWS, 1)), sample(COLUMNS)
    assert_matches_numpy(mix, *arrays)


def test_layout_of_results(on_host):
    def layouts(c, f):
        made = np.zeros_like(f), np.ones(c.shape, order="F"), f.astype("f4"), np.copy(f), f.copy()
        return f + 1, c + f, c.T * 2, f[1:] * f[0], f.sum(axis=1), np.where(f > 0, f, 0), *made

    arrays = sample((3, 4, 5)), np.asfortranarray(sample((3, 4, 5)))
    for got, want in zip(dpex.dpjit(layouts)(*arrays), layouts(*arrays), strict=True):
        assert got.strides == want.strides


def test_extents_of_one_at_run_time(mode):
    @dpex.dpjit
    def stretch(a, out, i, j):
        total = a[:i] + a[:j] + a[:i]
        out[:] = total
        return total

    for i, j in (1, ROWS), (ROWS, 1), (1, 1), (ROWS, ROWS):
        assert_matches_numpy(stretch, sample(GRID), np.zeros(GRID), i, j)
    message = f"could not be broadcast together with shapes (2,{COLUMNS}) (3,{COLUMNS})"
    assert_raises_like_numpy(ValueError, message, stretch, sample(GRID), np.zeros(GRID), 2, 3)


def test_creation(mode):
    def make(a, n, step):
        filled = np.zeros(n), np.ones((2, n), bool), np.full([n, 1], 7), np.full((n, 2), (1, 2.5))
        like = np.zeros_like(a), np.ones_like(a, dtype=int), np.full_like(a, n), np.empty(n).shape
        ranges = (
            np.arange(n),
            np.arange(n, 2, -3, dtype="i4"),
            np.arange(0.5, n, step),
            np.arange(-n),
        )
        return filled, like, ranges, np.array([[n, 1], [2, step]]), np.asarray(a, float)

    assert_matches_numpy(make, sample(SIZE, "f4"), SIZE, 0.7)


def test_reductions(mode):
    def reduce(arrays):
        return [(a.sum(), np.prod(a[:9]), a.min(), np.max(a), a.mean()) for a in arrays]

    with_nan = sample(SIZE)
    with_nan[SIZE // 2] = np.nan
    arrays = [sample(GRID, dtype) for dtype in ("?", "i1", "u4")]
    assert_matches_numpy(reduce, (*arrays, sample(GRID, "f4") + 3, sample(GRID).T + 3, with_nan))


def test_reductions_over_axes(mode):
    @dpex.dpjit
    def reduce(a, axis):
        peak = a.max(axis=axis, keepdims=True)
        return a - peak, a.sum(axis), np.mean(a, axis=(0, -1)), a.min(0, initial=0.5)

    for axis in 1, -1:
        assert_matches_numpy(reduce, sample((ROWS, 5, COLUMNS)) + 3, axis)


def test_float32_sums_stay_accurate(mode):
    assert_matches_numpy(lambda a: a.sum(), np.r_[2.0**24, np.ones(SIZE)].astype("f4"))


def test_empty_arrays(on_host):
    def reduce(a):
        return a + 1, a.sum(), a.prod(), a.mean(), a.sum(axis=0), a.max(axis=1)

    assert_matches_numpy(reduce, np.zeros((0, 3)))


def store(a, index, value):
    a[index] = value


def add_in_place(a, b):
    a += b


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (IndexError, "index 7 is out of bounds for axis 1 with size 3", lambda a, k: a[0, k]),
        (IndexError, "index -7 is out of bounds for axis 0 with size 2", lambda a, k: a[-k]),
        (IndexError, "array is 2-dimensional, but 3 were indexed", lambda a, k: a[0, 0, 0]),
        (IndexError, "only integers, slices", lambda a, k: a[k / 7]),
        (TypeError, "slice indices must be integers", lambda a, k: a[k / 7 :]),
        (ValueError, "slice step cannot be zero", lambda a, k: a[:: k - 7]),
        (ValueError, "with shapes (2,3) (3,2)", lambda a, k: a + a.T),
        (ValueError, "from shape (2,) into shape (3,)", lambda a, k: store(a, 0, a[:, 0])),
        (ValueError, "non-broadcastable output operand", lambda a, k: add_in_place(a[0], a)),
        (ValueError, "setting an array element with a sequence", lambda a, k: store(a[0], 0, a[1])),
        (ValueError, "cannot convert float NaN to integer", lambda a, k: store(a, 0, k * np.nan)),
        (OverflowError, "700 out of bounds for int8", lambda a, k: store(a, (0, 0), 100 * k)),
        (ValueError, "negative dimensions are not allowed", lambda a, k: np.zeros(-k)),
        (ValueError, "zero-size array to reduction operation maximum", lambda a, k: a[k:].max()),
        (ValueError, "more than one element is ambiguous", lambda a, k: 1 if a else 0),
        (np.exceptions.AxisError, "axis 7 is out of bounds", lambda a, k: a.sum(k)),
    ],
)
def test_errors(on_host, exception, message, function):
    assert_raises_like_numpy(exception, message, function, np.ones((2, 3), "i1"), 7)


def test_read_only_arrays(on_host):
    @dpex.dpjit
    def clear_one(a, b, first):
        (a if first else b)[:] = 0

    frozen = np.ones(3)
    frozen.flags.writeable = False
    assert_matches_numpy(clear_one, np.ones(3), frozen, True)
    message = "assignment destination is read-only"
    assert_raises_like_numpy(ValueError, message, clear_one, np.ones(3), frozen, False)
    assert_raises_like_numpy(ValueError, "output array is read-only", add_in_place, frozen, 1)
    assert not dpex.dpjit(lambda a: a[1:])(frozen).flags.writeable


def test_writing_to_overlapping_elements_is_refused(on_host):
    repeated = np.lib.stride_tricks.as_strided(np.ones(3), (4, 3), (0, 8))
    assert_refused("writes to an array whose elements overlap", add_in_place, repeated, 1)


def test_negative_indices_count_from_the_end_without_checks(on_host):
    assert_matches_numpy(dpex.dpjit(boundscheck=False)(lambda a, k: a[k]), np.arange(5), -2)


def test_flags(on_host):
    def flags(a):
        views = a, a.T, a[::2], a[:1], a[:0, ::2], np.broadcast_to(a, (2, *a.shape))
        return [(v.flags.c_contiguous, v.flags["F_CONTIGUOUS"], v.flags.writeable) for v in views]

    for a in sample((4, 6)), sample((4, 6)).T, sample((4, 6))[:, ::2]:
        assert_matches_numpy(flags, a)
    assert_refused("the flag `owndata` is not supported", lambda a: a.flags.owndata, sample(3))


def test_an_array_is_not_confused_with_its_whole_view(on_host):
    def reshapes(x):
        a = np.zeros(6)
        b = a if x > 0 else a[:]
        b.shape = 2, 3
        return a

    def compares(x):
        a = np.zeros(6)
        return (a if x > 0 else a[:]) is a

    assert_refused("another name may be bound to it", reshapes, -1.0)
    assert_refused("`is` is not supported for arrays that a list or a join", compares, -1.0)
