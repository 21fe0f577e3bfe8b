"""Views of arrays. None of these touches memory."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from . import integers
from .arrays import Array, Order, Point, Root, Shape, c_order, order_like
from .builder import active, all_of, emit, recall, remember
from .checks import check
from .integers import Int, less, maximum, minimum, select, values_of
from .ir import INDEX
from .scalars import DType

type Axis = tuple[Int, dict[int, Int]]
"""An axis of a view: its size, and how far one step along it moves on each of the base's axes."""


def view(array: Array, axes: Sequence[Axis], start: Sequence[Int] | None = None) -> Array:
    """Make any affine view that stays in range. ``start`` is the base's point for its origin.

    A transpose is ``[(n, {1: 1}), (m, {0: 1})]``, a diagonal ``[(n, {0: 1, 1: 1})]``, and a new or
    broadcast axis ``(n, {})``.
    """
    directions = dataclasses.replace(array, origin=(0,) * len(array.origin))
    steps = (
        directions.locate([moves.get(axis, 0) for axis in range(array.ndim)]) for _, moves in axes
    )
    origin = array.origin if start is None else array.locate(start)
    return Array(array.root, tuple(size for size, _ in axes), origin, tuple(steps), array.writable)


def axes_of(array: Array) -> list[Axis]:
    return [(size, {axis: 1}) for axis, size in enumerate(array.shape)]


def transpose(array: Array, axes: Sequence[int]) -> Array:
    """Permute the axes. An axis that is left out stays at index 0."""
    return view(array, [(array.shape[axis], {axis: 1}) for axis in axes])


def restride(
    array: Array,
    shape: Shape,
    strides: Sequence[Int],
    *,
    order: Order | None = None,
    dtype: DType | None = None,
    shift: Int = 0,
    guessed: bool | None = None,
) -> Array:
    """Make a new root, ``shift`` bytes from the first element. The strides count its elements.

    This is for reshapes. Prefer `view`: fusion compares only the indices of one root.
    """
    root = Root(
        array.dtype if dtype is None else dtype,
        array.root.buffer,
        array.offset + shift,
        tuple(shape),
        tuple(strides),
        c_order(len(shape)) if order is None else order,
        array.root.guessed if guessed is None else guessed,
    )
    return Array.of(root, array.writable)


def as_root(array: Array) -> Array:
    return restride(array, array.shape, array.strides, order=order_like(array.ndim, array))


def position(index: Int, size: Int, axis: int) -> Int:
    """Turn a Python index into a position on an axis, or raise IndexError at run time."""
    message = "index {} is out of bounds for axis {} with size {}"
    if isinstance(index, int) and (isinstance(size, int) or not integers.fits(index)):
        inside = isinstance(size, int) and -size <= index < size
        check(inside, IndexError, message, index, axis, size)
        return index % size
    checked = active().boundscheck
    if active().item is not None:
        if checked:
            within = all_of(integers.at_most(-size, index), less(index, size))
            check(within, IndexError, message, index, axis, size)
        if isinstance(negative := less(index, 0), bool):
            return index + size if negative else index
        checked = False
    key = "position", index, size, checked
    found: Int | None = recall(key)
    if found is None:
        text = f" axis {axis}" + ("" if checked else " {unchecked}")
        [value] = emit("array.index", values_of([index, size]), text, types=[INDEX])
        negative = less(index, 0)
        if isinstance(negative, bool):
            # The op stays as the check. The plain sum lets accesses be compared.
            found = index + size if negative else index
        else:
            found = integers.wrap(value, 0)
        remember(key, found)
    return found


def slice_axis(
    size: Int, start: Int | None, stop: Int | None, step: Int | None
) -> tuple[Int, Int, Int]:
    """Give the first position, the step and the size of a slice.

    Each bound is clamped on one side only. On the other the slice is empty wherever it starts, and
    leaving that out keeps the starts of ``a[1:]`` and ``a[2:]`` a constant apart. But if a bound
    may be any int, the length could then overflow.
    """
    given = [bound for bound in (start, stop) if bound is not None and bound != 0]
    unbounded = len(given) == 2 and None in map(integers.lower_bound, given)
    step = 1 if step is None else _within_reach(step)
    check(integers.unequal(step, 0), ValueError, "slice step cannot be zero")

    def lower(bound: Int, least: int) -> Int:
        bound = _within_reach(bound)
        return select(less(bound, 0), maximum(bound + size, least), bound)

    def upper(bound: Int, most: Int) -> Int:
        bound = _within_reach(bound)
        from_end = maximum(bound + size, -1) if unbounded else bound + size
        return select(less(bound, 0), from_end, minimum(bound, most))

    rising_first = 0 if start is None else lower(start, 0)
    rising_end = size if stop is None else upper(stop, size)
    falling_first = size - 1 if start is None else upper(start, size - 1)
    falling_end = -1 if stop is None else lower(stop, -1)
    falls = less(step, 0)
    distance = select(falls, falling_first - falling_end, rising_end - rising_first)
    count = integers.count_steps(distance, select(falls, -maximum(step, -(2**61)), step))
    return select(falls, falling_first, rising_first), step, count


def _within_reach(bound: Int) -> Int:
    """Keep a constant such as ``sys.maxsize`` from overflowing in sums."""
    return max(-(2**61), min(bound, 2**61)) if isinstance(bound, int) else bound


def narrow(array: Array, axis: int, first: Int, size: Int, step: Int = 1) -> Array:
    """Keep ``size`` positions of one axis, which are known to be in range."""
    axes = axes_of(array)
    axes[axis] = size, {axis: step}
    return view(array, axes, _along(array, axis, first))


def take(array: Array, axis: int, at: Int) -> Array:
    """Drop an axis, at a position that is known to be in range."""
    axes: list[Axis] = [(n, {a: 1}) for a, n in enumerate(array.shape) if a != axis]
    return view(array, axes, _along(array, axis, at))


def _along(array: Array, axis: int, distance: Int) -> Point:
    return tuple(distance if a == axis else 0 for a in range(array.ndim))
