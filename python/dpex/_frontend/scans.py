"""Prefix scans and compaction. On a CPU both cut the work into blocks that are serial loops."""

from __future__ import annotations

from collections.abc import Callable

from . import group_scans, integers, views
from .arrays import Array, Order, Point, Shape, allocate, c_order
from .builder import IN_MAP, Bit, all_of, recall
from .control import branch, loop, loop_while, repeat
from .groups import has_groups
from .integers import Int
from .maps import fold, for_each
from .scalars import BOOL, INT64, DType, Number, Scalar, boolean, cast, to_int

# These decide how floats round, so they do not depend on the number of cores.
_MIN_SCAN_BLOCK = 2**15
_MAX_SCAN_BLOCKS = 256
_ENOUGH_LINES = 16
# On a GPU an item takes a whole line if that is short, or if many lie side by side.
_MIN_GROUP_LINE = 128
_ENOUGH_COLUMNS = 1024

_COMPACTION_BLOCK = 2**12


def known_index(x: Scalar) -> Int:
    """Give an integer that is known to be a position, or a count, as an index."""
    return integers.extent(integers.value_of(to_int(cast(x, INT64))))


def unravel(position: Int, shape: Shape) -> Point:
    """Give the point at a row-major position that is known to be in range."""
    indices: list[Int] = []
    for size in reversed(shape[1:]):
        position, index = integers.divide(position, size)
        indices.insert(0, index)
    return (position, *indices) if shape else ()


def flat_element(array: Array, position: Int) -> Array:
    """Give a 0-d view of the element at a row-major position that is known to be in range."""
    if array.ndim > 1 and array.is_dense(c_order(array.ndim)):
        array = views.restride(array, (array.size,), (1,))
    return views.view(array, [], unravel(position, array.shape))


def scan(
    shape: Shape,
    axis: int,
    element: Callable[[Point], Number],
    combine: Callable[[Scalar, Scalar], Number],
    dtype: DType,
    *,
    associative: bool = True,
    order: Order | None = None,
) -> Array:
    """Make an array of the running ``combine`` of ``element(point)`` along an axis.

    The functions are traced more than once. Long lines are cut into blocks if there are few of
    them, and ``combine`` is ``associative``.
    """
    result = allocate(shape, dtype, order)
    size = shape[axis]
    others = [a for a in order or c_order(len(shape)) if a != axis]
    lines = tuple(shape[a] for a in others)

    def at(line: Point, index: Int) -> Point:
        indices = dict(zip(others, line, strict=True))
        return tuple(indices.get(a, index) for a in range(len(shape)))

    def combined(left: Scalar, right: Number) -> Scalar:
        return cast(combine(cast(left, dtype), cast(right, dtype)), dtype)

    def scan_range(line: Point, start: Int, stop: Int) -> Scalar:
        def keep(index: Int, total: Scalar) -> Scalar:
            result.store(at(line, index), total)
            return total

        def step(index: Int, total: Scalar) -> Scalar:
            return keep(index, combined(total, element(at(line, index))))

        first = keep(start, cast(element(at(line, start)), dtype))
        return cast(loop(start + 1, stop, first, step), dtype)

    def scan_line(point: Point) -> None:
        scan_range(point[1:], 0, size)

    def serially() -> None:
        for_each((integers.minimum(size, 1), *lines), scan_line)

    def by_groups() -> None:
        group_scans.scan_lines(
            lines,
            size,
            dtype,
            lambda line, index: element(at(line, index)),
            combined,
            lambda line, index, total: result.store(at(line, index), total),
        )

    if associative and has_groups():
        along_rows = (order or c_order(len(shape)))[-1] == axis
        few = along_rows or integers.less(integers.product(lines), _ENOUGH_COLUMNS)
        branch(all_of(few, integers.at_most(_MIN_GROUP_LINE, size)), by_groups, serially)
        return result
    if not associative or recall(IN_MAP) or integers.at_most(size, _MIN_SCAN_BLOCK) is True:
        serially()
        return result

    cut = integers.maximum(integers.count_steps(size, _MAX_SCAN_BLOCKS), _MIN_SCAN_BLOCK)
    few = integers.less(integers.product(lines), _ENOUGH_LINES)
    length = integers.select(few, cut, integers.maximum(size, 1))
    blocks = integers.count_steps(size, length)
    totals = allocate((blocks, *lines), dtype)

    def scan_block(point: Point) -> None:
        totals.store(point, scan_range(point[1:], *_span(point[0], length, size)))

    def add_carry(point: Point) -> None:
        # The carry is exactly the last result of the block before, so a sum never steps back.
        block, line = point[0] + 1, point[1:]
        carry = loop(1, block, totals.load((0, *line)), lambda b, x: combined(x, load(b, line)))
        start, stop = _span(block, length, size)

        def update(offset: Point) -> None:
            where = at(line, start + offset[0])
            result.store(where, combined(carry, result.load(where)))

        for_each((integers.maximum(stop - start, 0),), update)

    def load(block: Int, line: Point) -> Scalar:
        return totals.load((block, *line))

    for_each((blocks, *lines), scan_block)
    for_each((integers.maximum(blocks - 1, 0), *lines), add_carry)
    return result


