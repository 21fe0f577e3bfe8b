"""The variables that a ``prange`` loop reduces into: numbers, products of floats, and arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import integers, maps
from .arrays import Array, allocate, order_like
from .builder import active, all_of
from .checks import refuse, refuse_unless
from .control import branch
from .joins import is_visible
from .operators import operate
from .reduction_forms import EXTREMES, Combiner, is_elementwise
from .scalars import (
    BOOL,
    INT64,
    Number,
    Scalar,
    as_python,
    cast,
    coerce,
    dtype_of,
    is_number,
    joined_type,
    nonzero,
    widen,
)
from .state import Cell, Conflict, write
from .table import functions
from .values import describe

# The others are idempotent, so the value before the loop serves as their identity.
_IDENTITIES: dict[Combiner, bool] = {operator.add: False, operator.mul: True, operator.xor: False}
_FLAGS: dict[Combiner, Combiner] = {any: operator.or_, all: operator.and_}
_ONE_SHAPE = "Start it as an array of its final shape."


class Outgrown(Exception):  # noqa: N818
    """An update gave an array that the variable cannot hold, so the loop is to be traced again."""

    def __init__(self, cell: Cell, array: Array) -> None:
        self.cell = cell
        self.array = array
        self.site = active().location.node


class Reducer:
    """A variable of which each iteration yields a partial result, for the map to combine."""

    def __init__(self, cell: Cell, combiner: Combiner, readers: frozenset[object]) -> None:
        self.cell = cell
        self.combiner = combiner
        self.readers = readers
        self.before = cell.value
        self.type = dtype_of(self.before), is_number(self.before) and joined_type([self.before])[1]

    def identity(self) -> list[Number]:
        return [widen(_IDENTITIES.get(self.combiner, self.before), *self.type)]

    def begin(self) -> None:
        """Give the variable its value at the start of an iteration."""
        self.cell.value = self.identity()[0]

    def accept(self, value: Any) -> Any:
        """Take what the body assigns, and give what the variable then holds."""
        if isinstance(value, Array) and is_elementwise(self.combiner):
            raise Outgrown(self.cell, value)
        return value

    def partial_result(self) -> list[Number]:
        value = self.cell.value
        if not is_number(value):
            what = "another type" if isinstance(value, Conflict) else describe(value)
            refuse(
                f"{self.cell.label} starts as a number, and becomes {what} in a prange loop",
                "Start it as an array, and update that in place.",
            )
        if self.combiner in _FLAGS and not dtype_of(value) == dtype_of(self.before) == BOOL:
            refuse(
                f"{self.cell.label} is set as a flag in a prange loop, and is not always a bool",
                "Start it as True or False, and convert the operands with bool().",
            )
        return [value]

    def widen_for(self, partial: Sequence[Number]) -> bool:
        """Take a type that holds a partial result too, and tell whether that is a new one."""
        old, self.type = self.type, joined_type([self.identity()[0], partial[0]])
        return self.type != old

    def combine(self, left: Sequence[Number], right: Sequence[Number]) -> list[Number]:
        if self.combiner in EXTREMES:
            return [functions[self.combiner].call([left[0], right[0]], {})]
        return [operate(_FLAGS.get(self.combiner, self.combiner), left[0], right[0])]

    def finish(self, totals: Sequence[Scalar]) -> None:
        total = self._typed(totals[0])
        if self.combiner in _IDENTITIES:
            [total] = self.combine([widen(self.before, *self.type)], [total])
        self.cell.assign(total)

    def _typed(self, number: Number) -> Number:
        return as_python(number) if self.type[1] else number


class Product(Reducer):
    """Keeps a float as a fraction and a power of two.

    Some of the factors alone may overflow or underflow where no product in the serial loop does.
    """

    _exponent: Cell

    def __init__(self, cell: Cell, combiner: Combiner, readers: frozenset[object]) -> None:
        super().__init__(cell, combiner, readers)
        self._outer = cell.reducer

    def identity(self) -> list[Number]:
        return [*super().identity(), np.int64(0)]

    def begin(self) -> None:
        super().begin()
        self._exponent = active().store.track(Cell("an exponent", np.int64(0)))

    def accept(self, value: Any) -> Any:
        if not is_number(value):
            return super().accept(value)
        fraction, exponent = _split(value)
        self._carry(exponent)
        return fraction

    def partial_result(self) -> list[Number]:
        return [*super().partial_result(), self._exponent.value]

    def combine(self, left: Sequence[Number], right: Sequence[Number]) -> list[Number]:
        fraction, exponent = _split(super().combine(left, right)[0])
        return [fraction, operate(operator.add, operate(operator.add, left[1], right[1]), exponent)]

    def finish(self, totals: Sequence[Scalar]) -> None:
        before = _split(widen(self.before, *self.type))
        fraction, exponent = self.combine(before, [self._typed(totals[0]), totals[1]])
        if isinstance(self._outer, Product):
            self._outer._carry(exponent)
            self.cell.assign(fraction)
        else:
            self.cell.assign(_scaled(fraction, exponent))

    def _carry(self, exponent: Number) -> None:
        self._exponent.value = operate(operator.add, self._exponent.value, exponent)


def _split(number: Number) -> tuple[Number, Number]:
    """Do ``frexp`` for any number, keeping its type. An integer stays whole."""
    x: Any = cast(number, dtype_of(number))
    if x.dtype.kind not in "fc":
        return number, np.int64(0)
    if x.dtype.kind == "f":
        fraction, exponent = np.frexp(x)
        return widen(fraction, *joined_type([number])), cast(exponent, INT64)
    exponent = cast(np.frexp(np.maximum(abs(x.real), abs(x.imag)))[1], INT64)
    return _scaled(number, -exponent), exponent


def _scaled(number: Number, exponent: Number) -> Number:
    dtype, python = joined_type([number])
    if dtype.kind not in "fc":
        return number
    x: Any = cast(number, dtype)
    parts = (np.ldexp(part, cast(exponent, INT64)) for part in (x.real, x.imag)[: len(x.parts)])
    return Scalar(dtype, tuple(part.value for part in parts), python)


class ArrayReducer(Reducer):
    """Does ``h = h + x`` in place on a copy of ``h``, which the compiler then makes atomic."""

    def __init__(self, cell: Cell, combiner: Combiner, readers: frozenset[object]) -> None:
        super().__init__(cell, combiner, readers)
        self._total: Array | None = None
        self._is_retyped = False
        # For each update that needed a new copy, a flag that says whether it has run.
        self._flags: dict[object, Array] = {}

    def grow(self, outgrown: Outgrown) -> None:
        """Make the copy, before the loop."""
        like, before = outgrown.array, self.before
        sizes = (1,) * (like.ndim - len(maps.shape_of(before))) + maps.shape_of(before)
        shape = tuple(new if old == 1 else old for old, new in zip(sizes, like.shape, strict=True))
        if not is_visible(shape):
            refuse(f"the shape of {self.cell.label} is found inside a prange loop", _ONE_SHAPE)
        kept = isinstance(before, Array) and (before.dtype, before.shape) == (like.dtype, shape)
        if not self._is_retyped:
            self._flags.clear()
        self._is_retyped = not kept
        self._flags[outgrown.site] = flag = allocate((), INT64)
        flag.store((), cast(0, INT64))
        if not isinstance(before, Array):
            before = coerce(before, like.dtype)
        self._total = maps.generate(
            shape,
            lambda point: cast(maps.element_at(before, shape, point), like.dtype),
            order_like(like.ndim, like),
        )

    def identity(self) -> list[Number]:
        return []

    def begin(self) -> None:
        self.cell.value = self.before if self._total is None else self._total

    def accept(self, value: Any) -> Any:
        total = self._total
        if not isinstance(value, Array):
            refuse(f"{self.cell.label} is an array, and becomes {describe(value)} in a prange loop")
        if total is None or (value.dtype, value.ndim) != (total.dtype, total.ndim):
            raise Outgrown(self.cell, value)
        if value is not total:
            kept = all_of(*map(integers.equal, value.shape, total.shape))
            refuse_unless(kept, f"{self.cell.label} changes its shape in a prange loop", _ONE_SHAPE)
            maps.overwrite(total, value.load)
        for site, flag in self._flags.items():
            if site is active().location.node or not self._is_retyped:
                flag.store((), cast(1, INT64))
        return total

    def partial_result(self) -> list[Number]:
        return []

    def widen_for(self, partial: Sequence[Number]) -> bool:
        return False

    def combine(self, left: Sequence[Number], right: Sequence[Number]) -> list[Number]:
        return []

    def finish(self, totals: Sequence[Scalar]) -> None:
        if self._total is None:
            return
        updated = all_of(*(nonzero(flag.load(())) for flag in self._flags.values()))
        if self._is_retyped:
            refuse_unless(
                updated,
                f"no iteration of prange made the update that gives {self.cell.label} its type",
                "Start it as an array of its final shape and dtype.",
            )
        branch(self._is_retyped or updated, lambda: write(self.cell, self._total))
