"""What earlier traces of a function found out, for the next one to start from."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from .. import _runtime
from .._errors import CompileError
from .checks import NeedsValues, TooDynamicError
from .recompiling import Recompilations

type Place = tuple[str, Hashable, object]
"""A kind of access, a holder and a key. The holder is an id, or the place of an object."""

_MAX_REMEMBERED = 2**14


@dataclass
class History:
    """What the calls of one function have read. A number that changes becomes an argument."""

    seen: dict[Place, str] = field(default_factory=dict)
    changing: set[Place] = field(default_factory=set)
    recompilations: Recompilations = field(default_factory=Recompilations)

    def has_changed(self, place: Place, value: object) -> bool:
        # Holders are not kept alive. If an id is reused, a number is passed where it need not be.
        if self.seen.setdefault(place, repr(value)) != repr(value):
            self.changing.add(place)
        return place in self.changing

    def trim(self) -> None:
        if len(self.seen) > _MAX_REMEMBERED:
            self.seen.clear()
            self.changing.clear()


@dataclass(frozen=True)
class Number:
    """A number from outside that is passed as an argument, though it could be compiled in."""

    place: Place
    is_flag: bool
    has_changed: bool


@dataclass
class Lessons:
    """What the attempts at one compilation have learnt."""

    pinned: set[int] = field(default_factory=set)  # the arguments that are compiled in
    needed: set[Place] = field(default_factory=set)  # likewise, other numbers from outside
    preferred: set[Place] = field(default_factory=set)  # likewise, unless they prove assigned
    assigned: set[Place] = field(default_factory=set)
    run_time_lists: set[Hashable] = field(default_factory=set)
    grown: set[Place] = field(default_factory=set)  # the caller's lists that are appended to
    read: set[Place] = field(default_factory=set)  # those whose items are looked at
    fixed_lengths: bool = False  # each such list has the length that it has now
    device: _runtime.Device | None = None  # where the arrays in objects send the call
    device_is_final: bool = False

    def pins(self, place: Place) -> bool:
        return place in self.needed or (place in self.preferred and place not in self.assigned)

    def learn_from(
        self, error: CompileError, numbers: dict[int, Number], *, has_loose_lists: bool
    ) -> bool:
        """Choose what the next attempt takes for known. False if nothing is left to try.

        The fewer values are compiled in, the more calls the code serves, so the least comes first.
        """
        if isinstance(error, TooDynamicError):
            if not error.list_sites <= self.run_time_lists:
                self.run_time_lists |= error.list_sites
                return True
            if error.leaves:
                self.pinned |= error.leaves - numbers.keys()
                self.needed |= {numbers[leaf].place for leaf in error.leaves & numbers.keys()}
                return True
        free = [
            x for x in numbers.values() if x.place not in self.assigned and x.place[0] != "length"
        ]
        flags = [number for number in free if number.is_flag]
        steady = [number for number in free if not number.has_changed]
        if has_loose_lists and not self.fixed_lengths and not flags:
            self.fixed_lengths = True
        elif not self._prefer(flags or steady or free):
            return False
        self.run_time_lists.clear()
        return True

    def _prefer(self, numbers: Sequence[Number]) -> bool:
        self.preferred |= {number.place for number in numbers}
        return bool(numbers)


def start_again() -> NoReturn:
    """Abandon this trace, for one that knows a lesson that has just been noted."""
    raise NeedsValues(set())
