"""Gaussian elimination with partial pivoting, for one iteration of a parallel loop to do alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from .._frontend import integers, maps
from .._frontend.arrays import Array, Point, Shape, allocate
from .._frontend.builder import IN_MAP, Bit, active, recall
from .._frontend.checks import check
from .._frontend.control import branch, loop
from .._frontend.integers import Int
from .._frontend.scalars import (
    BOOL,
    DType,
    Scalar,
    boolean,
    cast,
    nonzero,
    part_dtype,
    select,
    working_float,
)

# Up to this constant size every step is written out, so that the matrix can stay in registers.
_MAX_UNROLLED = 4
# Above this constant size, LAPACK in a serial loop is the faster on a CPU.
_MAX_SMALL = 64


def suits(a: Array) -> bool:
    """Whether these matrices are for elimination, and not for LAPACK, which runs on the host."""
    size, builder = a.shape[-1], active()
    is_large = isinstance(size, int) and size > _MAX_SMALL
    return bool(recall(IN_MAP)) and (not is_large or builder.item is not None)


def _magnitude(x: Scalar) -> Any:
    return abs(x.real) + abs(x.imag) if x.dtype.kind == "c" else abs(x)


class _System:
    """A copy of a square matrix with some columns beside it."""

    def __init__(self, size: Int, extra: Int, dtype: DType) -> None:
        self.size, self.width, self.dtype = size, size + extra, working_float(dtype)
        self._unrolled = all(isinstance(n, int) and n <= _MAX_UNROLLED for n in (size, extra))
        self._memory = None if self._unrolled else allocate((size, self.width), self.dtype)
        self._registers: dict[Point, Scalar] = {}

    def __getitem__(self, point: Point) -> Scalar:
        return self._registers[point] if self._memory is None else self._memory.load(point)

    def put(self, point: Point, number: Any) -> None:
        if self._memory is None:
            self._registers[point] = cast(number, self.dtype)
        else:
            self._memory.store(point, cast(number, self.dtype))

    __setitem__ = put

    def fold(self, start: Any, stop: Any, state: Any, step: Callable[[Int, Any], Any]) -> Any:
        if not self._unrolled:
            return loop(start, stop, state, step)
        for index in range(start, stop):
            state = step(index, state)
        return state

    def each(self, start: Int, stop: Int, visit: Callable[[Int], object]) -> None:
        self.fold(start, stop, None, lambda index, _: (visit(index), None)[1])

    def fill(self, start: Int, stop: Int, element: Callable[[Int, Int], Any]) -> None:
        def row(i: Int) -> None:
            self.each(start, stop, lambda j: self.put((i, j), element(i, j - start)))

        self.each(0, self.size, row)

    def _swap(self, k: Int, other: Int, wanted: Bit = True) -> None:
        def at(j: Int) -> None:
            upper, lower = self[k, j], self[other, j]
            self[k, j], self[other, j] = select(wanted, lower, upper), select(wanted, upper, lower)

        self.each(0, self.width, at)

    def _raise_pivot(self, k: Int) -> Bit:
        """Bring the first row with the largest element to the diagonal. Give whether it moved."""

        def choose(i: Int, best: tuple[Int, Scalar]) -> Any:
            size = _magnitude(self[i, k])
            better = nonzero(size > best[1])
            return integers.select(better, i, best[0]), select(better, size, best[1])

        row, _ = self.fold(k + 1, self.size, (k, _magnitude(self[k, k])), choose)
        if self._unrolled:
            self.each(k + 1, self.size, lambda i: self._swap(k, i, integers.equal(row, i)))
        else:
            self._swap(k, row)
        return integers.unequal(row, k)

    def _subtract(self, i: Int, j: Int, start: Int, stop: Int) -> None:
        """Take from an element the product of a stretch of its row and of its column."""
        zero = cast(0, self.dtype)
        total = self.fold(start, stop, zero, lambda k, total: total + self[i, k] * self[k, j])
        self[i, j] = self[i, j] - total

    def factorise(self) -> tuple[Scalar, Scalar]:
        """Give whether rows were swapped an odd number of times, and whether a pivot was zero.

        Rounding decides which pivots are zero, so the steps have the order of OpenBLAS's: a column
        at a time, by sums of products and the pivot's reciprocal.
        """
        limits = np.finfo(self.dtype)

        def column(j: Int, state: tuple[Scalar, Scalar]) -> Any:
            self.each(1, self.size, lambda i: self._subtract(i, j, 0, integers.minimum(i, j)))
            moved = boolean(self._raise_pivot(j))
            pivot = self[j, j]
            # The reciprocal of a subnormal pivot would overflow.
            scale = select(_magnitude(pivot) < limits.tiny, 1 / limits.eps, limits.dtype.type(1))
            reciprocal = 1 / select(pivot == 0, 1, pivot * scale)
            self.each(j + 1, self.size, lambda i: self.put((i, j), self[i, j] * scale * reciprocal))
            return state[0] ^ moved, state[1] | (pivot == 0)

        flags: tuple[Scalar, Scalar] = self.fold(0, self.size, (cast(0, BOOL),) * 2, column)
        return flags

    def substitute(self, j: Int) -> None:
        """Turn one of the extra columns into the solution."""

        def upwards(count: Int) -> None:
            i = self.size - 1 - count
            self._subtract(i, j, i + 1, self.size)
            self[i, j] = self[i, j] / self[i, i]

        self.each(1, self.size, lambda i: self._subtract(i, j, 0, i))
        self.each(0, self.size, upwards)


def _over(stack: Shape, visit: Callable[[Point], None]) -> None:
    maps.for_each(stack, visit) if stack else visit(())


def solve(a: Array, b: Array, dtype: DType) -> Array:
    """Solve stacks of one shape."""
    result, (n, count) = allocate(b.shape, dtype), b.shape[-2:]
    n = a.shape[-1] if isinstance(a.shape[-1], int) else n

    def visit(at: Point) -> None:
        system = _System(n, count, dtype)
        system.fill(0, n, lambda i, j: a.load((*at, i, j)))
        system.fill(n, n + count, lambda i, j: b.load((*at, i, j)))
        check(nonzero(~system.factorise()[1]), LinAlgError, "Singular matrix")
        system.each(n, n + count, system.substitute)

        def copy_row(i: Int) -> None:
            system.each(
                0, count, lambda j: result.store((*at, i, j), cast(system[i, n + j], dtype))
            )

        system.each(0, n, copy_row)

    _over(b.shape[:-2], visit)
    return result


def determinant(a: Array, dtype: DType, *, logarithm: bool) -> Any:
    """Give it or, with ``logarithm``, its sign and the logarithm of its size."""
    n = a.shape[-1]

    def element(at: Point) -> Any:
        system = _System(n, 0, dtype)
        system.fill(0, n, lambda i, j: a.load((*at, i, j)))
        odd, singular = system.factorise()
        start = cast(select(odd, np.int8(-1), np.int8(1)), system.dtype)
        limits = np.finfo(system.dtype)

        def add_logarithm(k: Int, state: tuple[Scalar, Scalar]) -> Any:
            size = abs(pivot := system[k, k])
            turn = pivot / size if dtype.kind == "c" else select(pivot < 0, -1, cast(1, size.dtype))
            return state[0] * turn, state[1] + np.log(size)

        def by_logarithms() -> tuple[Any, Any]:
            sign, size = system.fold(0, n, (start, cast(0, start.real.dtype)), add_logarithm)
            return select(singular, 0, sign), select(singular, -np.inf, size)

        def multiply(k: Int, state: tuple[Scalar, Scalar]) -> Any:
            product = state[0] * system[k, k]
            size = _magnitude(product)
            return product, state[1] & (size >= limits.tiny) & (size <= limits.max)

        def exponential() -> Any:
            sign, size = by_logarithms()
            return sign * np.exp(size)

        if logarithm:
            sign, size = by_logarithms()
            return cast(sign, dtype), cast(size, part_dtype(dtype))
        # A product is faster and more exact, unless it leaves the range of floats on the way.
        product, in_range = system.fold(0, n, (start, cast(1, BOOL)), multiply)
        return cast(branch(nonzero(in_range), lambda: product, exponential), dtype)

    return maps.generate(a.shape[:-2], element) if a.ndim > 2 else element(())
