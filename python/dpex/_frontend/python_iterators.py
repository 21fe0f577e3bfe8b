"""``next``, ``sorted``, ``filter``, and the functions of ``itertools`` and ``functools``."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

from . import classes, integers, limits
from .arrays import Array
from .builder import negate, require_within
from .checks import check, errors_at_run_time, fail, refuse, refuse_unless
from .columns import Numbers, Records
from .control import branch, usable, variable
from .integers import Int
from .iteration import (
    Generator,
    GoingOn,
    ItemIterator,
    Items,
    OneShot,
    Range,
    Visit,
    items_of,
    lazy_items_of,
    visit_each,
)
from .lists import RunTimeList, collect, tracked
from .operators import is_plain, require_changeable
from .python_folds import calling
from .scalars import nonzero, to_int
from .state import write
from .table import function, functions
from .values import as_index, static, truth, type_name

_ABSENT: Any = object()
_NOTHING_TO_REDUCE = "reduce() of empty iterable with no initial value"


@function(next)
def _next(iterator: Any, default: Any = _ABSENT, /) -> Any:
    if not isinstance(iterator, OneShot):
        fail(TypeError, "'{}' object is not an iterator", type_name(iterator))
    with variable("a search", False) as found, variable("the result of `next`") as first:

        def visit(item: Any) -> None:
            found.value, first.value = True, item

        def exhausted() -> Any:
            check(default is not _ABSENT, StopIteration, "the iterator has no item")
            return default

        visit_each(iterator, visit, going_on=lambda: negate(nonzero(found.value)))
        return branch(nonzero(found.value), lambda: usable(first.value), exhausted)


@function(filter)
def _filter(test: Any, iterable: Any, /) -> Generator:
    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        def step(item: Any) -> None:
            branch(truth(item if test is None else calling(test)(item)), lambda: visit(item))

        visit_each(iterable, step, unroll, going_on)

    return Generator(run)


def _sorting_order(keys: RunTimeList) -> Any:
    """Sort stably by numbers, or by tuples of them, starting with the part that matters least."""
    now = keys.now
    several = isinstance(now.layout, Records)
    if isinstance(now.layout, Records):
        kind = now.layout.kind
        if not classes.is_ordered_by(kind, getattr(now.layout, "keys", ())):
            refuse(
                f"sorting by the `<` of `{kind.__name__}` is not supported",
                "Give a `key` that returns a number, or a plain tuple of numbers.",
            )
    parts = now.layout.parts if isinstance(now.layout, Records) else (now.layout,)
    order = functions[np.arange].call([now.count], {})
    columns = list(zip(parts, now.storage if several else [now.storage], strict=True))
    for part, storage in reversed(columns):
        if not isinstance(part, Numbers) or part.dtype.kind == "c":
            refuse("only real numbers and tuples of them can be sorted at run time")
        column = functions[np.take].call([part.stacked(storage, now.count), order], {})
        if part.dtype.kind == "f":
            has_nan = nonzero(functions[np.any].call([np.isnan(column)], {}))
            refuse_unless(negate(has_nan), "Python gives NaN no order", "Use numpy.sort.")
        places = functions[np.argsort].call([column], {"kind": "stable"})
        order = functions[np.take].call([order, places], {})
    return order


@function(sorted)
def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    members, falling = collect(iterable), static(reverse, "`reverse`")
    items = items_of(members)
    keys = members
    if key is not None:
        keys = collect(Items(items.count, lambda k: calling(key)(items.at(k)), items.unrolled))
    if isinstance(members, list) and is_plain(keys):
        with errors_at_run_time():
            order = sorted(range(len(keys)), key=keys.__getitem__, reverse=falling)
        return tracked([members[k] for k in order])
    # Reversing before and after keeps equal items in their order.
    members, keys = (RunTimeList.new(x) for x in (members, keys))
    if keys.now.layout is None:
        return members
    if falling:
        members.reverse()
        keys.reverse()
    places, unsorted = _sorting_order(keys), members.items()
    result = RunTimeList.new(Items(items.count, lambda k: unsorted.at(to_int(places.load([k])))))
    if falling:
        result.reverse()
    return result


@function(list.sort)
def _sort(items: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    result = _sorted(items, key=key, reverse=reverse)
    if isinstance(items, RunTimeList):
        items.replace(result if isinstance(result, RunTimeList) else RunTimeList.new(result))
        return
    require_changeable(items)
    items[:] = map(items_of(result).at, range(len(items)))


def _reduce_running(combine: Any, generator: Generator) -> Any:
    with variable("a reduction", False) as begun, variable("the result of `reduce`") as total:

        def visit(item: Any) -> None:
            def combined() -> Any:
                return calling(combine)(usable(total.value), item)

            total.value = branch(nonzero(begun.value), combined, lambda: item)
            begun.value = True

        visit_each(generator, visit)
        check(nonzero(begun.value), TypeError, _NOTHING_TO_REDUCE)
        return usable(total.value)


@function(functools.reduce)
def _reduce(combine: Any, iterable: Any, initial: Any = _ABSENT, /) -> Any:
    items = lazy_items_of(iterable)
    if initial is _ABSENT and isinstance(items, Generator):
        return _reduce_running(combine, items)
    if initial is _ABSENT and isinstance(items, Items):
        check(integers.less(0, items.count), TypeError, _NOTHING_TO_REDUCE)
        initial, items = items.at(0), _after(items, 1)
    with variable("the result of `reduce`", initial) as total:
        visit_each(items, lambda item: write(total, calling(combine)(usable(total.value), item)))
        return usable(total.value)


def _after(items: Items, skipped: Int) -> Items:
    most = (
        None if items.unrolled is None else max(items.unrolled - static(skipped, "a position"), 0)
    )
    return Items(integers.maximum(items.count - skipped, 0), lambda k: items.at(k + skipped), most)


def _snapshot(iterable: Any) -> Items:
    """Read an iterable now, for several passes. A range and an array's rows cannot change."""
    steady = isinstance(iterable, Range) or (isinstance(iterable, Array) and iterable.ndim > 1)
    return items_of(iterable if steady else collect(iterable))


