"""Operators on Python's own numbers, which raise where NumPy's give infinity or zero."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import integers
from .builder import Bit, all_of, any_of, negate
from .checks import (
    check,
    check_number,
    checks_numbers,
    fail,
    prefer_known_if_negative,
    refuse_unless,
)
from .integers import Int
from .scalars import (
    INT64,
    Number,
    Scalar,
    as_python,
    boolean,
    cast,
    default_float,
    nonzero,
    python_type,
    require_64_bits,
    result_type,
    select,
    to_int,
)
from .ufuncs import call_ufunc
from .values import type_name

type Operator = Callable[..., Any]

_INT_COMPARISONS: dict[Operator, Callable[[Int, Int], Bit]] = {
    operator.lt: integers.less,
    operator.le: integers.at_most,
    operator.gt: lambda a, b: integers.less(b, a),
    operator.ge: lambda a, b: integers.at_most(b, a),
    operator.eq: integers.equal,
    operator.ne: integers.unequal,
}
_BITWISE: dict[Operator, str] = {operator.and_: "andi", operator.or_: "ori", operator.xor: "xori"}
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod, divmod)


def unary(function: Operator, x: Number) -> Number:
    if python_type(x) in (bool, int):
        n = to_int(x)
        if function is abs:
            return integers.maximum(n, -n)
        return -n - 1 if function is operator.invert else -n if function is operator.neg else n
    if function is operator.invert:
        fail(TypeError, "bad operand type for unary ~: '{}'", type_name(x))
    return x if function is operator.pos else as_python(function(x))


def binary(function: Operator, left: Number, right: Number) -> Any:
    """Apply an operator, or ``divmod``, to Python numbers that are not both constants."""
    kinds = {python_type(left), python_type(right)}
    if kinds == {bool} and function in _BITWISE:
        return as_python(function(left, right))
    if kinds <= {bool, int}:
        return _on_ints(function, to_int(left), to_int(right))
    ordered = function in _INT_COMPARISONS and function not in (operator.eq, operator.ne)
    if function in (*_BITWISE, operator.lshift, operator.rshift) or (
        complex in kinds and (ordered or function in _DIVISIONS[1:])
    ):
        message = "unsupported operand type(s) for {}: '{}' and '{}'"
        fail(TypeError, message, function.__name__, type_name(left), type_name(right))
    if function in _INT_COMPARISONS and kinds == {int, float}:
        return _compare_exactly(function, left, right)
    dtype = result_type(left, right)
    return _on_floats(function, cast(left, dtype), cast(right, dtype))


def _on_ints(function: Operator, left: Int, right: Int) -> Any:
    if function in _INT_COMPARISONS:
        if any(isinstance(n, int) and not integers.fits(n) for n in (left, right)):
            return function(*(n if isinstance(n, int) else 0 for n in (left, right)))
        return boolean(_INT_COMPARISONS[function](left, right))
    if function is operator.truediv:
        check(nonzero(right), ZeroDivisionError, "division by zero")
        return as_python(cast(left, default_float()) / cast(right, default_float()))
    left, right = require_64_bits(left), require_64_bits(right)
    if function in _DIVISIONS:
        what = "modulo" if function is operator.mod else "division or modulo"
        check(nonzero(right), ZeroDivisionError, f"integer {what} by zero")
        both = integers.divide(left, right)
        return both if function is divmod else both[function is operator.mod]
    if function in _BITWISE:
        return integers.operate(_BITWISE[function], left, right)
    if function in (operator.lshift, operator.rshift):
        check_number(integers.at_most(0, right), ValueError, "negative shift count")
        places = integers.minimum(integers.maximum(right, 0), 63)
        if function is operator.rshift:
            return integers.operate("shrsi", left, places)
        return integers.select(integers.less(right, 64), integers.operate("shli", left, places), 0)
    return _int_power(left, right) if function is operator.pow else function(left, right)


def _int_power(base: Int, exponent: Int) -> Number:
    if isinstance(exponent, int) and exponent < 0:
        return _on_floats(
            operator.pow, cast(base, default_float()), cast(exponent, default_float())
        )
    if isinstance(exponent, int) and exponent <= 4:
        return integers.product([base] * exponent)
    prefer_known_if_negative(exponent)
    refuse_unless(
        integers.at_most(0, exponent),
        "an int to a negative power is a float, and to any other power an int",
        "Make the base a float.",
    )
    return to_int(cast(base, INT64) ** cast(exponent, INT64))


def _compare_exactly(function: Operator, left: Number, right: Number) -> Number:
    """Compare an int with a float. Where the int rounds to that float, compare them as ints."""
    x, y = cast(left, default_float()), cast(right, default_float())
    whole = left if python_type(left) is int else right
    if isinstance(whole, int) and cast(whole, x.dtype).constant.item() == whole:
        return as_python(function(x, y))
    exact = function(cast(require_64_bits(left), INT64), cast(require_64_bits(right), INT64))
    beyond = function(0, 1) if whole is left else function(1, 0)
    return as_python(select(x == y, select(x < 2.0**63, exact, beyond), function(x, y)))


def _on_floats(function: Operator, left: Scalar, right: Scalar) -> Any:
    if function in _DIVISIONS:
        kind = "complex" if left.dtype.kind == "c" else "float"
        what = {operator.floordiv: "floor division", operator.mod: "modulo"}
        check(nonzero(right), ZeroDivisionError, f"{kind} {what.get(function, 'division')} by zero")
    if function is divmod:
        return as_python(left // right), as_python(left % right)
    if function is not operator.pow:
        return as_python(function(left, right))
    finite = all_of(nonzero(np.isfinite(left)), nonzero(np.isfinite(right)))
    defined = any_of(nonzero(left), negate(nonzero(right.real < 0)), nonzero(np.isinf(right)))
    check(defined, ZeroDivisionError, "0.0 cannot be raised to a negative power")
    if left.dtype.kind == "f" and checks_numbers():
        fractional = all_of(nonzero(right != np.floor(right)), nonzero(left < 0), finite)
        refuse_unless(
            negate(fractional),
            "a negative float to a fractional power is complex, and any other is a float",
            "Use math.pow or numpy.power, or make the base complex.",
        )
    result = scalar_power(left, right)
    overflows = all_of(finite, nonzero(np.isinf(result)))
    check(negate(overflows), OverflowError, "Numerical result out of range")
    return as_python(result)


def scalar_power(base: Number, exponent: Number) -> Scalar:
    """Give ``base ** exponent`` for scalars, which is C's ``pow`` even where the ufunc is not."""
    result: Scalar = call_ufunc(np.power, base, exponent)
    known = exponent.constant if isinstance(exponent, Scalar) else exponent
    if result.dtype.kind == "f" and known == 0.5:
        result = select(cast(base, result.dtype) == -np.inf, np.inf, result + 0.0)
    return result
