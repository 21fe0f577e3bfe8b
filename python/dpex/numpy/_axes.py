"""Views that move, add, drop, reverse or stretch axes."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._frontend import integers, views
from .._frontend.arrays import Array, Shape, c_order
from .._frontend.broadcasting import broadcast_shapes, require_broadcast
from .._frontend.builder import all_of
from .._frontend.checks import check, errors_at_run_time, fail, refuse, refuse_unless
from .._frontend.scalars import is_number, python_type
from .._frontend.table import attribute, function, method
from .._frontend.values import (
    as_array,
    as_axes,
    as_axis,
    as_index,
    as_indices,
    as_shape,
    as_shape_of_view,
    static,
)


@function(np.transpose)
def _transpose(a: Any, axes: Any = None) -> Array:
    a = as_array(a)
    order = as_axes(axes, a.ndim)
    if len(order) != a.ndim:
        fail(ValueError, "axes don't match array")
    return views.transpose(a, order[::-1] if axes is None else order)


@attribute("T")
@method("transpose")
def _transpose_method(a: Any, *axes: Any) -> Any:
    if not isinstance(a, Array):
        return a
    return _transpose(a, axes[0] if len(axes) == 1 else axes or None)


@function(np.swapaxes)
@method("swapaxes")
def _swapaxes(a: Any, axis1: Any, axis2: Any) -> Array:
    a = as_array(a)
    first, second = as_axis(axis1, a.ndim), as_axis(axis2, a.ndim)
    return views.transpose(a, [{first: second, second: first}.get(k, k) for k in range(a.ndim)])


@function(np.matrix_transpose, np.linalg.matrix_transpose)
@attribute("mT")
def _matrix_transpose(x: Any, /) -> Array:
    x = as_array(x)
    check(x.ndim >= 2, ValueError, "matrix transpose with ndim < 2 is undefined")
    return _swapaxes(x, -1, -2)


@function(np.moveaxis)
def moveaxis(a: Any, source: Any, destination: Any) -> Array:
    a = as_array(a)
    moved, places = as_axes(source, a.ndim), as_axes(destination, a.ndim)
    message = "`source` and `destination` arguments must have the same number of elements"
    check(len(moved) == len(places), ValueError, message)
    arrivals = dict(zip(places, moved, strict=True))
    others = (k for k in range(a.ndim) if k not in moved)
    return views.transpose(a, [arrivals[k] if k in places else next(others) for k in range(a.ndim)])


@function(np.rollaxis)
def _rollaxis(a: Any, axis: Any, start: Any = 0) -> Array:
    a, start = as_array(a), static(start, "`start`")
    axis, before = as_axis(axis, a.ndim), start if start == a.ndim else as_axis(start, a.ndim)
    return moveaxis(a, axis, before - (axis < before))


@function(np.squeeze)
@method("squeeze")
def _squeeze(a: Any, axis: Any = None) -> Any:
    if is_number(a) and not python_type(a):
        return a
    array = as_array(a)
    if axis is None:
        dropped = tuple(k for k, size in enumerate(array.shape) if size == 1)
        refuse_unless(
            all_of(*(integers.unequal(size, 1) for size in array.shape if size != 1)),
            "the rank that `squeeze` gives here depends on a size that is 1 only at run time",
            "Name the axes to drop.",
        )
    else:
        dropped = as_axes(axis, array.ndim)
    message = "cannot select an axis to squeeze out which has size not equal to one"
    check(all_of(*(integers.equal(array.shape[k], 1) for k in dropped)), ValueError, message)
    kept = [k for k in range(array.ndim) if k not in dropped]
    return views.transpose(array, kept) if dropped else array


@function(np.expand_dims)
def expand_dims(a: Any, axis: Any) -> Array:
    a = as_array(a)
    added = tuple(axis) if isinstance(axis, tuple | list) else (axis,)
    rank = a.ndim + len(added)
    added = as_axes(added, rank)
    old = iter(views.axes_of(a))
    return views.view(a, [(1, {}) if k in added else next(old) for k in range(rank)])


def along_axis(line: Array, axis: int, rank: int) -> Array:
    """Lay a vector along one of several axes."""
    return expand_dims(line, tuple(k for k in range(rank) if k != axis))


def with_rank(a: Any, rank: int) -> Array:
    """Put new axes in front, until there are at least ``rank``."""
    array = as_array(a)
    return expand_dims(array, c_order(rank)[: rank - array.ndim]) if array.ndim < rank else array


def with_depth(a: Any) -> Array:
    array = with_rank(a, 2)
    return expand_dims(array, 2) if array.ndim == 2 else array


def _for_each_argument(target: Callable[..., Any], convert: Callable[[Any], Array]) -> None:
    @function(target)
    def implementation(*arys: Any) -> Any:
        return convert(arys[0]) if len(arys) == 1 else tuple(map(convert, arys))


_for_each_argument(np.atleast_1d, lambda a: with_rank(a, 1))
_for_each_argument(np.atleast_2d, lambda a: with_rank(a, 2))
_for_each_argument(np.atleast_3d, with_depth)


@function(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    m = as_array(m)
    flipped = views.view(m, views.axes_of(m))
    for k in as_axes(axis, m.ndim):
        flipped = views.narrow(flipped, k, m.shape[k] - 1, m.shape[k], -1)
    return flipped if m.ndim else m.load(())


def _flip_fixed_axis(target: Callable[..., Any], axis: int) -> None:
    @function(target)
    def implementation(m: Any) -> Any:
        m = as_array(m)
        check(m.ndim > axis, ValueError, "Input must be >= {}-d.", axis + 1)
        return _flip(m, axis)


_flip_fixed_axis(np.flipud, 0)
_flip_fixed_axis(np.fliplr, 1)


@function(np.rot90)
def _rot90(m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    m, plane = as_array(m), static(axes, "`axes`")
    check(len(plane) == 2, ValueError, "len(axes) must be 2.")
    first, second = as_axes(plane, m.ndim)
    turns = static(as_index(k) % 4, "`k`")
    flipped = _flip(m, [(), (second,), (first, second), (first,)][turns])
    return _swapaxes(flipped, first, second) if turns % 2 else flipped


def _stretched(a: Array, shape: Shape) -> Array:
    """View an array, read-only, with a shape that it is known to broadcast to."""
    extra = len(shape) - a.ndim
    axes: list[views.Axis] = [(size, {}) for size in shape[:extra]]
    for k, (size, extent) in enumerate(zip(a.shape, shape[extra:], strict=True)):
        step = 1 if size == extent else integers.select(integers.equal(size, 1), 0, 1)
        axes.append((extent, {k: step}))
    return dataclasses.replace(views.view(a, axes), writable=False)


@function(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Array:
    array, sizes = as_array(array), as_shape_of_view(shape)
    message = "input operand has more dimensions than allowed by the axis remapping"
    check(array.ndim <= len(sizes), ValueError, message)
    message = "operands could not be broadcast together: shape {} and requested shape {}"
    require_broadcast(array.shape, sizes, message, array.shape, sizes)
    return _stretched(array, sizes)


@function(np.broadcast_arrays)
def broadcast_arrays(*args: Any) -> tuple[Array, ...]:
    arrays = [as_array(x) for x in args]
    shape = broadcast_shapes(*(a.shape for a in arrays))

    def stretch(a: Array) -> Array:
        unchanged = all_of(a.ndim == len(shape), *map(integers.equal, a.shape, shape))
        if unchanged is True:
            return a
        return dataclasses.replace(_stretched(a, shape), writable=all_of(unchanged, a.writable))

    return tuple(map(stretch, arrays))


function(np.broadcast_shapes)(lambda *args: broadcast_shapes(*map(as_shape, args)))


def repeatable_axes(axis: Any, rank: int) -> Sequence[int]:
    axis = static(axis, "an axis")
    with errors_at_run_time():
        return np.lib.array_utils.normalize_axis_tuple(axis, rank, allow_duplicate=True)


@function(np.lib.stride_tricks.sliding_window_view)
def _sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, writeable: Any = False
) -> Array:
    if static(writeable, "`writeable`"):
        refuse("writeable windows are not supported, for they overlap", "Write to the array.")
    x, widths = as_array(x), as_indices(window_shape)
    along = range(x.ndim) if axis is None else repeatable_axes(axis, x.ndim)
    message = "got {} window_shape elements for {} axes"
    check(len(widths) == len(along), ValueError, message, len(widths), len(along))
    axes = views.axes_of(x)
    for k, width in zip(along, widths, strict=True):
        message = "`window_shape` cannot contain negative values"
        check(integers.at_most(0, width), ValueError, message)
        message = "window shape cannot be larger than input array shape"
        check(integers.at_most(width, axes[k][0]), ValueError, message)
        axes[k] = integers.maximum(axes[k][0] - width + 1, 0), {k: 1}
        axes.append((integers.maximum(width, 0), {k: 1}))
    return dataclasses.replace(views.view(x, axes), writable=False)
