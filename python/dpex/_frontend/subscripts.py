"""Reads an index by NumPy's rules: what it views, and which of those axes its arrays pick from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from . import integers, maps, selections, views
from .arrays import Array, Point, Shape, order_like
from .broadcasting import broadcast_shapes
from .builder import any_of, settled
from .checks import check, fail
from .history import discardable
from .integers import Int
from .iteration import Range, items_of
from .scalars import INT64, Scalar, cast, dtype_of, is_number, to_int
from .state import Partial
from .values import ArrayProxy, as_array, as_unbounded_index, class_of, definite, is_index

_INVALID = (
    "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and "
    "integer or boolean arrays are valid indices"
)


@dataclass(frozen=True)
class Key:
    """An array of integers or bools in an index, and the first axis that it stands for."""

    array: Array
    axis: int

    @property
    def is_mask(self) -> bool:
        return self.array.dtype.kind == "b"


@dataclass(frozen=True)
class Subscript:
    """An index, applied to an array as far as a view can take it."""

    view: Array  # the axes that keys pick from come first
    keys: tuple[Key, ...]
    place: int  # where the axes of the keys' common shape go in the result
    is_element: bool  # NumPy gives the view's one element
    copies: bool

    @property
    def picked(self) -> int:
        return sum(key.array.ndim if key.is_mask else 1 for key in self.keys)

    @property
    def mask(self) -> Array | None:
        """The one key, if that is a mask."""
        return self.keys[0].array if len(self.keys) == 1 and self.keys[0].is_mask else None

    def placed(self, array: Array, leading: int) -> Array:
        """Move the leading axes of an array to their place in the result."""
        return views.transpose(array, self.arrange(tuple(range(array.ndim)), leading))

    def arrange[T](self, items: tuple[T, ...], leading: int) -> tuple[T, ...]:
        rest = items[leading:]
        return *rest[: self.place], *items[:leading], *rest[self.place :]


def _bound(bound: Any, default: Int | None) -> Int | None:
    """Read a part of a slice. One that is None only at run time selects its default."""
    if isinstance(bound, Partial) and default is not None:
        given = _bound(bound.value, default)
        assert given is not None
        return integers.select(settled(bound.present), given, default)
    if (bound := definite(bound)) is None:
        return None
    if not is_index(bound):
        fail(TypeError, "slice indices must be integers or None or have an __index__ method")
    return as_unbounded_index(bound)


def read_slice(size: Int, part: slice) -> tuple[Int, Int, Int]:
    """Give the first position, the step and the size of a slice."""
    step = _bound(part.step, 1)
    falls = integers.less(1 if step is None else step, 0)
    start = _bound(part.start, integers.select(falls, -1, 0))
    stop = _bound(part.stop, integers.select(falls, -size - 1, size))
    return views.slice_axis(size, start, stop, step)


def as_indices(x: Any) -> Array:
    """Make an array of what stands for indices. A range serves, and an empty list has ints."""
    if isinstance(x := definite(x), Range | range):
        items = items_of(x)
        made: Array = maps.generate((items.count,), lambda point: items.at(point[0]))
        return made
    if isinstance(x, ArrayProxy):
        return x.to_indices()
    array = as_array(x)
    return as_array(x, INT64) if array.size == 0 else array


def _read_part(part: Any) -> Any:
    part = definite(part)
    if part is None or part is Ellipsis or isinstance(part, slice):
        return part
    if isinstance(part, Array) and part.dtype.kind not in "biu":
        fail(IndexError, "arrays used as indices must be of integer (or boolean) type")
    if issubclass(class_of(part), tuple | list | range) or (
        is_number(part) and dtype_of(part).kind == "b"
    ):
        part = as_indices(part)
    if not (is_index(part) or (isinstance(part, Array) and part.dtype.kind in "biu")):
        fail(IndexError, _INVALID)
    return part


def _is_key(part: Any) -> bool:
    return isinstance(part, Array) and (part.ndim > 0 or part.dtype.kind == "b")


def _axes_used(part: Any) -> int:
    if part is None or part is Ellipsis:
        return 0
    return part.ndim if isinstance(part, Array) and part.dtype.kind == "b" else 1


def _check_mask(flags: Array, sizes: Shape, first_axis: int) -> None:
    message = (
        "boolean index did not match indexed array along axis {}; "
        "size of axis is {} but size of corresponding boolean axis is {}"
    )
    for axis, (size, given) in enumerate(zip(sizes, flags.shape, strict=True), first_axis):
        fits = integers.equal(size, given)
        if fits is not True:
            # NumPy lets an empty axis of a mask stand for any.
            check(any_of(fits, integers.equal(given, 0)), IndexError, message, axis, size, given)


def read_index(array: Array, index: Any) -> Subscript:
    parts = [_read_part(part) for part in (index if isinstance(index, tuple) else [index])]
    ellipses, used = sum(part is Ellipsis for part in parts), sum(map(_axes_used, parts))
    if ellipses > 1:
        fail(IndexError, "an index can only have a single ellipsis ('...')")
    if used > array.ndim:
        message = "too many indices for array: array is {}-dimensional, but {} were indexed"
        fail(IndexError, message, array.ndim, used)
    picked: list[views.Axis] = []
    kept: list[views.Axis] = []
    start: list[Int] = []
    keys: list[Key] = []
    advanced: dict[int, int] = {}  # for each integer or key, how many axes are kept before it

    def whole(count: int) -> list[views.Axis]:
        start.extend([0] * count)
        return [(array.shape[a], {a: 1}) for a in range(len(start) - count, len(start))]

    for number, part in enumerate(parts if ellipses else [*parts, Ellipsis]):
        axis = len(start)
        if part is None:
            kept.append((1, {}))
        elif part is Ellipsis:
            kept += whole(array.ndim - used)
        elif isinstance(part, slice):
            first, step, size = read_slice(array.shape[axis], part)
            kept.append((size, {axis: step}))
            start.append(first)
        else:
            advanced[number] = len(kept)
            if not _is_key(part):
                start.append(views.position(as_unbounded_index(part), array.shape[axis], axis))
            elif part.ndim == 0:
                picked.append((1, {}))
                keys.append(Key(views.view(part, [(1, {})]), axis))
            else:
                picked += whole(_axes_used(part))
                keys.append(Key(part, axis))
                if keys[-1].is_mask:
                    _check_mask(part, array.shape[axis : len(start)], axis)
    adjacent = bool(keys) and max(advanced) - min(advanced) + 1 == len(advanced)
    return Subscript(
        views.view(array, picked + kept, start),
        tuple(keys),
        advanced[min(advanced)] if adjacent else 0,
        is_element=not (picked or kept or ellipses),
        copies=any(isinstance(part, Array) for part in parts),
    )


def true_indices(flags: Array) -> tuple[Array, ...]:
    """Give the indices of the true elements of a boolean array, an array for each axis."""
    mask = selections.mask_of(flags)

    def along(axis: int) -> Any:
        return maps.generate((mask.count,), lambda point: mask.point(point[0])[axis])

    with discardable():
        return tuple(map(along, range(flags.ndim)))


def checked(index: Scalar, size: Int, axis: int) -> Int:
    """Turn an element of an index array into a position, or raise IndexError."""
    return views.position(to_int(cast(index, INT64)), size, axis)


class Picks:
    """The keys of a subscript, as arrays of integers that are broadcast together."""

    def __init__(self, subscript: Subscript) -> None:
        self._sizes = subscript.view.shape
        self._keys = [
            Key(array, key.axis + offset)
            for key in subscript.keys
            for offset, array in enumerate(true_indices(key.array) if key.is_mask else [key.array])
        ]
        arrays = [key.array for key in self._keys]
        shapes, subject = (array.shape for array in arrays), "shape mismatch: indexing arrays"
        self.shape = broadcast_shapes(*shapes, exception=IndexError, subject=subject)
        self.order = order_like(len(self.shape), *arrays)

    def at(self, point: Point) -> Point:
        """Give the checked positions for a point of the common shape."""
        return tuple(
            checked(maps.element_at(key.array, self.shape, point), size, key.axis)
            for key, size in zip(self._keys, self._sizes, strict=False)
        )

    def stored(self) -> tuple[Array, ...]:
        """Check all positions now, and keep them, in row-major order."""
        positions: tuple[Array, ...] = maps.generate(self.shape, self.at)
        return positions
