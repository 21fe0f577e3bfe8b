import numpy as np

from dpex import prange
from support import COLUMNS, ROWS, SIZE, sample

from . import case

# Enough for a scan to be cut into blocks, and for a scatter to have several parts.
LONG = 100_003


def picks(shape, size, seed=1):
    return np.random.default_rng(seed).integers(-size, size, shape)


def matrix(dtype=np.float64):
    return sample((ROWS, COLUMNS), dtype)


@case("operator.getitem", arguments=lambda: (matrix(), picks(SIZE, ROWS), picks(SIZE, COLUMNS)))
def gather(a, i, j):
    return a[i, j], a[i[:300]], a[::-1, None, j[:200]]


@case("operator.getitem", arguments=lambda: (matrix(np.complex64), matrix(bool)))
def compact(a, mask):
    return a[mask], a[mask[:, 0], 1:]


@case("operator.setitem", arguments=lambda: (sample(997), picks(LONG, 997), sample(LONG), matrix()))
def scatter_keeps_the_last_duplicate(a, i, values, rows):
    a[i] = values
    rows[i[:400] % ROWS] = values[:400, None]


@case("operator.setitem", arguments=lambda: (matrix(), matrix(bool), sample(ROWS * COLUMNS)))
def masked_stores(a, mask, values):
    a[a > 0] = a[a > 0] ** -1.5
    a[mask] = values[: len(a[mask])]


@case("ufunc.at", arguments=lambda: (np.zeros(997, np.float32), picks(LONG, 997), sample(LONG)))
def at(a, i, values):
    np.add.at(a, i, values)
    return a


@case(
    "operator.setitem",
    "ufunc.at",
    arguments=lambda: (matrix(), picks(SIZE, ROWS), np.zeros(SIZE), np.zeros(ROWS, int)),
)
def inside_prange(a, labels, out, hits):
    for k in prange(len(a)):
        row = a[k]
        out[labels == k] = np.cumsum(row[row > 0])[-1]
        np.add.at(hits, labels[: 50 * k], 1)


@case("operator.setitem", arguments=lambda: (picks(SIZE, 9), np.zeros((2, SIZE), int)))
def colliding_updates_inside_prange(labels, hits):
    for k in prange(ROWS):
        hits[0, labels < k] += 1
    for k in prange(ROWS):
        hits[1, labels[k:]] += 1


@case("numpy.take", "ndarray.take", arguments=lambda: (matrix(), picks(200, ROWS)))
def take(a, i):
    return np.take(a, i, axis=1), a.T.take(i * 1000, mode="wrap"), a.take(i * 2, 0, mode="clip")


@case(
    "numpy.take_along_axis",
    "numpy.put_along_axis",
    arguments=lambda: (matrix(), picks((ROWS, 300), COLUMNS)),
)
def along_axis(a, i):
    np.put_along_axis(a, i[:, ::-1], np.take_along_axis(a, i, axis=1), axis=1)


@case("numpy.put", "ndarray.put", arguments=lambda: (matrix(), picks(LONG, SIZE), sample(7)))
def put(a, i, values):
    np.put(a.T, i, values)
    a.put(i[:50] * 9, 0.5, mode="wrap")


@case("numpy.putmask", "numpy.place", arguments=lambda: (matrix(), matrix(bool), sample(7)))
def put_where(a, mask, values):
    np.putmask(a, mask, values)
    np.place(a, ~mask, values)


@case(
    "numpy.compress",
    "ndarray.compress",
    "numpy.extract",
    arguments=lambda: (matrix(), matrix(bool)),
)
def compress(a, mask):
    return np.compress(mask[0], a, axis=1), a.compress(mask[1]), np.extract(mask, a)


@case("numpy.select", arguments=lambda: (matrix(np.float32), sample(COLUMNS, np.int8)))
def select(a, row):
    return np.select([a > 1, row > 0, a < 0], [a, row, 2], default=0.5)


@case("numpy.choose", "ndarray.choose", arguments=lambda: (picks(COLUMNS, 3), matrix()))
def choose(i, a):
    return np.choose(i, [a, 1, a[0]], mode="wrap"), abs(i).choose(a[:4])


@case("numpy.nonzero", "ndarray.nonzero", "numpy.where", arguments=lambda: (matrix(np.int8) // 64,))
def nonzero(a):
    return np.nonzero(a), a.nonzero(), np.where(a.T > 0)


@case("numpy.flatnonzero", "numpy.argwhere", arguments=lambda: (matrix(bool),))
def flat_nonzero(mask):
    return np.flatnonzero(mask), np.argwhere(mask)


@case("numpy.ix_", arguments=lambda: (sample(SIZE, bool), picks(5, 9)))
def ix(mask, i):
    return np.ix_(mask, i, [1, 2])


@case("numpy.triu_indices", "numpy.tril_indices", arguments=lambda: (ROWS, COLUMNS))
def triangle_indices(n, m):
    return np.triu_indices(n, 1), np.tril_indices(n, k=-2, m=m)


@case("numpy.triu_indices_from", "numpy.tril_indices_from", arguments=lambda: (matrix(),))
def triangle_indices_from(a):
    return np.triu_indices_from(a), np.tril_indices_from(a, 3)


@case("numpy.unravel_index", "numpy.ravel_multi_index", arguments=lambda: (picks(SIZE, 60) % 60,))
def ravel_indices(flat):
    i, j, k = np.unravel_index(flat, (3, 4, 5), order="F")
    modes = "raise", "wrap", "clip"
    return i, j, k, np.ravel_multi_index((i, j - 2, k), (3, 4, 4), mode=modes)


@case("numpy.cumsum", "ndarray.cumsum", arguments=lambda: (abs(sample(LONG)), matrix(np.int8)))
def cumsum(x, a):
    return np.cumsum(x), a.cumsum(0), a.T.cumsum(dtype=np.int16)


@case("numpy.cumprod", "ndarray.cumprod", arguments=lambda: (matrix(), sample((2, LONG), int) | 1))
def cumprod(a, odd):
    np.cumprod(a, axis=1, out=a)
    return odd.cumprod(axis=-1)


@case(
    "numpy.nancumsum",
    "numpy.nancumprod",
    arguments=lambda: (np.where(matrix(bool), np.nan, matrix(np.float32)),),
)
def nan_cumulative(a):
    return np.nancumsum(a, axis=0), np.nancumprod(a, 1)


@case("numpy.cumulative_sum", "numpy.cumulative_prod", arguments=lambda: (matrix(),))
def cumulative(a):
    # A GPU adds in another order, which shows where terms cancel, unless every sum is exact.
    exact = np.rint(a * 2**30)
    return np.cumulative_sum(exact, axis=1, include_initial=True), np.cumulative_prod(a[0])


@case("ufunc.accumulate", arguments=lambda: (sample(LONG), matrix()))
def accumulate(x, a):
    return np.maximum.accumulate(x), np.subtract.accumulate(a, axis=1)


@case("ufunc.reduceat", arguments=lambda: (matrix(), picks(40, ROWS) % ROWS))
def reduceat(a, starts):
    return np.add.reduceat(abs(a), starts), np.maximum.reduceat(a, [0, 9, 4, 100], axis=1)


@case("numpy.s_", "numpy.index_exp", arguments=lambda: (matrix(),), launches=False)
def index_expressions(a):
    return a[np.s_[1:, ::2]], a[np.index_exp[3:] + np.index_exp[None, 2]]
