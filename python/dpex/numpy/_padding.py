"""Padding."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, views
from .._frontend.arrays import Array, Point, allocate, c_order
from .._frontend.checks import check, fail, refuse, refuse_unless
from .._frontend.integers import Int
from .._frontend.iteration import unpack
from .._frontend.maps import assign, generate
from .._frontend.scalars import INT64, cast, dtype_of, spares_float64, to_int
from .._frontend.sizes import require_countable, total_of
from .._frontend.table import function, functions
from .._frontend.values import (
    as_array,
    as_element,
    as_index,
    as_number,
    as_operand,
    as_order,
    static,
)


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


_STATISTICS = {"maximum": np.max, "minimum": np.min, "mean": np.mean, "median": np.median}
_KEYWORDS = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    "empty": None,
    **dict.fromkeys(_STATISTICS, "stat_length"),
    **dict.fromkeys(_SOURCES),
}


def _statistic(mode: str, filled: Array, axis: int, side: int, length: Any) -> Any:
    size = filled.shape[axis]
    if length is not None:
        length = as_index(length)
        check(integers.less(0, length), ValueError, "stat_length must be positive")
        length = integers.minimum(integers.maximum(length, 0), size)
        filled = views.narrow(filled, axis, side * (size - length), length)
    value = functions[_STATISTICS[mode]].call([filled], {"axis": axis, "keepdims": True})
    return np.rint(value) if filled.dtype.kind in "iu" and value.dtype.kind == "f" else value


def _ramp(filled: Array, axis: int, side: int, end: Any, width: Int) -> Any:
    edge = views.take(filled, axis, side * (filled.shape[axis] - 1))
    options = {"endpoint": False, "dtype": filled.dtype, "axis": axis}
    start = cast(end, filled.dtype if spares_float64(filled.dtype) else dtype_of(end))
    ramp = functions[np.linspace].call([start, edge, width], options)
    return views.narrow(ramp, axis, width - 1, width, -1) if side else ramp


def _pad_axis_by_axis(
    result: Array, a: Array, widths: list[list[Int]], mode: str, option: Any
) -> Array:
    """Each axis is extended from all that is there, which includes the earlier axes' margins."""

    def padded_up_to(count: int) -> Array:
        part = result
        for axis in range(count, a.ndim):
            part = views.narrow(part, axis, widths[axis][0], a.shape[axis])
        return part

    assign(padded_up_to(0), a)
    if mode == "empty":
        return result
    if option is None:
        options = [[0 if mode == "linear_ramp" else None] * 2] * a.ndim
    else:
        options = _pairs(option, a.ndim, str(_KEYWORDS[mode]))
    message = f"the mode '{mode}' of `numpy.pad` is not supported for an empty array"
    refuse_unless(integers.less(0, a.size), message)
    for axis, (before, after) in enumerate(widths):
        filled, wider = padded_up_to(axis), padded_up_to(axis + 1)
        for side, (start, width) in enumerate([(0, before), (before + a.shape[axis], after)]):
            if mode == "linear_ramp":
                margin = _ramp(filled, axis, side, options[axis][side], width)
            else:
                margin = _statistic(mode, filled, axis, side, options[axis][side])
            assign(views.narrow(wider, axis, start, width), margin)
    return result


@function(np.pad)
def _pad(
    array: Any,
    pad_width: Any,
    mode: Any = "constant",
    *,
    constant_values: Any = None,
    end_values: Any = None,
    stat_length: Any = None,
) -> Any:
    a, mode = as_array(array), static(mode, "`mode`")
    if not isinstance(mode, str) or mode not in _KEYWORDS:
        refuse("this mode of `numpy.pad` is not supported", f"Use {', '.join(_KEYWORDS)}.")
    given = {
        "constant_values": constant_values,
        "end_values": end_values,
        "stat_length": stat_length,
    }
    for name, value in given.items():
        if value is not None and name != _KEYWORDS[mode]:
            fail(ValueError, "unsupported keyword arguments for mode '{}': {}", mode, name)
    widths = [[as_index(x) for x in pair] for pair in _pairs(pad_width, a.ndim, "pad_width")]
    asked = [width for pair in widths for width in pair]
    for width in asked:
        check(integers.at_most(0, width), ValueError, "index can't contain negative values")
    widths = [[integers.maximum(width, 0) for width in pair] for pair in widths]
    shape = tuple(total_of([n, *pair], asked) for n, pair in zip(a.shape, widths, strict=True))
    require_countable(shape, asked)
    order = as_order("A", a.ndim, a)
    if mode == "constant":
        values = 0 if constant_values is None else constant_values
        return _pad_with_constants(allocate(shape, a.dtype, order), a, widths, values)
    if mode not in _SOURCES:
        option = end_values if mode == "linear_ramp" else stat_length
        return _pad_axis_by_axis(allocate(shape, a.dtype, order), a, widths, mode, option)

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
