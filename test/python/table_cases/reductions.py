"""Reductions, means, variances and norms."""

import numpy as np

from support import COLUMNS, ROWS, SIZE, sample

from . import case


def positive(shape=(ROWS, COLUMNS), dtype=np.float64, seed=0):
    """Sums of these do not cancel, so their relative error is small."""
    return abs(sample(shape, dtype, seed)) + 0.5


def holed(shape=(ROWS, COLUMNS)):
    values = positive(shape)
    values[values > 2] = np.nan
    values[3] = np.nan
    return values


def names(owner, *functions):
    return [f"{owner}.{function}" for function in functions]


@case(
    *names("numpy", "sum", "prod"),
    *names("ndarray", "sum", "prod"),
    arguments=lambda: (positive((37, 19, 41)), sample(SIZE, np.int8), np.zeros((1, 19, 1))),
)
def sums_and_products(a, small, out):
    np.sum(a, (0, -1), out=out, keepdims=True)
    return small.sum(), small.prod(dtype=np.uint8), np.prod(a, 1, initial=2, where=a > 1)


@case(
    *names("numpy", "min", "max", "amin", "amax", "ptp"),
    *names("ndarray", "min", "max"),
    arguments=lambda: (holed(), sample((ROWS, COLUMNS), np.int32)),
)
def extremes(a, k):
    masked = np.amin(k, 0, initial=7, where=k > 0)
    return (
        np.min(a, 1),
        np.max(k, keepdims=True),
        masked,
        np.amax(a),
        k.max() - k.min(),
        np.ptp(k, 1),
    )


@case(
    *names("numpy", "argmin", "argmax"),
    *names("ndarray", "argmin", "argmax"),
    arguments=lambda: (holed(), sample((ROWS, COLUMNS), np.int8).T),
)
def positions_of_extremes(a, ties):
    return np.argmin(a, 1), np.argmax(ties), ties.argmin(0, keepdims=True), a.argmax()


@case(
    *names("numpy", "any", "all", "count_nonzero"),
    *names("ndarray", "any", "all"),
    arguments=lambda: (sample((ROWS, COLUMNS), np.uint8), sample(COLUMNS, bool)),
)
def truths(k, mask):
    counts = np.count_nonzero(k), np.count_nonzero(k, 1, keepdims=True)
    return np.any(k > 254, 0), np.all(k, 1, where=mask), k.any(), k.all(), counts


@case(*names("numpy", "nansum", "nanprod", "nanmin", "nanmax"), arguments=lambda: (holed(),))
def totals_without_nans(a):
    return np.nansum(a), np.nanprod(a, 0), np.nanmin(a, 1), np.nanmax(a)


@case(*names("numpy", "nanargmin", "nanargmax"), arguments=lambda: (holed(),))
def positions_without_nans(a):
    return np.nanargmin(a), np.nanargmax(a, 0)


@case(*names("numpy", "nanmean", "nanvar", "nanstd"), arguments=lambda: (holed(),))
def moments_without_nans(a):
    return np.nanmean(a, 1), np.nanvar(a), np.nanstd(a, 1, ddof=1)


@case(
    *names("numpy", "mean", "var", "std"),
    *names("ndarray", "mean", "var", "std"),
    arguments=lambda: (positive(), sample(SIZE, np.uint8), sample((ROWS, COLUMNS), np.complex64)),
)
def moments(a, k, z):
    spreads = np.std(a, axis=0, keepdims=True), z.var(1), k.std(ddof=1), np.var(a, where=a > 1)
    return np.mean(a, 1, where=a > 1), k.mean(), spreads


@case("numpy.average", arguments=lambda: (positive(), positive(ROWS, seed=1)))
def averages(a, weights):
    return np.average(a), np.average(a, 0, weights, returned=True), np.average(a, weights=a)


@case("ufunc.reduce", arguments=lambda: (positive(), sample((ROWS, COLUMNS), np.int32)))
def reduce(a, k):
    return np.logaddexp.reduce(a, 1), np.bitwise_xor.reduce(k, None), np.subtract.reduce(k)


@case("ufunc.outer", arguments=lambda: (sample(ROWS), sample((3, COLUMNS), np.int16)))
def outer(x, k):
    return np.add.outer(x, x), np.less.outer(k, x)


@case(
    *names("numpy.linalg", "norm", "vector_norm", "matrix_norm"),
    arguments=lambda: (sample((ROWS, COLUMNS)), sample(SIZE, np.complex64)),
)
def norms(a, z):
    of_matrices = np.linalg.norm(a, np.inf), np.linalg.matrix_norm(a, ord=-1, keepdims=True)
    return np.linalg.norm(z), np.linalg.norm(a, 3, 1), np.linalg.vector_norm(a, ord=1), of_matrices
