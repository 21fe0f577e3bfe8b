"""Arrays and shapes as one run of positions, in row-major order."""

import operator
from typing import Any

import numpy as np

from .._frontend import integers, views
from .._frontend.arrays import Array, Point, c_order
from .._frontend.checks import check, refuse
from .._frontend.control import branch
from .._frontend.iteration import ItemIterator, Items
from .._frontend.maps import assign, copy, for_each, generate
from .._frontend.scalars import INT64, cast, is_number
from .._frontend.scans import known_index, unravel
from .._frontend.table import attribute, function, functions, setter
from .._frontend.values import (
    ArrayProxy,
    as_array,
    as_element,
    as_index,
    as_shape_of_view,
    definite,
    is_index,
)
from ._reshaping import flat_for_reading, ravel


@function(np.ndindex)
def _ndindex(*shape: Any) -> ItemIterator:
    sizes = as_shape_of_view(shape[0] if len(shape) == 1 else shape)
    return ItemIterator(Items(integers.product(sizes), lambda k: unravel(k, sizes)))


@function(np.ndenumerate)
def _ndenumerate(arr: Any) -> ItemIterator:
    a = as_array(arr)
    return ItemIterator(Items(a.size, lambda k: (unravel(k, a.shape), a.load(unravel(k, a.shape)))))


def _without_division(a: Array) -> Array:
    """Merge the axes of a dense array, so that a position is its index."""
    return views.restride(a, (a.size,), (1,)) if a.ndim != 1 and a.is_dense(c_order(a.ndim)) else a


class _Flat(ItemIterator, ArrayProxy):
    """What ``a.flat`` gives."""

    python_class = np.flatiter

    def __init__(self, a: Any) -> None:
        array = self._array = _without_division(as_array(a))
        super().__init__(Items(array.size, lambda k: array.load(unravel(k, array.shape))))

    def contents(self) -> Array:
        return ravel(self._array)

    def _point(self, index: Any) -> Point:
        return unravel(views.position(as_index(index), self._array.size, 0), self._array.shape)

    def _positions(self, index: Any) -> Array:
        if is_number(index) or index is None:
            refuse("`flat` takes an integer, a slice, or an array of integers or bools")
        everything = generate((self._array.size,), lambda point: cast(point[0], INT64))
        return as_array(functions[operator.getitem].call([everything, index], {}))

    def get_item(self, index: Any) -> Any:
        a = self._array
        if is_index(index := definite(index)) and not isinstance(index, bool):
            return a.load(self._point(index))
        at = self._positions(index)
        return generate(
            at.shape, lambda point: a.load(unravel(known_index(at.load(point)), a.shape))
        )

    def set_item(self, index: Any, value: Any) -> None:
        a, value = self._array, definite(value)
        a.require_writable("underlying array")
        if is_number(value):
            value = as_element(value, a.dtype)
        if is_index(index := definite(index)) and not isinstance(index, bool):
            item = value if is_number(value) else as_array(value, a.dtype)
            if isinstance(item, Array):
                check(item.ndim == 0, ValueError, "Error setting single item of array.")
                item = cast(item.load(()), a.dtype)
            a.store(self._point(index), item)
            return
        at = flat_for_reading(self._positions(index))
        items = copy(flat_for_reading(as_array(value, a.dtype)), a.dtype)
        branch(
            integers.unequal(items.size, 0),
            lambda: _scatter(a, at, items, distinct=isinstance(index, slice) or index is ...),
        )


def _scatter(a: Array, positions: Array, items: Array, *, distinct: bool) -> None:
    """Store items, over and over, at positions that are in range."""

    def point(k: Point) -> Point:
        return unravel(known_index(positions.load(k)), a.shape)

    def item(k: Point) -> Any:
        return items.load([k[0] % items.size])

    if distinct:
        for_each(positions.shape, lambda k: a.store(point(k), item(k)))
    else:
        indices = generate(positions.shape, lambda k: tuple(cast(i, INT64) for i in point(k)))
        functions[operator.setitem].call([a, indices, generate(positions.shape, item)], {})


attribute("flat")(_Flat)


@setter("flat")
def _set_flat(a: Array, value: Any) -> None:
    if is_number(value):
        assign(a, as_element(value, a.dtype))
    else:
        _Flat(a).set_item(slice(None), value)
