"""Lets the library write ``x * y + np.exp(z)`` on traced scalars and arrays.

Users' code never gets here: its operators are syntax, which `operators` handles.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _apply(ufunc: np.ufunc, *operands: Any, **options: Any) -> Any:
    from .ufuncs import call_ufunc

    return call_ufunc(ufunc, *operands, **options)


def _unary(ufunc: np.ufunc) -> Callable[[Any], Any]:
    return lambda self: _apply(ufunc, self)


def _forward(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    return lambda self, other: _apply(ufunc, self, other)


def _both_ways(ufunc: np.ufunc) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _forward(ufunc), lambda self, other: _apply(ufunc, other, self)


class NumPyOperators:
    """Operators and NumPy's ufuncs, ``==`` among them, emit code for these values."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        return _apply(ufunc, *operands, **options) if method == "__call__" else NotImplemented

    def __array__(self) -> NDArray[Any]:
        raise TypeError("only NumPy's ufuncs take traced values")

    __add__, __radd__ = _both_ways(np.add)
    __sub__, __rsub__ = _both_ways(np.subtract)
    __mul__, __rmul__ = _both_ways(np.multiply)
    __truediv__, __rtruediv__ = _both_ways(np.divide)
    __floordiv__, __rfloordiv__ = _both_ways(np.floor_divide)
    __mod__, __rmod__ = _both_ways(np.remainder)
    __pow__, __rpow__ = _both_ways(np.power)
    __lshift__, __rlshift__ = _both_ways(np.left_shift)
    __rshift__, __rrshift__ = _both_ways(np.right_shift)
    __and__, __rand__ = _both_ways(np.bitwise_and)
    __or__, __ror__ = _both_ways(np.bitwise_or)
    __xor__, __rxor__ = _both_ways(np.bitwise_xor)
    __lt__ = _forward(np.less)
    __le__ = _forward(np.less_equal)
    __gt__ = _forward(np.greater)
    __ge__ = _forward(np.greater_equal)
    __eq__ = _forward(np.equal)
    __ne__ = _forward(np.not_equal)
    __neg__ = _unary(np.negative)
    __abs__ = _unary(np.absolute)
    __invert__ = _unary(np.invert)
    __hash__ = object.__hash__
