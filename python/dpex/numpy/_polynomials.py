"""Polynomials, as vectors of coefficients with the highest power first."""

import functools
from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Point, allocate
from .._frontend.checks import check, refuse, refuse_unless
from .._frontend.control import branch, loop
from .._frontend.scalars import FLOAT64, INT64, Scalar, cast, default_float, promote, result_type
from .._frontend.table import function, functions
from .._frontend.values import as_array, as_index, as_shape, static
from ._arguments import as_flag, as_strong
from ._axes import expand_dims, with_rank
from ._joining import concatenate
from ._reductions import reduce_with

# A polynomial up to this long is straight-line code, which vectorises and fuses.
_MAX_UNROLLED = 32


def _coefficients(p: Any) -> Array:
    vector = as_array(p)
    if vector.ndim != 1:
        refuse("a polynomial is supported only as a vector of coefficients")
    return vector


@function(np.polyval)
def _polyval(p: Any, x: Any) -> Any:
    coefficients, points = _coefficients(p), as_strong(x)
    count, dtype = coefficients.size, result_type(coefficients, points)

    def element(at: Scalar) -> Any:
        def step(k: Any, total: Any) -> Any:
            return total * at + coefficients.load([k])

        if isinstance(count, int) and count <= _MAX_UNROLLED:
            return functools.reduce(lambda total, k: step(k, total), range(count), cast(0, dtype))
        return loop(0, count, cast(0, dtype), step)

    return maps.elementwise(element, points)


def _countdown(first: Any) -> Any:
    return maps.generate((first,), lambda point: cast(first - point[0], INT64))


@function(np.polyder)
def _polyder(p: Any, m: Any = 1) -> Any:
    p, times = _coefficients(p), static(as_index(m), "`m`")
    check(times >= 0, ValueError, "Order of derivative must be positive (see polyint)")
    for _ in range(times):
        degree = integers.maximum(p.size - 1, 0)
        p = views.narrow(p, 0, 0, degree) * _countdown(degree)
    return p


@function(np.polyint)
def _polyint(p: Any, m: Any = 1, k: Any = None) -> Any:
    p, times = _coefficients(p), static(as_index(m), "`m`")
    check(times >= 0, ValueError, "Order of integral must be positive (see polyder)")
    constants = with_rank(0.0 if k is None else k, 1)
    count = static(_coefficients(constants).size, "the length of `k`")
    message = "k must be a scalar or a rank-1 array of length 1 or >m."
    check(count == 1 or count >= times, ValueError, message)
    if count == 1 and times > 1:
        constants = constants * default_float().type(1)
    for step in range(times):
        p = concatenate([p / _countdown(p.size), views.narrow(constants, 0, step % count, 1)])
    return p


def _termwise(ufunc: np.ufunc, a1: Any, a2: Any) -> Any:
    left, right = (_coefficients(with_rank(p, 1)) for p in (a1, a2))
    size = integers.maximum(left.size, right.size)

    def term(p: Array, position: Any) -> Any:
        at = position - (size - p.size)
        found = branch(integers.less(at, 0), lambda: p.dtype.type(0), lambda: p.load([at]))
        return cast(found, p.dtype)

    return maps.generate((size,), lambda point: ufunc(term(left, *point), term(right, *point)))


function(np.polyadd)(functools.partial(_termwise, np.add))
function(np.polysub)(functools.partial(_termwise, np.subtract))


@function(np.vander)
def _vander(x: Any, N: Any = None, increasing: Any = False) -> Array:  # noqa: N803
    x, rising = as_array(x), as_flag(increasing, "increasing")
    check(x.ndim == 1, ValueError, "x must be a one-dimensional array or sequence.")
    shape = as_shape((x.size, x.size if N is None else N))
    result = allocate(shape, promote(x.dtype, INT64))

    def fill_row(point: Point) -> None:
        def step(k: Any, power: Scalar) -> Any:
            result.store((*point, k if rising else shape[1] - 1 - k), cast(power, result.dtype))
            return power * cast(x.load(point), result.dtype)

        loop(0, shape[1], cast(1, result.dtype), step)

    maps.for_each(x.shape, fill_row)
    return result


@function(np.polyfit)
def _polyfit(x: Any, y: Any, deg: Any, rcond: Any = None, *, w: Any = None) -> Any:
    x, y, degree = as_array(x), as_array(y), as_index(deg)
    check(integers.at_most(0, degree), ValueError, "expected deg >= 0")
    check(x.ndim == 1, TypeError, "expected 1D vector for x")
    check(integers.less(0, x.size), TypeError, "expected non-empty vector for x")
    check(y.ndim in (1, 2), TypeError, "expected 1D or 2D array for y")
    check(integers.equal(x.size, y.shape[0]), TypeError, "expected x and y to have same length")
    x, y = x + 0.0, y + 0.0
    powers: Any = _vander(x, degree + 1)

    def per_row(factors: Array) -> Array:
        return factors if y.ndim == 1 else expand_dims(factors, 1)

    if w is not None:
        weights = as_array(w)
        check(weights.ndim == 1, TypeError, "expected a 1-d array for weights")
        message = "expected w and y to have the same length"
        check(integers.equal(weights.size, x.size), TypeError, message)
        weights = weights + 0.0
        powers, y = powers * expand_dims(weights, 1), y * per_row(weights)
    if rcond is None:
        rcond = cast(x.size, FLOAT64) * np.finfo(x.dtype).eps
    # Columns of one length make the problem far better conditioned.
    lengths = np.sqrt(reduce_with(np.add, powers * powers))
    solution = functions[np.linalg.lstsq].call([powers / lengths, y, rcond], {})[0]
    return solution / per_row(lengths)


def _without_leading_zeros(p: Any) -> Array:
    """The zero polynomial keeps one coefficient."""
    p = _coefficients(with_rank(p, 1))
    refuse_unless(integers.less(0, p.size), "a polynomial without coefficients is not supported")
    size = integers.maximum(functions[np.trim_zeros].call([p, "f"], {}).size, 1)
    return views.narrow(p, 0, p.size - size, size)


@function(np.polymul)
def _polymul(a1: Any, a2: Any) -> Any:
    return functions[np.convolve].call([_without_leading_zeros(p) for p in (a1, a2)], {})
