"""Remembers who touched each byte, to find data races and reads of what was never written."""

from __future__ import annotations

import copy
import enum
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from ..._errors import SimulationError
from .ordering import Clock, Moment
from .places import Site, show_index

type Array = npt.NDArray[Any]


class Kind(enum.Enum):
    READ = "reads"
    WRITE = "writes"
    ATOMIC_READ = "atomically reads"
    ATOMIC_WRITE = "atomically writes"


_CONFLICTS = {
    Kind.READ: (Kind.WRITE, Kind.ATOMIC_WRITE),
    Kind.WRITE: tuple(Kind),
    Kind.ATOMIC_READ: (Kind.WRITE,),
    Kind.ATOMIC_WRITE: (Kind.WRITE, Kind.READ),
}


@dataclass(frozen=True, eq=False)
class Origin:
    """An argument, or a local or private array: what a report calls its views."""

    name: str
    data: Array
    shadow: Shadow

    def element(self, address: int) -> str:
        starts = addresses(self.data)
        found = np.argwhere((starts <= address) & (address < starts + self.data.itemsize))
        return f"{self.name}[{', '.join(map(str, found[0])) or '()'}]"


class Access(NamedTuple):
    kind: Kind
    moment: Moment
    site: Site
    origin: Origin

    def describe(self, address: int) -> str:
        clock = self.moment.clock
        group = "" if clock.group.index is None else f" of group {show_index(clock.group.index)}"
        action = f"{self.kind.value} {self.origin.element(address)}"
        return f"item {show_index(clock.index)}{group} {action}\n{self.site}"


class Shadow:
    """The history of one block of memory.

    For each kind of access, a cell keeps the first one and those of the last two items. Groups run
    one after another, so these include a conflicting access if barriers alone leave any.
    """

    def __init__(self, space: str) -> None:
        self._space = space
        self._cell_bytes = 0
        self._cells: dict[int, dict[Kind, tuple[Access, ...]]] = {}
        self.released: dict[int, int] = {}

    def admit(self, view: Array, address: int) -> None:
        """Make the cells small enough that none straddles two elements of the view."""
        size = math.gcd(self._cell_bytes, view.itemsize, address, *view.strides)
        if size != self._cell_bytes:
            self._cells = {
                start + offset: copy.copy(cell)
                for start, cell in self._cells.items()
                for offset in range(0, self._cell_bytes, size)
            }
            self._cell_bytes = size

    def record(self, access: Access, address: int, size: int, changes: bool = True) -> None:
        """Note an access to one element. `changes` is whether a write alters its bits."""
        kind, clock = access.kind, access.moment.clock
        for start in range(address, address + size, self._cell_bytes):
            cell = self._cells.setdefault(start, {})
            if not cell and self._space != "global" and kind in (Kind.READ, Kind.ATOMIC_READ):
                raise self._unwritten(access, start)
            for other_kind in _CONFLICTS[kind]:
                # Plain writes of one value leave that value, in whichever order they land.
                if not changes and other_kind is kind:
                    continue
                for other in cell.get(other_kind, ()):
                    if not clock.follows(other.moment):
                        raise _race(other, access, start)
            if kind is Kind.WRITE and changes:
                cell.clear()
            cell[kind] = _keep(cell.get(kind, ()), access, clock)

    def _unwritten(self, access: Access, address: int) -> SimulationError:
        advice = (
            "Local memory starts undefined. If another item writes it, put a barrier between them."
            if self._space == "local"
            else "Private memory starts undefined. Write it first, or pass fill_zeros=True."
        )
        return SimulationError(
            f"a read of {self._space} memory that was never written\n"
            f"{access.describe(address)}\n{advice}"
        )


def address_of(data: Array) -> int:
    return int(data.__array_interface__["data"][0])


def addresses(data: Array, index: Any = ...) -> Array:
    """Give the address of each element of ``data[index]``, at a cost that follows their number."""
    total = np.broadcast_to(np.int64(address_of(data)), data.shape)[index]
    grids: tuple[Array, ...] = np.indices(data.shape, sparse=True)
    for offsets, stride in zip(grids, data.strides, strict=True):
        total = total + np.broadcast_to(offsets, data.shape)[index] * stride
    return np.asarray(total)


def _keep(earlier: tuple[Access, ...], access: Access, clock: Clock) -> tuple[Access, ...]:
    if len(earlier) > 1 and earlier[-1].moment.clock is clock:
        return (*earlier[:-1], access)
    return (*earlier[:1], *earlier[1:][-1:], access)


def _race(first: Access, second: Access, address: int) -> SimulationError:
    one, other = first.moment.clock.group, second.moment.clock.group
    if one is other:
        scope, advice = "within a work-group", "Put a barrier between them, or use AtomicRef."
    else:
        scope = "between items" if one.index is None else "between work-groups"
        advice = "They run in any order. Use AtomicRef, another array or a second launch."
    return SimulationError(
        f"a data race {scope}\n{first.describe(address)}\n{second.describe(address)}\n{advice}"
    )
