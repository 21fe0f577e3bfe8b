"""Copies that repeat, shift or extend an array."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..frontend import integers, views
from ..frontend.arrays import Array, Point, allocate, c_order, order_like
from ..frontend.checks import check, fail, refuse
from ..frontend.integers import Int, less, select
from ..frontend.iteration import unpack
from ..frontend.maps import assign, generate
from ..frontend.scalars import INT64, cast, dtype_of, nonzero, to_int
from ..frontend.table import function, functions, method
from ..frontend.values import (
    as_array,
    as_axis,
    as_element,
    as_index,
    as_indices,
    as_number,
    as_operand,
    as_order,
    as_shape,
    is_index,
    static,
)
from ._axes import broadcast_to, repeatable_axes, with_rank
from ._dtypes import require_castable
from ._reshaping import copy_with_shape, flat_for_reading, reshape


def _repeat_each(a: Array, counts: Array, axis: int) -> Array:
    """Repeat each position its own number of times, by searching the running total."""
    if counts.shape != (0,):
        require_castable(counts.dtype, INT64, "safe")
    counts = broadcast_to(counts, a.shape[axis])
    least = functions[np.min].call([counts], {"initial": 0})
    check(nonzero(least >= 0), ValueError, "repeats may not contain negative values.")
    total = integers.maximum(to_int(functions[np.sum].call([counts], {"dtype": INT64})), 0)
    ends = functions[np.cumsum].call([counts], {"dtype": INT64})
    positions = generate((total,), lambda point: cast(point[0], INT64))
    sources = functions[np.searchsorted].call([ends, positions], {"side": "right"})

    def element(point: Point) -> Any:
        return a.load((*point[:axis], to_int(sources.load([point[axis]])), *point[axis + 1 :]))

    return as_array(generate((*a.shape[:axis], total, *a.shape[axis + 1 :]), element))


@function(np.repeat)
@method("repeat")
def _repeat(a: Any, repeats: Any, axis: Any = None) -> Array:
    a = flat_for_reading(a) if axis is None else with_rank(a, 1)
    axis = as_axis(0 if axis is None else axis, a.ndim)
    if not is_index(repeats):
        return _repeat_each(a, as_array(repeats), axis)
    [count] = as_shape(repeats)
    axes = views.axes_of(a)
    axes.insert(axis + 1, (count, {}))
    shape = (*a.shape[:axis], a.shape[axis] * count, *a.shape[axis + 1 :])
    return copy_with_shape(views.view(a, axes), shape)


@function(np.tile)
def _tile(A: Any, reps: Any) -> Array:  # noqa: N803
    counts = as_shape(reps)
    a = with_rank(A, len(counts))
    pairs = list(zip((1,) * (a.ndim - len(counts)) + counts, views.axes_of(a), strict=True))
    copies = views.view(a, [axis for count, own in pairs for axis in ((count, {}), own)])
    return copy_with_shape(copies, tuple(count * size for count, (size, _) in pairs))


@function(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Array:
    a = as_array(a)
    if axis is None:
        return reshape(_roll(flat_for_reading(a), shift, 0), a.shape)
    shifts, axes = as_indices(shift), repeatable_axes(axis, a.ndim)
    count = len(axes) if len(shifts) == 1 else len(shifts)
    check(
        len(axes) in (1, count), ValueError, "shape mismatch: `shift` and `axis` do not broadcast"
    )
    totals: dict[int, Int] = {}
    for k in range(count):
        along = axes[k % len(axes)]
        totals[along] = totals.get(along, 0) + shifts[k % len(shifts)]
    distances: dict[int, Int] = {k: total % a.shape[k] for k, total in totals.items()}

    def source(k: int, index: Int) -> Int:
        if k not in distances:
            return index
        return index - distances[k] + select(less(index, distances[k]), a.shape[k], 0)

    def element(point: Point) -> Any:
        return a.load([source(k, index) for k, index in enumerate(point)])

    return as_array(generate(a.shape, element, order_like(a.ndim, a)))


def _pairs(given: Any, rank: int, name: str) -> list[list[Any]]:
    """Broadcast numbers to one before and one after each axis."""

    def spread(item: Any, count: int) -> list[Any]:
        nested = isinstance(item, tuple | list) or (isinstance(item, Array) and item.ndim)
        items = unpack(item) if nested else [item]
        check(len(items) in (1, count), ValueError, "`{}` does not broadcast to the axes", name)
        return items * count if len(items) == 1 else items

    if isinstance(given, dict):
        refuse(f"a dict as `{name}` is not supported", "Give a pair for each axis.")
    if isinstance(given, Array):
        per_axis = given.ndim > 1
    else:
        per_axis = isinstance(given, tuple | list) and any(
            isinstance(row, tuple | list) or getattr(row, "ndim", 0) for row in given
        )
    rows = spread(given, rank) if per_axis else [given] * rank
    return [[as_number(as_operand(x)) for x in spread(row, 2)] for row in rows]


def _mirrored(position: Int, period: Int, last: Int) -> Int:
    phase = position % integers.maximum(period, 1)
    return integers.minimum(phase, last - phase)


# For each mode, where an axis of some size has the value for a position that may lie outside it.
_SOURCES: dict[str, Callable[[Int, Int], Int]] = {
    "edge": lambda at, size: integers.minimum(integers.maximum(at, 0), size - 1),
    "wrap": lambda at, size: at % size,
    "reflect": lambda at, size: _mirrored(at, 2 * size - 2, 2 * size - 2),
    "symmetric": lambda at, size: _mirrored(at, 2 * size, 2 * size - 1),
}


def _pad_with_constants(result: Array, a: Array, widths: list[list[Int]], values: Any) -> Array:
    pairs = _pairs(values, a.ndim, "constant_values")
    inner = result
    # At a corner the last axis wins, so it is cut off first.
    for axis in reversed(range(a.ndim)):
        (before, after), size = widths[axis], a.shape[axis]
        for start, width, value in zip(
            (0, before + size), (before, after), pairs[axis], strict=True
        ):
            if width != 0:
                element = as_element(cast(value, dtype_of(value)), a.dtype)
                assign(views.narrow(inner, axis, start, width), element)
        inner = views.narrow(inner, axis, before, size)
    assign(inner, a)
    return result


@function(np.pad)
def _pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None) -> Any:
    a, mode = as_array(array), static(mode, "`mode`")
    if mode != "constant" and mode not in _SOURCES:
        refuse("this mode of `numpy.pad` is not supported", f"Use constant, {', '.join(_SOURCES)}.")
    widths = [[as_index(x) for x in pair] for pair in _pairs(pad_width, a.ndim, "pad_width")]
    for width in (width for pair in widths for width in pair):
        check(integers.at_most(0, width), ValueError, "index can't contain negative values")
    widths = [[integers.maximum(width, 0) for width in pair] for pair in widths]
    shape = tuple(
        before + size + after for size, (before, after) in zip(a.shape, widths, strict=True)
    )
    order = as_order("A", a.ndim, a)
    if mode == "constant":
        values = 0 if constant_values is None else constant_values
        return _pad_with_constants(allocate(shape, a.dtype, order), a, widths, values)
    if constant_values is not None:
        fail(ValueError, "unsupported keyword arguments for mode '{}': constant_values", mode)

    def sources(axis: int) -> Array:
        size, before = a.shape[axis], widths[axis][0]
        message = "can't extend empty axis {} using modes other than 'constant' or 'empty'"
        possible = integers.at_most(integers.minimum(shape[axis], 1), size)
        check(possible, ValueError, message, axis)
        locate = _SOURCES[mode]
        return as_array(
            generate((shape[axis],), lambda p: cast(locate(p[0] - before, size), INT64))
        )

    tables = {axis: sources(axis) for axis in c_order(a.ndim) if widths[axis] != [0, 0]}

    def element(point: Point) -> Any:
        return a.load(
            [to_int(tables[k].load([i])) if k in tables else i for k, i in enumerate(point)]
        )

    return generate(shape, element, order)
