"""Diagonals and triangles."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, views
from .._frontend.arrays import Array, Point, c_order
from .._frontend.builder import Bit, all_of
from .._frontend.checks import check, fail
from .._frontend.control import branch
from .._frontend.integers import Int, maximum, minimum
from .._frontend.maps import generate
from .._frontend.operators import set_item
from .._frontend.scalars import INT64, boolean, cast, default_float, select
from .._frontend.table import attributes, function, method
from .._frontend.values import as_array, as_axis, as_dtype, as_index, as_order, as_shape, static
from ._axes import broadcast_to
from ._reshaping import flat_for_reading

type Relation = Callable[[Int, Int], Bit]


def _indicator(relation: Relation, shape: Any, k: Any, dtype: Any, order: Any = "C") -> Any:
    """Make ones where the number of an element's diagonal has a relation to ``k``."""
    offset, target = as_index(k), as_dtype(dtype, default_float())

    def element(point: Point) -> Any:
        return cast(boolean(relation(point[1] - point[0], offset)), target)

    return generate(as_shape(shape), element, as_order(order, 2))


@function(np.eye)
def _eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = None, order: Any = "C") -> Any:  # noqa: N803
    return _indicator(integers.equal, (N, N if M is None else M), k, dtype, order)


function(np.identity)(lambda n, dtype=None: _eye(n, dtype=dtype))


@function(np.tri)
def _tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = None) -> Any:  # noqa: N803
    shape = tuple(maximum(as_index(size), 0) for size in (N, N if M is None else M))
    return _indicator(integers.at_most, shape, k, dtype)


def _triangle(keep: Any, relation: Relation) -> None:
    @function(keep)
    def triangle(m: Any, k: Any = 0) -> Any:
        a, offset = as_array(m), as_index(k)
        check(a.ndim > 0, TypeError, "a triangle needs an array with at least one axis")
        a = broadcast_to(a, a.shape * 2) if a.ndim == 1 else a

        def element(point: Point) -> Any:
            return select(relation(point[-1] - point[-2], offset), a.load(point), cast(0, a.dtype))

        return generate(a.shape, element)


_triangle(np.tril, integers.at_most)
_triangle(np.triu, lambda diagonal, k: integers.at_most(k, diagonal))


@function(np.diagonal)
@method("diagonal")
def _diagonal(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Array:
    a, offset = as_array(a), as_index(offset)
    check(a.ndim >= 2, ValueError, "diag requires an array of at least two dimensions")
    down, across = as_axis(axis1, a.ndim), as_axis(axis2, a.ndim)
    check(down != across, ValueError, "axis1 and axis2 cannot be the same")
    start = {down: maximum(-offset, 0), across: maximum(offset, 0)}
    size = maximum(minimum(*(a.shape[k] - first for k, first in start.items())), 0)
    axes = [axis for k, axis in enumerate(views.axes_of(a)) if k not in start]
    origin = [start.get(k, 0) for k in range(a.ndim)]
    view = views.view(a, [*axes, (size, {down: 1, across: 1})], origin)
    return dataclasses.replace(view, writable=False)


function(np.linalg.diagonal)(lambda x, /, *, offset=0: _diagonal(x, offset, -2, -1))


@function(np.diag)
def _diag(v: Any, k: Any = 0) -> Any:
    v, offset = as_array(v), as_index(k)
    if v.ndim == 2:
        return _diagonal(v, offset)
    check(v.ndim == 1, ValueError, "Input must be 1- or 2-d.")
    size = v.shape[0] + maximum(maximum(offset, -offset), 0)

    def element(point: Point) -> Any:
        on_it = integers.equal(point[1] - point[0], offset)
        return branch(on_it, lambda: v.load([minimum(*point)]), lambda: cast(0, v.dtype))

    return generate((size, size), element)


function(np.diagflat)(lambda v, k=0: _diag(flat_for_reading(v), k))


@function(np.fill_diagonal)
def _fill_diagonal(a: Any, val: Any) -> None:
    if not isinstance(a, Array) or a.ndim < 2:
        fail(ValueError, "array must be at least 2-d")
    if a.ndim > 2:
        cubic = all_of(*(integers.equal(size, a.shape[0]) for size in a.shape))
        check(cubic, ValueError, "All dimensions of input must be of equal length")
    line = views.view(a, [(minimum(*a.shape[:2]), dict.fromkeys(range(a.ndim), 1))])
    set_item(attributes["flat"](line), slice(None), val)


@function(np.diag_indices)
def _diag_indices(n: Any, ndim: Any = 2) -> Any:
    positions = generate((maximum(as_index(n), 0),), lambda point: cast(point[0], INT64))
    return tuple(positions for _ in c_order(static(as_index(ndim), "`ndim`")))


@function(np.diag_indices_from)
def _diag_indices_from(arr: Any) -> Any:
    a = as_array(arr)
    check(a.ndim >= 2, ValueError, "input array must be at least 2-d")
    cubic = all_of(*(integers.equal(size, a.shape[0]) for size in a.shape))
    check(cubic, ValueError, "All dimensions of input must be of equal length")
    return _diag_indices(a.shape[0], a.ndim)
