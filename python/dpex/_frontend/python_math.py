"""The ``math`` module, which raises where NumPy gives NaN or infinity."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import constants, integers, numba_rules
from .builder import active, all_of, negate
from .checks import check, check_number, fail
from .control import loop
from .operators import is_plain, operate
from .python_builtins import as_float
from .python_folds import accumulate
from .python_numbers import scalar_power
from .scalars import (
    FLOAT32,
    INT64,
    Scalar,
    as_python,
    cast,
    default_float,
    dtype_of,
    libm,
    nonzero,
    result_type,
    select,
    to_int,
)
from .table import function
from .values import as_index, as_number, class_of, definite, static, type_name

type Test = Callable[..., Scalar]


def _entry[F: Callable[..., Any]](name: str) -> Callable[[F], F]:
    """Register a function, and let Python evaluate it on constants."""
    original = getattr(math, name)

    def register(implementation: F) -> F:
        @function(original)
        @functools.wraps(implementation)
        def call(*arguments: Any, **keywords: Any) -> Any:
            if not is_plain((*arguments, *keywords.values())):
                return implementation(*arguments, **keywords)
            return constants.computed(original, *arguments, **keywords)

        return implementation

    return register


def _floats(*arguments: Any) -> list[Scalar]:
    """Convert arguments. A user's kernel keeps float32, since its device may have nothing wider."""
    numbers = [as_number(definite(x)) for x in arguments]
    keeps_float32 = active().item is not None or numba_rules.current()
    if keeps_float32 and numbers and result_type(*numbers) == FLOAT32:
        return [cast(x, FLOAT32) for x in numbers]
    return [as_float(x) for x in numbers]


def _result(x: Any) -> Any:
    return x if dtype_of(x) == FLOAT32 != default_float() else as_python(x)


def _require_domain(outside: Scalar) -> None:
    if not numba_rules.current():
        check_number(negate(nonzero(outside)), ValueError, "math domain error")


def _require_range(result: Any, *operands: Scalar) -> None:
    overflows = all_of(nonzero(np.isinf(result)), *(nonzero(np.isfinite(x)) for x in operands))
    if not numba_rules.current():
        check(negate(overflows), OverflowError, "math range error")


def _real(
    name: str, compute: Any = None, *, outside: Test | None = None, overflows: bool = False
) -> None:
    """Register a function of floats. ``outside`` tells the arguments that are out of its domain."""

    def evaluate(*arguments: Any) -> Any:
        operands = _floats(*arguments)
        if outside is not None:
            _require_domain(outside(*operands))
        result = libm(name, *operands) if compute is None else compute(*operands)
        if overflows:
            _require_range(result, *operands)
        return _result(result)

    if name in ("atan2", "copysign", "fmod", "nextafter", "pow", "remainder"):
        _entry(name)(lambda x, y, /: evaluate(x, y))
    else:
        _entry(name)(lambda x, /: evaluate(x))


def _is_pole(x: Scalar) -> Any:
    return (x <= 0) & (x == np.floor(x))


def _power_undefined(x: Scalar, y: Scalar) -> Any:
    finite = np.isfinite(x) & np.isfinite(y)
    return finite & ((x == 0) & (y < 0) | (x < 0) & (y != np.floor(y)))


def _division_undefined(x: Scalar, y: Scalar) -> Any:
    return (np.isinf(x) | (y == 0)) & ~np.isnan(x) & ~np.isnan(y)


for _name in "asinh atan atan2 cbrt copysign erf erfc fabs nextafter tanh".split():  # noqa: SIM905
    _real(_name)
for _name in "cosh", "exp", "exp2", "expm1", "sinh":
    _real(_name, overflows=True)
for _name in "sin", "cos", "tan":
    _real(_name, outside=np.isinf)
for _name in "asin", "acos":
    _real(_name, outside=lambda x: abs(x) > 1)
for _name in "log2", "log10":
    _real(_name, outside=lambda x: x <= 0)
for _name in "degrees", "radians", "isnan", "isinf", "isfinite":
    _real(_name, getattr(np, _name))
