"""The ufuncs on complex numbers, which are pairs of floats.

At infinities and NaN, the elementary ones give the values of C99's Annex G, as NumPy's do.
"""

import math
from typing import Any

import numpy as np

from .._frontend.scalars import Number, Scalar, cast, select
from .._frontend.ufuncs import loop
from ._arithmetic import multiplied_power

# NumPy multiplies out whole powers below this.
_MAX_MULTIPLIED = 100
# Beyond this, the real part of tanh is 1 to within rounding.
_TANH_SATURATES = 20


def pair(real: Number, imag: Number) -> Scalar:
    dtype = np.dtype(f"c{2 * real.dtype.itemsize}")
    return Scalar(dtype, (real.value, cast(imag, real.dtype).value))


def _turned(z: Scalar) -> Scalar:
    return pair(-z.imag, z.real)


def _turned_back(z: Number) -> Scalar:
    return pair(z.imag, -z.real)


def _scaled(z: Scalar, factor: Any) -> Scalar:
    return pair(z.real * factor, z.imag * factor)


def _times(factor: Number, sine: Number) -> Any:
    """Multiply, but keep an exact zero even where the factor has overflowed."""
    return select(sine == 0, sine * np.copysign(1, factor), factor * sine)


loop(np.add, "c")(lambda z, w: pair(z.real + w.real, z.imag + w.imag))
loop(np.subtract, "c")(lambda z, w: pair(z.real - w.real, z.imag - w.imag))
loop(np.negative, "c")(lambda z: pair(-z.real, -z.imag))
loop(np.conjugate, "c")(lambda z: pair(z.real, -z.imag))
loop(np.absolute, "c")(lambda z: np.hypot(z.real, z.imag))
loop(np.rint, "c")(lambda z: pair(np.rint(z.real), np.rint(z.imag)))
loop(np.isnan, "c")(lambda z: np.isnan(z.real) | np.isnan(z.imag))
loop(np.isinf, "c")(lambda z: np.isinf(z.real) | np.isinf(z.imag))
loop(np.isfinite, "c")(lambda z: np.isfinite(z.real) & np.isfinite(z.imag))
loop(np.equal, "c")(lambda z, w: (z.real == w.real) & (z.imag == w.imag))
loop(np.not_equal, "c")(lambda z, w: ~(z == w))
loop(np.less, "c")(lambda z, w: _before(z, w) | (z.real == w.real) & (z.imag < w.imag))
loop(np.less_equal, "c")(lambda z, w: _before(z, w) | (z.real == w.real) & (z.imag <= w.imag))
loop(np.greater, "c")(lambda z, w: w < z)
loop(np.greater_equal, "c")(lambda z, w: w <= z)
loop(np.maximum, "c")(lambda z, w: select(np.isnan(z) | (z >= w), z, w))
loop(np.minimum, "c")(lambda z, w: select(np.isnan(z) | (z <= w), z, w))
loop(np.log2, "c")(lambda z: _scaled(np.log(z), 1 / math.log(2)))
loop(np.log10, "c")(lambda z: _scaled(np.log(z), 1 / math.log(10)))
loop(np.exp2, "c")(lambda z: np.exp(_scaled(z, math.log(2))))
loop(np.sin, "c")(lambda z: _turned_back(np.sinh(_turned(z))))
loop(np.cos, "c")(lambda z: np.cosh(_turned(z)))
loop(np.tan, "c")(lambda z: _turned_back(np.tanh(_turned(z))))
loop(np.arctan, "c")(lambda z: _turned_back(np.arctanh(_turned(z))))
loop(np.arcsinh, "c")(lambda z: _turned_back(np.arcsin(_turned(z))))
loop(np.log1p, "c")(lambda z: np.log(pair(z.real + 1, z.imag)))
loop(np.float_power, "c")(np.power)


def _before(z: Scalar, w: Scalar) -> Any:
    return (z.real < w.real) & ~np.isnan(z.imag) & ~np.isnan(w.imag)


@loop(np.multiply, "c")
def _multiply(z: Scalar, w: Scalar) -> Scalar:
    return pair(z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real)


@loop(np.divide, "c")
def _divide(z: Scalar, w: Scalar) -> Any:
    """Divide through by the divisor's larger part, so that no square overflows."""
    wide = abs(w.real) >= abs(w.imag)
    z, w = select(wide, z, _turned_back(z)), select(wide, w, _turned_back(w))
    ratio = w.imag / w.real
    quotient = pair(z.real + z.imag * ratio, z.imag - z.real * ratio)
    by_zero = pair(z.real / abs(w.real), z.imag / abs(w.real))
    return select(w == 0, by_zero, _scaled(quotient, 1 / (w.real + w.imag * ratio)))


@loop(np.exp, "c")
def _exp(z: Scalar) -> Any:
    size = np.exp(z.real)
    usual = pair(size * np.cos(z.imag), _times(size, np.sin(z.imag)))
    limit = pair(size, select(z.real < 0, np.copysign(0, z.imag), math.nan))
    return select(np.isinf(z.real) & ~np.isfinite(z.imag), limit, usual)


@loop(np.log, "c")
def _log(z: Scalar) -> Scalar:
    large, small = np.maximum(abs(z.real), abs(z.imag)), np.minimum(abs(z.real), abs(z.imag))
    near_one = np.log1p((large - 1) * (large + 1) + small * small) / 2
    size = select((large > 0.5) & (large < 2), near_one, np.log(abs(z)))
    return pair(size, np.arctan2(z.imag, z.real))


