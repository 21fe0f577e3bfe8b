"""Sorting, and searching what is sorted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps, sorting, views
from .._frontend.arrays import Array, Point, c_order, dense_strides, order_like
from .._frontend.builder import all_of, any_of
from .._frontend.checks import check, errors_at_run_time, fail, refuse
from .._frontend.control import loop
from .._frontend.integers import Int
from .._frontend.scalars import (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT64,
    Number,
    Scalar,
    cast,
    narrowed,
    nonzero,
    promote,
    spares_float64,
    to_int,
)
from .._frontend.table import function, method
from .._frontend.values import as_array, as_axis, as_index, definite, static
from ._arguments import as_flag, same_shape
from ._reductions import count_along
from ._reshaping import flat_for_reading


def merge_axes(a: Array, axes: Sequence[int]) -> Array:
    """Give the other axes, and then these as one. It is for reading, and may be a copy."""
    others = [axis for axis in range(a.ndim) if axis not in axes]
    moved = views.transpose(a, [*others, *axes])
    if len(axes) == 1:
        return moved
    shape = (*moved.shape[: len(others)], count_along(a, axes))
    return views.restride(flat_for_reading(moved), shape, dense_strides(shape, c_order(len(shape))))


def positions_like(shape: Sequence[Int]) -> Array:
    """Make an array in which each element is its position on the last axis."""
    positions: Array = maps.generate(tuple(shape), lambda point: cast(point[-1], INT64))
    return positions


def gather(lines: Array, positions: Array) -> Array:
    """Take from each line along the last axis, at positions that are known to be in range."""
    taken: Array = maps.generate(
        positions.shape, lambda point: lines.load((*point[:-1], to_int(positions.load(point))))
    )
    return taken


def _sorted_along(a: Any, axis: Any, *, indices: bool, descending: Any = None) -> Array:
    a = as_array(definite(a))
    if axis is None or (indices and a.ndim == 0):
        a, axis = flat_for_reading(a), -1 if axis is None else axis
    axis = as_axis(axis, a.ndim)
    lines = merge_axes(a, [axis])
    arrays = [lines, positions_like(lines.shape)] if indices else [lines]
    if as_flag(descending, "descending"):
        # Keys in the opposite order keep ties as they were, and NaN last.
        arrays = [-lines if a.dtype.kind in "fc" else ~lines, arrays[-1]]
    result = sorting.sort(*arrays)[-1]
    back = views.transpose(result, [*range(axis), a.ndim - 1, *range(axis, a.ndim - 1)])
    return maps.copy(back, order=c_order(a.ndim) if indices else order_like(a.ndim, a))


def _check_kind(kind: Any, order: Any, stable: Any) -> None:
    """Raise NumPy's errors. Every kind of sort is stable here."""
    kind, order, stable = static((kind, order, stable), "the kind of a sort")
    with errors_at_run_time():
        np.sort(np.zeros(1), kind=kind, order=order, stable=stable)


@function(np.sort)
def _sort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> Array:
    _check_kind(kind, order, stable)
    return _sorted_along(a, axis, indices=False, descending=descending)


def _in_place(a: Any) -> Array:
    if not isinstance(a, Array):
        refuse("sorting a scalar in place is not supported")
    a.require_writable("sort array")
    return a


