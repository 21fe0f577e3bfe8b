"""Runs one work-group: its items in order, each as far as its next barrier."""

from __future__ import annotations

import contextvars
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._errors import SimulationError
from .._enums import MemoryOrder
from .._items import Index, Item, NdItem
from .._running import RUNNING, update_unwatched
from .arrays import WatchedArray
from .ordering import Clock, GroupClock, Moment
from .places import Site, call_chain, show_index, show_items
from .threads import Strand, Strands

type Combine = Callable[[list[Any]], list[Any]]


def indices(extents: Index) -> Iterator[Index]:
    return itertools.product(*map(range, extents))


@dataclass(frozen=True)
class _Arrival:
    """An item's wait at a barrier or a group function."""

    name: str
    chain: tuple[Site, ...]
    value: Any
    combine: Combine


class WorkGroup:
    """One group of a launch. `body` runs the kernel for one item."""

    def __init__(
        self,
        group: Item,
        size: Index,
        clock: GroupClock,
        body: Callable[[NdItem], None],
        strands: Strands,
    ) -> None:
        self.body = body
        self.strands = strands
        self.local_arrays: dict[tuple[Site, ...], WatchedArray] = {}
        self._clock = clock
        whole = tuple(count * extent for count, extent in zip(group._extents, size, strict=True))
        self.items = []
        for local in indices(size):
            index = tuple(g * n + i for g, n, i in zip(group._index, size, local, strict=True))
            place = NdItem(Item(whole, index), Item(size, local), group)
            self.items.append(SimulatedItem(self, place, Clock(index, clock)))

    def run(self) -> None:
        while True:
            for item in self.items:
                item.advance()
            if not any(item.arrival for item in self.items):
                return
            self.pass_barrier()

    def pass_barrier(self) -> None:
        arrivals = [item.arrival for item in self.items if item.arrival]
        first = arrivals[0]
        if len(arrivals) < len(self.items) or any(each.chain != first.chain for each in arrivals):
            raise self._divergence()
        try:
            results = first.combine([arrival.value for arrival in arrivals])
        except (TypeError, ValueError, OverflowError) as error:
            error.add_note(f"in {first.name}{self._of_group()}\n{first.chain[0]}")
            raise
        for item, result in zip(self.items, results, strict=True):
            item.arrival, item.result = None, result
        self._clock.pass_barrier([item.clock for item in self.items])

    def describe(self, item: SimulatedItem) -> str:
        return f"item {show_index(item.clock.index)}{self._of_group()}"

    def _of_group(self) -> str:
        return "" if self._clock.index is None else f" of group {show_index(self._clock.index)}"

    def _divergence(self) -> SimulationError:
        waiting: dict[tuple[Site, ...], list[Index]] = {}
        for item in self.items:
            waiting.setdefault(item.arrival.chain if item.arrival else (), []).append(
                item.clock.index
            )
        lines = [f"only some items{self._of_group()} reach a barrier"]
        for chain, items in sorted(waiting.items(), key=lambda entry: not entry[0]):
            lines.append(f"{show_items(items)}: {'waiting at' if chain else 'finished'}")
            lines.extend(map(str, chain))
        lines.append("All items of a work-group must reach the same barriers and group functions.")
        return SimulationError("\n".join(lines))


class SimulatedItem:
    """The `WorkItem` that the kernel API's functions act on."""

    def __init__(self, group: WorkGroup, place: NdItem, clock: Clock) -> None:
        self.place = place
        self.clock = clock
        self.arrival: _Arrival | None = None
        self.result: Any = None
        self._group = group
        self._strand: Strand | None = None
        self._error: BaseException | None = None

    def advance(self) -> None:
        """Run to the next barrier or to the end, and raise what the kernel raised."""
        group = self._group
        if self._strand is None:
            # The copy carries the caller's np.errstate.
            context = contextvars.copy_context()
            if len(group.items) == 1:
                context.run(self._run)
            else:
                self._strand = group.strands.assign(lambda: context.run(self._run))
        if self._strand is not None:
            group.strands.resume(self._strand)
        if self._error is not None:
            if not isinstance(self._error, SimulationError):
                self._error.add_note(f"in {group.describe(self)}")
            raise self._error

    def now(self) -> Moment:
        self._group.strands.check()
        return self.clock.now()

    def meet(self, name: str, value: Any, combine: Combine) -> Any:
        self.arrival = _Arrival(name, call_chain(_ENTRY), value, combine)
        if self._strand is None:
            self._group.pass_barrier()
        else:
            self._strand.pause()
        return self.result

    def local_array(self, shape: Index, dtype: np.dtype[Any]) -> WatchedArray:
        arrays, chain = self._group.local_arrays, call_chain(_ENTRY)
        if chain not in arrays:
            arrays[chain] = WatchedArray.undefined("local.array", shape, dtype, "local")
        array = arrays[chain]
        if (array.shape, array.dtype) != (shape, dtype):
            raise ValueError(
                f"this local array is already {array.dtype} of shape {array.shape}, "
                f"so it cannot be {dtype} of shape {shape}"
            )
        return array

    def private_array(self, shape: Index, dtype: np.dtype[Any]) -> WatchedArray:
        return WatchedArray.undefined("PrivateArray", shape, dtype, "private")

    def atomically(self, array: Any, index: Index, order: MemoryOrder, step: Any) -> Any:
        if isinstance(array, WatchedArray):
            return array.atomically(index, order, step, self.clock)
        return update_unwatched(array, index, step)

    def fence(self, order: MemoryOrder) -> None:
        self.clock.fence(order)

    def _run(self) -> None:
        RUNNING.set(self)
        try:
            self._group.body(self.place)
        except BaseException as error:
            self._error = error


_ENTRY = SimulatedItem._run.__code__
