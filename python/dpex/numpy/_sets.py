"""The distinct elements of an array, and sets."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, maps, scans, sorting, views
from .._frontend.arrays import Array, Point, allocate, c_order, dense_strides
from .._frontend.builder import Bit, all_of, any_of, negate
from .._frontend.control import branch, loop
from .._frontend.integers import Int
from .._frontend.scalars import (
    BOOL,
    INT64,
    UINT64,
    Number,
    Scalar,
    cast,
    nonzero,
    promote,
    select,
    to_int,
)
from .._frontend.table import function
from .._frontend.values import as_array, as_axis, definite
from ._arguments import as_flag
from ._joining import concatenate
from ._reshaping import flat_for_reading
from ._sorting import gather, merge_axes, positions_like, reorder_by

type _Differs = Callable[[Int, Int], Number]


def _order_rows(rows: Array) -> tuple[Array, _Differs]:
    """Give the rows' lexicographic order, and a test of two positions in that order."""
    count, length = rows.shape

    def by_column(k: Int, order: Array) -> Array:
        return reorder_by(views.take(rows, 1, length - 1 - k), order)

    order = loop(0, length, positions_like((count,)), by_column)

    def differs(*positions: Int) -> Number:
        i, j = (to_int(order.load([position])) for position in positions)
        return maps.fold(
            (length,),
            lambda column: [rows.load((i, *column)) != rows.load((j, *column))],
            (cast(False, BOOL),),
            lambda left, right: [left[0] | right[0]],
        )[0]

    return order, differs


def _inverse(order: Array, is_first: Callable[[Int], Bit]) -> Array:
    """Give the number of each element's group."""
    groups = scans.scan(order.shape, 0, lambda p: select(is_first(p[0]), 1, 0), np.add, INT64)
    inverse = allocate(order.shape, INT64)
    maps.for_each(order.shape, lambda p: inverse.store([to_int(order.load(p))], groups.load(p) - 1))
    return inverse


def _counts(starts: Array, size: Int) -> Any:
    last = starts.size - 1

    def count(point: Point) -> Number:
        following = starts.load([integers.minimum(point[0] + 1, last)])
        return select(integers.less(point[0], last), following, size) - starts.load(point)

    return maps.generate(starts.shape, count)


@function(np.unique)
def _unique(
    ar: Any,
    return_index: Any = False,
    return_inverse: Any = False,
    return_counts: Any = False,
    axis: Any = None,
    *,
    equal_nan: Any = True,
    sorted: Any = True,
) -> Any:
    a = as_array(definite(ar))
    wants_index = as_flag(return_index, "return_index")
    wants_inverse = as_flag(return_inverse, "return_inverse")
    axis = None if axis is None else as_axis(axis, a.ndim)
    by_rows = axis is not None and a.ndim > 1
    others = [k for k in range(a.ndim) if k != axis]
    size = a.shape[axis] if by_rows else a.size
    if by_rows:
        order, differs = _order_rows(merge_axes(a, others))
    else:
        companions = [positions_like((size,))] if wants_index or wants_inverse else []
        arranged = sorting.sort(flat_for_reading(a), *companions)
        ordered, order = arranged[0], arranged[-1]

        def differs(i: Int, j: Int) -> Number:
            x, y = ordered.load([i]), ordered.load([j])
            return (x != y) & ~(np.isnan(x) & np.isnan(y) & as_flag(equal_nan, "equal_nan"))

    def is_first(i: Int) -> Bit:
        return any_of(integers.equal(i, 0), nonzero(differs(i, integers.maximum(i - 1, 0))))

    starts = scans.positions_where(size, is_first)
    if by_rows:
        chosen = gather(order, starts)

        def element(point: Point) -> Scalar:
            return a.load((*point[:axis], to_int(chosen.load([point[axis]])), *point[axis + 1 :]))

        shape = (*a.shape[:axis], starts.size, *a.shape[axis + 1 :])
        results = [maps.generate(shape, element, (axis, *others))]
    else:
        results = [gather(ordered, starts)]
    if wants_index:
        results.append(gather(order, starts))
    if wants_inverse:
        inverse = _inverse(order, is_first)
        shape = inverse.shape if by_rows else a.shape
        results.append(views.restride(inverse, shape, dense_strides(shape, c_order(len(shape)))))
    if as_flag(return_counts, "return_counts"):
        results.append(_counts(starts, size))
    return tuple(results) if len(results) > 1 else results[0]


