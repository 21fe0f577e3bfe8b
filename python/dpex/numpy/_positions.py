"""Functions that make arrays of indices."""

from typing import Any

import numpy as np

from .._frontend import integers, maps, selections, views
from .._frontend.arrays import Array, Point, Shape, allocate
from .._frontend.builder import Bit, all_of
from .._frontend.checks import check, fail
from .._frontend.integers import Int
from .._frontend.iteration import items_of
from .._frontend.scalars import INT64, Scalar, boolean, cast, to_int
from .._frontend.scans import unravel
from .._frontend.subscripts import as_indices, true_indices
from .._frontend.table import function, method
from .._frontend.values import as_array, as_index, as_order, as_shape
from ._reshaping import flat_for_reading
from ._taking import as_flags, as_mode, confined


@function(np.nonzero)
@method("nonzero")
def _nonzero(a: Any) -> tuple[Array, ...]:
    flags = as_flags(a)
    if flags.ndim == 0:
        message = "Calling nonzero on 0d arrays is not allowed. "
        fail(ValueError, message + "Use np.atleast_1d(scalar).nonzero() instead.")
    return true_indices(flags)


@function(np.flatnonzero)
def _flatnonzero(a: Any) -> Array:
    return maps.copy(selections.mask_of(flat_for_reading(as_flags(a))).positions)


@function(np.argwhere)
def _argwhere(a: Any) -> Array:
    flags = as_flags(a)
    mask = selections.mask_of(flags if flags.ndim else flat_for_reading(flags))
    result = allocate((mask.count, flags.ndim), INT64, (1, 0))

    def store(point: Point) -> None:
        for axis, index in enumerate(mask.point(point[0])[: flags.ndim]):
            result.store((point[0], axis), cast(index, INT64))

    maps.for_each((mask.count,), store)
    return result


@function(np.ix_)
def _ix(*args: Any) -> tuple[Array, ...]:
    def cross(axis: int) -> Array:
        indices = as_indices(args[axis])
        if indices.ndim != 1:
            fail(ValueError, "Cross index must be 1 dimensional")
        if indices.dtype.kind == "b":
            [indices] = true_indices(indices)
        axes: list[views.Axis] = [(1, {})] * len(args)
        axes[axis] = indices.size, {0: 1}
        return views.view(indices, axes)

    return tuple(map(cross, range(len(args))))


def _triangle(name: str, *, upper: bool) -> None:
    @function(getattr(np, f"{name}_indices"))
    def indices(n: Any, k: Any = 0, m: Any = None) -> tuple[Array, ...]:
        shape = tuple(integers.maximum(as_index(size), 0) for size in (n, n if m is None else m))
        offset = as_index(k)

        def within(point: Point) -> Any:
            diagonal = point[1] - point[0]
            return boolean(integers.at_most(*((offset, diagonal) if upper else (diagonal, offset))))

        return true_indices(maps.generate(shape, within))

    @function(getattr(np, f"{name}_indices_from"))
    def indices_from(arr: Any, k: Any = 0) -> tuple[Array, ...]:
        if not isinstance(arr, Array) or arr.ndim != 2:
            fail(ValueError, "input array must be 2-d")
        return indices(arr.shape[0], k, arr.shape[1])


_triangle("triu", upper=True)
_triangle("tril", upper=False)


def _as_coordinates(x: Any) -> Array:
    array = as_array(x) if isinstance(x, tuple | list) else as_indices(x)
    if array.dtype.kind not in "biu":
        fail(TypeError, "only int indices permitted")
    return array


def _as_dimensions(dims: Any) -> Shape:
    """No array has this shape, so NumPy's own limit holds."""
    sizes = as_shape(dims, too_big=None)
    total: Int = 1
    for size in sizes:
        fits = integers.at_most(size, (2**63 - 1) // integers.maximum(total, 1))
        check(fits, ValueError, "the size that these dimensions give is too large")
        total = total * size
    return sizes


def _within(index: Int, size: Int) -> Bit:
    return all_of(integers.at_most(0, index), integers.less(index, size))


@function(np.unravel_index)
def _unravel_index(indices: Any, shape: Any, order: Any = "C") -> Any:
    keys, sizes = _as_coordinates(indices), _as_dimensions(shape)
    axes, total = as_order(order, len(sizes)), integers.product(sizes)
    if not sizes and keys.ndim:
        fail(ValueError, "multiple indices are not supported for 0d arrays")

    def element(point: Point) -> tuple[Scalar, ...]:
        position = to_int(cast(keys.load(point), INT64))
        message = "index {} is out of bounds for array with size {}"
        check(_within(position, total), ValueError, message, position, total)
        found = unravel(integers.maximum(position, 0), tuple(sizes[axis] for axis in axes))
        return tuple(cast(found[axes.index(axis)], INT64) for axis in range(len(sizes)))

    return maps.generate(keys.shape, element) if keys.ndim else element(())


@function(np.ravel_multi_index)
def _ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: Any = "C") -> Any:
    sizes = _as_dimensions(dims)
    rank, items = len(sizes), items_of(multi_index)
    message = "parameter multi_index must be a sequence of length {}"
    check(integers.equal(items.count, rank), ValueError, message, rank)
    keys = [_as_coordinates(items.at(axis)) for axis in range(rank)]
    modes = [as_mode(m) for m in (mode if isinstance(mode, tuple | list) else [mode] * rank)]
    if len(modes) != rank:
        fail(ValueError, "list of clipmodes has wrong length ({} instead of {})", len(modes), rank)

    def element(*indices: Scalar) -> Scalar:
        position: Int = 0
        for axis in as_order(order, rank):
            size, index = sizes[axis], to_int(cast(indices[axis], INT64))
            if modes[axis] != "raise":
                index = confined(indices[axis], size, modes[axis])
            check(_within(index, size), ValueError, "invalid entry in coordinates array")
            position = position * size + index
        return cast(position, INT64)

    return maps.elementwise(element, *keys)