@loop(np.sqrt, "c")
def _sqrt(z: Scalar) -> Any:
    large = np.sqrt(abs(z.real) / 2 + abs(z) / 2)
    small = select(large == 0, 0, abs(z.imag) / (2 * large))
    small = select(np.isinf(z.imag), np.inf, small)
    large = select(np.isinf(z.imag), np.inf, large)
    right = z.real >= 0
    return pair(select(right, large, small), np.copysign(select(right, small, large), z.imag))


@loop(np.sinh, "c")
def _sinh(z: Scalar) -> Scalar:
    has_no_angle = ~np.isfinite(z.imag) & ((z.real == 0) | np.isinf(z.real))
    real = select(has_no_angle, z.real, np.sinh(z.real) * np.cos(z.imag))
    return pair(real, _times(np.cosh(z.real), np.sin(z.imag)))


@loop(np.cosh, "c")
def _cosh(z: Scalar) -> Scalar:
    has_no_angle = ~np.isfinite(z.imag)
    real = select(has_no_angle & np.isinf(z.real), math.inf, np.cosh(z.real) * np.cos(z.imag))
    imag = select(has_no_angle & (z.real == 0), 0, _times(np.sinh(z.real), np.sin(z.imag)))
    return pair(real, imag)


@loop(np.tanh, "c")
def _tanh(z: Scalar) -> Any:
    slope, rise = np.tan(z.imag), np.sinh(z.real)
    growth = (1 + slope * slope) * rise
    near = _scaled(pair(growth * np.cosh(z.real), slope), 1 / (1 + growth * rise))
    far = pair(np.copysign(1, z.real), 2 * np.sin(2 * z.imag) * np.exp(-2 * abs(z.real)))
    usual = select((abs(z.real) > _TANH_SATURATES) & np.isfinite(z.imag), far, near)
    usual = pair(select(z.real == 0, z.real, usual.real), select(z.imag == 0, z.imag, usual.imag))
    limit = pair(far.real, np.copysign(0, z.imag))
    return select(np.isinf(z.real) & ~np.isfinite(z.imag), limit, usual)


@loop(np.expm1, "c")
def _expm1(z: Scalar) -> Scalar:
    real = np.expm1(z.real) * np.cos(z.imag) - 2 * np.sin(z.imag / 2) ** 2
    return pair(real, np.exp(z.real) * np.sin(z.imag))


@loop(np.sign, "c")
def _sign(z: Scalar) -> Any:
    size = abs(z)
    unit = pair(*(select(np.isinf(x), np.sign(x), x / size) for x in (z.real, z.imag)))
    return select(z == 0, 0, unit)


def _roots_around_one(z: Scalar) -> tuple[Any, Any]:
    """Give the roots of ``1 - z`` and ``1 + z``. A zero's sign picks the side of a branch cut."""
    return np.sqrt(pair(1 - z.real, -z.imag)), np.sqrt(pair(1 + z.real, z.imag))


@loop(np.arcsin, "c")
def _arcsin(z: Scalar) -> Scalar:
    below, above = _roots_around_one(z)
    run = select(np.isinf(z), abs(z.imag), (below * above).real)
    real = select(z.real == 0, z.real, np.arctan2(z.real, run))
    imag = np.arcsinh((np.conjugate(below) * above).imag)
    return pair(real, select(np.isinf(z), np.copysign(math.inf, z.imag), imag))


@loop(np.arccos, "c")
def _arccos(z: Scalar) -> Any:
    below, above = _roots_around_one(z)
    real = select(z.real == 0, math.pi / 2, 2 * np.arctan2(below.real, above.real))
    usual = pair(real, np.arcsinh((np.conjugate(above) * below).imag))
    limit = pair(np.arctan2(abs(z.imag), z.real), np.copysign(math.inf, -z.imag))
    return select(np.isinf(z), limit, usual)


@loop(np.arccosh, "c")
def _arccosh(z: Scalar) -> Scalar:
    angle: Any = np.arccos(z)
    imag = select(np.isnan(angle.imag), math.nan, np.copysign(angle.real, z.imag))
    return pair(abs(angle.imag), imag)


@loop(np.arctanh, "c")
def _arctanh(z: Scalar) -> Scalar:
    x, y = abs(z.real), z.imag
    distance = np.hypot(1 - x, y)
    real = select(np.isinf(z) | (x == 0), 0, np.log1p(x / distance * 4 / distance) / 4)
    imag = np.arctan2(2 * y, (1 - x) * (1 + x) - y * y) / 2
    imag = select(np.isinf(z) & ~np.isnan(y), np.copysign(math.pi / 2, y), imag)
    return pair(np.copysign(real, z.real), imag)


@loop(np.power, "c")
def _power(z: Scalar, w: Scalar) -> Any:
    if w.constant in range(1 - _MAX_MULTIPLIED, _MAX_MULTIPLIED):
        exponent = int(w.constant.real)
        result = multiplied_power(z, abs(exponent))
        result = result if exponent >= 0 else 1 / result
    else:
        result = np.exp(w * np.log(z))
    of_zero = select(w.real > 0, cast(0, z.dtype), complex(math.nan, math.nan))
    return select(w == 0, 1, select(z == 0, of_zero, result))
