"""What a Python program can change, other than arrays: its variables, lists and dicts."""

from __future__ import annotations

import enum
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .ir import Value
    from .reducers import Reducer


class Missing(enum.Enum):
    """Why a variable has no value."""

    UNBOUND = "unbound"  # reading it raises UnboundLocalError
    DEAD = "dead"  # nothing will read it, so a join may put anything there


@dataclass(frozen=True)
class Refusal:
    """Stands for a value that could not be compiled, on a path that seldom runs."""

    message: str


@dataclass(frozen=True, eq=False)
class Partial:
    """``value`` if ``present`` is true at run time, and else None, UNBOUND or a `Refusal`."""

    present: Value
    value: Any
    otherwise: Missing | Refusal | None


@dataclass(frozen=True, eq=False)
class Conflict:
    """What a variable holds after a join that failed. Reading it is a CompileError."""

    message: str
    remedy: str
    condition: Value | None = None  # knowing this would have avoided the join
    lists: tuple[object, ...] = ()  # so would leaving the length of these to run time


@dataclass(eq=False)
class Cell:
    """A variable. ``label`` names it in messages."""

    label: str
    value: Any = Missing.UNBOUND
    # While a prange reduces into it, the syntax nodes that may read it.
    only_readers: frozenset[object] | None = None
    reducer: Reducer | None = None  # of the innermost such loop

    def assign(self, value: Any) -> None:
        self.value = value if self.reducer is None else self.reducer.accept(value)


@dataclass(frozen=True)
class Keys:
    """A dict's keys, which no join may change."""

    keys: tuple[Hashable, ...]


type Place = Cell | list[Any] | dict[Any, Any]


class Snapshot(dict[int, tuple[Place, Any]]):
    """Each place and its content, by the place's id. It gains places that are found later."""


def read(place: Place) -> Any:
    if isinstance(place, Cell):
        return place.value
    if isinstance(place, list):
        return tuple(place)
    return Keys(tuple(place)), tuple(place.values())


def write(place: Place, content: Any) -> None:
    if isinstance(place, Cell):
        place.value = content
    elif isinstance(place, list):
        place[:] = content
    else:
        place.clear()
        place.update(zip(content[0].keys, content[1], strict=True))


class Store:
    """The places that control flow saves, restores and joins. No others may be changed.

    ``note_work`` is told how many places each snapshot has, and how many items are in them.
    """

    def __init__(self, note_work: Callable[[int, int], None]) -> None:
        self._note_work = note_work
        self._places: dict[int, Place] = {}
        self._frozen: dict[int, Place] = {}
        self._from_outside: dict[int, Place] = {}
        self._snapshots: weakref.WeakValueDictionary[int, Snapshot] = weakref.WeakValueDictionary()

    def track[P: Place](self, place: P) -> P:
        self._places[id(place)] = place
        return place

    def track_from_start(self, place: Place, beside: Place | None = None) -> None:
        """Track a place as if it had always held what it does, or for as long as ``beside``."""
        self.track(place)
        if beside is None:
            self._from_outside[id(place)] = place
        for snapshot in self._snapshots.values():
            if beside is None or id(beside) in snapshot:
                snapshot[id(place)] = place, read(place)

    def is_from_outside(self, place: Place) -> bool:
        return id(place) in self._from_outside

    def forget(self, place: Place) -> None:
        self._places.pop(id(place), None)

    def freeze(self, place: Place) -> None:
        """Forbid changes to a container that a join has copied."""
        self._frozen[id(place)] = place

    def is_frozen(self, place: Place) -> bool:
        return id(place) in self._frozen

    def may_change(self, place: Place) -> bool:
        return id(place) in self._places and id(place) not in self._frozen

    def snapshot(self) -> Snapshot:
        items = sum(len(place) for place in self._places.values() if not isinstance(place, Cell))
        self._note_work(len(self._places), items)
        snapshot = Snapshot({key: (place, read(place)) for key, place in self._places.items()})
        self._snapshots[id(snapshot)] = snapshot
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        self._places = {key: place for key, (place, _) in snapshot.items()}
        for place, content in snapshot.values():
            write(place, content)
