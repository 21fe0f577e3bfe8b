"""Lists whose length is known only at run time. Their items have one type."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from . import integers, limits, maps, views
from .arrays import Array, allocate
from .builder import IN_MAP, Bit, active, all_of, recall, require_within
from .checks import TooDynamicError, check, fail, refuse, refuse_unless, request_value
from .columns import Arrays, Layout, Numbers, Records
from .control import loop, repeat, undone_if_too_dynamic, usable
from .instances import Instance
from .integers import Int
from .ir import INDEX, Value
from .iteration import Indexed, Items, unpack, visit_each
from .joins import Anchored, Carried, Form, MismatchError, is_visible
from .named_columns import NamedRecords
from .repetition import runs
from .scalars import (
    INT64,
    DType,
    as_python,
    cast,
    default_float,
    dtype_of,
    folded,
    is_number,
    python_type,
)
from .source import Location
from .state import Cell, Place
from .subscripts import read_slice
from .values import (
    ArrayProxy,
    as_element,
    as_index,
    as_unbounded_index,
    definite,
    describe,
    is_index,
    static,
    type_name,
)

_SUCH_A_LIST = "a list whose length is known only at run time"
# A longer comprehension becomes a loop, so that it compiles as quickly as a short one.
_MAX_UNROLLED = 64


@dataclass(frozen=True, eq=False)
class Contents(Carried):
    """What a list holds at one point. There is no layout before it has had an item."""

    count: Int = 0
    layout: Layout | None = None
    storage: Any = None

    python_class = list

    @staticmethod
    def of(numbers: Sequence[Any]) -> Contents:
        layout = functools.reduce(_joined, map(_layout_of, numbers))
        assert isinstance(layout, Numbers)
        storage = allocate((len(numbers),), layout.dtype)
        for position, number in enumerate(numbers):
            storage = layout.write(storage, position, number)
        return Contents(len(numbers), layout, storage)

    def stored_as(self, layout: Layout) -> Any:
        return layout.empty() if self.layout is None else layout.adopt(self.storage)

    def form(self, values: Sequence[Contents], changed: frozenset[int]) -> Form:
        layouts = [x.layout for x in values if x.layout is not None]
        if not layouts:
            return Form("empty", (), lambda _: (), lambda _: Contents())
        layout = functools.reduce(_joined, layouts)
        steady = all(x.count == self.count for x in values) and is_visible(self.count)

        def take_apart(x: Contents) -> list[Value]:
            return [integers.value_of(x.count), *layout.fields(x.stored_as(layout))]

        def rebuild(carried: Iterator[Value]) -> Contents:
            count = integers.extent(next(carried))
            return Contents(self.count if steady else count, layout, layout.rebuild(carried))

        return Form((layout, steady), [INDEX, *layout.types], take_apart, rebuild)


def _joined(first: Layout, second: Layout) -> Layout:
    if (layout := first.joined(second)) is None:
        request_value(
            None,
            f"the items of {_SUCH_A_LIST} must have one type, not {first} and {second}",
            "Convert them, or use two lists.",
        )
    return layout


@dataclass(frozen=True)
class _Lists(Arrays):
    """Lists of numbers, each kept as a vector."""

    python: bool

    def __str__(self) -> str:
        return f"list of {Numbers(self.dtype, self.python)}"

    def read(self, storage: Any, at: Int) -> Any:
        numbers = maps.copy(super().read(storage, at))
        return RunTimeList(Contents(numbers.shape[0], Numbers(self.dtype, self.python), numbers))

    def write(self, storage: Any, at: Int, item: Any) -> Any:
        return super().write(storage, at, item.to_array(self.dtype))

    def stacked(self, storage: Any, count: Int) -> Array:
        result = super().stacked(storage, count)
        _require_items(result.shape[1], self.dtype == default_float())
        return result

    def unpacked(self, arrays: Any) -> list[Any]:
        return list(map(Numbers(self.dtype, self.python).unpacked, super().unpacked(arrays)))


def _layout_of(item: Any) -> Layout:
    if is_number(item):
        return Numbers(dtype_of(item), python_type(item) is not None)
    if isinstance(item, Array):
        return Arrays(item.dtype, item.ndim)
    # A list is copied into another, so a later change to it could not show there.
    if isinstance(item, tuple | list) and item:
        if isinstance(item, list):
            active().store.freeze(item)
        return Records(type(item), tuple(map(_layout_of, item)))
    if isinstance(item, RunTimeList) and isinstance(layout := item.now.layout, Numbers):
        active().store.freeze(item.cell)
        return _Lists(layout.dtype, 1, layout.python)
    if type(item) is dict and item and not active().store.is_from_outside(item):
        active().store.freeze(item)
        return NamedRecords(dict, tuple(map(_layout_of, item.values())), tuple(item))
    if isinstance(item, Instance) and not item.candidates and (named := item.attributes()):
        item.freeze()
        return NamedRecords(item.python_class, tuple(map(_layout_of, named.values())), tuple(named))
    request_value(None, f"{_SUCH_A_LIST} cannot hold {describe(item)}", "Use numbers or arrays.")


def _require_items(count: Int, harmless: bool = False) -> None:
    if not harmless:
        message = "this list is empty, so its array would have another dtype or rank"
        refuse_unless(integers.less(0, count), message, "Test for that first, or give a dtype.")


def require_serial(place: Place) -> None:
    """Refuse a change, in a parallel loop, to a list or a dict that comes from outside."""
    if active().store.is_from_outside(place) and recall(IN_MAP):
        what = "a dict" if isinstance(place, dict) else "a list"
        remedy = "Iterations run in any order. Use range, or fill an array."
        refuse(f"{what} is changed inside a prange loop or a kernel", remedy)


def note_growth(items: list[Any]) -> None:
    """Say that a list is about to be appended to. One from outside may then be read otherwise."""
    if (watcher := active().growth_watchers.get(id(items))) is not None:
        watcher()


class RunTimeList(Anchored, ArrayProxy, Indexed, Carried):
    """A list. Control flow carries its `Contents`, and only one that is `new` may be changed."""

    python_class = list
    METHODS = ("append", "clear", "copy", "extend", "insert", "pop", "reverse")  # others are shared

    def __init__(self, contents: Contents) -> None:
        super().__init__()
        self.cell = Cell("a list", contents)

    @staticmethod
    def new(iterable: Any = ()) -> RunTimeList:
        result = RunTimeList(Contents())
        active().store.track(result.cell)
        for part, times in runs(iterable) if type(iterable) is list else [(iterable, 1)]:
            result._extend_repeatedly(part, times)
        return result

    def _extend_repeatedly(self, items: Any, times: int) -> None:
        count = self.now.count
        self.extend(items)
        if times > 1:
            repeat(1, times, lambda _: self.extend(items))
            # The loop hides the length, which is known.
            self._change(count + times * len(items), self.now.layout, self.now.storage)

    @property
    def now(self) -> Contents:
        contents: Contents = usable(self.cell.value)
        return contents

    def form(self, values: Sequence[RunTimeList], changed: frozenset[int]) -> Form:
        if not changed.isdisjoint(id(x.cell) for x in values):
            raise MismatchError(self, values[-1])
        for x in values:
            active().store.freeze(x.cell)
        inner = self.now.form([x.now for x in values], changed)
        return Form(
            ("list", inner.signature),
            inner.types,
            lambda x: inner.take_apart(x.now),
            lambda carried: RunTimeList(inner.rebuild(carried)),
        )

    def truth(self) -> Bit:
        return integers.less(0, self.now.count)

    def _at(self, position: Int) -> Any:
        if self.now.layout is None:
            fail(IndexError, "list index out of range")
        return self.now.layout.read(self.now.storage, position)

    def items(self) -> Items:
        count = self.now.count

        def at(position: Int) -> Any:
            if self.now.count != count:
                refuse("a list changes its length while a loop runs over it", "Use `while`.")
            return self._at(position)

        return Items(count, at)

    def _position(self, index: Any, message: str) -> Int:
        if not is_index(index := definite(index)):
            fail(TypeError, "list indices must be integers or slices, not {}", type_name(index))
        at, count = as_unbounded_index(index), self.now.count
        check(all_of(integers.at_most(-count, at), integers.less(at, count)), IndexError, message)
        return integers.select(integers.less(at, 0), at + count, at)

    def _change(self, count: Int, layout: Layout | None, storage: Any) -> None:
        require_serial(self.cell)
        if not active().store.may_change(self.cell):
            refuse(
                "changing this list is not supported: it is in another list, "
                "or comes from one of several paths",
                "Change a copy, or use an array.",
            )
        self.cell.value = Contents(count, layout, storage)

    def _put(self, position: Int, item: Any, count: Int) -> None:
        item, now = folded(definite(item)), self.now
        layout = _layout_of(item) if now.layout is None else _joined(now.layout, _layout_of(item))
        self._change(count, layout, layout.write(now.stored_as(layout), position, item))

    def _move(self, source: Int, target: Int) -> None:
        self._put(target, self._at(source), self.now.count)

    def get_item(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._at(self._position(index, "list index out of range"))
        first, step, size = read_slice(self.now.count, index)
        return RunTimeList.new(Items(size, lambda k: self._at(first + k * step)))

    def set_item(self, index: Any, value: Any) -> None:
        if isinstance(index, slice):
            refuse(f"assigning to a slice of {_SUCH_A_LIST} is not supported")
        position = self._position(index, "list assignment index out of range")
        self._put(position, value, self.now.count)

    def append(self, item: Any, /) -> None:
        self._put(self.now.count, item, self.now.count + 1)

    def extend(self, iterable: Any, /) -> None:
        visit_each(self.copy() if iterable is self else iterable, self.append)

    def insert(self, index: Any, item: Any, /) -> None:
        count = self.now.count
        position = views.slice_axis(count, None, as_index(index), None)[2]
        self.append(item)
        repeat(0, count - position, lambda k: self._move(count - k - 1, count - k))
        self._put(position, item, count + 1)

    def pop(self, index: Any = -1, /) -> Any:
        check(self.truth(), IndexError, "pop from empty list")
        position, count = self._position(index, "pop index out of range"), self.now.count
        item = self._at(position)
        repeat(position + 1, count, lambda k: self._move(k, k - 1))
        self._change(integers.maximum(count - 1, 0), self.now.layout, self.now.storage)
        return item

    def clear(self) -> None:
        self._change(0, None, None)

    def copy(self) -> RunTimeList:
        return RunTimeList.new(self)

    def reverse(self) -> None:
        self.replace(RunTimeList.new(self.items().reversed()))

    def replace(self, other: RunTimeList) -> None:
        """Take over the contents of a list that is not used again."""
        self._change(self.now.count, other.now.layout, other.now.storage)

    def contents(self) -> Array:
        return self.to_array(None)

    def to_array(self, dtype: DType | None) -> Array:
        now = self.now
        if now.layout is None:
            return allocate((0,), default_float() if dtype is None else dtype)
        numbers = isinstance(now.layout, Numbers)
        _require_items(
            now.count, numbers and (dtype is not None or now.storage.dtype == default_float())
        )
        array = now.layout.stacked(now.storage, now.count)
        if dtype is None or dtype == array.dtype:
            return array
        result: Array = maps.generate(array.shape, lambda p: self._element(array, p, dtype))
        return result

    def to_indices(self) -> Array:
        layout = self.now.layout
        if isinstance(layout, Numbers) and layout.dtype.kind in "biu":
            return self.to_array(layout.dtype)
        return self.to_array(INT64 if layout is None else None)

    def _element(self, array: Array, point: Any, dtype: DType) -> Any:
        """Convert an element. Only numbers that were not in arrays are checked."""
        layout = self.now.layout
        while isinstance(layout, Records):
            layout = layout.parts[0]
        number = array.load(point)
        if type(layout) is Arrays:
            return cast(number, dtype)
        return as_element(as_python(number) if getattr(layout, "python", False) else number, dtype)

    def concatenated(self) -> Array:
        """Join arrays along their first axis, in which they may differ."""
        now, layout = self.now, self.now.layout
        assert isinstance(layout, Arrays)
        message = "all the input array dimensions except for the concatenation axis must match"
        shape = layout.require_alike(now.storage, now.count, 1, message)
        rows = loop(0, now.count, 0, lambda k, n: n + layout.record(now.storage, k)[1][0])
        result = allocate((integers.maximum(rows, 0), *shape[1:]), layout.dtype)

        def place(k: Int, start: Int) -> Int:
            item = Arrays.read(layout, now.storage, k)
            target = views.narrow(result, 0, start, item.shape[0])
            maps.for_each(item.shape, lambda point: target.store(point, item.load(point)))
            return start + item.shape[0]

        loop(0, now.count, 0, place)
        return result


def collect(iterable: Any) -> Any:
    """Make a list of an iterable's items. Its length is known while tracing if it can be."""
    ways: list[Callable[[], Any]] = [
        lambda: tracked(unpack(iterable, _MAX_UNROLLED)),
        lambda: RunTimeList.new(iterable),
        lambda: tracked(unpack(iterable)),
    ]
    failures: list[TooDynamicError] = []
    for way in ways:
        with undone_if_too_dynamic() as errors:
            return way()
        failures += errors
    raise failures[1]


def tracked(x: Any) -> Any:
    """Let compiled code change a list or dict that it has just made."""
    builder = active()
    if type(x) is list:
        site = _site()
        if site in builder.run_time_lists:
            return RunTimeList.new(x)
        builder.list_sites[id(x)] = site, x
    return builder.store.track(x) if type(x) in (list, dict) else x


def _site() -> Hashable:
    """Name the syntax being traced, and the calls that led to it, alike in each trace."""
    location: Location | None = active().location
    chain = []
    while location is not None:
        chain.append(location.node)
        location = location.caller
    return tuple(chain)


def repeated(items: Any, times: Any) -> Any:
    count = as_unbounded_index(times)
    with undone_if_too_dynamic():
        if isinstance(items, list):
            known = max(static(count, "a count"), 0) if items else 0
            require_within(limits.REPEATED_ITEMS, len(items) * known)
            if len(items) * known <= limits.ITEMS.most:
                active().spend_on_items(len(items) * known)
                return tracked(items * known)
    result = RunTimeList.new()
    repeat(0, count, lambda _: result.extend(items))
    return result
