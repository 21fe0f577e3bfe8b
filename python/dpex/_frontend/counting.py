"""Adds weights into bins. Floats are added without atomics, so that a sum repeats bit for bit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from . import sorting, views
from .arrays import Array, Point, allocate
from .builder import IN_MAP, active, recall
from .control import branch, repeat
from .groups import allocate_local, for_each_group, has_groups, local_capacity
from .integers import Int, count_steps, less, maximum, minimum
from .maps import assign, copy, for_each, generate, sum_over
from .scalars import INT32, INT64, DType, Scalar, cast
from .scans import known_index

# These decide how floats round, so they do not depend on the number of cores.
_MIN_BLOCK = 2**12
_MAX_BLOCKS = 256
_MAX_COUNTERS = 2**22
# Blocks' counters do not share a cache line.
_PADDING = 16
# How many entries a core prepares at a time, on its stack.
_TILE = 128
# How many entries each item of a work-group prepares at a time.
_ENTRIES_PER_ITEM = 4


@dataclass(frozen=True, eq=False)
class _Entries:
    size: Int
    bins: Int
    bin_of: Callable[[Int], Int]
    weights: Array | None
    dtype: DType

    def weight(self, position: Int, dtype: DType) -> Scalar:
        return cast(1 if self.weights is None else self.weights.load([position]), dtype)

    def count_blocks(self) -> Int:
        # Clearing and adding up a block's counters should cost less than counting into them.
        stride = self.bins + _PADDING
        worthwhile = minimum(self.size // maximum(4 * stride, _MIN_BLOCK), _MAX_COUNTERS // stride)
        return 1 if recall(IN_MAP) else maximum(minimum(worthwhile, _MAX_BLOCKS), 1)

    def span(self, block: Int, blocks: Int) -> tuple[Int, Int]:
        length = count_steps(self.size, blocks)
        return block * length, minimum((block + 1) * length, self.size)

    def add_up(self, counters: Array) -> Array:
        """Sum the rows that the blocks have filled, in a fixed order."""

        def total(index: Point) -> Scalar:
            return sum_over(counters.shape[:1], lambda row: counters.load(row + index), self.dtype)

        totals: Array = generate((self.bins,), total)
        return totals


def tally(
    size: Int, bins: Int, bin_of: Callable[[Int], Int], weights: Array | None, dtype: DType
) -> Array:
    """Sum a vector of weights, or ones, by the bin of each position below ``size``.

    An entry whose bin is ``bins`` is dropped, and no other may be out of range. Each block of
    positions has counters of its own, which on a GPU are in local memory if they fit.
    """
    entries = _Entries(size, bins, bin_of, weights, dtype)
    if not has_groups():
        return _in_serial_blocks(entries)
    if dtype.kind in "fc":
        room = local_capacity(dtype.itemsize)
        few, many = lambda: _in_lanes(entries, room), lambda: _by_sorting(entries)
    else:
        counter = INT64 if weights is not None and dtype.itemsize == 8 else INT32
        room = local_capacity(counter.itemsize)
        few, many = lambda: _by_local_atomics(entries, room, counter), lambda: _by_atomics(entries)
    totals: Array = branch(less(bins, room), few, many)
    return views.restride(totals, (bins,), (1,))


def _in_serial_blocks(entries: _Entries) -> Array:
    blocks, dtype = entries.count_blocks(), entries.dtype
    counters, zero = allocate((blocks, entries.bins + _PADDING), dtype), cast(0, dtype)

    def count_block(block: Point) -> None:
        first, stop = entries.span(block[0], blocks)

        # Bins are found in vectors, and only the counting is serial.
        def count_tile(k: Int) -> None:
            start = first + k * _TILE
            length = maximum(minimum(stop - start, _TILE), 0)
            found = allocate((_TILE,), INT64)

            def find(point: Point) -> None:
                found.store(point, cast(entries.bin_of(start + point[0]), INT64))

            def count(entry: Int) -> None:
                slot = *block, known_index(found.load([entry]))
                counters.store(slot, counters.load(slot) + entries.weight(start + entry, dtype))

            for_each((length,), find)
            repeat(0, length, count)

        for_each((entries.bins + 1,), lambda index: counters.store(block + index, zero))
        repeat(0, count_steps(stop - first, _TILE), count_tile)

    for_each((blocks,), count_block)
    return entries.add_up(counters)


def _add_atomically(entries: _Entries, counters: Array, start: Int, stop: Int) -> None:
    def count(point: Point) -> None:
        position = start + point[0]
        weight = entries.weight(position, counters.dtype)
        counters.update((entries.bin_of(position),), lambda total: total + weight)

    assign(views.narrow(counters, 0, 0, entries.bins + 1), 0)
    for_each((maximum(stop - start, 0),), count)


def _by_local_atomics(entries: _Entries, room: int, counter: DType) -> Array:
    blocks = entries.count_blocks()
    rows = allocate((blocks, entries.bins), counter)

    def count_block(block: Point) -> None:
        counters = allocate_local((room,), counter)
        _add_atomically(entries, counters, *entries.span(block[0], blocks))
        for_each((entries.bins,), lambda index: rows.store(block + index, counters.load(index)))

    for_each_group((blocks,), active().target.group_size, count_block)
    return entries.add_up(rows)


def _by_atomics(entries: _Entries) -> Array:
    counters = allocate((entries.bins + 1,), INT64)
    _add_atomically(entries, counters, 0, entries.size)
    return copy(views.narrow(counters, 0, 0, entries.bins), entries.dtype)


def _in_lanes(entries: _Entries, room: int) -> Array:
    """All items find bins. As many as there is room for then add, each into its own counters."""
    items, dtype, blocks = active().target.group_size, entries.dtype, entries.count_blocks()
    tile = min(_ENTRIES_PER_ITEM * items, local_capacity(2 * (dtype.itemsize + INT32.itemsize)))
    lanes = maximum(minimum(room // (entries.bins + 1), items), 1)
    rows = allocate((blocks, entries.bins), dtype)

    def count_block(block: Point) -> None:
        counters = allocate_local((room,), dtype)
        indices, weights = allocate_local((tile,), INT32), allocate_local((tile,), dtype)
        first, stop = entries.span(block[0], blocks)

        def count_tile(k: Int) -> None:
            start = first + k * tile
            length = maximum(minimum(stop - start, tile), 0)

            def prepare(point: Point) -> None:
                indices.store(point, cast(entries.bin_of(start + point[0]), INT32))
                weights.store(point, entries.weight(start + point[0], dtype))

            def run_lane(lane: Point) -> None:
                def add(step: Int) -> None:
                    entry = (lane[0] + step * lanes,)
                    slot = (known_index(indices.load(entry)) * lanes + lane[0],)
                    counters.store(slot, counters.load(slot) + weights.load(entry))

                repeat(0, count_steps(length - lane[0], lanes), add)

            for_each((length,), prepare)
            for_each((lanes,), run_lane)

        def add_lanes(index: Point) -> None:
            total = sum_over((lanes,), lambda at: counters.load([index[0] * lanes + at[0]]), dtype)
            rows.store(block + index, total)

        assign(counters, 0)
        repeat(0, count_steps(stop - first, tile), count_tile)
        for_each((entries.bins,), add_lanes)

    for_each_group((blocks,), items, count_block)
    return entries.add_up(rows)


def _by_sorting(entries: _Entries) -> Array:
    """Bring the weights of each bin together, and sum them there."""
    dtype = entries.dtype
    keys, weights = sorting.sort(
        *generate(
            (entries.size,),
            lambda at: (cast(entries.bin_of(at[0]), INT64), entries.weight(at[0], dtype)),
        )
    )

    def total(index: Point) -> Scalar:
        key = cast(index[0], INT64)
        start, stop = (sorting.search(keys, key, right=right) for right in (False, True))
        return sum_over(
            (maximum(stop - start, 0),), lambda at: weights.load([start + at[0]]), dtype
        )

    totals: Array = generate((entries.bins,), total)
    return totals