def _named_unique(target: Callable[..., Any], **wanted: bool) -> None:
    """Implement one of the array API's functions, which give named tuples."""
    result = type(target(np.zeros(0)))
    function(target)(lambda x, /: result(*_unique(x, equal_nan=False, **wanted)))


_named_unique(np.unique_all, return_index=True, return_inverse=True, return_counts=True)
_named_unique(np.unique_counts, return_counts=True)
_named_unique(np.unique_inverse, return_inverse=True)
function(np.unique_values)(lambda x, /: _unique(x, equal_nan=False))


@function(np.isin)
def _isin(
    element: Any, test_elements: Any, assume_unique: Any = False, invert: Any = False
) -> Array:
    values, members = as_array(definite(element)), as_array(definite(test_elements))
    dtype = promote(values.dtype, members.dtype)
    # No dtype holds both uint64 and a signed one, but only what fits in both can be a member.
    mixes_signs = dtype.kind == "f" and "f" not in (values.dtype.kind, members.dtype.kind)
    if mixes_signs:
        dtype = UINT64 if members.dtype.kind == "u" else INT64
    [ordered] = sorting.sort(flat_for_reading(members))
    inverted = cast(definite(invert), BOOL)

    def is_member(point: Point) -> Number:
        x = cast(values.load(point), dtype)
        position = sorting.search(ordered, x, right=False)
        found = branch(
            integers.less(position, ordered.size),
            lambda: ordered.load([position]) == x,
            lambda: np.False_,
        )
        return (found & (cast(x, INT64) >= 0) if mixes_signs else found) ^ inverted

    result: Array = maps.generate(values.shape, is_member)
    return result


def _distinct(a: Any, assume_unique: Any) -> Any:
    return flat_for_reading(a) if as_flag(assume_unique, "assume_unique") else _unique(a)


function(np.union1d)(lambda ar1, ar2: _unique(concatenate([as_array(ar1), as_array(ar2)], None)))


@function(np.setdiff1d)
def _setdiff1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Array:
    values = _distinct(ar1, assume_unique)
    absent = _isin(values, ar2, invert=True)
    return gather(values, scans.positions_where(values.size, lambda i: nonzero(absent.load([i]))))


def _merged(ar1: Any, ar2: Any, assume_unique: Any) -> tuple[Array, Callable[[Int], Bit]]:
    """Sort two sets together. Give that, and a test of whether a position equals the next."""
    [merged] = sorting.sort(concatenate([_distinct(a, assume_unique) for a in (ar1, ar2)]))

    def is_repeated(i: Int) -> Bit:
        first, second = integers.maximum(i, 0), integers.minimum(i + 1, merged.size - 1)
        equal = nonzero(merged.load([first]) == merged.load([second]))
        return all_of(integers.less(first, second), equal)

    return merged, is_repeated


@function(np.intersect1d)
def _intersect1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Array:
    merged, is_repeated = _merged(ar1, ar2, assume_unique)
    return gather(merged, scans.positions_where(merged.size, is_repeated))


@function(np.setxor1d)
def _setxor1d(ar1: Any, ar2: Any, assume_unique: Any = False) -> Array:
    merged, is_repeated = _merged(ar1, ar2, assume_unique)

    def is_alone(i: Int) -> Bit:
        return negate(any_of(is_repeated(i - 1), is_repeated(i)))

    return gather(merged, scans.positions_where(merged.size, is_alone))
