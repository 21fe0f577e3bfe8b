"""Functions that take a function."""

import numpy as np

from support import COLUMNS, ROWS, SIZE, sample

from . import case


def ramp(x, slope=2.0):
    if x < 0:
        return 0.0
    return slope * x


@case("numpy.vectorize", arguments=lambda: (sample((ROWS, COLUMNS)), sample(COLUMNS, "f4")))
def vectorize(a, b):
    both = np.vectorize(lambda x, y: (x > y, y * 3), otypes=[np.int8, float])
    return np.vectorize(ramp)(a, slope=b), np.vectorize(lambda x: x + 1)(b), both(a, b)


@case("numpy.apply_along_axis", arguments=lambda: (sample((ROWS, 5, 31)),))
def apply_along_axis(a):
    spread = np.apply_along_axis(lambda line: line.max() - line.min(), -1, a)
    return spread, np.apply_along_axis(lambda line, k: np.outer(line, line[:k]), 1, a, 2)


@case("numpy.piecewise", arguments=lambda: (sample(SIZE),))
def piecewise(x):
    pieces = [lambda v: v * v, 3, lambda v: v - v.max()]
    return np.piecewise(x, [x < 0, x < -1], pieces), np.piecewise(x, x > 0, [np.sqrt])
