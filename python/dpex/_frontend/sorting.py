"""A stable merge sort and a binary search, made of maps and loops. NaN comes last."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import integers
from .arrays import Array, Point, allocate, c_order
from .builder import Bit, active, all_of, any_of, negate
from .control import branch, loop, loop_while
from .groups import allocate_local, for_each_group, has_groups, local_capacity
from .integers import Int, less, maximum, minimum
from .maps import copy, for_each
from .scalars import INT32, INT64, DType, Number, Scalar, cast, nonzero, select, to_int

# Counting ranks is quadratic but runs in vectors, so up to this length it beats merging.
_RUN = 32
# One iteration of a merge writes this many elements, which pays for its binary search.
_PIECE = 4096
# Each step of a merge waits for the one before, so this many parts of a piece take turns.
_STRANDS = 3
# A work-group sorts or merges this many elements for each of its items.
_ELEMENTS_PER_ITEM = 4

type Key = Callable[[Int], Scalar]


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
    given = keys, *companions
    runs = tuple(allocate(keys.shape, x.dtype) for x in given)
    if has_groups():
        spare = tuple(allocate(keys.shape, x.dtype) for x in given)
        first_width, merge = _tile_length(keys.dtype), _merge_tiles
        short = integers.at_most(keys.shape[-1], _RUN)
        branch(short, lambda: _sort_runs(given, runs), lambda: _sort_tiles(given, runs))
    else:
        spare = tuple(copy(x, order=c_order(keys.ndim)) for x in given)
        first_width, merge = _RUN, _merge_runs
        _sort_runs(spare, runs)

    def merge_pass(state: Any) -> Any:
        width, sources, targets = state
        merge(sources, targets, maximum(width, 1), keys.shape)
        return 2 * width, targets, sources

    result: tuple[Array, ...]
    initial = first_width, runs, spare
    _, result, _ = loop_while(initial, lambda s: less(s[0], keys.shape[-1]), merge_pass)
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


def _pair_around(position: Int, width: Int, size: Int) -> tuple[Int, Int, Int]:
    """Give the start, the middle and the end of the two runs that are merged at a position."""
    first = position - position % (2 * width)
    return first, minimum(first + width, size), minimum(first + 2 * width, size)


def _left_cursor(key: Key, position: Int, first: Int, middle: Int, end: Int) -> Int:
    """Give how far a merge has come in its left run, when it writes a position.

    The cursors of the two runs always add up to that position plus ``middle``.
    """
    lowest, highest = maximum(first, position + middle - end), minimum(position, middle)
    return lowest + count_leading(
        highest - lowest,
        lambda k: ~precedes(key(position + middle - 1 - lowest - k), key(lowest + k)),
    )


def _merge_runs(
    sources: Sequence[Array], targets: Sequence[Array], width: Int, shape: Sequence[Int]
) -> None:
    """Merge neighbouring sorted runs of ``width`` elements, a piece of the output at a time."""
    *rows, size = shape
    piece = minimum(2 * width, _PIECE)

    def merge_piece(point: Point) -> None:
        row, start = point[:-1], point[-1] * piece
        first, middle, end = _pair_around(start, width, size)

        def key(position: Int) -> Scalar:
            return sources[0].load((*row, position))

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

        # The last strands may overlap, and then write the same elements.
        length = maximum(minimum(piece, size - start), 0)
        steps = integers.count_steps(length, _STRANDS)
        starts = [start + minimum(k * steps, length - steps) for k in range(_STRANDS)]
        loop(
            0,
            steps,
            tuple(_left_cursor(key, x, first, middle, end) for x in starts),
            lambda k, lefts: tuple(map(step, (x + k for x in starts), lefts)),
        )

    for_each((*rows, integers.count_steps(size, piece)), merge_piece)


def _tile_length(dtype: DType) -> int:
    room = local_capacity(2 * (dtype.itemsize + INT32.itemsize))
    return max(min(_ELEMENTS_PER_ITEM * active().target.group_size, room), _RUN)


def _for_each_tile(shape: Sequence[Int], dtype: DType, visit: Callable[..., None]) -> None:
    """Give a work-group to each tile. ``visit`` takes its row, its start and its length."""
    *rows, size = shape
    tile = _tile_length(dtype)

    def visit_point(point: Point) -> None:
        start = point[-1] * tile
        visit(point[:-1], start, maximum(minimum(size - start, tile), 0))

    tiles = integers.count_steps(size, tile)
    for_each_group((*rows, tiles), active().target.group_size, visit_point)


def _merged_position(key: Key, own: Int, first: Int, middle: Int, end: Int) -> Int:
    """Give where an element goes when two runs are merged. On a tie, the left one's goes first."""
    x, on_left = key(own), less(own, middle)
    other = integers.select(on_left, middle, first)

    def goes_first(k: Int) -> Number:
        y = key(other + k)
        return select(on_left, precedes(y, x), ~precedes(x, y))

    passed = count_leading(integers.select(on_left, end - middle, middle - first), goes_first)
    return integers.select(on_left, own, own - middle + first) + passed


