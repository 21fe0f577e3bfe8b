"""What a ``for`` can run over."""

from __future__ import annotations

import abc
import dataclasses
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from . import integers, limits
from .arrays import Array
from .builder import Bit, active, all_of, any_of, negate, require_within
from .checks import checks_numbers, fail, refuse, refuse_unless, request_value
from .control import branch, repeat
from .integers import Int
from .joins import Anchored
from .scalars import is_number, require_64_bits
from .state import Cell
from .values import Traced, definite, describe, static, type_name
from .views import take

_ALWAYS_UNROLLED = 4
_MODERATE_STEP = 2**24

type Visit = Callable[[Any], None]
type GoingOn = Callable[[], Bit]


@dataclass(frozen=True)
class Items:
    """A number of items, and how to get the one at a position.

    If the position must be a constant, as for a tuple, ``unrolled`` is the most there can be.
    """

    count: Int
    at: Callable[[Any], Any]
    unrolled: int | None = None

    def reversed(self) -> Items:
        return dataclasses.replace(self, at=lambda k: self.at(self.count - 1 - k))


class Indexed(Traced, abc.ABC):
    """A traced sequence."""

    @abc.abstractmethod
    def items(self) -> Items: ...


@dataclass(frozen=True)
class Range(Traced):
    """``range``, or ``prange`` if it is ``parallel``. The step is not zero."""

    start: Int
    stop: Int
    step: Int
    parallel: bool = False

    python_class = range

    @property
    def count(self) -> Int:
        for bound in self.start, self.stop, self.step:
            require_64_bits(bound)
        falls = integers.less(self.step, 0)
        distance = integers.select(falls, self.start - self.stop, self.stop - self.start)
        if self._is_moderate() or not checks_numbers():
            return integers.count_steps(distance, integers.select(falls, -self.step, self.step))
        low = integers.select(falls, self.stop, self.start)
        some = integers.less(low, integers.select(falls, self.start, self.stop))
        # `less` would take a difference of sizes to be exact.
        fits = integers.less(0, integers.operate("maxsi", distance, 0))
        refuse_unless(any_of(negate(some), fits), "the ends of this range are 2**63 or more apart")
        stride = integers.select(falls, -integers.maximum(self.step, 1 - 2**63), self.step)
        return integers.maximum(integers.select(some, (distance - 1) // stride + 1, 0), 0)

    def _is_moderate(self) -> bool:
        """Whether plain arithmetic, which analyses can follow, counts any loop that could end."""
        if all(isinstance(x, int) for x in (self.start, self.stop, self.step)):
            return True
        if isinstance(self.step, int):
            return abs(self.step) < _MODERATE_STEP
        bounds = map(integers.lower_bound, (self.start, self.stop))
        return all(bound is not None and abs(bound) < _MODERATE_STEP for bound in bounds)

    def at(self, position: Int) -> Int:
        return self.start + position * self.step

    def truth(self) -> Bit:
        return integers.less(0, self.count)


class OneShot(Anchored):
    """An iterator. Python's are used up by one pass, so a second is refused."""

    python_class = Iterator

    def __init__(self) -> None:
        super().__init__()
        self._used = active().store.track(Cell("an iterator", False))

    def use(self) -> None:
        if self._used.value is not False:
            refuse("this iterator may have been used already", "Make a new one here, or a list.")
        self._used.value = True


class ItemIterator(OneShot):
    """What ``zip``, ``enumerate`` and their like give."""

    def __init__(self, items: Items) -> None:
        super().__init__()
        self.items = items


class Generator(OneShot):
    """A generator expression. ``run`` takes the other arguments of `visit_each`."""

    def __init__(
        self,
        run: Callable[[Visit, float, GoingOn], None],
        *,
        steady: bool = False,
        indexed: Callable[[], Items] | None = None,
    ) -> None:
        super().__init__()
        self.run = run
        self.steady = steady  # its items are the same whenever they are computed
        self.indexed = indexed  # set if an item can be computed from its position


@dataclass(frozen=True, eq=False)
class DictView(Traced):
    """What ``keys``, ``values`` or ``items`` gives."""

    mapping: dict[Any, Any]
    method: Callable[..., Any]

    python_class = Collection

    def truth(self) -> Bit:
        return bool(self.mapping)


def _live_items(container: Any) -> Items:
    """Follow a container that the loop may change. Its length must stay as it is."""
    length = len(container)

    def at(position: int) -> Any:
        if len(container) != length:
            refuse("a list or dict changes its length while a loop runs over it")
        return container[position] if isinstance(container, list) else list(container)[position]

    return Items(length, at, length)


def items_of(iterable: Any) -> Items:
    iterable = definite(iterable)
    if isinstance(iterable, Items):
        return iterable
    if isinstance(iterable, Generator):
        from .lists import collect  # which is built on this module

        iterable = collect(iterable)
    if isinstance(iterable, Indexed):
        return iterable.items()
    if isinstance(iterable, range):
        iterable = Range(iterable.start, iterable.stop, iterable.step)
    if isinstance(iterable, Range):
        return Items(iterable.count, iterable.at)
    if isinstance(iterable, Array):
        if iterable.ndim == 0:
            fail(TypeError, "iteration over a 0-d array")
        if iterable.ndim == 1:
            return Items(iterable.shape[0], lambda k: iterable.load([k]))
        return Items(iterable.shape[0], lambda k: take(iterable, 0, k))
    if isinstance(iterable, ItemIterator):
        iterable.use()
        return iterable.items
    if isinstance(iterable, DictView):
        return _live_items(iterable.method(iterable.mapping))
    if type(iterable) in (list, dict):
        return _live_items(iterable)
    if isinstance(iterable, tuple | str):
        return Items(len(iterable), iterable.__getitem__, len(iterable))
    if iterable is None or is_number(iterable):
        fail(TypeError, "'{}' object is not iterable", type_name(iterable))
    refuse(
        f"looping over {describe(iterable)} is not supported", "Use a range, a tuple or an array."
    )


def lazy_items_of(iterable: Any) -> Items | Generator:
    """Give items that are computed only when asked for, or a generator that must be run instead."""
    if not isinstance(iterable, Generator) or iterable.steady:
        return items_of(iterable)
    if iterable.indexed is None:
        return iterable
    iterable.use()
    return iterable.indexed()


def visit_each(
    iterable: Any, visit: Visit, unroll: float = 0, going_on: GoingOn = lambda: True
) -> None:
    """Pass each item to ``visit``, in a run-time loop unless it must or should be unrolled.

    Unless ``unroll`` is zero, the number of items must be a constant. It limits the copies.
    Items are not even computed once ``going_on`` gives false.
    """
    if isinstance(iterable, Generator):
        iterable.use()
        iterable.run(visit, unroll, going_on)
        return
    items = items_of(iterable)

    def step(position: Int) -> None:
        active().spend()
        wanted = all_of(going_on(), items.unrolled is None or integers.less(position, items.count))
        branch(wanted, lambda: visit(items.at(position)))

    if unroll:
        count, outer = static(items.count, "the length of this sequence"), active().copies
        if items.unrolled is None and count > _ALWAYS_UNROLLED and count * outer > unroll:
            request_value(None, "this sequence is too long to unroll")
        require_within(limits.ITEMS, count)
        active().copies = outer * count
        try:
            for position in range(count):
                step(position)
        finally:
            active().copies = outer
    elif items.unrolled is not None:
        for position in range(items.unrolled):
            step(position)
    else:
        repeat(0, items.count, step)


def unpack(iterable: Any, most: float = math.inf) -> list[Any]:
    """Give all the items, whose number must be known while tracing."""
    found: list[Any] = active().store.track([])  # so that a run-time filter is noticed
    visit_each(iterable, found.append, unroll=most)
    active().store.forget(found)
    return found
