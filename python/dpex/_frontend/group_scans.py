"""Scans and compaction for a GPU. A work-group walks through a block, a tile at a time.

At every level the carry is exactly the last result before it, so a sum never steps back.
"""

from __future__ import annotations

from collections.abc import Callable

from . import integers
from .arrays import Array, Point, Shape, allocate
from .builder import Bit, active
from .control import branch, loop
from .groups import allocate_local, for_each_group, local_capacity
from .integers import Int, less, maximum, minimum
from .maps import for_each, sum_over
from .scalars import INT32, INT64, DType, Number, Scalar, boolean, cast, select, to_int

type Combine = Callable[[Scalar, Number], Scalar]

# Enough to fill a GPU, and few enough for each to go through the totals of those before it.
_MAX_BLOCKS = 256
# Items' runs are odd in length, so that they start in different banks of local memory.
_RUN_LENGTHS = 7, 5, 3, 1


def _tile_shape(dtype: DType) -> tuple[int, int]:
    """Give the number of items, and the length of each one's run."""
    room = local_capacity(dtype.itemsize)
    items = min(active().target.group_size, room // 4)
    return items, next(run for run in _RUN_LENGTHS if items * (run + 2) <= room)


def _carried(combine: Combine, present: Bit, carry: Scalar, x: Scalar) -> Scalar:
    return cast(select(present, combine(carry, x), x), x.dtype)


class _Tile:
    """Scans in local memory: each item's run, then the runs of a segment, then the segments."""

    def __init__(self, dtype: DType, combine: Combine) -> None:
        self._items, self._run = _tile_shape(dtype)
        self._segment = 1 << self._items.bit_length() // 2
        self._combine = combine
        segments = self._items // self._segment
        self._elements = allocate_local((self._items, self._run), dtype)
        self._runs = allocate_local((segments, self._segment), dtype)
        self._segments = allocate_local((1, segments), dtype)

    def scan(self, start: Int, stop: Int, element: Callable[[Int], Number]) -> Scalar:
        """Scan from ``start``, and give the total, which is right if the tile ends by ``stop``."""
        elements, runs, segments = self._elements, self._runs, self._segments

        def fetch(point: Point) -> None:
            position = minimum(start + point[0] * self._run + point[1], stop - 1)
            elements.store(point, cast(element(position), elements.dtype))

        def total_of_run(segment: Int, k: Int) -> Scalar:
            return elements.load((segment * self._segment + k, self._run - 1))

        for_each(elements.shape, fetch)
        self._scan_rows(elements, lambda item, k: elements.load((item, k)))
        self._scan_rows(runs, total_of_run)
        self._scan_rows(segments, lambda _, k: runs.load((k, self._segment - 1)))
        return segments.load((0, segments.shape[1] - 1))

    def _scan_rows(self, rows: Array, term: Callable[[Int, Int], Scalar]) -> None:
        def scan_row(point: Point) -> None:
            [row] = point

            def keep(k: Int, total: Scalar) -> Scalar:
                rows.store((row, k), total)
                return total

            first = keep(0, term(row, 0))
            loop(1, rows.shape[1], first, lambda k, x: keep(k, self._combine(x, term(row, k))))

        for_each(rows.shape[:1], scan_row)

    def visit_results(self, start: Int, stop: Int, visit: Callable[[Int, Scalar], None]) -> None:
        """Pass on each position below ``stop``, and the running total there."""

        def visit_point(point: Point) -> None:
            segment, k = integers.divide(point[0], self._segment)
            x = self._elements.load(point)
            x = _carried(self._combine, less(0, k), self._runs.load((segment, _before(k))), x)
            carry = self._segments.load((0, _before(segment)))
            x = _carried(self._combine, less(0, segment), carry, x)
            position = start + point[0] * self._run + point[1]
            branch(less(position, stop), lambda: visit(position, x))

        for_each(self._elements.shape, visit_point)


def _before(index: Int) -> Int:
    return maximum(index - 1, 0)


class _Blocks:
    """A line cut into at most ``most`` blocks of whole tiles."""

    def __init__(self, size: Int, dtype: DType, most: Int = _MAX_BLOCKS) -> None:
        self.items, run = _tile_shape(dtype)
        self._size, self._dtype, self._tile = size, dtype, self.items * run
        tiles = integers.count_steps(size, self._tile)
        self._length = maximum(integers.count_steps(tiles, most), 1) * self._tile
        self.count = integers.count_steps(size, self._length)

    def span(self, block: Int) -> tuple[Int, Int]:
        start = block * self._length
        return start, minimum(start + self._length, self._size)

    def scan(
        self,
        block: Int,
        element: Callable[[Int], Number],
        combine: Combine,
        visit: Callable[[Int, Scalar], None] | None = None,
    ) -> Scalar:
        """Visit a block's running totals. Give the last, which is right if the block is whole."""
        tile, (first, stop) = _Tile(self._dtype, combine), self.span(block)

        def step(k: Int, carry: Scalar) -> Scalar:
            def with_carry(x: Scalar) -> Scalar:
                return _carried(combine, less(0, k), carry, x)

            start = first + k * self._tile
            total = tile.scan(start, stop, element)
            if visit is not None:
                tile.visit_results(start, stop, lambda at, x: visit(at, with_carry(x)))
            return with_carry(total)

        tiles = integers.count_steps(stop - first, self._tile)
        return cast(loop(0, tiles, cast(0, self._dtype), step), self._dtype)


def scan_lines(
    lines: Shape,
    size: Int,
    dtype: DType,
    element: Callable[[Point, Int], Number],
    combine: Combine,
    store: Callable[[Point, Int, Scalar], None],
) -> None:
    """Store the running ``combine`` of each line. The elements of a long line are read twice."""
    blocks = _Blocks(size, dtype, maximum(_MAX_BLOCKS // maximum(integers.product(lines), 1), 1))
    # The last block has nothing to carry into, and its slot is read only to be ignored.
    totals = allocate((*lines, blocks.count), dtype)

    def total_block(point: Point) -> None:
        totals.store(point, blocks.scan(point[-1], lambda at: element(point[:-1], at), combine))

    def scan_block(point: Point) -> None:
        line, block = point[:-1], point[-1]
        first = totals.load((*line, 0))
        carry = loop(1, block, first, lambda k, x: combine(x, totals.load((*line, k))))

        def keep(position: Int, x: Scalar) -> None:
            store(line, position, _carried(combine, less(0, block), carry, x))

        blocks.scan(block, lambda at: element(line, at), combine, keep)

    earlier = *lines, _before(blocks.count)
    branch(less(1, blocks.count), lambda: for_each_group(earlier, blocks.items, total_block))
    for_each_group(totals.shape, blocks.items, scan_block)


def compact(size: Int, keep: Callable[[Int], Bit], count: Int | None) -> Array:
    """Do `scans.positions_where`."""
    blocks = _Blocks(size, INT32)
    counts = allocate((blocks.count,), INT64)

    def flag(position: Int) -> Scalar:
        return cast(boolean(keep(position)), INT32)

    def count_block(point: Point) -> None:
        start, stop = blocks.span(point[0])
        length = maximum(stop - start, 0)
        counts.store(point, sum_over((length,), lambda at: flag(start + at[0]), INT64))

    def found_before(block: Int) -> Int:
        total = to_int(sum_over((block,), counts.load, INT64))
        return integers.extent(integers.value_of(total))

    def write_block(point: Point) -> None:
        first = found_before(point[0])

        def write(position: Int, found: Scalar) -> None:
            slot = (first + to_int(found) - 1,)
            branch(keep(position), lambda: positions.store(slot, cast(position, INT64)))

        blocks.scan(point[0], flag, lambda x, y: cast(x + y, INT32), write)

    for_each_group(counts.shape, blocks.items, count_block)
    positions = allocate((found_before(blocks.count) if count is None else count,), INT64)
    for_each_group(counts.shape, blocks.items, write_block)
    return positions