def _tuples(pools: list[Items], gap: int | None) -> Generator:
    """Pick from each pool. With a ``gap``, each position is at least that far after the last."""

    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        def extend(chosen: tuple[Any, ...], start: Int) -> None:
            if len(chosen) == len(pools):
                visit(chosen)
                return
            pool = pools[len(chosen)]
            positions = _after(Items(pool.count, lambda k: k, pool.unrolled), start)

            def step(k: Int) -> None:
                extend((*chosen, pool.at(k)), 0 if gap is None else k + gap)

            visit_each(positions, step, unroll, going_on)

        extend((), 0)

    return Generator(run, steady=True)


def _length(r: Any, name: str) -> int:
    length: int = static(as_index(r), f"`{name}`")
    check(length >= 0, ValueError, "{} must be non-negative", name)
    require_within(limits.BLOCK_DEPTH, length)  # each position is a loop
    return length


@function(itertools.product)
def _product(*iterables: Any, repeat: Any = 1) -> Generator:
    return _tuples(list(map(_snapshot, iterables)) * _length(repeat, "repeat"), None)


@function(itertools.combinations)
def _combinations(iterable: Any, r: Any) -> Generator:
    return _tuples([_snapshot(iterable)] * _length(r, "r"), 1)


@function(itertools.combinations_with_replacement)
def _combinations_with_replacement(iterable: Any, r: Any) -> Generator:
    return _tuples([_snapshot(iterable)] * _length(r, "r"), 0)


@function(itertools.repeat)
def _repeat(item: Any, /, times: Any) -> ItemIterator:
    return ItemIterator(Items(integers.maximum(as_index(times), 0), lambda _: item))


@function(itertools.pairwise)
def _pairwise(iterable: Any, /) -> ItemIterator | Generator:
    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        with variable("a pair", False) as begun, variable("the previous item") as last:

            def step(item: Any) -> None:
                branch(nonzero(begun.value), lambda: visit((usable(last.value), item)))
                begun.value, last.value = True, item

            visit_each(iterable, step, unroll, going_on)

    # What the loop could change is read only as it goes.
    if isinstance(iterable, OneShot) or (isinstance(iterable, Array) and iterable.ndim == 1):
        return Generator(run)
    items = _snapshot(iterable)
    later = _after(items, 1)
    return ItemIterator(Items(later.count, lambda k: (items.at(k), later.at(k)), later.unrolled))


@function(itertools.chain)
def _chain(*iterables: Any) -> Generator:
    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        for iterable in iterables:
            visit_each(iterable, visit, unroll, going_on)

    return Generator(run)
