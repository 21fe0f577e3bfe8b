"""Products of matrices on a GPU: tiles in local memory, and a block of sums for each item.

On CUDA the runtime is first asked to use cuBLAS, which the machine that runs the code may lack.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import integers, views
from .arrays import Array, Order, Point, Shape, allocate, c_order, dense_strides, order_like
from .builder import active, all_of, any_of
from .control import branch, loop, repeat
from .groups import allocate_local, for_each_group, local_capacity
from .integers import Int, at_most, less, maximum, minimum
from .maps import for_each, sum_over
from .routines import call_routine
from .scalars import DType, Number, Scalar, cast, libm, select
from .scans import unravel

# An item keeps this many rows and columns of sums in registers.
_BLOCK = 4
_MAX_TILE_DEPTH = 16
# With fewer rows or columns, nearly all of a tile would be padding.
_MIN_SIDE = 8
# Fewer tiles than this leave a GPU idle, so the sums are cut into slices of at least this depth.
_ENOUGH_GROUPS = 128
_MIN_SLICE = 1024


@dataclass(frozen=True, eq=False)
class Matrices:
    """A stack of matrices, whose side and depth may each be several axes of the array.

    The axes are the stack's, then the side's, then those that are summed over.
    """

    array: Array
    side: Shape
    depth: Shape

    def load(self, batch: Point, across: Int, down: Int, dtype: DType) -> Scalar:
        point = *batch, *unravel(across, self.side), *unravel(down, self.depth)
        return cast(self.array.load(point), dtype)

    @property
    def fetch_order(self) -> Order:
        """The order of a tile's depth and side in which neighbouring items read neighbours."""
        fastest = order_like(self.array.ndim, self.array)[-1]
        return (1, 0) if fastest >= self.array.ndim - len(self.depth) else (0, 1)


def _multiply_add(x: Scalar, y: Scalar, total: Scalar) -> Number:
    return libm("fma", x, y, total) if x.dtype.kind == "f" else x * y + total


