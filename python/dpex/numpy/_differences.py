"""Finite differences, and their inverse."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._frontend import integers, views
from .._frontend.arrays import Array, allocate, order_like
from .._frontend.checks import check, refuse
from .._frontend.integers import Int
from .._frontend.maps import assign, copy, elementwise, shape_of
from .._frontend.operators import operate
from .._frontend.scalars import (
    INT64,
    DType,
    Scalar,
    default_float,
    result_type,
    select,
    spares_float64,
)
from .._frontend.table import function, functions
from .._frontend.values import as_array, as_axes, as_axis, as_index, as_number, as_operand, static
from ._axes import along_axis, broadcast_to
from ._joining import concatenate
from ._reshaping import flat_for_reading


def _runs(a: Array, axis: int, count: int) -> list[Array]:
    """Give the views that hold the first, second and so on of each ``count`` neighbours."""
    size = integers.maximum(a.shape[axis] - (count - 1), 0)
    return [views.narrow(a, axis, first, size) for first in range(count)]


@function(np.diff)
def _diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    times = static(as_index(n), "`n`")
    if times == 0:
        return a
    check(times > 0, ValueError, "order must be non-negative but got {}", times)
    a = as_array(a)
    check(a.ndim > 0, ValueError, "diff requires input that is at least one dimensional")
    axis = as_axis(axis, a.ndim)
    if prepend is not None or append is not None:
        edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        parts = [as_array(x) for x in (prepend, a, append) if x is not None]
        a = concatenate([x if x.ndim else broadcast_to(x, edge) for x in parts], axis)
    for _ in range(times):
        before, after = _runs(a, axis, 2)
        a = after != before if a.dtype.kind == "b" else after - before
    return a


def _parabola_slope(values: Sequence[Array], left: Any, right: Any, at: int) -> Any:
    """Differentiate the parabola through three points, at one. The gaps between them are given."""
    both = left + right
    rises = (
        (-(left + both), both, -left),
        (-right, right - left, left),
        (right, -both, right + both),
    )[at]
    spans = left * both, left * right, right * both
    first, second, third = (r / s * x for r, s, x in zip(rises, spans, values, strict=True))
    return first + second + third


def _gaps(positions: Array, dtype: DType) -> Any:
    if positions.dtype.kind in "iu" and spares_float64(dtype):
        return copy(_diff(copy(positions, INT64)), dtype)
    return _diff(_inexact(positions))


def _slope(f: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    size = f.shape[axis]
    message = (
        "Shape of array too small to calculate a numerical gradient, "
        "at least (edge_order + 1) elements are required."
    )
    check(integers.less(edge_order, size), ValueError, message)
    result = allocate(f.shape, f.dtype, order_like(f.ndim, f))
    even = not shape_of(spacing)
    if even:
        before, _, after = _runs(f, axis, 3)
        inner = (after - before) / operate(operator.mul, 2.0, spacing)
    else:
        check(spacing.ndim == 1, ValueError, "distances must be either scalars or 1d")
        message = "when 1d, distances must match the length of the corresponding dimension"
        check(integers.equal(spacing.size, size), ValueError, message)
        spacing = along_axis(_gaps(spacing, f.dtype), axis, f.ndim)
        left, right = _runs(spacing, axis, 2)
        inner = _parabola_slope(_runs(f, axis, 3), left, right, 1)
    assign(_runs(result, axis, 3)[1], inner)

    def plane(a: Array, at: Int) -> Any:
        return views.narrow(a, axis, at, 1)

    for first, end in (0, 0), (size - 1 - edge_order, edge_order):
        values = [plane(f, first + k) for k in range(edge_order + 1)]
        gaps = [spacing if even else plane(spacing, first + k) for k in range(edge_order)]
        if edge_order == 1:
            edge = (values[1] - values[0]) / gaps[0]
        elif even:
            weights = (0.5, -2.0, 1.5) if end else (-1.5, 2.0, -0.5)
            terms = [
                x * operate(operator.truediv, w, spacing)
                for x, w in zip(values, weights, strict=True)
            ]
            edge = terms[0] + terms[1] + terms[2]
        else:
            edge = _parabola_slope(values, gaps[0], gaps[1], end)
        assign(plane(result, first + end), edge)
    return result


def _inexact(a: Array) -> Array:
    return copy(a, default_float()) if a.dtype.kind in "iu" else a


@function(np.gradient)
def _gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Any:
    f, order = _inexact(as_array(f)), static(edge_order, "`edge_order`")
    axes, spacings = as_axes(axis, f.ndim), [as_operand(x) for x in varargs or [1.0]]
    if len(spacings) == 1 and not shape_of(spacings[0]):
        spacings *= len(axes)
    check(len(spacings) == len(axes), TypeError, "invalid number of arguments")
    check(order in (1, 2), ValueError, "'edge_order' greater than 2 not supported")
    slopes = tuple(_slope(f, k, dx, order) for k, dx in zip(axes, spacings, strict=True))
    return slopes[0] if len(slopes) == 1 else slopes


@function(np.trapezoid)
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    y = as_array(y)
    along = as_axis(axis, y.ndim)
    if x is None:
        widths = as_operand(dx)
    elif (x := as_array(x)).ndim == 1:
        widths = along_axis(_diff(x), along, y.ndim)
    else:
        widths = _diff(x, axis=axis)
    before, after = _runs(y, along, 2)
    return functions[np.sum].call([(after + before) * widths / 2.0, axis], {})


@function(np.ediff1d)
def _ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    before, after = _runs(flat_for_reading(ary), 0, 2)
    steps = after - before
    if to_begin is None and to_end is None:
        return steps
    parts = [flat_for_reading(x) for x in (to_begin, steps, to_end) if x is not None]
    return concatenate(parts, dtype=steps.dtype)


@function(np.unwrap)
def _unwrap(p: Any, discont: Any = None, axis: Any = -1, *, period: Any = 2 * np.pi) -> Array:
    p, period = as_array(p), as_number(period)
    steps, axis = _diff(p, axis=axis), as_axis(axis, p.ndim)
    dtype, half = result_type(steps, period), operate(operator.truediv, period, 2)
    if dtype.kind != "f":
        refuse(f"`numpy.unwrap` is not supported for {dtype}", "Use a float as the period.")
    least = half if discont is None else as_number(discont)

    def correction(step: Scalar) -> Any:
        wrapped = (step + half) % period - half
        wrapped = select((wrapped == operate(operator.neg, half)) & (step > 0), -wrapped, wrapped)
        return select(abs(step) < least, 0, wrapped - step)

    result = copy(p, dtype)
    totals = functions[np.cumsum].call([elementwise(correction, steps), axis], {})
    assign(_runs(result, axis, 2)[1], _runs(p, axis, 2)[1] + totals)
    return result
