"""The edges of reductions: dtypes, empty arrays, NaNs, outputs and errors."""

import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")

MATRIX = abs(sample((7, 45))) + 0.5
EMPTY = np.zeros((0, 3))


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f4", "c16"])
def test_dtypes_of_results(dtype):
    def summary(a):
        totals = a.sum(0), a.prod(1), np.nansum(a), a.any(), np.count_nonzero(a)
        extremes = a.min(), np.nanmax(a, 0), a.argmax(1), np.nanargmin(a)
        return totals, extremes, a.mean(), a.var(0), np.nanstd(a), np.linalg.norm(a)

    assert_matches_numpy(summary, (MATRIX[:, :9] * 3 - 1).astype(dtype))


def test_empty_arrays():
    def summary(a):
        return a.sum(0), a.prod(), a.max(1), a.min(initial=2), a.all(), a.mean(0), a.std()

    assert_matches_numpy(summary, EMPTY)


def test_numbers_and_arrays_without_axes():
    def summary(a):
        return np.sum(a, 0), np.sum(3), np.max([1, 2.5]), a.argmax(0), a.var(), np.add.outer(a, 2)

    assert_matches_numpy(summary, np.array(2.5))


def test_out_decides_the_accumulator_and_is_returned():
    def into(a, wide, whole):
        return np.sum(a, 0, out=wide), a.max(0, whole), np.std(a, 0, out=wide)

    assert_matches_numpy(into, MATRIX.astype("f4"), np.zeros(45), np.zeros(45, int))


def test_out_may_overlap_the_input():
    def into_a_row(a):
        np.sum(a, 0, out=a[1, ::-1])

    assert_matches_numpy(into_a_row, MATRIX)


def test_the_first_nan_or_tie_is_the_extreme():
    def positions(a):
        return a.argmin(1), a.argmax(1), a.T.argmax(), np.nanargmax(a, 1)

    a = np.array([[1, np.nan, 3, np.nan], [2, 5, 5, 2], [-np.inf] * 4, [0.0, -0.0, 0.0, -0.0]])
    assert_matches_numpy(positions, np.tile(a, 20))


def test_variance_is_accurate_far_from_zero():
    def spread(a):
        return a.var()

    a = 1e9 + sample(5000)
    assert dpex.dpjit(spread)(a) == pytest.approx(a.var(), rel=1e-9)


def test_means_of_float16_do_not_overflow():
    def means(a):
        return a.mean(), a.mean(1), np.median(a), a.argmax()

    assert_matches_numpy(means, np.full((2, 100), 60_000, np.float16))


def test_degrees_of_freedom():
    def spreads(a, ddof):
        known = np.var(a, 1, mean=a.mean(1, keepdims=True), correction=1)
        return a.var(0, ddof=ddof), np.nanvar(a, 0, ddof=ddof), known

    for ddof in 0.5, 7.0, 9.0:
        assert_matches_numpy(spreads, MATRIX, ddof)


def test_reductions_whose_order_matters():
    def in_order(a, k):
        masked = np.subtract.reduce(a, 1, initial=4, where=a > 1, keepdims=True)
        return np.divide.reduce(k), masked, np.gcd.reduce(k[0]), np.hypot.reduce(-a)

    assert_matches_numpy(in_order, MATRIX, 6 * np.arange(1, 13).reshape(3, 4))


def test_weights_along_several_axes():
    def average(a, weights):
        return np.average(a, (2, 0), weights, returned=True, keepdims=True)

    assert_matches_numpy(average, abs(sample((3, 4, 5))), abs(sample((5, 3))))


def test_the_order_of_a_vector_norm_may_vary():
    @dpex.dpjit
    def norm(a, order):
        return np.linalg.norm(a, order, axis=1)

    for order in 0.0, 1.0, 2.0, -1.5, np.inf, -np.inf:
        assert_matches_numpy(norm, MATRIX.astype("f4"), order)


@pytest.mark.parametrize("order", [1, -np.inf, "fro", 2, -2, "nuc"])
def test_matrix_norms(order):
    def norm(a):
        return np.linalg.norm(a, order, axis=(2, 0))

    assert_matches_numpy(norm, sample((3, 4, 9)))


def test_reductions_in_a_prange():
    def summarise_rows(a):
        out = np.zeros(len(a))
        for i in dpex.prange(len(a)):
            out[i] = a[i].std() + a[i].argmax() + np.average(a[i], weights=a[0])
        return out

    assert_matches_numpy(summarise_rows, MATRIX)


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (ValueError, "operation maximum which has no identity", lambda a: a[:0].max(0)),
        (ValueError, "has to specify 'initial'", lambda a: a.min(where=a > 1)),
        (ValueError, "argmin of an empty sequence", lambda a: a[:0].argmin()),
        (ValueError, "All-NaN slice", lambda a: np.nanargmax(a * np.nan, 0)),
        (ValueError, "has shape (45,), and the result (7,)", lambda a: a.sum(1, out=a[0])),
        (ValueError, "could not be broadcast", lambda a: a.sum(where=a.T > 1)),
        (TypeError, "to dtype('bool')", lambda a: a.sum(where=a)),
        (TypeError, "cannot be interpreted as an integer", lambda a: a.argmax((0, 1))),
        (np.exceptions.AxisError, "axis 2 is out of bounds", lambda a: a.std(2)),
        (ValueError, "not reorderable", lambda a: np.subtract.reduce(a, None)),
        (ValueError, "only supported for binary functions", lambda a: np.sin.reduce(a)),
        (ValueError, "only supported for binary functions", lambda a: np.sin.outer(a, a)),
        (ValueError, "ddof and correction", lambda a: np.var(a, ddof=1, correction=1)),
        (TypeError, "Axis must be specified", lambda a: np.average(a, weights=a[0])),
        (ValueError, "Shape of weights", lambda a: np.average(a, 0, a[0])),
        (ZeroDivisionError, "Weights sum to zero", lambda a: np.average(a, weights=a * 0)),
        (ValueError, "Invalid norm order for matrices", lambda a: np.linalg.norm(a, 3)),
        (ValueError, "'fro' for vectors", lambda a: np.linalg.norm(a[0], "fro")),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, MATRIX)


@pytest.mark.parametrize(
    ("message", "function"),
    [
        ("a variance in int64", lambda a: a.var(dtype=int)),
        ("an `out` of int64", lambda a: a.mean(0, out=np.zeros(45, int))),
        ("along exactly one axis", lambda a: np.gcd.reduce(a.astype(int), None)),
        ("weights in another order", lambda a: np.average(a, (1, 0), a.T)),
    ],
)
def test_refusals(message, function):
    assert_refused(message, function, MATRIX)
