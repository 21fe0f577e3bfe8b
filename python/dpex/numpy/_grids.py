"""Evenly spaced numbers, and grids of coordinates."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Point, allocate, c_order
from .._frontend.checks import check, refuse, refuse_unless
from .._frontend.integers import Int
from .._frontend.maps import assign, element_at, elementwise, generate, shape_of
from .._frontend.operators import operate
from .._frontend.scalars import (
    FLOAT32,
    FLOAT64,
    DType,
    Scalar,
    as_exact_float,
    cast,
    default_float,
    dtype_of,
    libm,
    nonzero,
    promote,
    result_type,
    select,
    spares_float64,
    to_int,
)
from .._frontend.table import function, functions
from .._frontend.ufuncs import call_ufunc
from .._frontend.values import (
    as_array,
    as_dtype,
    as_index,
    as_number,
    as_operand,
    as_shape,
    definite,
    static,
    truth,
)
from ._axes import along_axis, broadcast_arrays, moveaxis
from ._reshaping import reshape


def _in_two(x: Scalar) -> tuple[Scalar, Scalar]:
    high = cast(x, FLOAT32)
    return high, cast(x - high, FLOAT32)


def _float32_steps(first: Scalar, final: Scalar, step: Scalar, count: Int, last: Int) -> Any:
    """Round ``first + k * step`` to float32. The host splits each float64 into two of those."""
    (start, start_rest), (each, each_rest) = _in_two(first), _in_two(step)
    end = cast(final, FLOAT32)

    def element(point: Point) -> Any:
        k = cast(point[0], FLOAT32)
        distance = k * each
        total = distance + start
        added = total - distance
        lost = (distance - (total - added)) + (start - added) + libm("fma", k, each, -distance)
        value = total + (lost + (k * each_rest + start_rest))
        value = select(np.isfinite(value), value, libm("fma", k, each, start))
        return select(integers.equal(point[0], last), end, value)

    return generate((count,), element)


@function(np.linspace)
def _linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    retstep: Any = False,
    dtype: Any = None,
    axis: Any = 0,
) -> Any:
    start, stop, count = as_operand(start), as_operand(stop), as_index(num)
    message = "Number of samples, {}, must be non-negative."
    check(integers.at_most(0, count), ValueError, message, count)
    count, closed = integers.maximum(count, 0), truth(endpoint)
    natural = result_type(start, stop, 1.0)
    target = as_dtype(dtype, natural)
    gaps = count - integers.select(closed, 1, 0)
    divisor = cast(integers.maximum(gaps, 1), natural)
    last = integers.select(integers.less(0, gaps), gaps, -1)
    span = call_ufunc(np.subtract, stop, start, dtype=natural)
    step, shape = span / divisor, shape_of(span)

    def element(point: Point) -> Any:
        first, final, whole, each = (
            cast(element_at(x, shape, point[1:]), natural) for x in (start, stop, span, step)
        )
        k = cast(point[0], natural)
        # A step that underflows would lose a span that does not.
        value = select(each == 0, k / divisor * whole, k * each) + first
        value = select(integers.equal(point[0], last), final, value)
        return cast(np.floor(value) if target.kind in "iu" else value, target)

    if natural == FLOAT64 and not shape and spares_float64(target):
        first, final = (cast(as_number(x), natural) for x in (start, stop))
        samples = moveaxis(_float32_steps(first, final, step, count, last), 0, axis)
    else:
        samples = moveaxis(generate((count, *shape), element), 0, axis)
    if not static(retstep, "`retstep`"):
        return samples
    refuse_unless(not shape or integers.less(0, gaps), "between arrays, `retstep` needs two points")
    return samples, elementwise(lambda x: select(integers.less(0, gaps), x, np.nan), step)


@function(np.logspace)
def _logspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: Any = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: Any = 0,
) -> Array:
    if shape_of(base := as_operand(base)):
        refuse("an array as the base of `numpy.logspace` is not supported")
    narrow = FLOAT32 if dtype is not None and spares_float64(as_dtype(dtype)) else None
    exponents = _linspace(start, stop, num, endpoint, dtype=narrow, axis=axis)
    powers = call_ufunc(np.power, base, exponents)
    return maps.copy(powers, as_dtype(dtype, powers.dtype))


@function(np.geomspace)
def _geomspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, dtype: Any = None
) -> Any:
    first, final = as_operand(start), as_operand(stop)
    natural = promote(dtype_of(first), dtype_of(final), default_float())
    target = as_dtype(dtype, natural)
    if shape_of(first) or shape_of(final) or "c" in (natural.kind, target.kind):
        refuse("`numpy.geomspace` is supported only between two real numbers")
    first, final = cast(as_number(first), natural), cast(as_number(final), natural)
    check(
        nonzero((first != 0) & (final != 0)), ValueError, "Geometric sequence cannot include zero"
    )
    sign = np.sign(first)
    powers = _logspace(np.log10(first * sign), np.log10(final * sign), num, endpoint)
    last = integers.select(truth(endpoint), powers.size - 1, -1)

    def element(point: Point) -> Any:
        value = select(integers.equal(point[0], last), final, powers.load(point) * sign)
        return cast(select(integers.equal(point[0], 0), first, value), target)

    return generate(powers.shape, element)


@function(np.meshgrid)
def _meshgrid(*xi: Any, copy: Any = True, sparse: Any = False, indexing: Any = "xy") -> Any:
    message = "Valid values for `indexing` are 'xy' and 'ij'."
    check(static(indexing, "`indexing`") in ("xy", "ij"), ValueError, message)
    places = {0: 1, 1: 0} if indexing == "xy" and len(xi) > 1 else {}
    grids = tuple(along_axis(reshape(x, -1), places.get(k, k), len(xi)) for k, x in enumerate(xi))
    if not static(sparse, "`sparse`"):
        grids = broadcast_arrays(*grids)
    if static(copy, "`copy`"):
        return tuple(maps.copy(grid, order=c_order(len(xi))) for grid in grids)
    return grids


def _counting(size: Int, dtype: DType) -> Array:
    return as_array(generate((size,), lambda point: cast(point[0], dtype)))


def _sparse_grid(lines: Sequence[Array]) -> tuple[Array, ...]:
    return tuple(along_axis(line, axis, len(lines)) for axis, line in enumerate(lines))


def _dense_grid(lines: Sequence[Array], dtype: DType) -> Array:
    grid = allocate((len(lines), *(line.size for line in lines)), dtype)
    for axis, line in enumerate(_sparse_grid(lines)):
        assign(views.take(grid, 0, axis), line)
    return grid


@function(np.indices)
def _indices(dimensions: Any, dtype: Any = int, sparse: Any = False) -> Any:
    target = as_dtype(dtype, default_float())
    lines = [_counting(size, target) for size in as_shape(dimensions)]
    return _sparse_grid(lines) if static(sparse, "`sparse`") else _dense_grid(lines, target)


@function(np.fromfunction)
def _fromfunction(function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    sizes, target = as_shape(shape), as_dtype(dtype, default_float())
    if not callable(function) or isinstance(function, type):
        refuse("`numpy.fromfunction` needs a function", "Use a lambda.")
    return function(*generate(sizes, lambda p: tuple(cast(i, target) for i in p)), **kwargs)


def _bounds(part: Any) -> list[Any]:
    if not isinstance(part, slice):
        refuse("a grid is indexed with slices")
    start, stop, step = map(definite, (part.start, part.stop, part.step))
    given = 0 if start is None else start, stop, 1 if step is None else step
    return [as_number(x) for x in given]


def _is_count(step: Any) -> bool:
    """Whether a step is imaginary, and so stands for a number of points."""
    return dtype_of(step).kind == "c"


def _line(bounds: Sequence[Any], dtype: DType, *, clamped: bool = False) -> Array:
    start, stop, step = bounds
    span = operate(operator.sub, stop, start)
    if _is_count(step):
        count = to_int(operate(abs, step))
        step = operate(operator.truediv, span, integers.maximum(count - 1, 1))
    elif all(dtype_of(x).kind in "bi" for x in (span, step)):
        count = -to_int(operate(operator.floordiv, -to_int(span), to_int(step)))
    else:
        count = to_int(np.ceil(as_exact_float(operate(operator.truediv, span, step))))
    [size] = as_shape(integers.maximum(count, 0) if clamped else count)
    return as_array(generate((size,), lambda p: cast(cast(p[0], dtype) * step + start, dtype)))


def _grid_type(parts: Sequence[Sequence[Any]]) -> DType:
    steps = [operate(abs, step) if _is_count(step) else step for _, _, step in parts]
    return result_type(0, *steps, *(x for part in parts for x in part[:2]))


def spaced(part: slice) -> Array:
    """Give the numbers that a slice stands for in `numpy.mgrid` or `numpy.r_`."""
    bounds = _bounds(part)
    if _is_count(bounds[2]):
        return _line(bounds, _grid_type([bounds]))
    return as_array(functions[np.arange].call(bounds, {}))


def _grid(target: Any, *, sparse: bool) -> None:
    @function(target, subscripted=True)
    def implementation(key: Any) -> Any:
        if not isinstance(key, tuple | list):
            return spaced(key)
        parts = [_bounds(part) for part in key]
        dtype = _grid_type(parts)
        if sparse:
            return _sparse_grid([_line(part, dtype, clamped=True) for part in parts])
        return _dense_grid([_line(part, dtype) for part in parts], dtype)


_grid(np.mgrid, sparse=False)
_grid(np.ogrid, sparse=True)
