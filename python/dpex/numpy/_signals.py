"""Interpolation, convolution and trimming of sampled functions."""

from typing import Any

import numpy as np

from .._frontend import integers, maps, sorting, views
from .._frontend.arrays import Array, Point, allocate
from .._frontend.builder import Bit, any_of
from .._frontend.checks import check, fail, refuse
from .._frontend.control import branch
from .._frontend.integers import Int, maximum, minimum
from .._frontend.scalars import (
    INT64,
    DType,
    Number,
    Scalar,
    boolean,
    cast,
    default_float,
    dtype_of,
    nonzero,
    part_dtype,
    promote,
    select,
    to_int,
)
from .._frontend.table import function
from .._frontend.values import as_array, as_number, definite, static
from ._complex import pair
from ._reshaping import flat_for_reading
from ._sorting import as_vector


def _between(x: Number, x0: Number, x1: Number, y0: Number, y1: Number) -> Number:
    if y0.dtype.kind == "c":
        return pair(_between(x, x0, x1, y0.real, y1.real), _between(x, x0, x1, y0.imag, y1.imag))
    slope = (y1 - y0) / (x1 - x0)
    y = slope * (x - x0) + y0
    # An infinite end gives NaN from one side, but perhaps not from the other.
    y = select(np.isnan(y), slope * (x - x1) + y1, y)
    return select(np.isnan(y) & (y0 == y1), y0, y)


def _one_period(knots: Array, values: Array, period: Scalar) -> tuple[Array, Array]:
    """Sort samples by phase, and add a neighbour from the next period at each end."""
    phases, values = sorting.sort(knots % period, values)
    size = knots.size

    def sample(point: Point) -> tuple[Number, Number]:
        turns, position = integers.divide(point[0] - 1, size)
        return phases.load([position]) + period * turns, values.load([position])

    knots, values = maps.generate((select(integers.less(0, size), size + 2, 0),), sample)
    return knots, values


@function(np.interp)
def _interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    points, knots, values = as_array(definite(x)), as_vector(xp), as_vector(fp)
    message = "Cannot cast array data from a complex dtype to dtype('float64') by the rule 'safe'"
    check("c" not in (points.dtype.kind, knots.dtype.kind), TypeError, message)
    same = integers.equal(knots.size, values.size)
    check(same, ValueError, "fp and xp are not of the same length.")
    usable = any_of(integers.less(0, knots.size), integers.equal(points.size, 0))
    check(usable, ValueError, "array of sample points is empty")
    dtype = promote(points.dtype, knots.dtype, values.dtype, default_float())
    real = part_dtype(dtype)
    if (period := definite(period)) is not None:
        period = abs(cast(as_number(period), real))
        check(nonzero(period), ValueError, "period must be a non-zero value")
        knots, values = _one_period(knots, values, period)
        left = right = None
    outside = [None if (y := definite(end)) is None else as_number(y) for end in (left, right)]
    if dtype.kind != "c" and any(y is not None and dtype_of(y).kind == "c" for y in outside):
        fail(TypeError, "must be real number, not complex")
    last = knots.size - 1

    def element(point: Point) -> Number:
        at = cast(points.load(point), real)
        at = at if period is None else at % period
        passed = sorting.search(knots, at, right=True)
        ends = maximum(passed - 1, 0), minimum(passed, last)
        x0, x1 = (cast(knots.load([k]), real) for k in ends)
        y0, y1 = (cast(values.load([k]), dtype) for k in ends)
        y = select((at == x0) | boolean(integers.equal(*ends)), y0, _between(at, x0, x1, y0, y1))
        for beyond, fill in zip((at < x0, at > x1), outside, strict=True):
            y = y if fill is None else select(beyond, cast(fill, dtype), y)
        return select(np.isnan(at) & boolean(integers.less(0, last)), at, y)

    return maps.generate(points.shape, element) if points.ndim else element(())


def _dense(vector: Array, dtype: DType) -> Array:
    return vector if vector.dtype == dtype and vector.is_dense((0,)) else maps.copy(vector, dtype)


