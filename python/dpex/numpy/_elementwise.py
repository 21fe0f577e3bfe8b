"""Elementwise functions that are not ufuncs."""

from typing import Any

import numpy as np

from ..frontend import integers
from ..frontend.arrays import Array
from ..frontend.checks import fail, refuse
from ..frontend.maps import elementwise
from ..frontend.scalars import (
    FLOAT64,
    Scalar,
    cast,
    coerce,
    dtype_of,
    python_type,
    result_type,
    select,
)
from ..frontend.table import function, method
from ..frontend.ufuncs import call_ufunc
from ..frontend.values import as_array, as_index, as_operand, definite, static


def _strong(x: Any) -> Any:
    """Give an operand the dtype that ``np.asarray`` would."""
    x = as_operand(x)
    return x if isinstance(x, Array) else cast(x, dtype_of(x))


@function(np.where)
def _where(condition: Any, x: Any = None, y: Any = None, /) -> Array:
    if x is None and y is None:
        refuse("`numpy.where` with one argument is not supported", "Pass `x` and `y` as well.")
    if x is None or y is None:
        fail(ValueError, "either both or neither of x and y should be given")
    choices = as_operand(x), as_operand(y)
    dtype = result_type(*choices)

    def element(test: Any, chosen: Scalar, other: Scalar) -> Any:
        return select(test, cast(chosen, dtype), cast(other, dtype))

    converted = (c if isinstance(c, Array) else coerce(c, dtype) for c in choices)
    return as_array(elementwise(element, as_operand(condition), *converted))


@function(np.clip)
def _clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    if (min is not None or max is not None) and (a_min is not None or a_max is not None):
        fail(ValueError, "pass either `a_min` and `a_max`, or `min` and `max`")
    return _clip_method(a, min if a_min is None else a_min, max if a_max is None else a_max, out)


@method("clip")
def _clip_method(a: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    a, low, high = _strong(a), definite(min), definite(max)
    if a.dtype.kind in "iu":
        # A Python int beyond the dtype's range, on its own side, clips nothing.
        limits = np.iinfo(a.dtype)
        if python_type(low) is int:
            low = integers.maximum(low, limits.min)
        if python_type(high) is int and (isinstance(high, int) or integers.fits(limits.max)):
            high = integers.minimum(high, limits.max)
    steps = [
        (f, as_operand(x)) for f, x in ((np.maximum, low), (np.minimum, high)) if x is not None
    ]
    if not steps:
        return call_ufunc(np.positive, a, out=out)
    dtype = result_type(a, *(bound for _, bound in steps))
    for ufunc, bound in steps[:-1]:
        a = call_ufunc(ufunc, a, bound, dtype=dtype)
    return call_ufunc(steps[-1][0], a, steps[-1][1], out=out, dtype=dtype)


@function(np.round, np.around)
@method("round")
def _round(a: Any, decimals: Any = 0) -> Any:
    a, digits = _strong(a), static(as_index(decimals), "`decimals`")
    if a.dtype.kind in "bc":
        refuse(f"`numpy.round` is not supported for {a.dtype}")
    scale = 10.0 ** abs(digits)

    def element(x: Scalar) -> Any:
        if digits >= 0:
            return np.rint(x * scale) / scale if x.dtype.kind == "f" else x
        wide = x if x.dtype.kind == "f" else cast(x, FLOAT64)
        return cast(np.rint(wide / scale) * scale, x.dtype)

    return elementwise(element, a)


@method("conj", "conjugate")
def _conjugate(a: Any) -> Any:
    return np.conjugate(a) if a.dtype.kind == "c" else a
