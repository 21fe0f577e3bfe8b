"""Which accesses are sure to come before which, on any device.

An item's run is cut into spans by its releases, and a group's run by its barriers. What an item has
acquired is a set of spans, held as the bits of an int.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._enums import MemoryOrder
from .._items import Index

ACQUIRING = frozenset(MemoryOrder) - {MemoryOrder.RELAXED, MemoryOrder.RELEASE}
RELEASING = frozenset({MemoryOrder.RELEASE, MemoryOrder.ACQ_REL, MemoryOrder.SEQ_CST})


class Span:
    """A stretch of time. It gets a bit only when it is released, which most never are."""

    __slots__ = ("bit",)

    def __init__(self) -> None:
        self.bit: int | None = None


class GroupClock:
    """The barriers that one work-group has passed."""

    def __init__(self, index: Index | None, bits: Iterator[int]) -> None:
        self.index = index
        self.bits = bits
        self.span = Span()
        self._ended: list[Span] = []
        self._released = 0

    def pass_barrier(self, clocks: Sequence[Clock]) -> None:
        self._ended.append(self.span)
        self.span = Span()
        acquired = 0
        for clock in clocks:
            acquired |= clock.acquired
        for clock in clocks:
            clock.acquired = acquired

    def release(self) -> int:
        """Give the set of the spans that have ended."""
        while self._ended:
            bit = self._ended.pop().bit = next(self.bits)
            self._released |= 1 << bit
        return self._released


class Moment(NamedTuple):
    """When an item made an access."""

    clock: Clock
    item_span: Span
    group_span: Span


class Clock:
    """What one item is sure to see."""

    __slots__ = ("_fenced", "_seen", "_span", "acquired", "group", "index")

    def __init__(self, index: Index, group: GroupClock) -> None:
        self.index = index
        self.group = group
        self.acquired = 0
        self._span = Span()
        self._seen = 0  # What the next acquiring fence will acquire.
        self._fenced = 0  # What the last releasing fence released.

    def now(self) -> Moment:
        return Moment(self, self._span, self.group.span)

    def follows(self, moment: Moment) -> bool:
        if moment.clock is self:
            return True
        if moment.clock.group is self.group and moment.group_span is not self.group.span:
            return True
        spans = moment.item_span, moment.group_span
        return any(span.bit is not None and self.acquired >> span.bit & 1 for span in spans)

    def fence(self, order: MemoryOrder) -> None:
        if order in ACQUIRING:
            self.acquired |= self._seen
        if order in RELEASING:
            self._fenced = self._release()

    def load(self, released: int, order: MemoryOrder) -> None:
        """Read atomically an element whose writers released these spans."""
        self._seen |= released
        if order in ACQUIRING:
            self.acquired |= released

    def store(self, order: MemoryOrder) -> int:
        """Give the spans that an atomic write releases."""
        return self._release() if order in RELEASING else self._fenced

    def _release(self) -> int:
        bit = self._span.bit = next(self.group.bits)
        self._span = Span()
        self.acquired |= 1 << bit
        return self.acquired | self.group.release()


def new_bits() -> Iterator[int]:
    """Number the released spans of one launch."""
    return itertools.count()
