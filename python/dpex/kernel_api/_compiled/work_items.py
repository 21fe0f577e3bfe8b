"""The work-item being traced, and the objects and functions that tell its place."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from typing import Any

from ..._frontend import integers
from ..._frontend.arrays import Array, Point, Shape
from ..._frontend.attributes import Method
from ..._frontend.builder import recall
from ..._frontend.checks import errors_at_run_time, fail, refuse
from ..._frontend.integers import Int
from ..._frontend.ir import Block
from ..._frontend.scalars import boolean
from ..._frontend.table import Entry
from ..._frontend.values import Traced, as_index, static
from .. import _implicit
from .._items import SUB_GROUP_SIZE, Group, Item, NdItem, SubGroup
from .calling import means, readers

WORK_ITEM = "the work-item"


@dataclass(frozen=True, eq=False)
class WorkItem:
    """In a plain `Range`, each item is a group of its own, and there is no ``group_body``."""

    in_launch: Item
    in_group: Item
    group: Item
    body: Block
    group_body: Block | None
    local_arrays: list[Array] = field(default_factory=list)  # those that the user asked for

    @property
    def local_id(self) -> Int:
        return self.in_group.get_linear_id()

    @property
    def group_size(self) -> Int:
        return self.in_group.get_linear_range()


def place(extents: Shape, index: Point) -> Item:
    """The simulator's items do only sums and products, so they serve for traced ints too."""
    untyped: Any = Item
    made: Item = untyped(extents, index)
    return made


def current(what: str) -> WorkItem:
    found: WorkItem | None = recall(WORK_ITEM)
    if found is None:
        refuse(f"`{what}` works only inside a kernel", "Launch one with call_kernel.")
    return found


@dataclass(frozen=True, eq=False)
class Position(Traced):
    """An item, a group or a sub-group."""

    model: Item | NdItem | Group | SubGroup

    @property
    def python_class(self) -> type:  # type: ignore[override]
        return type(self.model)


def sub_group_size(work_item: WorkItem, sub_group: Int) -> Int:
    rest = work_item.group_size - sub_group * SUB_GROUP_SIZE
    if work_item.group_size % SUB_GROUP_SIZE == 0:
        return SUB_GROUP_SIZE
    return integers.maximum(integers.minimum(rest, SUB_GROUP_SIZE), 0)


class _SubGroup(SubGroup):
    def get_local_linear_range(self) -> Any:
        return sub_group_size(current("get_local_range"), self.get_group_linear_id())

    def get_group_linear_range(self) -> Any:
        return integers.count_steps(current("get_group_range").group_size, SUB_GROUP_SIZE)


def _dimension(given: Any) -> int:
    return int(static(as_index(given), "a dimension"))


def _call_method(name: str, owner: Position, /, *dimensions: Any, **named: Any) -> Any:
    model = owner.model
    if isinstance(model, SubGroup):
        model = _SubGroup(current(name).in_group)
    given = [_dimension(x) for x in dimensions]
    named = {key: _dimension(x) for key, x in named.items()}
    with errors_at_run_time():
        result = getattr(model, name)(*given, **named)
    return Position(result) if isinstance(result, Group | SubGroup) else result


def _attribute(owner: Position, name: str) -> Any:
    model = owner.model
    if name.startswith("_") or not hasattr(type(model), name):
        kind = type(model).__name__
        hint = {
            "Item": ". This kernel was launched over a Range.",
            "NdItem": ". This kernel was launched over an NdRange.",
        }
        fail(AttributeError, "'{}' object has no attribute '{}'{}", kind, name, hint.get(kind, ""))
    if name == "dimensions":
        return model.dimensions
    if name == "leader":
        return boolean(integers.equal(_call_method("get_local_linear_id", owner), 0))
    return Method(Entry(name, functools.partial(_call_method, name)), owner)


readers[Position] = _attribute


def _implicit_query(function: Any, where: str, method: Any, beyond: int) -> None:
    @means(function)
    def query(dim: Any) -> Int:
        item: Item = getattr(current(function.__name__), where)
        dimension = _dimension(dim)
        found: Int = method(item, dimension) if 0 <= dimension < item.dimensions else beyond
        return found


_implicit_query(_implicit.get_global_id, "in_launch", Item.get_id, 0)
_implicit_query(_implicit.get_local_id, "in_group", Item.get_id, 0)
_implicit_query(_implicit.get_group_id, "group", Item.get_id, 0)
_implicit_query(_implicit.get_global_size, "in_launch", Item.get_range, 1)
_implicit_query(_implicit.get_local_size, "in_group", Item.get_range, 1)
_implicit_query(_implicit.get_num_groups, "group", Item.get_range, 1)
means(_implicit.get_work_dim)(lambda: current("get_work_dim").in_launch.dimensions)
