"""Stockham's FFT, made of maps. Each pass copies between two sides, so none has to reorder."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import integers
from .arrays import Array, Point
from .builder import IN_MAP, Bit, active, inside, recall, remember
from .control import branch, loop, loop_while
from .integers import Int, equal, less, maximum, minimum
from .ir import Block
from .maps import for_each, generate
from .scalars import DType, Number, Scalar, cast, libm, part_dtype, select

# In the order of their passes. But for 4, a pass costs as many products an element as its radix.
_RADICES = 4, 2, 3, 5, 7, 11, 13
# No memory holds a longer line, and twice this length does not overflow.
_MAX_LENGTH = 2**60


def pair(real: Number, imag: Number) -> Scalar:
    return Scalar(np.dtype(f"c{2 * real.dtype.itemsize}"), (real.value, imag.value))


def conjugate(z: Scalar) -> Scalar:
    return pair(z.real, -z.imag)


def iterate(state: Any, test: Callable[[Any], Bit], step: Callable[[Any], Any]) -> Any:
    """Do `loop_while`, but while tracing for as long as the test's answer is known."""
    while (holds := test(state)) is True:
        state = step(state)
    return state if holds is False else loop_while(state, test, step)


@dataclass(frozen=True)
class Plan:
    """What all transforms of one length and dtype share."""

    padded: Bit  # the length has a large prime factor, so the passes work on a longer one
    length: Int
    table: Array

    def root(self, power: Int) -> Scalar:
        """Give ``exp(-2j * pi * power / length)``, for a power below the length."""
        return self.table.load([power])

    def chirp(self, position: Int) -> Scalar:
        """Give ``exp(-1j * pi * position**2 / n)``, if padded."""
        return self.table.load([self.length + position])


def plan_for(n: Int, dtype: DType) -> Plan:
    """Plan outside any parallel loop if that can be, so that its scratch has a known size."""
    key = Plan, n, dtype
    if recall(key) is None:
        with inside(_outside_maps(n)):
            remember(key, _plan(maximum(n, 1), dtype))
    plan: Plan = recall(key)
    return plan


def _outside_maps(n: Int) -> Block:
    """Give the block around the outermost map in which ``n`` does not change."""
    chosen = block = active().block
    while block is not integers.value_of(n).block and block.parent is not None:
        chosen = block.parent if IN_MAP in block.facts else chosen
        block = block.parent
    return chosen


def _radix(rest: Int) -> Int:
    """Give the first radix that divides a length, or 1."""
    found: Int = 1
    for radix in reversed(_RADICES):
        found = integers.select(equal(rest % radix, 0), radix, found)
    return found


def _positive(number: Int) -> Int:
    return maximum(number, 1)


def _plan(n: Int, dtype: DType) -> Plan:
    rest = iterate(n, lambda k: less(1, _radix(_positive(k))), lambda k: k // _radix(_positive(k)))
    padded = less(1, rest)
    needed = integers.select(padded, 2 * minimum(n, _MAX_LENGTH) - 1, 0)
    power = iterate(1, lambda k: less(k, needed), lambda k: 2 * k)
    length = _positive(integers.select(padded, power, n))

    def entry(point: Point) -> Scalar:
        is_root, position = less(point[0], length), maximum(point[0] - length, 0)
        steps = integers.select(is_root, point[0], position * position % (2 * n))
        return _turn(steps, integers.select(is_root, length, 2 * n), part_dtype(dtype))

    return Plan(padded, length, generate((length + integers.select(padded, n, 0),), entry))


def _turn(steps: Int, whole: Int, dtype: DType) -> Scalar:
    """Give ``exp(-2j * pi * steps / whole)``. Integers take off the nearest quarter, exactly."""
    quarters = (4 * steps + whole // 2) // whole
    angle = cast(quarters * whole - 4 * steps, dtype) / cast(whole, dtype) * (math.pi / 2)
    cosine, sine = libm("cos", angle), libm("sin", angle)
    z = select(equal(quarters % 2, 1), pair(sine, -cosine), pair(cosine, sine))
    turned: Scalar = select(less(quarters % 4, 2), z, -z)
    return turned


def run_passes(work: Array, side: Int, rows: Int, plan: Plan) -> Int:
    """Transform ``work[side, :rows, :plan.length]`` forward, and give the side of the result."""

    def run_pass(state: tuple[Int, Int]) -> tuple[Int, Int]:
        done, side = _positive(state[0]), state[1]
        radix = _radix(plan.length // done)
        step = _Pass(work, side, plan, done, plan.length // (done * radix))
        branch(
            equal(radix, 4),
            lambda: for_each((rows, step.left, done), step.butterfly),
            lambda: for_each((rows, step.left, radix, done), lambda p: step.direct(radix, p)),
        )
        return done * radix, 1 - side

    last: Int = loop_while((1, side), lambda state: less(state[0], plan.length), run_pass)[1]
    return last


@dataclass(frozen=True)
class _Pass:
    """Splits each of ``done`` interleaved transforms into some of ``left`` points."""

    work: Array
    side: Int
    plan: Plan
    done: Int
    left: Int

    def _load(self, row: Int, position: Int, lane: Int) -> Scalar:
        return self.work.load((self.side, row, position * self.done + lane))

    def _store(self, row: Int, position: Int, lane: Int, x: Scalar) -> None:
        self.work.store((1 - self.side, row, position * self.done + lane), x)

    def butterfly(self, point: Point) -> None:
        """Make all four outputs of a pass of radix 4."""
        row, position, lane = point
        a, b, c, d = (self._load(row, position + k * self.left, lane) for k in range(4))
        turned = pair((b - d).imag, -(b - d).real)
        sums = (a + c) + (b + d), (a - c) + turned, (a + c) - (b + d), (a - c) - turned
        for k, x in enumerate(sums):
            twiddled = x * self.plan.root(k * position * self.done) if k else x
            self._store(row, 4 * position + k, lane, twiddled)

    def direct(self, radix: Int, point: Point) -> None:
        """Make one output of a pass of any radix."""
        row, position, k, lane = point
        stride, length = k * self.done * self.left, self.plan.length

        def add(term: Int, state: tuple[Scalar, Int]) -> tuple[Scalar, Int]:
            total, power = state
            total = total + self._load(row, position + term * self.left, lane) * self.plan.root(
                power
            )
            return total, power + stride - integers.select(less(power + stride, length), 0, length)

        total, _ = loop(1, radix, (self._load(row, position, lane), stride), add)
        self._store(
            row, radix * position + k, lane, total * self.plan.root(k * position * self.done)
        )
