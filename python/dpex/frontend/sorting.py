"""A stable merge sort and a binary search, made of maps and loops. NaN comes last."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import integers
from .arrays import Array, Point, allocate, c_order
from .builder import Bit, all_of, any_of, negate
from .control import loop, loop_while
from .integers import Int, less, maximum, minimum
from .maps import copy, for_each
from .scalars import INT64, Number, Scalar, cast, nonzero, select, to_int

# Counting ranks is quadratic but runs in vectors, so up to this length it beats merging.
_RUN = 32
# One iteration of a merge writes this many elements, which pays for its binary search.
_PIECE = 1024


def precedes(x: Scalar, y: Scalar) -> Number:
    """Whether ``x`` sorts before ``y``, which has the same dtype."""
    if x.dtype.kind == "f":
        return ~(x >= y) & (x == x)
    if x.dtype.kind != "c":
        return x < y
    # NumPy's order is R + Rj, R + NaNj, NaN + Rj, NaN + NaNj.
    x_class, y_class = (2 * cast(np.isnan(z.real), INT64) + np.isnan(z.imag) for z in (x, y))
    by_parts = precedes(x.real, y.real) | ~precedes(y.real, x.real) & precedes(x.imag, y.imag)
    return select(x_class == y_class, by_parts, x_class < y_class)


def count_leading(size: Int, holds: Callable[[Int], Number | Bit]) -> Int:
    """Count the positions below ``size`` where a test holds, given that those come first.

    The number of steps depends on the size alone, and no step branches.
    """

    def step(state: tuple[Int, Int]) -> tuple[Int, Int]:
        known, unknown = state
        half = integers.operate("shrsi", unknown, 1)
        return integers.select(nonzero(holds(known + half)), known + unknown - half, known), half

    count: Int = loop_while((0, size), lambda state: less(0, state[1]), step)[0]
    return count


def search(ordered: Array, x: Scalar, *, right: bool) -> Int:
    """Give where ``x`` belongs in a sorted vector, whose elements are cast to its dtype."""

    def comes_first(position: Int) -> Number:
        element = cast(ordered.load([position]), x.dtype)
        return ~precedes(x, element) if right else precedes(element, x)

    return count_leading(ordered.shape[0], comes_first)


def sort(keys: Array, *companions: Array) -> tuple[Array, ...]:
    """Sort a copy of ``keys`` along the last axis, and move copies of its companions alike."""
    spare = tuple(copy(x, order=c_order(keys.ndim)) for x in (keys, *companions))
    runs = tuple(allocate(keys.shape, x.dtype) for x in spare)
    _sort_runs(spare, runs)

    def merge_pass(state: Any) -> Any:
        width, sources, targets = state
        _merge_runs(sources, targets, width, keys.shape)
        return 2 * width, targets, sources

    result: tuple[Array, ...]
    _, result, _ = loop_while((_RUN, runs, spare), lambda s: less(s[0], keys.shape[-1]), merge_pass)
    return result


def _sort_runs(sources: Sequence[Array], targets: Sequence[Array]) -> None:
    """Put each element at its rank in its run."""
    keys = sources[0]
    *rows, size = keys.shape

    def sort_run(point: Point) -> None:
        row, start = point[:-1], point[-1] * _RUN
        length = maximum(minimum(size - start, _RUN), 0)

        def place(offset: Point) -> None:
            own = (*row, start + offset[0])
            x = keys.load(own)

            def count(other: Int, rank: Number) -> Number:
                y = keys.load((*row, start + other))
                ahead = select(less(other, offset[0]), ~precedes(x, y), precedes(y, x))
                return rank + ahead

            rank = to_int(loop(0, length, cast(0, INT64), count))
            for source, target in zip(sources, targets, strict=True):
                target.store((*row, start + rank), source.load(own))

        for_each((length,), place)

    for_each((*rows, integers.count_steps(size, _RUN)), sort_run)


def _merge_runs(
    sources: Sequence[Array], targets: Sequence[Array], width: Int, shape: Sequence[Int]
) -> None:
    """Merge neighbouring sorted runs of ``width`` elements, a piece of the output at a time."""
    *rows, size = shape
    width = maximum(width, 1)
    piece = minimum(2 * width, _PIECE)

    def merge_piece(point: Point) -> None:
        row, start = point[:-1], point[-1] * piece
        first = start - start % (2 * width)
        middle, end = minimum(first + width, size), minimum(first + 2 * width, size)

        def key(position: Int) -> Scalar:
            return sources[0].load((*row, position))

        # The two runs' cursors at an output position always add up to it plus `middle`.
        lowest, highest = maximum(first, start + middle - end), minimum(start, middle)
        left = lowest + count_leading(
            highest - lowest,
            lambda k: ~precedes(key(start + middle - 1 - lowest - k), key(lowest + k)),
        )

        def step(position: Int, left: Int) -> Int:
            right = position + middle - left
            x, y = key(minimum(left, end - 1)), key(minimum(right, end - 1))
            right_wins = all_of(less(right, end), nonzero(precedes(y, x)))
            from_left = negate(any_of(integers.at_most(middle, left), right_wins))
            targets[0].store((*row, position), select(from_left, x, y))
            origin = (*row, integers.select(from_left, left, right))
            for source, target in zip(sources[1:], targets[1:], strict=True):
                target.store((*row, position), source.load(origin))
            return left + to_int(select(from_left, np.int64(1), np.int64(0)))

        loop(start, minimum(start + piece, size), left, step)

    for_each((*rows, integers.count_steps(size, piece)), merge_piece)