def _span(block: Int, length: Int, size: Int) -> tuple[Int, Int]:
    start = block * length
    return start, integers.minimum(start + length, size)


def count_where(shape: Shape, keep: Callable[[Point], Bit], order: Order | None = None) -> Int:
    """Count the points at which ``keep`` holds."""
    [total] = fold(
        shape,
        lambda point: [_one_if(keep(point))],
        (cast(0, INT64),),
        lambda left, right: [left[0] + right[0]],
        order,
    )
    return _bounded(total, integers.product(shape))


def _one_if(bit: Bit) -> Scalar:
    return cast(cast(boolean(bit), BOOL), INT64)


def _bounded(count: Scalar, most: Int) -> Int:
    """Make a size with a visible bound, so that a prange can set memory aside for it."""
    return integers.minimum(known_index(count), most)


def positions_where(size: Int, keep: Callable[[Int], Bit], count: Int | None = None) -> Array:
    """Make an int64 array of the positions below ``size`` at which ``keep`` holds, in order.

    ``keep`` is traced, and run, twice. ``count`` is the size of the result, if that is known.
    """
    if has_groups():
        return group_scans.compact(size, keep, count)
    blocks = integers.count_steps(size, _COMPACTION_BLOCK)
    starts = allocate((blocks + 1,), INT64)

    def count_block(point: Point) -> None:
        start, stop = _span(point[0], _COMPACTION_BLOCK, size)
        found = count_where((integers.maximum(stop - start, 0),), lambda p: keep(start + p[0]))
        starts.store((point[0] + 1,), cast(found, INT64))

    def add_up(block: Int) -> None:
        starts.store((block + 1,), starts.load((block,)) + starts.load((block + 1,)))

    for_each((blocks,), count_block)
    starts.store((0,), cast(0, INT64))
    repeat(0, blocks, add_up)
    positions = allocate(
        (_bounded(starts.load((blocks,)), size) if count is None else count,), INT64
    )

    def write_block(point: Point) -> None:
        first, end = (known_index(starts.load((point[0] + k,))) for k in (0, 1))

        # There is no branch to mispredict: a position that is not kept is written over.
        def step(state: tuple[Int, Int]) -> tuple[Int, Int]:
            position, slot = (integers.extent(integers.value_of(x)) for x in state)
            positions.store((slot,), cast(position, INT64))
            return position + 1, slot + to_int(_one_if(keep(position)))

        initial = point[0] * _COMPACTION_BLOCK, first
        loop_while(initial, lambda state: integers.less(state[1], end), step)

    for_each((blocks,), write_block)
    return positions
