"""Relatives of the error function, for one float."""

import math
from typing import Any

import numpy as np

from .._frontend.scalars import Scalar, select
from ._coefficients import ERFCX, ERFINV_FAR, ERFINV_NEAR
from ._series import either, fma

# Beyond this, exp(-x**2 / 2) is zero and exp(x**2) is infinite in any float.
_FAR = 40


def _erfcx_of_positive(x: Scalar) -> Any:
    position = select(x > 2.0**60, 1, x / (x + 4))
    # Halved, so that the largest floats do not overflow.
    return 0.5 / fma(x * 0.5, ERFCX(position), 0.5)


def _exp_of_square(size: Scalar, factor: float) -> Any:
    """Give ``exp(factor * size**2)``, which would magnify the rounding of the square."""
    size = select(size > _FAR, _FAR, size)
    square = size * size
    return np.exp(square * factor) * fma(fma(size, size, -square), factor, 1)


def erfcx(x: Scalar) -> Any:
    mirrored = _erfcx_of_positive(abs(x))
    return either(x < 0, lambda: 2 * _exp_of_square(abs(x), 1) - mirrored, lambda: mirrored)


def _scaled_tail(x: Scalar) -> Any:
    return _erfcx_of_positive(abs(x) * math.sqrt(0.5)) * 0.5


def ndtr(x: Scalar) -> Any:
    tail = _scaled_tail(x) * _exp_of_square(abs(x), -0.5)
    return select(x < 0, tail, 1 - tail)


def log_ndtr(x: Scalar) -> Any:
    scaled = _scaled_tail(x)
    return either(
        x < 0,
        lambda: fma(x * -0.5, x, np.log(scaled)),
        lambda: np.log1p(-scaled * _exp_of_square(x, -0.5)),
    )


def _inverse_erf(y: Any, complement: Any) -> Any:
    """``complement`` is ``1 - abs(y)``, which a caller may know to more digits."""
    w = -np.log(complement * (2 - complement))

    def far() -> Any:
        return np.copysign(select(complement == 0, np.inf, np.sqrt(w) * ERFINV_FAR(np.log(w))), y)

    return either(w > ERFINV_NEAR.high, far, lambda: y * ERFINV_NEAR(w))


def erfinv(y: Scalar) -> Any:
    return _inverse_erf(y, 1 - abs(y))


def erfcinv(q: Scalar) -> Any:
    return _inverse_erf(1 - q, select(q < 1, q, 2 - q))


def ndtri(p: Scalar) -> Any:
    return _inverse_erf(2 * p - 1, 2 * select(p < 0.5, p, 1 - p)) * math.sqrt(2)
