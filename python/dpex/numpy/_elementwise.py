"""Elementwise functions that are not ufuncs."""

import sys
from typing import Any

import numpy as np

from .._frontend import integers, selections
from .._frontend.arrays import Array
from .._frontend.checks import check, fail, refuse
from .._frontend.maps import assign, elementwise
from .._frontend.scalars import (
    Scalar,
    as_python,
    cast,
    coerce,
    default_float,
    python_type,
    result_type,
    select,
)
from .._frontend.table import function, functions, method
from .._frontend.ufuncs import call_ufunc
from .._frontend.values import as_array, as_index, as_operand, definite, static, truth
from ._arguments import as_strong
from ._complex import pair


@function(np.where)
def _where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    if x is None and y is None:
        return functions[np.nonzero].call([condition], {})
    if x is None or y is None:
        fail(ValueError, "either both or neither of x and y should be given")
    choices = as_operand(x), as_operand(y)
    dtype = result_type(*choices)

    def element(test: Any, chosen: Scalar, other: Scalar) -> Any:
        return select(test, cast(chosen, dtype), cast(other, dtype))

    converted = (c if isinstance(c, Array) else coerce(c, dtype) for c in choices)
    return as_array(selections.elementwise(np.where, element, as_operand(condition), *converted))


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
    a, low, high = as_strong(a), definite(min), definite(max)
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
def _round(a: Any, decimals: Any = 0, out: Any = None) -> Any:
    a, digits = as_strong(a), static(as_index(decimals), "`decimals`")
    if a.dtype.kind == "b":
        refuse("`numpy.round` is not supported for bool")
    if out is not None and getattr(out, "dtype", None) != a.dtype:
        refuse("`numpy.round` is supported only with an `out` of the same dtype")
    scale = 10.0 ** abs(digits) if abs(digits) <= sys.float_info.max_10_exp else np.inf

    def element(x: Scalar) -> Any:
        if x.dtype.kind == "c":
            return pair(element(x.real), element(x.imag))
        if digits >= 0:
            return np.rint(x * scale) / scale if x.dtype.kind == "f" else x
        wide = x if x.dtype.kind == "f" else cast(x, default_float())
        return cast(np.rint(wide / scale) * scale, x.dtype)

    result = elementwise(element, a)
    return result if out is None else call_ufunc(np.positive, result, out=out)


@method("conj", "conjugate")
def _conjugate(a: Any) -> Any:
    return np.conjugate(a) if a.dtype.kind == "c" else a


function(np.fix)(lambda x: np.trunc(as_strong(x)))
function(np.iscomplex)(lambda x: elementwise(lambda z: z.imag != 0, as_strong(x)))


@function(np.isreal)
def _isreal(x: Any) -> Any:
    real = elementwise(lambda z: z.imag == 0, as_strong(x))
    return as_python(real) if python_type(x) else real


def _is_infinity(x: Any, infinity: float) -> Any:
    x = as_strong(x)
    check(x.dtype.kind != "c", TypeError, "the sign of a complex infinity would be ambiguous")
    return x == infinity


function(np.isposinf)(lambda x: _is_infinity(x, np.inf))
function(np.isneginf)(lambda x: _is_infinity(x, -np.inf))


@function(np.angle)
def _angle(z: Any, deg: Any = False) -> Any:
    def element(x: Scalar) -> Any:
        angle = np.arctan2(x.imag if x.dtype.kind == "c" else 0, x.real)
        return select(truth(deg), angle * (180 / np.pi), angle)

    return elementwise(element, as_strong(z))


@function(np.sinc)
def _sinc(x: Any) -> Any:
    def element(number: Scalar) -> Any:
        angle = np.pi * number
        return select(angle, np.sin(angle) / angle, 1)

    return elementwise(element, as_strong(x))


@function(np.nan_to_num)
def _nan_to_num(
    x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    a = as_strong(x)

    def element(number: Scalar, *stand_ins: Any) -> Any:
        if number.dtype.kind == "c":
            return pair(element(number.real, *stand_ins), element(number.imag, *stand_ins))
        tests = np.isnan(number), number == np.inf, number == -np.inf
        for test, stand_in in zip(tests, stand_ins, strict=False):
            number = select(test, cast(stand_in, number.dtype), number)
        return number

    given = []
    if a.dtype.kind in "fc":
        most = np.finfo(a.dtype).max
        given = [nan, most if posinf is None else posinf, -most if neginf is None else neginf]
    result = elementwise(element, a, *map(as_operand, given))
    if static(copy, "`copy`") or not isinstance(x, Array):
        return result
    if given:
        assign(x, result)
    return x if x.ndim else result
