"""Where Numba's arithmetic is not NumPy's. Its helpers are traced under these rules.

Numba widens integer scalars to 64 bits, and its Python numbers are not weak. A scalar divided by
zero raises, while the functions of ``math`` never do.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from .arrays import Array
from .checks import check_number, refuse_unless
from .scalars import INT64, UINT64, cast, dtype_of, is_number, nonzero, python_type

_DIVISIONS = operator.truediv, operator.floordiv, operator.mod, divmod
_COMPARISONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne
_LOGIC = operator.and_, operator.or_, operator.xor, operator.invert


@dataclass(frozen=True)
class Rules:
    """The options of one helper."""

    parallel: bool  # without this, `numba.prange` is `range`
    checks_division: bool


_current: ContextVar[Rules | None] = ContextVar("rules", default=None)


def current() -> Rules | None:
    return _current.get()


@contextmanager
def following(rules: Rules | None) -> Iterator[None]:
    token = _current.set(rules)
    try:
        yield
    finally:
        _current.reset(token)


def _strong(x: Any) -> Any:
    return cast(x, dtype_of(x)) if python_type(x) else x


def ufunc_operands(operands: Sequence[Any], *, in_place: bool = False) -> Sequence[Any]:
    """Convert operands so that NumPy's rules give Numba's dtype. An int never widens a float."""
    if current() is None or not all(is_number(x) or isinstance(x, Array) for x in operands):
        return operands
    ints_stay_weak = in_place or any(dtype_of(x).kind in "fc" for x in operands)
    return [x if ints_stay_weak and python_type(x) is int else _strong(x) for x in operands]


def operands_of(function: Callable[..., Any], operands: Sequence[Any], in_place: bool) -> Any:
    """Do likewise for an operator."""
    rules = current()
    if rules is None or function is operator.matmul:
        return operands
    if not all(map(is_number, operands)):
        return ufunc_operands(operands, in_place=in_place)
    kinds = [dtype_of(x).kind for x in operands]
    if function is operator.pow and kinds[0] in "biu" and kinds[1] == "i":
        message = "Numba cuts an integer's negative power to an integer, which is not supported"
        refuse_unless(nonzero(cast(operands[1], INT64) >= 0), message, "Make the base a float.")
    if all(map(python_type, operands)):
        is_quiet = function in _DIVISIONS and not rules.checks_division
        if not (is_quiet or (function is operator.pow and "f" in kinds)):
            return operands
    if function in _DIVISIONS and rules.checks_division:
        check_number(nonzero(operands[1]), ZeroDivisionError, "division by zero")
    if not set(kinds) <= set("biu"):
        if function is operator.pow and kinds[0] == "f" and kinds[1] in "iu":
            base, exponent = operands
            weak = python_type(exponent) is int
            return _strong(base), exponent if weak else cast(exponent, dtype_of(base))
        return tuple(map(_strong, operands))
    if function in (*_COMPARISONS, abs) or (function in _LOGIC and set(kinds) == {"b"}):
        return operands
    if function is operator.truediv:
        return tuple(map(_strong, operands))
    deciding = kinds[:1] if function in (operator.lshift, operator.rshift) else kinds
    wide = UINT64 if set(deciding) == {"u"} else INT64
    if function in (operator.neg, operator.invert) and kinds != ["b"]:
        # These widen their result instead, and each is its own inverse.
        return [function(cast(function(cast(x, x.dtype)), wide)) for x in operands]
    return [cast(x, wide) for x in operands]
