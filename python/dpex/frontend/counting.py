"""Adds weights into bins without atomics, so that a sum repeats bit for bit."""

from __future__ import annotations

from collections.abc import Callable

from . import integers
from .arrays import Array, Point, allocate
from .builder import recall
from .control import repeat
from .integers import Int, maximum, minimum
from .maps import IN_MAP, fold, for_each, generate
from .scalars import DType, Number, cast

# These decide how floats round, so they do not depend on the device.
_MIN_BLOCK = 2**12
_MAX_BLOCKS = 256
_MAX_COUNTERS = 2**22
# Blocks' counters do not share a cache line.
_PADDING = 16


def tally(size: Int, bins: Int, entry: Callable[[Int], tuple[Int, Number]], dtype: DType) -> Array:
    """Sum weights by bin. ``entry`` gives both for each position below ``size``.

    An entry whose bin is ``bins`` is dropped, and no other may be out of range. Each block of
    positions has counters of its own, and the blocks are then added up in a fixed order.
    """
    stride = bins + _PADDING
    # Clearing and adding up a block's counters should cost less than counting into them.
    worthwhile = minimum(size // maximum(4 * stride, _MIN_BLOCK), _MAX_COUNTERS // stride)
    blocks = 1 if recall(IN_MAP) else maximum(minimum(worthwhile, _MAX_BLOCKS), 1)
    length = integers.count_steps(size, blocks)
    counters, zero = allocate((blocks, stride), dtype), cast(0, dtype)

    def count_block(point: Point) -> None:
        [block] = point

        def count(position: Int) -> None:
            index, weight = entry(position)
            counters.store((block, index), counters.load((block, index)) + cast(weight, dtype))

        for_each((bins + 1,), lambda index: counters.store((block, *index), zero))
        repeat(block * length, minimum((block + 1) * length, size), count)

    def add_up(index: Point) -> Number:
        return fold(
            (blocks,),
            lambda block: [counters.load((*block, *index))],
            (zero,),
            lambda left, right: [left[0] + right[0]],
        )[0]

    for_each((blocks,), count_block)
    totals: Array = generate((bins,), add_up)
    return totals
