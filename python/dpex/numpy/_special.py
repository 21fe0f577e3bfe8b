"""SciPy's special functions of real numbers."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..frontend.checks import errors_at_run_time, refuse
from ..frontend.maps import elementwise
from ..frontend.scalars import (
    Scalar,
    cast,
    dtype_of,
    libm,
    narrowed,
    python_type,
    select,
    working_float,
)
from ..frontend.table import function, functions
from ..frontend.ufuncs import call_ufunc
from ..frontend.values import as_array, as_operand
from ._arguments import as_flag
from ._axes import with_rank
from ._reductions import reduce_with

_HALF_ROOT_PI = math.sqrt(math.pi) / 2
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


def _gamma(x: Scalar) -> Any:
    return select((x < 0) & (x == np.floor(x)), np.nan, libm("tgamma", x))


def _inverse_erfc(q: Any) -> Any:
    """Solve ``erfc(x) = q`` for q in (0, 1], by Newton's method on the logarithms."""
    x = np.sqrt(-np.log(q) - np.log1p(-np.log(q) * np.pi) / 2 * (q < 0.1))
    for _ in range(6):
        tail = libm("erfc", x)
        x = x + np.log(tail / q) * (tail * np.exp(x * x / 2)) * np.exp(x * x / 2) * _HALF_ROOT_PI
    return select(q == 0, np.inf, x)


def _inverse_erf(y: Any, complement: Any) -> Any:
    """``complement`` is ``1 - abs(y)``, which a caller may know to more digits."""
    x = y * _HALF_ROOT_PI
    for _ in range(4):
        x = x - (libm("erf", x) - y) * np.exp(x * x) * _HALF_ROOT_PI
    return select(abs(y) < 0.5, x, np.copysign(_inverse_erfc(complement), y))


_ufunc("erf", functools.partial(libm, "erf"))
_ufunc("erfc", functools.partial(libm, "erfc"))
_ufunc("ndtr", lambda x: libm("erfc", x * -math.sqrt(0.5)) / 2)
_ufunc("erfinv", lambda y: _inverse_erf(y, 1 - abs(y)))
_ufunc("erfcinv", lambda q: _inverse_erf(1 - q, np.minimum(q, 2 - q)))
_ufunc("ndtri", lambda p: _inverse_erf(2 * p - 1, 2 * np.minimum(p, 1 - p)) * math.sqrt(2))
_ufunc("gamma", _gamma)
_ufunc("gammaln", lambda x: select(np.isinf(x), x, libm("lgamma", x)))
_ufunc("expit", lambda x: 1 / (1 + np.exp(-x)))
_ufunc("log_expit", lambda x: np.minimum(x, 0) - np.log1p(np.exp(-abs(x))))
_ufunc("logit", _logit)
_ufunc("xlogy", lambda x, y: _times(x, y, np.log(y)))
_ufunc("xlog1py", lambda x, y: _times(x, y, np.log1p(y)))
_ufunc("entr", lambda x: select(x < 0, -np.inf, _times(-x, x, np.log(x))))


def _finite_or_zero(a: Any) -> Any:
    return elementwise(lambda x: select(np.isfinite(x), x, cast(0, x.dtype)), a)


@function("scipy.special.logsumexp")
def _logsumexp(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    a = with_rank(_real("logsumexp", a), 1)
    a = a if a.dtype.kind == "f" else a * 1.0
    keepdims = as_flag(keepdims, "keepdims")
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
