"""Bessel functions of orders 0 and 1, for one float."""

import itertools
import math
from typing import Any

import numpy as np

from .._frontend.scalars import FLOAT32, Scalar
from . import _coefficients as series
from ._series import either, polynomial

_I_FAR = series.I0_FAR, series.I1_FAR
_J_MIDDLE = series.J0_MIDDLE, series.J1_MIDDLE
_HANKEL = (series.J0_P, series.J0_Q), (series.J1_P, series.J1_Q)


def _near_zero(order: int, size: Scalar, reach: float, sign: int) -> Any:
    """Sum the power series of I, or with a ``sign`` of -1 that of J, as far as ``reach`` needs."""
    least = float(np.finfo(size.dtype).eps) / 16
    terms = []
    for k in itertools.count():
        terms.append(sign**k / (math.factorial(k) * math.factorial(k + order)))
        if abs(terms[-1]) * (reach / 2) ** (2 * k) < least:
            break
    half = size * 0.5
    total = polynomial(terms, half * half)
    return total * half if order else total


def _with_parity(order: int, x: Scalar, at_size: Any) -> Any:
    return at_size * np.copysign(1, x) if order else at_size


def j(order: int, x: Scalar) -> Any:
    size, middle = abs(x), _J_MIDDLE[order]

    def far() -> Any:
        # The phase is turned after the sine and cosine, for x - pi / 4 would round.
        sine, cosine, reciprocal = np.sin(size), np.cos(size), 1 / size
        p, q = (part(reciprocal * reciprocal) for part in _HANKEL[order])
        ahead, behind = sine + cosine, sine - cosine
        q = q * reciprocal
        wave = p * behind + q * ahead if order else p * ahead - q * behind
        return wave / np.sqrt(size) * math.pi**-0.5

    def near() -> Any:
        small = size < middle.low
        return either(small, lambda: _near_zero(order, size, middle.low, -1), lambda: middle(size))

    return _with_parity(order, x, either(size > middle.high, far, near))


def i(order: int, x: Scalar, *, scaled: bool) -> Any:
    size, reach = abs(x), 1 / _I_FAR[order].high

    def far() -> Any:
        result = _I_FAR[order](1 / size) / np.sqrt(size)
        if scaled:
            return result
        if x.dtype != FLOAT32:
            return result * np.exp(size)
        # SciPy works in float64, so its float32 overflows only where the result does.
        root = np.exp(size * 0.5)
        return result * root * root

    def near() -> Any:
        result = _near_zero(order, size, reach, 1)
        return result * np.exp(-size) if scaled else result

    return _with_parity(order, x, either(size > reach, far, near))
