"""Lists from outside that the compiled code holds for any length, so that one may keep growing."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import integers
from .builder import Bit, active, inside
from .columns import Layout, Numbers, Records
from .integers import Int
from .iteration import Items, items_of, visit_each
from .lessons import start_again
from .lists import Contents, RunTimeList, require_serial
from .scalars import is_supported, python_type
from .state import Cell
from .values import is_tuple

if TYPE_CHECKING:
    from .outside import Found

# No extent of 1 is then in the dispatch key.
_SPARE_ROOM = (0, 0)


def _lasting(items: RunTimeList) -> RunTimeList:
    items.depth = 0
    active().store.track_from_start(items.cell)
    return items


class UnreadList(RunTimeList):
    """A list that is only appended to and measured. Any other use starts the trace again."""

    def __init__(self, found: Found) -> None:
        self.depth = 0  # the base's constructor would make a cell
        self.found = found
        self._before = found.length()  # a `host_call` that also appends is then noticed
        self.tail: list[Any] | RunTimeList = []
        if found.place in found.lessons.run_time_lists:
            self.tail = _lasting(RunTimeList(Contents()))
        else:
            active().store.track_from_start(self.tail)
            active().list_sites[id(self.tail)] = found.place, self.tail

    @property
    def cell(self) -> Cell:  # type: ignore[override]
        self._read()

    def _read(self, *_: Any) -> NoReturn:
        self.found.lessons.read.add(self.found.place)
        start_again()

    def items(self) -> Items:
        return Items(integers.maximum(self._before, 0) + items_of(self.tail).count, self._read)

    def truth(self) -> Bit:
        return integers.less(0, self.items().count)

    def append(self, item: Any, /) -> None:
        lessons, builder = self.found.lessons, active()
        lessons.grown.add(self.found.place)
        require_serial(self.tail if isinstance(self.tail, list) else self.tail.cell)
        # Left to the join, this might compile in the numbers that the condition depends on.
        conditional = builder.block is not builder.body and not lessons.fixed_lengths
        if conditional and isinstance(self.tail, list):
            lessons.run_time_lists.add(self.found.place)
            start_again()
        self.tail.append(item)

    def extend(self, iterable: Any, /) -> None:
        visit_each(self._read() if iterable is self else iterable, self.append)


class LoadedList(RunTimeList):
    """Numbers, or tuples of them. Each call is given them in arrays, unless they are ``items``."""

    def __init__(self, found: Found, items: list[Any] | None = None) -> None:
        self.found = found
        self.only_grows = True
        self._first_count: Int = 0
        super().__init__(self._load(found) if items is None else self._fill(items))
        self._first = self.cell.value
        _lasting(self)

    def _load(self, found: Found) -> Contents:
        if not found.value:
            found.guard("length", None, 0)
            return Contents()
        self._first_count = integers.maximum(found.length(), 0)
        if not _is_row(first := found.value[0]):
            return Contents(self._first_count, *self._load_column(list))
        kind, width = type(first), len(first)
        columns = (functools.partial(_column, kind, width, k) for k in range(width))
        layouts, storage = zip(*map(self._load_column, columns), strict=True)
        return Contents(self._first_count, Records(kind, layouts), storage)

    def _load_column(self, take: Callable[[list[Any]], list[Any]]) -> tuple[Numbers, Any]:
        classes = frozenset(map(type, take(self.found.value)))
        storage = self.found.computed(functools.partial(_as_array, classes, take), places=False)
        python = all(python_type(kind()) for kind in classes)
        return Numbers(np.dtype(np.result_type(*classes)), python), storage

    def _fill(self, items: list[Any]) -> Contents:
        self._first_count = len(items)
        with inside(active().prologue):
            return Contents.of(items)

    @property
    def is_changed(self) -> bool:
        return self.cell.value is not self._first

    def added(self) -> RunTimeList:
        added: RunTimeList = self.get_item(slice(self._first_count, None))
        return added

    def _change(self, count: Int, layout: Layout | None, storage: Any) -> None:
        self.only_grows = False
        super()._change(count, layout, storage)

    def append(self, item: Any, /) -> None:
        only_grows = self.only_grows
        super().append(item)
        self.only_grows = only_grows


def can_load(items: list[Any]) -> bool:
    """Whether a list holds numbers or tuples of one type, which the device can read in arrays."""
    if not items:
        return True
    if active().target.gpu or active().options.default_float != "float64":
        return False
    if not _is_row(first := items[0]):
        return _are_alike(items)
    return all(_are_alike(_column(type(first), len(first), k, items)) for k in range(len(first)))


def _is_row(item: Any) -> bool:
    return is_tuple(item) and bool(item)


def _column(kind: Any, width: int, position: int, rows: list[Any]) -> list[Any]:
    """Give nothing unless all rows are of this class and width."""
    alike = all(type(row) is kind and len(row) == width for row in rows)
    return [row[position] for row in rows] if alike else []


def _are_alike(items: Sequence[Any]) -> bool:
    classes = set(map(type, items))
    if len(classes) != 1:
        return classes == {float, np.float64}
    [kind] = classes
    if kind is int:
        return all(map(integers.fits, items))
    is_numpy = issubclass(kind, np.number | np.bool) and kind.__module__ == "numpy"
    return kind in (bool, float, complex) or (is_numpy and is_supported(np.dtype(kind)))


def _as_array(classes: frozenset[type], take: Callable[[Any], list[Any]], whole: list[Any]) -> Any:
    """Give None, which the compiled code does not take, for a list of other numbers."""
    if set(map(type, items := take(whole))) != classes:
        return None
    return np.array([*items, *_SPARE_ROOM], np.result_type(*classes))