def _sort_tiles(sources: Sequence[Array], targets: Sequence[Array]) -> None:
    """Sort each tile in local memory, by merges in which every element finds its own place."""
    dtype, moves_others = sources[0].dtype, len(sources) > 1

    def sort_tile(row: Point, start: Int, length: Int) -> None:
        # Each pass reads one of the two rows, and writes the other.
        keys = allocate_local((2, _tile_length(dtype)), dtype)
        origins = allocate_local(keys.shape, INT32) if moves_others else None

        def fetch(point: Point) -> None:
            keys.store((0, *point), sources[0].load((*row, start + point[0])))
            if origins is not None:
                origins.store((0, *point), cast(point[0], INT32))

        def merge_pass(state: tuple[Int, Int]) -> tuple[Int, Int]:
            width, side = state

            def move(point: Point) -> None:
                [own] = point
                first = integers.operate("andi", own, -2 * width)
                bounds = first, minimum(first + width, length), minimum(first + 2 * width, length)
                place = _merged_position(lambda k: keys.load((side, k)), own, *bounds)
                for array in [keys] if origins is None else [keys, origins]:
                    array.store((1 - side, place), array.load((side, own)))

            for_each((length,), move)
            return 2 * width, 1 - side

        def write(point: Point) -> None:
            place = *row, start + point[0]
            targets[0].store(place, keys.load((side, *point)))
            if origins is not None:
                origin = *row, start + to_int(origins.load((side, *point)))
                for source, target in zip(sources[1:], targets[1:], strict=True):
                    target.store(place, source.load(origin))

        for_each((length,), fetch)
        _, side = loop_while((1, 0), lambda state: less(state[0], length), merge_pass)
        for_each((length,), write)

    _for_each_tile(sources[0].shape, dtype, sort_tile)


def _merge_tiles(
    sources: Sequence[Array], targets: Sequence[Array], width: Int, shape: Sequence[Int]
) -> None:
    """Merge neighbouring runs. A group fetches the two pieces that make up its tile."""
    dtype = sources[0].dtype

    def merge_tile(row: Point, start: Int, length: Int) -> None:
        keys = allocate_local((_tile_length(dtype),), dtype)
        pair = _pair_around(start, width, shape[-1])
        left, left_end = (
            _left_cursor(lambda k: sources[0].load((*row, k)), position, *pair)
            for position in (start, start + length)
        )
        lefts, right = left_end - left, start + pair[1] - left

        def origin(slot: Int) -> Point:
            return *row, integers.select(less(slot, lefts), left + slot, right + slot - lefts)

        def move(point: Point) -> None:
            place = (
                *row,
                start + _merged_position(lambda k: keys.load([k]), point[0], 0, lefts, length),
            )
            targets[0].store(place, keys.load(point))
            for source, target in zip(sources[1:], targets[1:], strict=True):
                target.store(place, source.load(origin(point[0])))

        for_each((length,), lambda point: keys.store(point, sources[0].load(origin(point[0]))))
        for_each((length,), move)

    _for_each_tile(shape, dtype, merge_tile)
