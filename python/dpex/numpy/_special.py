"""SciPy's special functions of real numbers."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers
from .._frontend.checks import errors_at_run_time, refuse
from .._frontend.maps import elementwise
from .._frontend.scalars import (
    Scalar,
    cast,
    dtype_of,
    libm,
    narrowed,
    python_type,
    result_type,
    select,
    working_float,
)
from .._frontend.table import function, functions
from .._frontend.ufuncs import call_ufunc
from .._frontend.values import as_array, as_operand
from . import _bessel, _error_functions, _gamma
from ._arguments import as_flag
from ._axes import with_rank
from ._reductions import reduce_with

_ACCURATE_IN_ANY_FLOAT = "erf", "erfc", "expit"


def _real(name: str, x: Any) -> Any:
    x = as_operand(x)
    if dtype_of(x).kind == "c":
        refuse(f"`scipy.special.{name}` is not supported for complex numbers")
    return x


def _ufunc(name: str, element: Callable[..., Any]) -> None:
    """Enter a function of floats. SciPy chooses the dtype that it is rounded to."""

    @function(f"scipy.special.{name}")
    def implementation(*x: Any, out: Any = None) -> Any:
        # Without SciPy the function is dpnp's, which has one operand and at least float32.
        original = getattr(sys.modules.get("scipy.special"), name, None)
        if len(x) > (original.nin if original else 1):
            refuse(f"`scipy.special.{name}` takes its output only as `out=`")
        operands = [_real(name, operand) for operand in x]
        samples = [(python_type(v) or dtype_of(v).type)(1) for v in operands]
        with errors_at_run_time():
            dtype = narrowed(
                (original(*samples).dtype if original else np.result_type(*samples, np.float32)),
                *map(dtype_of, operands),
            )
        wide = dtype if name in _ACCURATE_IN_ANY_FLOAT else working_float(dtype)

        def rounded(*numbers: Any) -> Scalar:
            return cast(element(*(cast(cast(v, dtype), wide) for v in numbers)), dtype)

        result = elementwise(rounded, *operands)
        return result if out is None else call_ufunc(np.positive, result, out=out)


def apply(name: str, *operands: Any) -> Any:
    """Call one of these functions from the library."""
    return functions[f"scipy.special.{name}"].call(operands, {})


def _logit(p: Scalar) -> Any:
    # Near a half the ratio is near 1, where its logarithm would lose digits.
    return select(abs(p - 0.5) < 0.25, 2 * np.arctanh(2 * p - 1), np.log(p / (1 - p)))


def _times(x: Scalar, y: Scalar, logarithm: Any) -> Any:
    return select((x == 0) & ~np.isnan(y), 0, x * logarithm)


_ufunc("erf", functools.partial(libm, "erf"))
_ufunc("erfc", functools.partial(libm, "erfc"))
_ufunc("erfcx", _error_functions.erfcx)
_ufunc("erfinv", _error_functions.erfinv)
_ufunc("erfcinv", _error_functions.erfcinv)
_ufunc("ndtr", _error_functions.ndtr)
_ufunc("ndtri", _error_functions.ndtri)
_ufunc("log_ndtr", _error_functions.log_ndtr)
_ufunc("gamma", _gamma.gamma)
_ufunc("gammaln", _gamma.gammaln)
_ufunc("beta", _gamma.beta)
_ufunc("betaln", _gamma.betaln)
_ufunc("j0", functools.partial(_bessel.j, 0))
_ufunc("j1", functools.partial(_bessel.j, 1))
_ufunc("i0", functools.partial(_bessel.i, 0, scaled=False))
_ufunc("i1", functools.partial(_bessel.i, 1, scaled=False))
_ufunc("i0e", functools.partial(_bessel.i, 0, scaled=True))
_ufunc("i1e", functools.partial(_bessel.i, 1, scaled=True))
_ufunc("expit", lambda x: 1 / (1 + np.exp(-x)))
_ufunc("log_expit", lambda x: np.minimum(x, 0) - np.log1p(np.exp(-abs(x))))
_ufunc("logit", _logit)
_ufunc("xlogy", lambda x, y: _times(x, y, np.log(y)))
_ufunc("xlog1py", lambda x, y: _times(x, y, np.log1p(y)))
_ufunc("entr", lambda x: select(x < 0, -np.inf, _times(-x, x, np.log(x))))


def _finite_or_zero(a: Any) -> Any:
    return elementwise(lambda x: select(np.isfinite(x), x, cast(0, x.dtype)), a)


def _weighted_logsumexp(a: Any, b: Any, axis: Any, keepdims: bool, signed: bool) -> Any:
    """Give the logarithm and the sign. Unless ``signed``, that of a negative sum is NaN."""
    dtype = result_type(a, b, 1.0)
    pairs = elementwise(lambda x, y: (cast(x, dtype), cast(y, dtype)), a, b)
    a, b = (with_rank(x, 1) for x in pairs)
    counted = elementwise(lambda x, weight: select(weight == 0, -np.inf, x), a, b)
    peak = reduce_with(np.maximum, counted, axis, keepdims=True, initial=-np.inf)

    def split(x: Scalar, weight: Scalar, top: Scalar) -> Any:
        below = select((x == top) | (weight == 0), 0, weight * np.exp(x - top))
        return select(x == top, weight, 0), below, weight * np.exp(x)

    def element(top: Scalar, leading: Scalar, rest: Scalar, plain: Scalar) -> Any:
        total, ratio = leading + rest, rest / leading
        is_small = abs(ratio) < 0.5
        size = np.log(abs(select(is_small, leading, total))) + np.log1p(select(is_small, ratio, 0))
        # Like SciPy, leave infinities and NaN to the plain formula.
        is_usual = np.isfinite(size + top) & ((total > 0) | signed)
        size = select(is_usual, size + top, np.log(abs(plain) if signed else plain))
        return size, select(is_empty, -1, np.sign(select(is_usual, total, plain)))

    is_empty = integers.equal(a.size, 0)  # SciPy then gives the sign of the logarithm
    sums = (reduce_with(np.add, x, axis, keepdims=keepdims) for x in elementwise(split, a, b, peak))
    return elementwise(element, reduce_with(np.maximum, peak, axis, keepdims=keepdims), *sums)


@function("scipy.special.logsumexp")
def _logsumexp(
    a: Any, axis: Any = None, b: Any = None, keepdims: Any = False, return_sign: Any = False
) -> Any:
    keepdims, signed = as_flag(keepdims, "keepdims"), as_flag(return_sign, "return_sign")
    if b is not None or signed:
        weights = 1 if b is None else _real("logsumexp", b)
        result = _weighted_logsumexp(_real("logsumexp", a), weights, axis, keepdims, signed)
        return result if signed else result[0]
    a = with_rank(_real("logsumexp", a), 1)
    a = a if a.dtype.kind == "f" else a * 1.0
    peak = reduce_with(np.maximum, a, axis, keepdims=True, initial=-np.inf)
    # The peaks are left out of the sum, so that a far smaller rest is not rounded away.
    below = elementwise(lambda x, top: select(x == top, 0, np.exp(x - top)), a, peak)
    rest = reduce_with(np.add, below, axis, keepdims=keepdims)
    ties = reduce_with(np.add, a == peak, axis, keepdims=keepdims)

    def element(top: Scalar, others: Scalar, count: Scalar) -> Any:
        return top + np.log1p(others + cast(count - 1, a.dtype))

    return elementwise(element, reduce_with(np.maximum, peak, axis, keepdims=keepdims), rest, ties)


@function("scipy.special.softmax")
def _softmax(x: Any, axis: Any = None) -> Any:
    x = as_array(_real("softmax", x))
    weights = np.exp(x - reduce_with(np.maximum, x, axis, keepdims=True))
    return weights / reduce_with(np.add, weights, axis, keepdims=True)


@function("scipy.special.log_softmax")
def _log_softmax(x: Any, axis: Any = None) -> Any:
    x = as_array(_real("log_softmax", x))
    shifted = x - _finite_or_zero(reduce_with(np.maximum, x, axis, keepdims=True))
    return shifted - np.log(reduce_with(np.add, np.exp(shifted), axis, keepdims=True))
