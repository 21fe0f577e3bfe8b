import itertools

import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


def strided_views():
    base = np.arange(4.0 * 6 * 4).reshape(4, 6, 4)
    cuts = slice(None), slice(None, None, 2), slice(1, 3), slice(None, None, -1), slice(1), slice(0)
    for index in itertools.product(cuts, repeat=3):
        for axes in (0, 1, 2), (2, 1, 0), (1, 0, 2):
            yield base, index, axes


def factorings(size):
    divisors = [n for n in range(1, size + 1) if size % n == 0]
    return [(i, j, size // (i * j)) for i in divisors for j in divisors if size % (i * j) == 0]


@pytest.mark.parametrize("order", "CF")
def test_reshape_is_a_view_exactly_where_numpys_is(order):
    def unknown_layout(a, bounds, shape, order):
        # Slices with run-time bounds hide the strides, and which sizes are 1.
        view = a[tuple(slice(start, stop, step) for start, stop, step in bounds)]
        return view.reshape(shape, order=order), view.ravel(order), np.asarray(view, order=order)

    compiled = dpex.dpjit(unknown_layout)
    for base, index, axes in strided_views():
        a = base.transpose(axes)
        bounds = tuple((-1, -99, -1) if s.step == -1 else s.indices(99) for s in index)
        size = a[index].size
        for shape in [*factorings(size), (-1, 1, 2 - size % 2)]:
            arguments = a, bounds, shape, order
            for got, want in zip(compiled(*arguments), unknown_layout(*arguments), strict=True):
                np.testing.assert_array_equal(got, want, strict=True)
                assert np.shares_memory(got, base) == np.shares_memory(want, base), arguments[1:]


def test_writes_through_reshapes():
    def write(a):
        a.reshape(-1)[::5] = 1
        a.T.reshape(-1)[:] = 2
        a[:, ::2].reshape(-1)[1::2] += 3
        a[:, ::2].ravel()[:] = 4
        a.flatten()[:] = 5
        flat = a.ravel()
        a[...] = flat[::-1].reshape(a.shape)
        a.view(np.int64)[0] ^= 1 << 62

    assert_matches_numpy(write, sample((4, 6)))
    assert_matches_numpy(write, sample((4, 5)))


def test_views_are_read_only_where_numpys_are():
    def views(a):
        windows = np.lib.stride_tricks.sliding_window_view(a, 2, 0)
        return np.broadcast_to(a, a.shape), np.diag(a), windows, windows.reshape(-1), np.flip(a)

    a = sample((3, 4))
    got = dpex.dpjit(views)(a)
    assert [x.flags.writeable for x in got] == [x.flags.writeable for x in views(a)]
    assert [np.shares_memory(x, a) for x in got] == [True, True, True, False, True]


def test_assigning_a_shape_shows_under_every_name():
    def reshaped(x, n):
        i, j = np.mgrid[0:n, 0:4]
        a = b = i * 2.0
        held, tail, part = [a, (a, 1)], a[1:], x[1:]
        i.shape = j.shape = a.shape = n * 4
        part.shape = (-1, 1)
        part += 1
        return i, j, b, held, tail, part, a is b

    assert_matches_numpy(reshaped, sample(5), 3)


def test_assigning_a_shape_is_refused_where_a_name_could_miss_it():
    def argument(a):
        a.shape = -1

    def joined(a):
        b, c = a + 1, a + 2
        d = b if a[0, 0] > 0 else c
        b.shape = -1
        return d

    def flatten(b):
        b.shape = -1

    def shared_with_caller(a):
        b = a + 1
        return b, flatten(b)

    assert_refused("it may come from outside", argument, sample((2, 3)))
    assert_refused("another name may be bound to it", joined, sample((2, 3)))
    assert_refused("the caller has it too", shared_with_caller, sample((2, 3)))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (1, 4), (4, 1)])
