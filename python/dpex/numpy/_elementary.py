"""The ufuncs of real analysis, and those that take floats apart."""

import functools
import math
from typing import Any

import numpy as np

from ..frontend.scalars import FLOAT64, INT64, Scalar, cast, libm, reinterpret, select
from ..frontend.ufuncs import loop

_ufunc: np.ufunc
for _ufunc in (
    *(np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.arctan2, np.hypot),
    *(np.sinh, np.cosh, np.tanh, np.arcsinh, np.arccosh, np.arctanh),
    *(np.exp, np.exp2, np.expm1, np.log, np.log2, np.log10, np.log1p, np.sqrt, np.cbrt),
    *(np.floor, np.ceil, np.trunc, np.rint, np.fabs, np.copysign, np.nextafter),
):
    loop(_ufunc, "f")(functools.partial(libm, _ufunc.__name__.replace("arc", "a")))

for _ufunc in np.floor, np.ceil, np.trunc:
    loop(_ufunc, "biu")(lambda x: x)
for _ufunc in np.radians, np.deg2rad:
    loop(_ufunc, "f")(lambda x: x * (x.dtype.type(math.pi) / 180))
for _ufunc in np.degrees, np.rad2deg:
    loop(_ufunc, "f")(lambda x: x * (180 / x.dtype.type(math.pi)))


@loop(np.logaddexp, "f")
def _logaddexp(x: Scalar, y: Scalar) -> Any:
    # Equal infinities have no difference.
    return select(x == y, x + math.log(2), np.maximum(x, y) + np.log1p(np.exp(-abs(x - y))))


@loop(np.logaddexp2, "f")
def _logaddexp2(x: Scalar, y: Scalar) -> Any:
    excess = np.log1p(np.exp2(-abs(x - y))) * math.log2(math.e)
    return select(x == y, x + 1, np.maximum(x, y) + excess)


@loop(np.spacing, "f")
def _spacing(x: Scalar) -> Any:
    return np.nextafter(x, select(x < 0, cast(-np.inf, x.dtype), np.inf)) - x


@loop(np.modf, "f")
def _modf(x: Scalar) -> Any:
    whole = np.trunc(x)
    return np.copysign(select(np.isinf(x), 0, x - whole), x), whole


@loop(np.frexp, "f")
def _frexp(x: Scalar) -> Any:
    wide = cast(x, FLOAT64)
    subnormal = abs(wide) < np.finfo(FLOAT64).smallest_normal
    bits = reinterpret(select(subnormal, wide * 2.0**64, wide), INT64)
    exponent = (bits >> 52 & 0x7FF) - select(subnormal, 1022 + 64, 1022)
    fraction = reinterpret(bits & ~(0x7FF << 52) | 1022 << 52, FLOAT64)
    ordinary = np.isfinite(x) & (x != 0)
    return select(ordinary, fraction, wide), select(ordinary, exponent, 0)


@loop(np.ldexp, "f")
def _ldexp(x: Scalar, places: Scalar) -> Any:
    fraction, exponent = np.frexp(cast(x, FLOAT64))
    total = np.minimum(np.maximum(cast(places, INT64), -4000), 4000) + exponent
    total = np.minimum(np.maximum(total, -2000), 2000)
    # Two factors reach all exponents, and only the second product can round.
    first, second = (reinterpret(n + 1023 << 52, FLOAT64) for n in (total >> 1, total + 1 >> 1))
    return fraction * first * second
