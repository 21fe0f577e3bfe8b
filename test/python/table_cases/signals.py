"""Windows, polynomials, margins and bits."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from support import COLUMNS, ROWS, SIZE, sample

from . import case
from .reductions import names


@case(*names("numpy", "bartlett", "hanning", "hamming", "blackman"), arguments=lambda: (SIZE,))
def windows(n):
    return np.bartlett(n), np.hanning(n), np.hamming(n + 1), np.blackman(n)


@case("numpy.kaiser", "numpy.i0", arguments=lambda: (30 * sample(SIZE),))
def kaiser(x):
    return np.kaiser(x.size, 8.6), np.i0(x)


@case("numpy.ediff1d", "numpy.trim_zeros", arguments=lambda: (np.pad(sample(SIZE), (7, 90)),))
def trimmed_steps(a):
    trimmed = np.trim_zeros(a), np.trim_zeros(a, "f"), np.trim_zeros(a, "B")
    return np.ediff1d(a), np.ediff1d(a, [1, 2], to_begin=0), trimmed


@case("numpy.unwrap", arguments=lambda: (np.arange(ROWS * COLUMNS).reshape(ROWS, -1) * 0.9 % 6,))
def unwrap(a):
    return np.unwrap(a), np.unwrap(a, 2.5, axis=0, period=4.0)


@case("numpy.pad", arguments=lambda: (sample((ROWS, COLUMNS)), sample(SIZE, np.int16)))
def pad_with_statistics(a, k):
    largest = np.pad(a, ((1, 2), (0, 3)), "maximum", stat_length=(2, 500))
    ramps = np.pad(a, (3, 2), "linear_ramp", end_values=(5, -4))
    return largest, ramps, np.pad(k, 2, "mean"), np.pad(k, 4, "linear_ramp")


@case("numpy.lib.stride_tricks.as_strided", arguments=lambda: (sample(SIZE), 5))
def overlapping_frames(a, width):
    step = a.strides[0]
    return as_strided(a, ((a.size - width) // 2 + 1, width), (2 * step, step)).sum(axis=1)


@case(
    *names("numpy", "polyder", "polyint", "polyadd", "polysub"),
    arguments=lambda: (sample(SIZE), sample(9, "i1")),
)
def polynomials(p, q):
    integrals = np.polyint(p), np.polyint(q, 2, [3, 4])
    return np.polyder(p, 2), np.polyder(q), integrals, np.polyadd(q, p), np.polysub(p, q)


@case("numpy.vander", arguments=lambda: (sample(SIZE, np.float32), sample(9, np.int8)))
def vander(x, k):
    return np.vander(x, 5), np.vander(k, increasing=True)


@case("numpy.polyfit", arguments=lambda: (np.linspace(-1, 1, ROWS), sample((ROWS, 2))))
def polyfit(x, noise):
    return np.polyfit(x, np.exp(x), 2), np.polyfit(x, noise + x[:, None] + 3, 1, w=2 + x)


@case(
    *names("numpy", "packbits", "unpackbits"),
    arguments=lambda: (sample((ROWS, COLUMNS), np.uint8),),
)
def bits(a):
    packed = np.packbits(a > 99), np.packbits(a & 4, 0, bitorder="little")
    return packed, np.unpackbits(a, count=-3), np.unpackbits(a, 0, 8 * ROWS + 5, "little")


@case("numpy.polymul", arguments=lambda: (np.arange(SIZE) % 5, np.array([0, 0, 2, 0, -1])))
def polymul(p, q):
    return np.polymul(p, q), np.polymul(p, 0 * q)
