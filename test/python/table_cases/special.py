"""SciPy's special functions and solvers."""

import numpy as np
from scipy import linalg, special

from support import COLUMNS, ROWS, SIZE, sample

from . import case
from .reductions import names


def numbers(dtype=np.float64):
    edges = [0.0, -0.0, 0.5, 1, -1, -2, 800, -800, np.inf, -np.inf, np.nan]
    return np.concatenate([edges, 3 * sample(SIZE)]).astype(dtype)


@case(
    *names("scipy.special", "gamma", "gammaln", "ndtr"),
    arguments=lambda: (numbers(), np.arange(9, dtype=np.int8)),
)
def gamma(x, k):
    return special.gamma(x), special.gammaln(x), special.ndtr(x), special.gamma(k)


@case(
    *names("scipy.special", "expit", "log_expit", "logit"),
    arguments=lambda: (numbers(), numbers(np.float32)),
)
def logistic(x, y):
    return special.expit(x), special.expit(y), special.log_expit(x), special.logit(x)


@case(
    *names("scipy.special", "xlogy", "xlog1py", "entr"),
    arguments=lambda: (numbers(), numbers(np.float32)),
)
def entropies(x, y):
    return special.xlogy(x[:11, None], x), special.xlog1py(2, y), special.entr(x)


@case(
    *names("scipy.special", "logsumexp", "softmax", "log_softmax"),
    arguments=lambda: (300 * sample((ROWS, COLUMNS)),),
)
def softmax(a):
    sums = special.logsumexp(a), special.logsumexp(a, 0), special.logsumexp(a, 1, keepdims=True)
    return sums, special.softmax(a, axis=1), special.log_softmax(a, 0)


@case(
    *names("scipy.special", "j0", "j1", "i0", "i1", "i0e", "i1e"),
    *names("scipy.special", "erfcx", "log_ndtr", "beta", "betaln"),
    arguments=lambda: (numbers(np.float32),),
)
def bessel_and_others(x):
    bessel = special.j0(x), special.j1(x), special.i0(x), special.i1(x), special.i0e(x)
    others = special.erfcx(x), special.log_ndtr(x), special.beta(x, 2), special.betaln(3, x)
    return bessel, special.i1e(x), others


def probabilities():
    return np.concatenate([numbers() / 9, np.logspace(-300, 0, 999), 1 - np.logspace(-16, 0, 99)])


@case(*names("scipy.special", "erfinv", "erfcinv", "ndtri"), arguments=lambda: (probabilities(),))
def inverses(p):
    return special.erfinv(p), special.erfcinv(p), special.ndtri(p)


@case(
    "scipy.linalg.solve_banded",
    "scipy.linalg.lapack.dgtsv",
    arguments=lambda: (sample((3, SIZE)) / 9 + [[1], [4], [1]], sample((SIZE, 2))),
)
def tridiagonal(bands, b):
    solved = linalg.lapack.dgtsv(bands[2, :-1], bands[1], bands[0, 1:], b[:, 0])
    return linalg.solve_banded((1, 1), bands, b), solved
