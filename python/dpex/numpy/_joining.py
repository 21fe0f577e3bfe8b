"""Joining arrays, and splitting them."""

import dataclasses
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, limits, sorting, views
from .._frontend.arrays import Array, Point, allocate, order_like
from .._frontend.builder import all_of, any_of, require_within
from .._frontend.checks import check, fail, refuse, refuse_unless
from .._frontend.integers import Int
from .._frontend.iteration import Generator, ItemIterator, unpack
from .._frontend.lists import tracked
from .._frontend.maps import assign, copy, for_each, generate
from .._frontend.operators import get_item, set_item
from .._frontend.scalars import (
    BOOL,
    INT64,
    cast,
    coerce,
    is_number,
    python_type,
    result_type,
    to_int,
)
from .._frontend.sizes import total_of
from .._frontend.table import function
from .._frontend.values import (
    as_array,
    as_axis,
    as_dtype,
    as_index,
    as_operand,
    as_order,
    definite,
    is_index,
    static,
)
from ._arguments import replaced
from ._axes import expand_dims, moveaxis, with_depth, with_rank
from ._dtypes import require_castable
from ._grids import spaced
from ._reshaping import copy_with_shape, flat_for_reading
from ._sorting import positions_like

_OUT_OF_BOUNDS = "index {} is out of bounds for axis {} with size {}"


def _members(arrays: Any) -> list[Any]:
    if isinstance(arrays, Generator | ItemIterator):
        fail(TypeError, 'arrays to join must be passed as a "sequence" type such as list or tuple.')
    return [as_operand(x) for x in unpack(arrays)]


def _rows_joined(rows: Array, axis: Any, prepare: Callable[[Any], Array] = as_array) -> Array:
    """Join an array's own rows, whose number need not be known. ``prepare`` gives views."""
    check(integers.less(0, rows.shape[0]), ValueError, "need at least one array to concatenate")
    row = prepare(views.take(rows, 0, 0))
    check(row.ndim > 0, ValueError, "zero-dimensional arrays cannot be concatenated")
    axis, count = as_axis(axis, row.ndim), rows.shape[0]
    rows = dataclasses.replace(row, shape=(count, *row.shape), steps=(rows.steps[0], *row.steps))
    shape = (*row.shape[:axis], count * row.shape[axis], *row.shape[axis + 1 :])
    return copy_with_shape(moveaxis(rows, 0, axis), shape)


def _has_rows(arrays: Any) -> bool:
    return isinstance(arrays, Array) and arrays.ndim > 0


def _require_alike(arrays: list[Array], axis: int) -> None:
    ranks = (
        "all the input arrays must have same number of dimensions, but the array at index 0 has "
        "{} dimension(s) and the array at index {} has {} dimension(s)"
    )
    sizes = (
        "all the input array dimensions except for the concatenation axis must match exactly, but "
        "along dimension {}, the array at index 0 has size {} and the array at index {} has size {}"
    )
    for position, a in enumerate(arrays):
        check(a.ndim == arrays[0].ndim, ValueError, ranks, arrays[0].ndim, position, a.ndim)
        for k, (wanted, size) in enumerate(zip(arrays[0].shape, a.shape, strict=True)):
            if k != axis:
                check(integers.equal(size, wanted), ValueError, sizes, k, wanted, position, size)


