"""Comparing whole arrays, and numbers within a tolerance."""

import operator
from typing import Any

import numpy as np

from .._frontend import integers
from .._frontend.builder import all_of, any_of
from .._frontend.control import branch
from .._frontend.maps import elementwise
from .._frontend.operators import operate
from .._frontend.scalars import BOOL, boolean, cast, dtype_of, nonzero, python_type, result_type
from .._frontend.table import function, functions
from .._frontend.values import as_array, as_operand, truth
from ._arguments import same_shape


def _everywhere(tests: Any) -> Any:
    return boolean(nonzero(functions[np.all].call([tests], {})))


def _both_nan(x: Any, y: Any) -> Any:
    left, right = cast(x, dtype_of(x)), cast(y, dtype_of(y))
    return np.isnan(left) & np.isnan(right)


@function(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    nans_match = boolean(truth(equal_nan))

    def element(x: Any, y: Any, relative: Any, absolute: Any) -> Any:
        # Python's operators, so that Python's numbers stay weak among themselves.
        y = operate(operator.mul, y, 1.0) if python_type(y) else cast(y, result_type(y, 1.0))
        allowed = operate(operator.add, absolute, operate(operator.mul, relative, operate(abs, y)))
        near = cast(operate(operator.le, operate(abs, operate(operator.sub, x, y)), allowed), BOOL)
        near &= np.isfinite(cast(y, dtype_of(y)))
        return near | operate(operator.eq, x, y) | _both_nan(x, y) & nans_match

    return elementwise(element, *map(as_operand, (a, b, rtol, atol)))


@function(np.allclose)
def _allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    return _everywhere(_isclose(a, b, rtol, atol, equal_nan))


@function(np.array_equal)
def _array_equal(a1: Any, a2: Any, equal_nan: Any = False) -> Any:
    left, right, nans_match = as_array(a1), as_array(a2), boolean(truth(equal_nan))

    def element(x: Any, y: Any) -> Any:
        return (x == y) | _both_nan(x, y) & nans_match

    alike = same_shape(left.shape, right.shape)
    return branch(alike, lambda: _everywhere(elementwise(element, left, right)), lambda: False)


@function(np.array_equiv)
def _array_equiv(a1: Any, a2: Any) -> Any:
    left, right = as_array(a1), as_array(a2)
    sizes = zip(reversed(left.shape), reversed(right.shape), strict=False)
    fits = (any_of(*map(integers.equal, (m, m, n), (n, 1, 1))) for m, n in sizes)
    return branch(all_of(*fits), lambda: _everywhere(left == right), lambda: False)