_real("fmod", np.fmod, outside=_division_undefined)
_real("remainder", outside=_division_undefined)
_real("sqrt", outside=lambda x: x < 0)
_real("acosh", outside=lambda x: x < 1)
_real("atanh", outside=lambda x: abs(x) >= 1)
_real("log1p", outside=lambda x: x <= -1)
_real("pow", scalar_power, outside=_power_undefined, overflows=True)
_real("gamma", functools.partial(libm, "tgamma"), outside=_is_pole, overflows=True)
_real("lgamma", outside=lambda x: _is_pole(x) & np.isfinite(x), overflows=True)


@_entry("log")
def _log(x: Any, base: Any = None, /) -> Any:
    [x] = _floats(x)
    _require_domain(x <= 0)
    result = _result(np.log(x))
    return result if base is None else operate(operator.truediv, result, _log(base))


@_entry("hypot")
def _hypot(*coordinates: Any) -> Any:
    return _result(functools.reduce(np.hypot, [abs(x) for x in _floats(*coordinates)]))


def _to_whole(ufunc: np.ufunc, x: Any, /) -> Any:
    if ufunc is np.trunc and not hasattr(class_of(x := definite(x)), "__trunc__"):
        fail(TypeError, "type {} doesn't define __trunc__ method", type_name(x))
    x = as_number(definite(x))
    return to_int(x if dtype_of(x).kind in "biu" else ufunc(*_floats(x)))


for _name in "floor", "ceil", "trunc":
    _entry(_name)(functools.partial(_to_whole, getattr(np, _name)))


@_entry("modf")
def _modf(x: Any, /) -> Any:
    return tuple(map(_result, np.modf(_floats(x)[0])))


@_entry("frexp")
def _frexp(x: Any, /) -> Any:
    return tuple(map(_result, np.frexp(_floats(x)[0])))


@_entry("ldexp")
def _ldexp(x: Any, i: Any, /) -> Any:
    [x] = _floats(x)
    result = np.ldexp(x, cast(as_index(i), INT64))
    _require_range(result, x)
    return _result(result)


@_entry("isclose")
def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    a, b, relative, absolute = _floats(a, b, rel_tol, abs_tol)
    valid = negate(nonzero((relative < 0) | (absolute < 0)))
    check(valid, ValueError, "tolerances must be non-negative")
    gap = abs(b - a)
    near = (gap <= abs(relative * a)) | (gap <= abs(relative * b)) | (gap <= absolute)
    return as_python((a == b) | near & np.isfinite(a) & np.isfinite(b))


def _fold_ints(ufunc: Any, *numbers: Any) -> Any:
    return functools.reduce(ufunc, [cast(as_index(n), INT64) for n in numbers])


@_entry("gcd")
def _gcd(*numbers: Any) -> Any:
    return to_int(_fold_ints(np.gcd, 0, *numbers))


@_entry("lcm")
def _lcm(*numbers: Any) -> Any:
    return to_int(_fold_ints(np.lcm, 1, *numbers))


@_entry("isqrt")
def _isqrt(n: Any, /) -> Any:
    n = as_index(n)
    check(integers.at_most(0, n), ValueError, "isqrt() argument must be nonnegative")
    root, square = cast(np.sqrt(as_float(n)), INT64), cast(n, INT64)
    # A step of Newton's makes up for a float32's digits, and may give one too many.
    root = (root + square // np.maximum(root, 1)) >> 1
    return to_int(select(root > square // np.maximum(root, 1), root - 1, root))


@_entry("factorial")
def _factorial(n: Any, /) -> Any:
    n = as_index(n)
    check(integers.at_most(0, n), ValueError, "factorial() not defined for negative values")
    message = "factorial() of {} does not fit in an int, which has 64 bits in compiled code"
    check(integers.at_most(n, 20), OverflowError, message, n)
    return loop(2, n + 1, 1, operator.mul)


@_entry("prod")
def _prod(iterable: Any, /, *, start: Any = 1) -> Any:
    return accumulate(operator.mul, iterable, start, "math.prod")


def _of_constants(name: str) -> None:
    @function(getattr(math, name))
    def implementation(*arguments: Any) -> Any:
        known = static(arguments, f"an argument of `math.{name}`")
        return constants.computed(getattr(math, name), *known)


for _name in "comb", "perm":
    _of_constants(_name)
