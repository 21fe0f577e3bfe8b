import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_raises_like_numpy, sample

pytestmark = pytest.mark.usefixtures("on_host")

CUBE = sample((4, 5, 6))
I, J = np.array([3, -1, 0, 3]), np.array([[1], [-2]], np.int8)


def loops_run(function, *arguments):
    compiled = dpex.dpjit(function)
    with dpex.profile() as profile:
        assert_matches_numpy(compiled, *arguments)
    return len(profile.inlined) + len(profile.launches)


def test_placement_of_index_arrays():
    def read(a, i, j):
        adjacent = a[:, i, j], a[:, 1, i], a[..., j], a[None, i, j, None]
        apart = a[i, :, j], a[1, :, i], a[:, i, ..., j], a[:, i, None, j]
        return adjacent, apart, a[[0, 2], [[1], [2]]], a[range(4), i], a[[]], a[(0, 1),]

    got = assert_matches_numpy(read, CUBE, I, J)
    assert [x.strides for x in got[0][:3]] == [x.strides for x in read(CUBE, I, J)[0][:3]]


def test_placement_of_masks():
    def read(a, i):
        plane, line = a[0] > 0, a[0, 0] > 0
        return a[:, plane], a[2, :, line], a[i[:, None], 1:, line], a[True], a[:, a[0, 0, 0] > 9]

    assert_matches_numpy(read, CUBE, I)


def test_stores_follow_the_same_placement():
    def write(a, i, j):
        a[:, i, j] = a[:, :2, :4]
        a[i, :, j] = a[0, :, 0]
        a[1, :, a[0, 0] > 0] = a[2, :, 1]
        a[:, a[1] > 0] *= a[:, :1, 0]
        a[[0, 0, 1], 2] += [[1], [2], [3]]
        a[i, a[0, :, 0] == a[0, 0, 0]] = 7
        a[False] = 1

    assert_matches_numpy(write, CUBE, I, J)


def test_values_and_indices_may_overlap_the_target():
    def write(a, b, mask):
        a[a] = a[::-1]
        b[a[:9]] = b[3:12]
        np.add.at(b, a, b)
        mask[mask] = mask[::-1][mask]
        b[b % 2 == 0] = b[::-1][b % 2 == 0]

    order = np.random.default_rng(0).permutation(50)
    assert_matches_numpy(write, order, order + 0, sample(50, bool))


@pytest.mark.parametrize("shape", [(0,), (1,), (3, 0), (0, 3), (4096,), (4097,)])
def test_sizes_at_the_edges(shape):
    def run(a):
        everything, nothing = a == a, a != a
        a[nothing] = a[nothing] + 1
        return a[everything], a[nothing], np.argwhere(a), a.cumsum(), a.cumsum(0), a[a > 0].sum()

    assert_matches_numpy(run, sample(shape, np.int16))


def test_zero_dimensions():
    def run(a, x):
        a[a > 0] = 5
        found = np.argwhere(a), np.unravel_index(7, (3, 4)), np.ravel_multi_index((1, 2), (3, 4))
        return a[a > 0], a.cumsum(), x.take(2), np.choose(1, (a, 2)), found

    assert_matches_numpy(run, np.array(2.0), sample(3))


def twice_written(x, y, mask):
    x[(x > 0) & mask] = np.sqrt(x[(x > 0) & mask]) + y[(x > 0) & mask]


def augmented(x, y, mask):
    x[mask] += 2 * y[mask]


def filled(x, y, mask):
    x[np.isnan(y)] = 0


def named(x, y, mask):
    chosen = y > x
    values = y[chosen]
    x[chosen] = np.where(values > 1, values, 0)


def averaged(x, y, mask):
    return x[y > 0].mean()


def summed(x, y, mask):
    return (x[mask] * y[mask]).sum()


@pytest.mark.parametrize("function", [twice_written, augmented, filled, named, averaged, summed])
def test_masks_fuse_without_compacting(function, only_on_host):
    x, y, mask = sample((30, 40)), sample((30, 40), seed=1), sample((30, 40), bool)
    assert loops_run(function, x, y, mask) == 1


def test_a_selection_keeps_the_values_that_it_had():
    def run(a, b, mask, n):
        first, second, third = a[mask], a[mask], b[mask]
        second[0] = 9
        total = second.sum()
        a += 1
        b[mask] = first
        a[mask] = third
        fourth = a[mask]
        alias = fourth if n > 1 else first
        alias *= 2
        results = total, fourth.sum(), first.max()
        for _ in range(n):
            b[mask] += fourth
            fourth += 1
        return results

    assert_matches_numpy(run, sample(20), sample(20, seed=1), sample(20, bool), 3)


def test_masks_that_only_look_equal():
    def run(a, b):
        early = a > 0
        chosen = b[early]
        a[:] = a[::-1]
        b[a > 0] = chosen
        mask = b > 0
        values = a[mask]
        mask[:] = mask[::-1]
        a[mask] = values
        return a[b > 0].sum(), a[b > 1].sum(), a[b < 0].sum()

    assert_matches_numpy(run, sample(20), sample(20, seed=1))


def test_reductions_of_selections():
    def run(a, mask):
        rows = a[mask]
        whole = rows.max(), rows.argmax(), rows.var(), (rows > 0).any(), rows.sum(keepdims=True)
        return whole, rows.mean(axis=0), rows.sum(axis=1), rows.argmin(0), rows.std(axis=0)

    assert_matches_numpy(run, CUBE, sample((4, 5), bool))


