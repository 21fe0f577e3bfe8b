"""Barriers, and what the items of a group compute together.

Each item stores its value in local memory. One ``kernel.collective`` then works on all of them.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from ..._frontend import integers, maps
from ..._frontend.arrays import Array, Point
from ..._frontend.builder import IN_MAP, active, all_of, emit, inside, terminate
from ..._frontend.checks import check, errors_at_run_time, fail, refuse
from ..._frontend.control import branch, loop
from ..._frontend.integers import Int
from ..._frontend.ir import Block, types_of
from ..._frontend.scalars import Number, Scalar, as_python, cast, dtype_of, is_number, python_type
from ..._frontend.values import as_index, static, type_name
from .. import _collectives, _implicit
from .._enums import MemoryScope
from .._items import SUB_GROUP_SIZE, Group, SubGroup
from .atomics import read_flag
from .calling import means
from .memory import group_array
from .work_items import Position, WorkItem, current, place, sub_group_size


def _meeting(name: str) -> WorkItem:
    """Give the work-item, at a place where it can wait for the others."""
    work_item = current(name)
    block: Block | None = active().block
    while block is not None and IN_MAP not in block.facts:
        block = block.parent
    if block is not work_item.body:
        refuse(f"`{name}` is not supported inside an array operation", "Call it in a plain loop.")
    return work_item


def _is_sub_group(name: str, group: Any) -> bool:
    if not (isinstance(group, Position) and isinstance(group.model, Group | SubGroup)):
        message = "{} takes item.get_group() or item.get_sub_group(), not {}"
        fail(TypeError, message, name, type_name(group))
    return isinstance(group.model, SubGroup)


def _together(work_item: WorkItem, run: Callable[[], Any]) -> Any:
    """Wait for all items, and then run a function once. All get the scalar that it may give."""
    # As a child of the group's body, it cannot reuse what an item has computed.
    with inside(Block(work_item.group_body)) as region:
        result = run()
        parts = result.parts if isinstance(result, Scalar) else ()
        terminate("kernel.yield", parts)
    types = f" : {types_of(parts)}" if parts else ""
    values = emit("kernel.collective", region, types, types=[part.type for part in parts])
    return Scalar(result.dtype, tuple(values)) if parts else None


@means(_collectives.group_barrier)
def _group_barrier(group: Any, fence_scope: Any = MemoryScope.WORK_GROUP) -> None:
    work_item = _meeting("group_barrier")
    _is_sub_group("group_barrier", group)
    wide = read_flag(MemoryScope, fence_scope) >= MemoryScope.DEVICE
    _together(work_item, lambda: emit("kernel.fence") if wide else None)


@means(_implicit.barrier)
def _barrier(flags: Any = _implicit.GLOBAL_MEM_FENCE) -> None:
    work_item = _meeting("barrier")
    if work_item.group_body is not None:
        _together(work_item, lambda: None)


class _Exchange:
    """One item's part in working on a value of each item."""

    def __init__(self, name: str, group: Any, x: Any) -> None:
        self.work_item = _meeting(name)
        self.by_sub_group = _is_sub_group(name, group)
        if not is_number(x):
            fail(TypeError, "a group works on scalars, not on {}", type_name(x))
        self.value = cast(x, dtype_of(x))
        self.sub_group, self.lane = integers.divide(self.work_item.local_id, SUB_GROUP_SIZE)
        self.sub_groups = integers.count_steps(self.work_item.group_size, SUB_GROUP_SIZE)
        self._is_python = python_type(x) is not None

    def shared(self, size: Int) -> Array:
        return group_array(self.work_item, (size,), self.value.dtype)

    def gathered(self) -> Array:
        values = self.shared(self.work_item.group_size)
        values.store((self.work_item.local_id,), self.value)
        return values

    def like_given(self, result: Scalar) -> Number:
        return as_python(result) if self._is_python else result


