"""Changes an array object itself, as ``a.shape = ...`` does, so that each of its names sees it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn

from .arrays import Array
from .builder import active
from .checks import refuse
from .frames import Closure, Frame
from .instances import Instance
from .ir import origins
from .sharing import may_be_in_a_list
from .state import Cell, Partial, read, write
from .values import Traced


def _refuse(reason: str) -> NoReturn:
    refuse(f"changing the shape of this array is not supported: {reason}", "Use `a = a.reshape()`.")


def _arrays_in(value: Any) -> Iterator[Array]:
    if isinstance(value, Array):
        yield value
    elif isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays_in(item)
    elif isinstance(value, Instance):
        yield from _arrays_in(
            [cell.value for cell in value.cells.values()] if value.is_copy else []
        )
    elif isinstance(value, Closure):
        yield from _arrays_in(value.defaults)
    elif isinstance(value, Partial | Traced):
        yield from _arrays_in(tuple(vars(value).values()))


def _may_be_one_object(left: Array, right: Array) -> bool:
    """Control flow makes a new `Array` of what it joins, so the memory and the layout must tell."""
    if left.ndim != right.ndim or left.dtype != right.dtype:
        return False
    if left.root == right.root:
        gaps = (a - b for a, b in zip(left.origin, right.origin, strict=True))
        return not any(isinstance(gap, int) and gap for gap in gaps)
    return not origins(left.root.buffer).isdisjoint(origins(right.root.buffer))


def _substituted(value: Any, old: Array, new: Array) -> Any:
    if value is old:
        return new
    if isinstance(value, tuple) and any(x is old for x in _arrays_in(value)):
        return getattr(type(value), "_make", tuple)(_substituted(x, old, new) for x in value)
    return value


def replace_array(old: Array, new: Array, frame: Frame) -> None:
    """Put one array wherever the program holds another, or refuse if a place may be missed."""
    if any(_may_be_one_object(old, x) for x in _arrays_in(frame.scope.inputs.values)):
        _refuse("it may come from outside the compiled function")
    if any(x is old for x in active().lookalikes) or may_be_in_a_list(old):
        _refuse("another name may be bound to it")
    store = active().store
    places = [place for place, _ in store.snapshot().values()]
    for place in places:
        outer = isinstance(place, Cell) and place not in frame.scope.cells.values()
        if outer and frame.caller is not None and any(x is old for x in _arrays_in(read(place))):
            _refuse("the caller has it too, perhaps in the middle of an expression")
        if store.may_change(place):
            write(place, _substituted(read(place), old, new))
    others = (x for place in places for x in _arrays_in(read(place)) if x is not new)
    if any(_may_be_one_object(old, x) for x in others):
        _refuse("another name may be bound to it")
