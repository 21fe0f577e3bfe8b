"""The ufuncs of real analysis, and those that take floats apart."""

import functools
import math
from typing import Any

import numpy as np

from .._frontend.scalars import INT64, DType, Scalar, cast, libm, reinterpret, select
from .._frontend.ufuncs import loop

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


def _format(x: Scalar) -> tuple[DType, int, int]:
    """Give a float's integer twin, its bits of fraction, and the bias of its exponent."""
    limits = np.finfo(x.dtype)
    return np.dtype(f"i{x.dtype.itemsize}"), int(limits.nmant), int(limits.maxexp) - 1


@loop(np.frexp, "f")
def _frexp(x: Scalar) -> Any:
    whole, digits, bias = _format(x)
    subnormal, field = abs(x) < np.finfo(x.dtype).smallest_normal, 2 * bias + 1
    bits = reinterpret(select(subnormal, x * 2.0**64, x), whole)
    exponent = (bits >> digits & field) - (bias - 1) - cast(subnormal, whole) * 64
    fraction = reinterpret(bits & ~(field << digits) | bias - 1 << digits, x.dtype)
    ordinary = np.isfinite(x) & (x != 0)
    return select(ordinary, fraction, x), select(ordinary, exponent, 0)


@loop(np.ldexp, "f")
def _ldexp(x: Scalar, places: Scalar) -> Any:
    whole, digits, bias = _format(x)
    fraction, exponent = np.frexp(x)
    reach = 2 * (bias - 2)
    total: Any = np.minimum(np.maximum(cast(places, INT64), -2 * reach), 2 * reach) + exponent
    total = cast(np.minimum(np.maximum(total, -reach), reach), whole)
    # Two factors reach all exponents, and only the second product can round.
    first, second = (reinterpret(n + bias << digits, x.dtype) for n in (total >> 1, total + 1 >> 1))
    return fraction * first * second