def test_small_and_empty_arrays(shape):
    def many(a):
        copies = np.tile(a, 2), np.repeat(a, 2, 1), np.roll(a, 5), np.pad(a, 1), np.resize(a, 5)
        joined = np.vstack([a, a]), np.array_split(a, 3), np.diff(a), np.triu(a), np.diag(a, 1)
        return copies, joined, a.T.reshape(-1), np.flip(a), a.flat[1:], np.diagflat(a), a.view("f4")

    assert_matches_numpy(many, sample(shape))


def test_numbers_and_arrays_without_axes():
    def many(a):
        views = np.reshape(a, (1, 1)), np.ravel(a), np.squeeze(a), np.flip(a), np.atleast_2d(a)
        copies = np.tile(a, 2), np.repeat(a, 3), np.roll(a, 1), np.stack([a, a]), np.array(a)
        return views, copies, np.isclose(a, 2), np.nan_to_num(a), np.angle(a), np.sinc(a)

    for a in np.array(2.5), np.float32(2), 2, 2.5:
        assert_matches_numpy(many, a)


def test_arrays_that_are_known_to_be_empty():
    def many(a):
        none, rows = np.ones(0), np.ones((0, 3))
        rolled = np.roll(none, 1), np.roll(rows, (1, 2), (0, 1)), np.roll(a[:0], -3)
        wrapped = np.take(none, np.zeros(0, int), mode="wrap"), np.pad(none, 0, "wrap")
        return rolled, wrapped, np.resize(none, 1), np.tile(none, 2), a + 1

    assert_matches_numpy(many, sample(5))


def test_results_have_numpys_layouts():
    def strides(a):
        made = np.hstack([a, a]), np.roll(a, 1, 0), np.pad(a, 1), np.array(a), np.tile(a, 2)
        others = np.triu(a), np.diff(a), np.gradient(a, axis=0), np.stack([a, a]), a.astype("f4")
        return [x.strides for x in made + others]

    assert_matches_numpy(strides, sample((4, 5)))
    assert_matches_numpy(strides, sample((4, 5)).T)


def test_padding_wider_than_the_array():
    @dpex.dpjit
    def padded(a, n, width):
        return [np.pad(a[:n], width, mode) for mode in ("edge", "wrap", "reflect", "symmetric")]

    for n, before, after in itertools.product((1, 2, 3, 5), (0, 1, 4, 13), (0, 2, 11)):
        assert_matches_numpy(padded, sample(5), n, (before, after))


def test_spacings_of_few_points():
    @dpex.dpjit
    def spaced(n, closed):
        return np.linspace(1, 3, n, closed), np.geomspace(2, 9, n, closed), np.mgrid[1 : 2 : n * 1j]

    for n, closed in itertools.product(range(4), (False, True)):
        assert_matches_numpy(spaced, n, closed)


def test_shapes_inside_prange():
    def rows(a):
        out = np.empty((len(a), 8))
        for i in dpex.prange(len(a)):
            block = a[i].reshape(2, 3).T
            out[i] = np.concatenate([np.roll(block.ravel(), 1), np.array([i, a[i, 0]])])
        return out

    assert_matches_numpy(rows, sample((9, 6)))