@means(_collectives.group_broadcast)
def _broadcast(group: Any, x: Any, local_id: Any = 0) -> Number:
    exchange = _Exchange("group_broadcast", group, x)
    work_item = exchange.work_item
    own = work_item.local_id
    part: Int = 0
    parts: Int = 1
    extents: tuple[Int, ...] = (work_item.group_size,)
    if exchange.by_sub_group:
        own, part, parts = exchange.lane, exchange.sub_group, exchange.sub_groups
        extents = (sub_group_size(work_item, part),)
    elif isinstance(local_id, tuple):
        extents = tuple(map(work_item.in_group.get_range, range(work_item.in_group.dimensions)))
    index = tuple(map(as_index, local_id if isinstance(local_id, tuple) else (local_id,)))
    pairs = zip(index, extents, strict=False)
    within = [all_of(integers.at_most(0, i), integers.less(i, n)) for i, n in pairs]
    message = "there is no item {} in a group of size {}"
    check(all_of(len(index) == len(extents), *within), IndexError, message, index, extents)

    sent = exchange.shared(parts)
    is_source = integers.equal(own, place(extents, index).get_linear_id())
    branch(is_source, lambda: sent.store((part,), exchange.value))
    if not exchange.by_sub_group:
        return exchange.like_given(_together(work_item, lambda: sent.load((0,))))
    # A source may send again, in a loop, before the others have read what it sent.
    kept = exchange.shared(parts)
    _together(work_item, lambda: maps.for_each((parts,), lambda p: kept.store(p, sent.load(p))))
    return exchange.like_given(kept.load((part,)))


class _Fold(_Exchange):
    def __init__(self, name: str, group: Any, x: Any, op: Any) -> None:
        super().__init__(name, group, x)
        op = static(op, "the operation of a group")
        with errors_at_run_time():
            self._ufunc, identity = _collectives.combiner(op, self.value.dtype)
        self._identity = cast(identity, self.value.dtype)

    def reduce(self) -> Number:
        values = self.gathered()
        if not self.by_sub_group:
            total = _together(self.work_item, lambda: self._total(values, values.size))
            return self.like_given(total)
        totals = self.shared(self.sub_groups)
        _together(self.work_item, lambda: self._scan_sub_groups(values, totals, None))
        return self.like_given(totals.load((self.sub_group,)))

    def scan(self, *, inclusive: bool) -> Number:
        """Scan each sub-group, and then combine each with the totals of those before it."""
        values, totals = self.gathered(), self.shared(self.sub_groups)
        carries = self.shared(self.sub_groups)
        carried = not self.by_sub_group and self.sub_groups != 1

        def carry(point: Point) -> None:
            carries.store(point, self._total(totals, point[0]))

        def run() -> None:
            self._scan_sub_groups(values, totals, inclusive)
            if carried:
                maps.for_each((self.sub_groups,), carry)

        _together(self.work_item, run)
        own = values.load((self.work_item.local_id,))
        return self.like_given(
            self._ufunc(carries.load((self.sub_group,)), own) if carried else own
        )

    def _total(self, values: Array, count: Int) -> Scalar:
        return maps.fold(
            (count,),
            lambda point: [values.load(point)],
            (self._identity,),
            lambda left, right: [self._ufunc(left[0], right[0])],
        )[0]

    def _scan_sub_groups(self, values: Array, totals: Array, inclusive: bool | None) -> None:
        """Total each sub-group. Unless ``inclusive`` is None, also scan it in place."""

        def visit(point: Point) -> None:
            def step(lane: Int, before: Scalar) -> Scalar:
                at = (point[0] * SUB_GROUP_SIZE + lane,)
                after = cast(self._ufunc(cast(before, values.dtype), values.load(at)), values.dtype)
                if inclusive is not None:
                    values.store(at, after if inclusive else cast(before, values.dtype))
                return after

            total = loop(0, sub_group_size(self.work_item, point[0]), self._identity, step)
            totals.store(point, cast(total, totals.dtype))

        maps.for_each((self.sub_groups,), visit)


@means(_collectives.reduce_over_group)
def _reduce(group: Any, x: Any, op: Any = operator.add) -> Number:
    return _Fold("reduce_over_group", group, x, op).reduce()


@means(_collectives.inclusive_scan_over_group)
def _inclusive_scan(group: Any, x: Any, op: Any = operator.add) -> Number:
    return _Fold("inclusive_scan_over_group", group, x, op).scan(inclusive=True)


@means(_collectives.exclusive_scan_over_group)
def _exclusive_scan(group: Any, x: Any, op: Any = operator.add) -> Number:
    return _Fold("exclusive_scan_over_group", group, x, op).scan(inclusive=False)