class _Product:
    def __init__(self, left: Matrices, right: Matrices, stack: Shape, dtype: DType) -> None:
        self._operands, self._stack, self._dtype = (left, right), stack, dtype
        self.sides = integers.product(left.side), integers.product(right.side)
        self._depth = integers.product(left.depth)
        self._items = active().target.group_size
        columns = 1 << self._items.bit_length() // 2
        self._grid = self._items // columns, columns
        self._tile = [_BLOCK * items for items in self._grid]
        room = local_capacity(dtype.itemsize) // (sum(self._tile) + 2)
        self._tile_depth = min(_MAX_TILE_DEPTH, 1 << room.bit_length() - 1)
        self._tiles = tuple(map(integers.count_steps, self.sides, self._tile))
        groups = maximum(integers.product((*stack, *self._tiles)), 1)
        self.slices = maximum(minimum(_ENOUGH_GROUPS // groups, self._depth // _MIN_SLICE), 1)

    def run(self, sums: Array) -> None:
        """Fill the first matrices of ``sums``, which has an axis for the slices in front."""

        def in_tiles() -> None:
            shape = self.slices, *self._stack, *self._tiles
            for_each_group(shape, self._items, lambda point: self._multiply_tile(point, sums))
            branch(less(1, self.slices), lambda: for_each(sums.shape[1:], add_slices))

        def add_slices(point: Point) -> None:
            total = sum_over((self.slices,), lambda at: sums.load((*at, *point)), self._dtype)
            sums.store((0, *point), total)

        def fold_element(point: Point) -> None:
            def term(at: Point) -> Number:
                pairs = zip(self._operands, point[-2:], strict=True)
                x, y = (side.load(point[:-2], k, at[0], self._dtype) for side, k in pairs)
                return x * y

            sums.store((0, *point), sum_over((self._depth,), term, self._dtype))

        worthwhile = any_of(at_most(_MIN_SIDE, minimum(*self.sides)), less(1, self.slices))
        branch(worthwhile, in_tiles, lambda: for_each(sums.shape[1:], fold_element))

    def _multiply_tile(self, point: Point, sums: Array) -> None:
        part, batch = point[0], point[1:-2]
        corner = [k * size for k, size in zip(point[-2:], self._tile, strict=True)]
        # The spare column puts the elements of one column in different banks.
        tiles = [allocate_local((self._tile_depth, n + 1), self._dtype) for n in self._tile]
        totals = allocate_local((*self._grid, _BLOCK, _BLOCK), self._dtype)
        cells = list(itertools.product(range(_BLOCK), repeat=2))
        zero = cast(0, self._dtype)

        def clear(item: Point) -> None:
            for cell in cells:
                totals.store((*item, *cell), zero)

        def accumulate(item: Point) -> None:
            def step(k: Int, partial: Sequence[Scalar]) -> tuple[Number, ...]:
                x, y = (
                    [tile.load((k, own + n * items)) for n in range(_BLOCK)]
                    for tile, own, items in zip(tiles, item, self._grid, strict=True)
                )
                terms = zip(cells, partial, strict=True)
                return tuple(_multiply_add(x[i], y[j], total) for (i, j), total in terms)

            # Each tile is summed from zero, which loses fewer digits than one long sum.
            partial = loop(0, self._tile_depth, (zero,) * len(cells), step)
            for cell, total in zip(cells, partial, strict=True):
                totals.store((*item, *cell), totals.load((*item, *cell)) + total)

        def add_tile(k: Int) -> None:
            for side, tile in enumerate(tiles):
                self._fetch(side, tile, batch, corner[side], k * self._tile_depth)
            for_each(self._grid, accumulate)

        def write(item: Point) -> None:
            for cell in cells:
                at = [corner[a] + item[a] + cell[a] * self._grid[a] for a in (0, 1)]
                store = _storing(sums, (part, *batch, *at), totals.load((*item, *cell)))
                branch(all_of(*map(less, at, self.sides)), store)

        count = integers.count_steps(self._depth, self._tile_depth)
        each = integers.count_steps(count, self.slices)
        for_each(self._grid, clear)
        repeat(part * each, minimum((part + 1) * each, count), add_tile)
        for_each(self._grid, write)

    def _fetch(self, side: int, tile: Array, batch: Point, across: Int, down: Int) -> None:
        """Copy a tile of one operand, with zeros beyond its depth. Beyond its side is unused."""
        operand = self._operands[side]

        def copy(point: Point) -> None:
            k, n = down + point[0], minimum(across + point[1], self.sides[side] - 1)
            x = operand.load(batch, n, minimum(k, self._depth - 1), self._dtype)
            tile.store(point, select(less(k, self._depth), x, cast(0, self._dtype)))

        for_each((self._tile_depth, self._tile[side]), copy, operand.fetch_order)


def _storing(array: Array, point: Point, x: Scalar) -> Callable[[], None]:
    return lambda: array.store(point, x)


def may_use_blas(dtype: DType) -> bool:
    """Tell whether the device may have a BLAS for this type, which both factors must then have."""
    return bool(active().target.compute_capability) and dtype.char in "fdFD"


def multiply(left: Matrices, right: Matrices, shape: Shape, order: Order, dtype: DType) -> Array:
    """Make an array whose elements, in ``order``, run over the stack and then the two sides."""
    stack = left.array.shape[: left.array.ndim - len(left.side) - len(left.depth)]
    product = _Product(left, right, stack, dtype)
    whole = allocate((product.slices, *shape), dtype, (0, *(axis + 1 for axis in order)))
    sizes = product.slices, *stack, *product.sides
    sums = views.restride(whole, sizes, dense_strides(sizes, c_order(len(sizes))))
    is_queued: Int = 0
    if may_use_blas(dtype):
        ranks = map(len, (stack, left.side, left.depth, right.side))
        operands = left.array, right.array, views.take(sums, 0, 0)
        is_queued = call_routine("queue_matmul", dtype.char, *ranks, *operands)
    branch(integers.equal(is_queued, 0), lambda: product.run(sums))
    return views.take(whole, 0, 0)