def test_masked_off_elements_raise_nothing():
    def run(a, powers, i):
        a[powers >= 0] = a[powers >= 0] ** powers[powers >= 0]
        a[i < 4] = a[i[i < 4]]

    assert_matches_numpy(run, np.arange(4), np.array([2, -1, 3, -5]), np.array([1, 99, 0, 4]))


def test_an_array_shrinks_in_a_loop():
    def run(z):
        steps = 0
        while len(z):
            z = z[z > 1] / 2
            steps += 1
        return steps

    assert_matches_numpy(run, sample(100) * 100)


def test_at_converts_as_numpy_does():
    def run(whole, single, i):
        np.add.at(whole, i, 1.5)
        np.multiply.at(single, i, 0.1)
        np.negative.at(single, i)
        np.maximum.at(whole, slice(1, 3), [7, -7])
        np.subtract.at(whole, whole > 3, 300)

    assert_matches_numpy(run, np.arange(5, dtype=np.int8), sample(5, np.float32), I)


def test_a_long_sum_never_steps_back():
    weights = np.where(sample(200_000, bool), 0, abs(sample(200_000, seed=1)))
    assert (np.diff(dpex.dpjit(lambda w: np.cumsum(w))(weights)) >= 0).all()


def test_a_long_product_stays_zero():
    assert_matches_numpy(lambda x: np.cumprod(x), np.arange(100_000.0))


def test_half_precision_sums_round_at_each_step():
    assert_matches_numpy(lambda x: np.cumsum(x), np.ones(100_000, np.float16))


def test_negative_indices_count_from_the_end_without_checks():
    assert_matches_numpy(dpex.dpjit(lambda a, i: a[i, i], boundscheck=False), CUBE, I)


def store(a, index, value):
    a[index] = value


def add(a, index, value):
    a[index] += value


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (IndexError, "index 6 is out of bounds for axis 1 with size 5", lambda a, i: a[:, i * 2]),
        (IndexError, "index 6 is out of bounds for axis 0", lambda a, i: store(a, i * 2, 0)),
        (IndexError, "index 6 is out of bounds for axis 0", lambda a, i: a[i * 2, :0]),
        (IndexError, "broadcast together with shapes (4,) (3,)", lambda a, i: a[i, i[1:]]),
        (IndexError, "along axis 1; size of axis is 5 but", lambda a, i: a[:, i > 0]),
        (IndexError, "must be of integer (or boolean) type", lambda a, i: a[i / 2]),
        (IndexError, "only integers, slices", lambda a, i: a[[0.5]]),
        (IndexError, "but 4 were indexed", lambda a, i: a[0, a > 0]),
        (ValueError, "value array of shape (4,) could not", lambda a, i: store(a, i, i)),
        (ValueError, "cannot assign 4 input values to the", lambda a, i: store(a, a > 0, i)),
        (TypeError, "requires a 0 or 1-dimensional input", lambda a, i: store(a, a > 0, a[0])),
        (TypeError, "Cannot cast ufunc 'add' output", lambda a, i: add(i, i > 0, 0.5)),
        (ValueError, "could not be broadcast", lambda a, i: a[a > 0] + a[a > 1]),
        (ValueError, "zero-size array", lambda a, i: a[a > 99].max()),
        (IndexError, "non-empty take from an empty", lambda a, i: a[:0].take(i)),
        (IndexError, "index 6 is out of bounds", lambda a, i: a[:, :0].take(i * 2, axis=0)),
        (TypeError, "'tuple' object cannot be", lambda a, i: a.cumsum((0,))),
        (ValueError, "too large", lambda a, i: np.ravel_multi_index((1, 1), (2**40, 2**40))),
        (IndexError, "index 300 is out of bounds", lambda a, i: a.put(i[:1] * 100, 1)),
        (IndexError, "index 4 is out of bounds", lambda a, i: np.compress(a[0, 0] < 9, i)),
        (ValueError, "invalid entry in choice array", lambda a, i: np.choose(i, a[:, 0, 0])),
        (TypeError, "invalid entry 0 in condlist", lambda a, i: np.select([i], [i])),
        (ValueError, "index -1 is out of bounds", lambda a, i: np.unravel_index(i, (2, 2))),
        (ValueError, "invalid entry in coord", lambda a, i: np.ravel_multi_index((i, i), (9, 9))),
        (ValueError, "nonzero on 0d arrays", lambda a, i: np.nonzero(a[0, 0, 0])),
        (ValueError, "second operand needed", lambda a, i: np.add.at(a, i)),
        (ValueError, "only supported for binary", lambda a, i: np.sin.accumulate(a)),
        (IndexError, "index -1 out-of-bounds in add.reduceat", lambda a, i: np.add.reduceat(a, i)),
        (ValueError, "the output has shape (6,)", lambda a, i: np.cumsum(a, out=a[0, 0])),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, CUBE, I)


@pytest.mark.usefixtures("on_host")
def test_slices_with_extreme_bounds():
    @dpex.dpjit
    def cut(a, k):
        return a[k:-k], a[-k:k:-1], a[k:-9], a[9:-k], a[-9:k:-1], a[k:-k:2]

    for k in 2**63 - 1, 2**62 + 9, 1, 0, -1, 1 - 2**63:
        assert_matches_numpy(cut, sample(4), k)
