"""Windows, polynomials, margins, sets and special functions at their edges."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from scipy import linalg, special

from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


@pytest.mark.parametrize("length", [-1, 0, 1, 2])
def test_short_windows(length):
    assert_matches_numpy(lambda n: (np.hanning(n), np.bartlett(n), np.kaiser(n, 5)), length)


@pytest.mark.parametrize("values", [[], [0, 0, 0], [0, np.nan, 0], [1], [2, 0, 2]])
def test_trimming_and_sets_of_few_numbers(values):
    def program(a, b):
        trimmed = np.trim_zeros(a), np.trim_zeros(a, "f"), np.trim_zeros(a, "b")
        return trimmed, np.ediff1d(a), np.setxor1d(a, b), np.intersect1d(a, b), np.setdiff1d(a, b)

    assert_matches_numpy(program, np.array(values, float), np.array([2, np.nan]))


@pytest.mark.parametrize("mode", ["minimum", "mean", "median", "linear_ramp"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_margins_made_from_the_array(mode, dtype):
    assert_matches_numpy(lambda a: np.pad(a, ((2, 0), (1, 3)), mode), sample((4, 5), dtype))


def test_an_empty_margin_keeps_the_middle():
    assert_matches_numpy(lambda a: np.pad(a, 2, "empty")[2:-2].copy(), sample(5))


def test_a_jump_of_half_a_period_is_kept():
    assert_matches_numpy(lambda a: np.unwrap(a, period=4), np.array([0, 2, 0, 6, 0, -7], "f4"))


def test_logsumexp_of_extremes():
    rows = [[0, -50], [-np.inf, -np.inf], [np.inf, 1], [np.nan, 1], [2, 2], [np.inf, np.inf]]
    assert_matches_numpy(lambda a: special.logsumexp(a, 1), np.array(rows))
    assert_matches_numpy(lambda a: special.logsumexp(a), np.arange(5))


def test_special_functions_of_scalars():
    assert_matches_numpy(lambda x, n: (special.expit(x), special.gammaln(n)), 0.5, 7)


def test_a_special_function_fills_its_output():
    assert_matches_numpy(lambda a: special.expit(a[1:], out=a[:-1]), sample(9))


@pytest.mark.parametrize("zeros", [None, 0, 3, 6])
def test_a_tridiagonal_system_that_needs_pivots_or_is_singular(zeros):
    def solve(bands, b):
        return linalg.lapack.dgtsv(bands[2, :-1], bands[1], bands[0, 1:], b)

    bands = sample((3, 7))
    if zeros is not None:
        bands[:, zeros] = 0
        assert_raises_like_numpy(
            np.linalg.LinAlgError,
            "singular matrix",
            lambda bands: linalg.solve_banded((1, 1), bands, bands[0]),
            bands,
        )
    assert_matches_numpy(solve, bands, sample((7, 2), seed=1))


def test_a_strided_view_sees_later_stores():
    def program(a):
        pairs = as_strided(a, (a.size - 1, 2), a.strides * 2)
        a[1:] = pairs.sum(axis=1)
        return pairs + 0

    assert_matches_numpy(program, sample(50))


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (TypeError, "same length", lambda a: np.polyfit(a, a[1:], 1)),
        (ValueError, "one-dimensional", lambda a: np.vander(a[None])),
        (TypeError, "integer or boolean", lambda a: np.packbits(a)),
        (TypeError, "Cannot cast", lambda a: np.ediff1d(a.astype(int), to_end=0.5)),
        (ValueError, "unsupported keyword", lambda a: np.pad(a, 1, "mean", end_values=1)),
        (ValueError, "dimension of bins", lambda a: np.histogramdd([a, a], (2, 2, 2))),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, sample(6))


@pytest.mark.parametrize(
    ("message", "function"),
    [
        ("reaches outside", lambda a: as_strided(a, (7,), (8,))),
        ("no multiple of the size", lambda a: as_strided(a, (2,), (4,))),
        ("length of a window", lambda a: np.hanning(a.size / 2)),
        ("complex numbers", lambda a: special.gamma(a * 1j)),
    ],
)
def test_refusals(message, function):
    assert_refused(message, function, sample(6))