def _convolution(a: Array, v: Array, mode: Any, *, late: Bit = False) -> Array:
    """Where the mode "same" cannot be centred, ``late`` chooses the later of two places."""
    mode = static(mode, "`mode`")
    check(isinstance(mode, str | int | np.integer), TypeError, "mode must be a string or an int")
    mode = {0: "valid", 1: "same", 2: "full"}.get(mode, mode)
    message = "mode must be one of 'valid', 'same', or 'full' (got '{}')"
    check(mode in ("valid", "same", "full"), ValueError, message, str(mode))
    dtype = promote(a.dtype, v.dtype)
    a, v = _dense(a, dtype), _dense(v, dtype)
    signal, taps = branch(integers.at_most(v.size, a.size), lambda: (a, v), lambda: (v, a))
    overhang = maximum(taps.size - 1, 0)
    inner = maximum(signal.size - overhang, 0)
    head, tail = (0, 0) if mode == "valid" else (overhang, overhang)
    if mode == "same":
        tail = (overhang + integers.select(late, 1, 0)) // 2
        head = maximum(overhang - tail, 0)
    result = allocate((head + inner + tail,), dtype)

    def store_sum(position: Int, first: Int, count: Int) -> None:
        def product(point: Point) -> list[Number]:
            tap = overhang - first - point[0]
            return [signal.load([position - head + first + point[0]]) * taps.load([tap])]

        [total] = maps.fold((count,), product, (cast(0, dtype),), lambda x, y: [x[0] + y[0]])
        result.store([position], total)

    def at_an_end(point: Point) -> None:
        position = integers.select(integers.less(point[0], head), point[0], point[0] + inner)
        first = maximum(head - position, 0)
        stop = minimum(taps.size, signal.size + head - position)
        store_sum(position, first, maximum(stop - first, 0))

    # Away from the ends all sums are equally long, so neighbours can share a vector.
    maps.for_each((inner,), lambda point: store_sum(head + point[0], 0, taps.size))
    if mode != "valid":
        maps.for_each((head + tail,), at_an_end)
    return result


@function(np.convolve)
def _convolve(a: Any, v: Any, mode: Any = "full") -> Array:
    arrays = (as_array(definite(x)) for x in (a, v))
    a, v = (as_vector(x) if x.ndim else flat_for_reading(x) for x in arrays)
    check(integers.less(0, a.size), ValueError, "a cannot be empty")
    check(integers.less(0, v.size), ValueError, "v cannot be empty")
    return _convolution(a, v, mode)


@function(np.correlate)
def _correlate(a: Any, v: Any, mode: Any = "valid") -> Array:
    a, v = as_vector(a), as_vector(v)
    check(integers.less(0, a.size), ValueError, "first array argument cannot be empty")
    check(integers.less(0, v.size), ValueError, "second array argument cannot be empty")
    mirrored = views.narrow(
        np.conjugate(v) if v.dtype.kind == "c" else v, 0, v.size - 1, v.size, -1
    )
    return _convolution(a, mirrored, mode, late=integers.less(a.size, v.size))


@function(np.trim_zeros)
def _trim_zeros(filt: Any, trim: Any = "fb") -> Array:
    sides = str(static(trim, "`trim`")).lower()
    check(sides in ("f", "b", "fb", "bf"), ValueError, "unexpected character(s) in `trim`")
    if not isinstance(filt, Array) or filt.ndim != 1:
        refuse("`numpy.trim_zeros` is supported only for a 1-d array")

    def extent(point: Point) -> list[Any]:
        kept = filt.load(point)
        return [select(kept, point[0], filt.size), select(kept, point[0] + 1, 0)]

    first, stop = maps.fold(
        filt.shape,
        extent,
        (cast(np.iinfo(INT64).max, INT64), cast(0, INT64)),
        lambda left, right: [np.minimum(left[0], right[0]), np.maximum(left[1], right[1])],
    )
    start = integers.minimum(to_int(first), to_int(stop)) if "f" in sides else 0
    end = to_int(stop) if "b" in sides else integers.select(nonzero(stop), filt.size, 0)
    return views.narrow(filt, 0, start, integers.maximum(end - start, 0))
