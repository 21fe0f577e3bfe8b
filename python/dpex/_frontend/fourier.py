"""Fourier transforms along a last axis: by the host's library where it serves, and else by maps."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import _runtime
from . import integers, stockham, views
from .arrays import Array, Point, allocate, c_order, dense_strides
from .builder import IN_MAP, active, all_of, any_of, negate, recall
from .checks import refuse_unless
from .control import branch, loop
from .groups import allocate_local, for_each_group, has_groups, local_capacity
from .integers import Int, at_most, equal, less, minimum
from .maps import copy, for_each
from .routines import call_routine
from .scalars import FLOAT64, DType, Scalar, cast, select
from .stockham import Plan, conjugate, pair

# A shorter line would leave most of a work-group idle.
_MIN_GROUP_LENGTH = 64
# Beyond this, the squares in a chirp's angles overflow.
_MAX_PADDED_LENGTH = 2**31


class Kind(enum.Enum):
    """A transform. Its value is the option of the routine."""

    FORWARD = "F"
    BACKWARD = "B"
    FROM_REAL = "R"  # forward, to the frequencies that are not negative
    TO_REAL = "C"  # its inverse


def transform(
    source: Array, target: Array, n: Int, kind: Kind, scale: Scalar, workers: Int
) -> None:
    """Fill a new array with ``scale`` times the transforms of ``n`` points.

    The source's lines are cut or padded with zeros. It may be the target itself. The work has the
    precision of the scale and of the target. Positive ``workers`` bound the library's threads.
    """
    builder, complex_dtype = active(), pair(scale, scale).dtype
    in_kernel = builder.target.gpu or recall(IN_MAP)
    if in_kernel or builder.options.standalone or not _runtime.has_fourier_library:
        _by_maps(_Lines(source, target, n, kind, scale, complex_dtype))
        return
    dtype = scale.dtype if kind is Kind.FROM_REAL else complex_dtype
    source = source if source.dtype == dtype else copy(source, dtype)
    numbers = source.ndim - 1, n, workers, cast(scale, FLOAT64)
    call_routine("fft", scale.dtype.char + kind.value, *numbers, source, target)


@dataclass(frozen=True)
class _Lines:
    """Puts each kind of transform as a forward one of ``n`` complex numbers."""

    source: Array
    target: Array
    n: Int
    kind: Kind
    scale: Scalar
    dtype: DType

    def read(self, row: Point, position: Int) -> Any:
        """Give an input, which is zero from ``n`` on."""
        stored = minimum(position, self.n - position) if self.kind is Kind.TO_REAL else position
        x = branch(
            all_of(less(position, self.n), less(stored, self.source.shape[-1])),
            lambda: cast(self.source.load((*row, stored)), self.dtype),
            lambda: cast(0, self.dtype),
        )
        if self.kind is Kind.TO_REAL:
            return self._real_at_ends(select(equal(stored, position), conjugate(x), x), position)
        return conjugate(x) if self.kind is Kind.BACKWARD else x

    def write(self, row: Point, position: Int, x: Scalar) -> None:
        x = pair(x.real * self.scale, x.imag * self.scale)
        if self.kind is Kind.FROM_REAL:
            x = self._real_at_ends(x, position)
        x = conjugate(x) if self.kind is Kind.BACKWARD else x
        self.target.store((*row, position), cast(x, self.target.dtype))

    def _real_at_ends(self, x: Scalar, position: Int) -> Scalar:
        """The frequencies that are their own mirror images have no imaginary part."""
        at_end = any_of(equal(position, 0), equal(2 * position, self.n))
        return pair(x.real, select(at_end, 0, x.imag))


def _by_maps(lines: _Lines) -> None:
    plan = stockham.plan_for(lines.n, lines.dtype)
    capacity = local_capacity(2 * lines.dtype.itemsize)
    fits = has_groups() and all_of(
        negate(plan.padded), at_most(_MIN_GROUP_LENGTH, lines.n), at_most(lines.n, capacity)
    )
    branch(fits, lambda: _in_groups(lines, plan, capacity), lambda: _in_passes(lines, plan))


def _in_groups(lines: _Lines, plan: Plan, capacity: int) -> None:
    """Give each line to a work-group, which keeps it in local memory through all passes."""
    *rows, count = lines.target.shape

    def visit(row: Point) -> None:
        work = allocate_local((2, 1, capacity), lines.dtype)
        for_each((lines.n,), lambda at: work.store((0, 0, *at), lines.read(row, at[0])))
        side = stockham.run_passes(work, 0, 1, plan)
        for_each((count,), lambda at: lines.write(row, at[0], work.load((side, 0, *at))))

    for_each_group(tuple(rows) or (1,), active().target.group_size, lambda p: visit(p[: len(rows)]))


def _in_passes(lines: _Lines, plan: Plan) -> None:
    """Make each pass a map over all lines.

    A length with a large prime factor becomes a convolution with a chirp, as Bluestein showed. The
    chirp is one more line, and the convolution's two transforms are two rounds of one loop.
    """
    message = "an FFT of over 2**31 points is not supported here, if a prime above 13 divides that"
    refuse_unless(any_of(negate(plan.padded), at_most(lines.n, _MAX_PADDED_LENGTH)), message)
    batch, length = lines.target.shape[:-1], plan.length
    rows, chirps = integers.product(batch), integers.select(plan.padded, 1, 0)
    work = allocate((2, rows + chirps, length), lines.dtype)
    steps = zip(batch, dense_strides(batch, c_order(len(batch))), strict=True)
    stacked = views.view(work, [(2, {0: 1}), *((n, {1: k}) for n, k in steps), (length, {2: 1})])

    def if_padded(change: Callable[[], Scalar], x: Scalar) -> Any:
        return branch(plan.padded, change, lambda: x)

    def fetch(point: Point) -> None:
        x, at = lines.read(point[:-1], point[-1]), minimum(point[-1], lines.n - 1)
        stacked.store((0, *point), if_padded(lambda: x * plan.chirp(at), x))

    def fetch_chirp(point: Point) -> None:
        distance = minimum(point[0], length - point[0])
        x, share = plan.chirp(minimum(distance, lines.n - 1)), 1 / cast(length, lines.scale.dtype)
        x = pair(x.real * share, -x.imag * share)
        work.store((0, rows, *point), select(less(distance, lines.n), x, 0))

    def run_round(index: Int, side: Int) -> Int:
        side = stockham.run_passes(work, side, rows + chirps - index, plan)

        def multiply(point: Point) -> None:
            product = work.load((side, *point)) * work.load((side, rows, point[1]))
            work.store((1 - side, *point), conjugate(product))

        convolves = less(index, chirps)
        branch(convolves, lambda: for_each((rows, length), multiply))
        return integers.select(convolves, 1 - side, side)

    def deliver(point: Point) -> None:
        x, at = stacked.load((side, *point)), point[-1]
        lines.write(point[:-1], at, if_padded(lambda: conjugate(x) * plan.chirp(at), x))

    for_each((*batch, length), fetch)
    branch(plan.padded, lambda: for_each((length,), fetch_chirp))
    side = loop(0, 1 + chirps, 0, run_round)
    for_each(lines.target.shape, deliver)