@method("sort")
def _sort_method(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> None:
    target = _in_place(a)
    maps.assign(target, _sort(a, as_index(axis), kind, order, stable=stable, descending=descending))


@function(np.argsort)
@method("argsort")
def _argsort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> Array:
    _check_kind(kind, order, stable)
    return _sorted_along(a, axis, indices=True, descending=descending)


def _partitioned(a: Any, kth: Any, axis: Any, kind: Any, *, indices: bool) -> Array:
    """Sort, which partitions at every position."""
    a, positions = as_array(definite(a)), as_array(definite(kth))
    check(static(kind, "`kind`") == "introselect", ValueError, "select kind must be 'introselect'")
    check(positions.dtype != BOOL, ValueError, "Booleans unacceptable as partition index")
    check(positions.dtype.kind in "iu", TypeError, "Partition index must be integer")
    check(positions.ndim < 2, ValueError, "object too deep for desired array")
    size = a.size if axis is None else a.shape[as_axis(axis, a.ndim)]

    def check_position(point: Point) -> None:
        k = to_int(positions.load(point))
        within = all_of(integers.at_most(-size, k), integers.less(k, size))
        message = "kth(={}) out of bounds ({})"
        check(any_of(within, integers.equal(size, 0)), ValueError, message, k, size)

    if positions.ndim:
        maps.for_each(positions.shape, check_position)
    else:
        check_position(())
    return _sorted_along(a, axis, indices=indices)


@function(np.partition)
def _partition(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> Array:
    return _partitioned(a, kth, axis, kind, indices=False)


@method("partition")
def _partition_method(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> None:
    maps.assign(_in_place(a), _partition(a, kth, as_index(axis), kind))


@function(np.argpartition)
@method("argpartition")
def _argpartition(a: Any, kth: Any, axis: Any = -1, kind: Any = "introselect") -> Array:
    return _partitioned(a, kth, axis, kind, indices=True)


def reorder_by(keys: Array, order: Array) -> Array:
    """Sort an order of the last axis by one more key, which outranks the earlier ones."""
    return sorting.sort(gather(keys, order), order)[1]


@function(np.lexsort)
def _lexsort(keys: Any, axis: Any = -1) -> Array:
    keys, needed = definite(keys), "need sequence of keys with len > 0 in lexsort"
    stacked = isinstance(keys, Array)
    if not (keys.ndim if stacked else isinstance(keys, tuple | list)):
        fail(TypeError, needed)
    check(integers.less(0, keys.shape[0] if stacked else len(keys)), TypeError, needed)
    arrays = [views.take(keys, 0, 0)] if stacked else [as_array(definite(key)) for key in keys]
    first = arrays[0]
    if first.ndim == 0:
        refuse("`numpy.lexsort` is not supported for keys without an axis")
    axis = as_axis(axis, first.ndim)
    order = positions_like(merge_axes(first, [axis]).shape)

    def by(key: Array, order: Array) -> Array:
        alike = same_shape(key.shape, first.shape)
        check(alike, ValueError, "all keys need to be the same shape")
        return reorder_by(merge_axes(key, [axis]), order)

    if stacked:
        order = loop(0, keys.shape[0], order, lambda k, order: by(views.take(keys, 0, k), order))
    else:
        for key in arrays:
            order = by(key, order)
    back = views.transpose(order, [*range(axis), first.ndim - 1, *range(axis, first.ndim - 1)])
    return maps.copy(back, order=c_order(first.ndim))


def as_vector(x: Any) -> Array:
    vector = as_array(definite(x))
    check(vector.ndim > 0, ValueError, "object of too small depth for desired array")
    check(vector.ndim < 2, ValueError, "object too deep for desired array")
    return vector


def _search_each(ordered: Array, values: Array, finish: Any, *, right: bool) -> Any:
    dtype = promote(ordered.dtype, values.dtype)

    def element(point: Point) -> Scalar:
        position = sorting.search(ordered, cast(values.load(point), dtype), right=right)
        return cast(finish(position), INT64)

    return maps.generate(values.shape, element) if values.ndim else element(())


@function(np.searchsorted)
@method("searchsorted")
def _searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Any:
    a, side = as_vector(a), static(side, "`side`")
    message = "search side must be one of 'left' or 'right' (got '{}')"
    check(side in ("left", "right"), ValueError, message, str(side))
    if (sorter := definite(sorter)) is not None:
        order = as_array(sorter)
        check(order.ndim == 1, TypeError, "could not parse sorter argument")
        check(order.dtype.kind in "iu", TypeError, "sorter must only contain integers")
        check(integers.equal(order.size, a.size), ValueError, "sorter.size must equal a.size")

        def checked(position: Scalar) -> Scalar:
            within = nonzero((position >= 0) & (position < a.size))
            check(within, ValueError, "Sorter index out of range.")
            return cast(position, INT64)

        a = gather(a, maps.elementwise(checked, order))
    return _search_each(a, as_array(definite(v)), lambda position: position, right=side == "right")


def any_neighbours(vector: Array, relation: np.ufunc) -> Number:
    """Whether some element stands in a relation to the next one."""
    [found] = maps.fold(
        (integers.maximum(vector.size - 1, 0),),
        lambda point: [relation(vector.load(point), vector.load([point[0] + 1]))],
        (cast(False, BOOL),),
        lambda left, right: [left[0] | right[0]],
    )
    return found


@function(np.digitize)
def _digitize(x: Any, bins: Any, right: Any = False) -> Any:
    x, bins = as_array(definite(x)), as_vector(bins)
    check("c" not in (x.dtype.kind, bins.dtype.kind), TypeError, "x may not be complex")
    # NumPy tests the order in float64. Float32 would make more integers equal than that does.
    exact = bins.dtype.kind == "f" or spares_float64(FLOAT32)
    wide = bins if exact else maps.copy(bins, FLOAT64)
    rises, falls = any_neighbours(wide, np.less), any_neighbours(wide, np.greater)
    message = "bins must be monotonically increasing or decreasing"
    check(nonzero(~(rises & falls)), ValueError, message)
    size, backwards = bins.size, nonzero(falls)
    start, step = integers.select(backwards, size - 1, 0), integers.select(backwards, -1, 1)
    return _search_each(
        views.narrow(bins, 0, start, size, step),
        x,
        lambda position: integers.select(backwards, size - position, position),
        right=not as_flag(right, "right"),
    )


@function(np.sort_complex)
def _sort_complex(a: Any) -> Array:
    ordered = _sorted_along(a, -1, indices=False)
    narrow = ordered.dtype == np.complex64 or ordered.dtype.char in "bhBH"
    return maps.copy(ordered, COMPLEX64 if narrow else narrowed(COMPLEX128, ordered.dtype))
