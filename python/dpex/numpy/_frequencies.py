"""Frequencies and their order. Also the lengths that SciPy's transforms are fast for."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._frontend import integers
from .._frontend.arrays import Array
from .._frontend.checks import check, refuse
from .._frontend.integers import Int, at_most, less, maximum, minimum
from .._frontend.maps import copy, generate
from .._frontend.operators import operate
from .._frontend.scalars import INT64, cast, is_number
from .._frontend.stockham import iterate
from .._frontend.table import function
from .._frontend.values import (
    as_dtype,
    as_index,
    as_indices,
    as_operand,
    as_unbounded_index,
    is_index,
    static,
)
from ._arguments import as_flag
from ._fft import size_along
from ._products import array_of
from ._tiling import roll

# SciPy's own limit.
_MAX_TARGET = (2**64 - 1) // 11 + 1


def _shifted(sign: int, x: Any, axes: Any = None) -> Array:
    x = array_of(x)
    check(x.ndim > 0, ValueError, "an array without axes cannot be shifted")
    axes = range(x.ndim) if axes is None else axes
    axes = tuple(axes) if isinstance(axes, range) else as_indices(axes)
    return roll(x, [sign * (size_along(x, axis) // 2) for axis in axes], axes) if axes else copy(x)


def _frequencies(n: Any, d: Any, *, real: bool) -> Any:
    check(is_number(n) and is_index(n), ValueError, "n should be an integer")
    step = operate(operator.truediv, 1.0, operate(operator.mul, n, as_operand(d)))
    size = as_index(n)
    check(real or at_most(0, size), ValueError, "negative dimensions are not allowed")

    def cycles(point: Any) -> Any:
        [k] = point
        return cast(integers.select(real or less(2 * k, size), k, k - size), INT64)

    return generate((maximum(size // 2 + 1 if real else size, 0),), cycles) * step


def _implement_frequencies(name: str, *, real: bool) -> None:
    @function(getattr(np.fft, name))
    def of_numpy(n: Any, d: Any = 1.0, device: Any = None) -> Any:
        if static(device, "`device`") not in (None, "cpu"):
            refuse(f"the `device` argument of `numpy.fft.{name}` is not supported")
        return _frequencies(n, d, real=real)

    @function(f"scipy.fft.{name}")
    def of_scipy(n: Any, d: Any = 1.0) -> Any:
        return _frequencies(n, d, real=real)

    @function(f"dpnp.fft.{name}")
    def of_dpnp(n: Any, /, d: Any = 1.0, *, dtype: Any = None) -> Any:
        result = _frequencies(n, d, real=real)
        chosen = as_dtype(dtype, result.dtype)
        check(chosen.kind == "f", ValueError, "dtype must be a real floating-point data type")
        return copy(result, chosen)


function(np.fft.fftshift, "scipy.fft.fftshift")(functools.partial(_shifted, 1))
function(np.fft.ifftshift, "scipy.fft.ifftshift")(functools.partial(_shifted, -1))
_implement_frequencies("fftfreq", real=False)
_implement_frequencies("rfftfreq", real=True)


def _over_products(
    primes: Sequence[int], start: Int, limit: Int, best: Int, improve: Callable[[Int, Int], Int]
) -> Int:
    """Improve a result with each product of ``start`` and powers of the primes, up to a limit."""
    if not primes:
        return improve(start, best)

    def step(state: tuple[Int, Int]) -> tuple[Int, Int]:
        product, found = state
        following = minimum(product, limit // primes[0] + 1) * primes[0]  # it cannot overflow
        return following, _over_products(primes[1:], product, limit, found, improve)

    result: Int = iterate((start, best), lambda state: at_most(state[0], limit), step)[1]
    return result


def _fast_length(target: Any, real: Any = False, *, above: bool) -> Int:
    size = as_unbounded_index(target)
    check(at_most(0, size), ValueError, "Target length must be positive")
    message = "Target length is too large to perform an FFT: {}"
    check(at_most(size, _MAX_TARGET), ValueError, message, size)
    primes = (5, 3) if as_flag(real, "real") else (11, 7, 5, 3)

    def improve(odd: Int, best: Int) -> Int:
        length = iterate(odd, lambda k: less(k, size) if above else at_most(2 * k, size), _doubled)
        return minimum(best, length) if above else maximum(best, length)

    return _over_products(primes, 1, 2 * size if above else size, 2 * size * above, improve)


def _doubled(number: Int) -> Int:
    return 2 * number


function("scipy.fft.next_fast_len")(
    lambda target, real=False: _fast_length(target, real, above=True)
)
function("scipy.fft.prev_fast_len")(
    lambda target, real=False: _fast_length(target, real, above=False)
)