@function(np.concatenate)
def concatenate(
    arrays: Any, /, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Array:
    if _has_rows(arrays):
        arrays = [arrays if axis is None else _rows_joined(arrays, axis)]
    members = _members(arrays)
    check(bool(members), ValueError, "need at least one array to concatenate")
    if out is not None:
        check(dtype is None, TypeError, "concatenate() only takes `out` or `dtype`, not both")
        check(isinstance(out, Array), TypeError, "'out' must be an array")
    target = as_dtype(dtype, result_type(*members)) if out is None else out.dtype
    if axis is None:
        weak = (coerce(x, result_type(x, target.type())) for x in members if python_type(x))
        members, axis = [flat_for_reading(next(weak) if python_type(x) else x) for x in members], 0
    parts = [as_array(x) for x in members]
    check(parts[0].ndim > 0, ValueError, "zero-dimensional arrays cannot be concatenated")
    axis = as_axis(axis, parts[0].ndim)
    _require_alike(parts, axis)
    total = total_of([a.shape[axis] for a in parts])
    starts = itertools.accumulate((a.shape[axis] for a in parts[:-1]), initial=0)
    shape = (*parts[0].shape[:axis], total, *parts[0].shape[axis + 1 :])
    result = allocate(shape, target, order_like(len(shape), *parts))
    for a, start in zip(parts, starts, strict=True):
        require_castable(a.dtype, target, casting)
        assign(views.narrow(result, axis, start, a.shape[axis]), a)
    if out is None:
        return result
    fits = all_of(out.ndim == len(shape), *map(integers.equal, out.shape, shape))
    check(fits, ValueError, "Output array is the wrong shape")
    assign(out, result)
    return as_array(out)


@function(np.stack)
def _stack(
    arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Array:
    if _has_rows(arrays):
        rows = _rows_joined(arrays, axis, lambda row: expand_dims(row, axis))
        return concatenate([rows], 0, out, dtype=dtype, casting=casting)
    parts = [as_array(x) for x in _members(arrays)]
    check(bool(parts), ValueError, "need at least one array to stack")
    for a in parts:
        alike = all_of(a.ndim == parts[0].ndim, *map(integers.equal, a.shape, parts[0].shape))
        check(alike, ValueError, "all input arrays must have the same shape")
    axis = as_axis(axis, parts[0].ndim + 1)
    return concatenate(
        [expand_dims(a, axis) for a in parts], axis, out, dtype=dtype, casting=casting
    )


def _stacker(target: Any, prepare: Callable[[Any], Array], axis: int) -> None:
    @function(target)
    def implementation(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Array:
        if _has_rows(tup):
            rank = prepare(views.take(tup, 0, 0)).ndim
            tup = [_rows_joined(tup, min(axis, rank - 1), prepare)]
        parts = [prepare(x) for x in _members(tup)]
        along = min(axis, parts[0].ndim - 1) if parts else 0
        return concatenate(parts, along, dtype=dtype, casting=casting)


def _as_column(x: Any) -> Array:
    a = with_rank(x, 1)
    return expand_dims(a, 1) if a.ndim == 1 else a


_stacker(np.vstack, lambda x: with_rank(x, 2), 0)
_stacker(np.hstack, lambda x: with_rank(x, 1), 1)
_stacker(np.dstack, with_depth, 2)
_stacker(np.column_stack, _as_column, 1)


@function(np.append)
def _append(arr: Any, values: Any, axis: Any = None) -> Array:
    return concatenate([as_array(arr), as_array(values)], axis)


@function(np.block)
def _block(arrays: Any) -> Array:
    def leaves(item: Any, depth: int) -> list[tuple[int, int]]:
        check(not isinstance(item, tuple), TypeError, "Only lists can be used to arrange blocks")
        if not isinstance(item, list):
            return [(depth, item.ndim if isinstance(item, Array) else 0)]
        check(bool(item), ValueError, "a list of blocks cannot be empty")
        return [leaf for inner in item for leaf in leaves(inner, depth + 1)]

    depths, ranks = zip(*leaves(arrays, 0), strict=True)
    check(len(set(depths)) == 1, ValueError, "List depths are mismatched")

    def build(item: Any, depth: int) -> Array:
        if not depth:
            return with_rank(definite(item), max(*depths, *ranks))
        return concatenate([build(inner, depth - 1) for inner in item], -depth)

    return build(arrays, depths[0]) if depths[0] else copy(as_array(arrays))


def _joiner(target: Any, prepare: Callable[[Any], Array], axis: int) -> None:
    @function(target, subscripted=True)
    def implementation(key: Any) -> Array:
        items = key if isinstance(key, tuple) else (key,)
        if any(isinstance(item, str) for item in items):
            refuse(
                "a string in `numpy.r_` or `numpy.c_` is not supported", "Use numpy.concatenate."
            )
        members = [spaced(x) if isinstance(x, slice) else as_operand(x) for x in items]
        check(bool(members), ValueError, "need at least one array to concatenate")
        dtype = result_type(*members)
        return concatenate(
            [prepare(coerce(x, dtype) if is_number(x) else x) for x in members], axis
        )


_joiner(np.r_, lambda x: with_rank(x, 1), 0)
_joiner(np.c_, _as_column, -1)


def _along(axis: int, index: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, index)


def _array_and_axis(arr: Any, axis: Any) -> tuple[Array, int]:
    a = flat_for_reading(arr) if axis is None else as_array(arr)
    return a, as_axis(0 if axis is None else axis, a.ndim)


@function(np.delete)
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    a, axis = _array_and_axis(arr, axis)
    size = a.shape[axis]
    if is_index(obj) and python_type(obj) is not bool:
        at = views.position(as_index(obj), size, axis)
        after = views.narrow(a, axis, at + 1, integers.maximum(size - at - 1, 0))
        return concatenate([views.narrow(a, axis, 0, integers.maximum(at, 0)), after], axis)
    if not isinstance(obj, slice):
        obj = as_array(obj, np.dtype(int) if isinstance(obj, list | tuple) and not obj else None)
        if obj.dtype == BOOL:
            fits = obj.ndim == 1 and integers.equal(obj.shape[0], size)
            check(fits, ValueError, "boolean array argument obj to delete must match the axis")
    kept = generate((size,), lambda _: cast(True, BOOL))
    set_item(kept, obj, False)
    return get_item(a, _along(axis, kept))


def _insert_at_each(a: Array, obj: Any, values: Any, axis: int) -> Array:
    if isinstance(obj, slice) or (places := as_array(obj)).dtype.kind != "i" or places.ndim != 1:
        refuse("`numpy.insert` takes an integer, or a vector of signed integers")
    size, count = a.shape[axis], places.size
    items = with_rank(as_array(values, a.dtype), a.ndim)
    # At a single position NumPy inserts all the values.
    message = "`numpy.insert` of several values needs an integer as their one position"
    refuse_unless(any_of(integers.unequal(count, 1), integers.equal(items.shape[axis], 1)), message)

    def position(point: Point) -> Any:
        at = to_int(places.load(point))
        within = all_of(integers.at_most(-size, at), integers.at_most(at, size))
        check(within, IndexError, _OUT_OF_BOUNDS, at, axis, size)
        return cast(integers.select(integers.less(at, 0), at + size, at), INT64)

    ordered, order = sorting.sort(generate((count,), position), positions_like((count,)))
    targets = allocate((count,), INT64)
    for_each((count,), lambda p: targets.store([to_int(order.load(p))], ordered.load(p) + p[0]))
    old = generate((size + count,), lambda _: cast(True, BOOL))
    set_item(old, targets, False)
    result = allocate(replaced(a.shape, axis, size + count), a.dtype, as_order("A", a.ndim, a))
    set_item(result, _along(axis, targets), items)
    set_item(result, _along(axis, old), a)
    return result


@function(np.insert)
def _insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Array:
    a, axis = _array_and_axis(arr, axis)
    if not is_index(obj):
        return _insert_at_each(a, obj, values, axis)
    size, at = a.shape[axis], as_index(obj)
    within = all_of(integers.at_most(-size, at), integers.at_most(at, size))
    check(within, IndexError, _OUT_OF_BOUNDS, at, axis, size)
    items = moveaxis(with_rank(as_array(values, a.dtype), a.ndim), 0, axis)
    added = allocate((*a.shape[:axis], items.shape[axis], *a.shape[axis + 1 :]), a.dtype)
    assign(added, items)
    before, after = _pieces(a, [at], axis)
    return concatenate([before, added, after], axis)


def _pieces(a: Array, cuts: list[Int], axis: int) -> list[Array]:
    bounds = itertools.pairwise([None, *cuts, None])
    slices = (views.slice_axis(a.shape[axis], start, stop, None) for start, stop in bounds)
    return [views.narrow(a, axis, first, size) for first, _, size in slices]


def _split(ary: Any, sections: Any, axis: Any, *, evenly: bool) -> Any:
    a = as_array(ary)
    axis = as_axis(axis, a.ndim)
    if not is_index(sections):
        return tracked(_pieces(a, [as_index(cut) for cut in unpack(sections)], axis))
    count = static(as_index(sections), "the number of sections")
    check(count != 0 or not evenly, ZeroDivisionError, "integer modulo by zero")
    check(count > 0, ValueError, "number sections must be larger than 0.")
    require_within(limits.ITEMS, count)
    each, extra = integers.divide(a.shape[axis], count)
    if evenly:
        message = "array split does not result in an equal division"
        check(integers.equal(extra, 0), ValueError, message)
        extra = 0
    sizes = [each + integers.select(integers.less(k, extra), 1, 0) for k in range(count)]
    starts = itertools.accumulate(sizes, operator.add, initial=0)
    return tracked([views.narrow(a, axis, *piece) for piece in zip(starts, sizes, strict=False)])


def _splitter(target: Any, *, evenly: bool) -> None:
    @function(target)
    def implementation(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
        return _split(ary, indices_or_sections, axis, evenly=evenly)


def _fixed_splitter(target: Any, axis: int, least_rank: int) -> None:
    @function(target)
    def implementation(ary: Any, indices_or_sections: Any) -> Any:
        a, message = as_array(ary), "{} only works on arrays of {} or more dimensions"
        check(a.ndim >= least_rank, ValueError, message, target.__name__, least_rank)
        return _split(a, indices_or_sections, min(axis, a.ndim - 1), evenly=True)


_splitter(np.split, evenly=True)
_splitter(np.array_split, evenly=False)
_fixed_splitter(np.vsplit, 0, 2)
_fixed_splitter(np.hsplit, 1, 1)
_fixed_splitter(np.dsplit, 2, 3)


@function(np.unstack)
def _unstack(x: Any, /, *, axis: Any = 0) -> tuple[Any, ...]:
    check((x := as_array(x)).ndim > 0, ValueError, "Input array must be at least 1-d.")
    return tuple(unpack(moveaxis(x, axis, 0)))