def set_shape_of_transpose(a):
    b = (a + 1).T
    b.shape = -1


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (
            ValueError,
            "cannot reshape array of size 12 into shape (5,-1)",
            lambda a: a.reshape(5, -1),
        ),
        (ValueError, "cannot reshape array of size 0", lambda a: a[:0].reshape(0, -1)),
        (ValueError, "can only specify one unknown dimension", lambda a: a.reshape(-1, -1)),
        (ValueError, "Unable to avoid creating a copy", lambda a: a.T.reshape(12, copy=False)),
        (ValueError, "Unable to avoid copy", lambda a: np.asarray(a, int, copy=False)),
        (AttributeError, "Incompatible shape for in-place", set_shape_of_transpose),
        (ValueError, "the last axis must be contiguous", lambda a: a.T.view("f4")),
        (ValueError, "must be a divisor of the total size", lambda a: a[:, :3].view("c16")),
        (ValueError, "size not equal to one", lambda a: a.squeeze(0)),
        (np.exceptions.AxisError, "axis 2 is out of bounds", lambda a: a.swapaxes(0, 2)),
        (ValueError, "requested shape (3,5)", lambda a: np.broadcast_to(a, (3, 5))),
        (ValueError, "read-only", lambda a: np.diag(a).fill(0)),
        (ValueError, "has size 4 and the array at index 1 has size 3", lambda a: np.r_[a, a.T]),
        (ValueError, "same number of dimensions", lambda a: np.concatenate([a, a[0]])),
        (TypeError, "rule 'same_kind'", lambda a: np.concatenate([a, a], dtype=int)),
        (ValueError, "must have the same shape", lambda a: np.stack([a, a[:1]])),
        (ValueError, "equal division", lambda a: np.split(a, 2)),
        (ValueError, "negative", lambda a: np.repeat(a, -1)),
        (ValueError, "negative", lambda a: np.repeat(a, [1, -1, 1], axis=0)),
        (ValueError, "can't extend empty axis 0", lambda a: np.pad(a[:0], 1, "edge")),
        (ValueError, "too small to calculate", lambda a: np.gradient(a[:1])),
        (IndexError, "index 12 is out of bounds", lambda a: a.flat[12]),
        (ValueError, "Number of samples, -3,", lambda a: np.linspace(0, 1, -len(a))),
        (TypeError, "rule 'same_kind'", lambda a: np.copyto(a, 1j)),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, sample((3, 4)))


@pytest.mark.parametrize(
    ("message", "function"),
    [
        ("a size that is 1 only at run time", lambda a: a[2:].squeeze()),
        ("with these strides", lambda a: np.broadcast_to(a[0], (3, len(a[0]))).ravel("K")),
        ("this mode of `numpy.pad`", lambda a: np.pad(a, 1, np.sum)),
        ("as their one position", lambda a: np.insert(a, [1], [2, 3])),
    ],
)
def test_refusals(message, function):
    assert_refused(message, function, sample((3, 4)))


@pytest.mark.parametrize("shape", [(0,), (5,), (3, 4)])
def test_a_list_of_any_length(shape):
    assert_matches_numpy(lambda a: a.tolist(), sample(shape))


BLOCK = sample((4, 6, 8))


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
def test_results_are_laid_out_like_strided_arguments(axes):
    @dpex.dpjit
    def write_through_a_reshape(a):
        b = a + 1
        b.transpose(1, 2, 0).reshape(-1)[0] = -5
        return b, b.strides, np.copy(a).strides

    for a in BLOCK, BLOCK[::2, ::-2, ::2], np.broadcast_to(BLOCK[:, :1], BLOCK.shape):
        assert_matches_numpy(write_through_a_reshape, a.transpose(axes))


def doubled_either_way(a, turns):
    for _ in range(turns):
        a = a.T
    return a * 2


def writes_through_a_guess(a, turns):
    c = doubled_either_way(a, turns)
    c.ravel()[3] = -9
    return c


def writes_under_a_guess(a, turns):
    c = (a.T if turns else a) * 2
    flat = c.reshape(-1)
    c[0] = 0
    return flat


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize(
    "function",
    [
        writes_through_a_guess,
        writes_under_a_guess,
        lambda a, turns: doubled_either_way(a, turns).flags.c_contiguous,
        lambda a, turns: doubled_either_way(a, turns).strides,
        lambda a, turns: doubled_either_way(a, turns).flatten("K"),
    ],
)
def test_a_guessed_layout_may_not_show(function):
    assert_refused("layout that is known only at run time", function, sample((3, 4)), 1)


@pytest.mark.usefixtures("on_host")
def test_a_guessed_layout_may_be_read_or_copied():
    @dpex.dpjit
    def use(a, turns):
        total = 0.0
        for _ in range(turns + 1):
            c = doubled_either_way(a, turns)
            c[0] = 1
            total += c.ravel()[5]
        d = c.copy()
        d.ravel()[3] = -9
        (a.T if turns else a).reshape(-1)[1] = 7
        return total, d

    for turns in 0, 1:
        assert_matches_numpy(use, sample((3, 4)), turns)
