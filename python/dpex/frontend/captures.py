"""What a function takes from outside: its arguments, and the globals and objects that it reads.

Each thing read from outside is either guarded, so that a change recompiles, or a hidden argument.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import CellType
from typing import Any

import numpy as np

from .. import _runtime, _types
from . import integers, residence
from .arrays import Array, Root, c_order, dense_strides
from .builder import active, inside
from .checks import refuse
from .ir import BUFFER, INDEX, Value
from .scalars import Scalar, as_python, part_type
from .views import view

type Key = tuple[str, int, object]

_MAX_REMEMBERED = 2**14


@dataclass
class History:
    """What earlier traces of one function read. A number that changes becomes an argument."""

    seen: dict[Key, str] = field(default_factory=dict)
    changing: set[Key] = field(default_factory=set)

    def has_changed(self, key: Key, number: object) -> bool:
        # Holders are not kept alive. If an id is reused, a number is passed where it need not be.
        if self.seen.setdefault(key, repr(number)) != repr(number):
            self.changing.add(key)
        return key in self.changing

    def trim(self) -> None:
        if len(self.seen) > _MAX_REMEMBERED:
            self.seen.clear()
            self.changing.clear()


def _is_container(value: object) -> bool:
    named = isinstance(value, tuple) and hasattr(value, "_make")
    return named or type(value) in (tuple, list, dict)


def _require_watchable(value: object) -> None:
    """Refuse a subclass of list or dict, which would pass for one, but has no guards."""
    for base in list, dict:
        if isinstance(value, base) and type(value) is not base:
            message = f"`{type(value).__name__}`, a subclass of {base.__name__}, is not supported"
            refuse(message, f"Convert it with `{base.__name__}(x)` outside the function.")


def _rebuild(container: Any, convert: Callable[[Any, Any], Any]) -> Any:
    if isinstance(container, dict):
        return {key: convert(key, item) for key, item in container.items()}
    items = [convert(position, item) for position, item in enumerate(container)]
    return getattr(type(container), "_make", type(container))(items)


def _as_numpy_names_it(value: Any) -> Any:
    """Give NumPy's class for a type of numbers of Numba's or dpex's, and all else as it is."""
    if isinstance(value, _types.Number):
        return value.dtype.type
    numba = sys.modules.get("numba.core.types")
    if numba is not None and isinstance(value, numba.Number | numba.Boolean):
        return np.dtype(value.name).type
    return value


def _is_array(value: object) -> bool:
    if isinstance(value, np.ndarray | _runtime.ndarray):
        return True
    try:
        return isinstance(value.__sycl_usm_array_interface__, dict)  # type: ignore[attr-defined]
    except Exception:  # a `__getattr__` may answer an unknown name with any error
        return False


class Inputs:
    """The slots of one trace, and the conditions under which it holds."""

    def __init__(self, pinned: set[int], pinned_captures: set[Key], history: History) -> None:
        self.leaves: list[_runtime.Leaf] = []
        self.values: list[Any] = []  # the traced value of each leaf
        self.slots: list[Value] = []
        self.guards: dict[Key, tuple[str, object, object, object]] = {}
        self.captures: list[tuple[str, object, object]] = []
        self.pinned = pinned
        self._pinned_captures = pinned_captures
        self._history = history
        self._read: dict[Key, Any] = {}
        self._containers: dict[int, Any] = {}
        residence.begin(self.guards, pinned_captures)

    def arguments(self, values: Sequence[Any], leaves: Sequence[_runtime.Leaf]) -> list[Any]:
        if any(leaf.queue is not None for leaf in leaves):
            residence.use_default_dtypes()
        remaining: Iterator[_runtime.Leaf] = iter(leaves)

        def convert(_: object, value: Any) -> Any:
            named_keys = not isinstance(value, dict) or all(type(key) is str for key in value)
            if _is_container(value) and named_keys:
                return _rebuild(value, convert)
            return self._add(next(remaining))

        converted = [convert(None, value) for value in values]
        # Only now, for a hidden argument is numbered after all the explicit ones.
        return [self._open_constants(value) for value in converted]

    def _open_constants(self, value: Any) -> Any:
        if any(value is leaf for leaf in self.values):
            return self._contents(value) if _is_container(value) else value
        return _rebuild(value, lambda _, item: self._open_constants(item))

    def item(self, holder: Any, key: object) -> Any:
        return self._capture("item", holder, key, holder[key])

    def attribute(self, holder: object, name: str) -> Any:
        return self._capture("attribute", holder, name, getattr(holder, name))

    def cell(self, cell: CellType) -> Any:
        return self._capture("cell", cell, None, cell.cell_contents)

    def guard(self, kind: str, holder: object, key: object, expected: object = None) -> None:
        self.guards[kind, id(holder), key] = kind, holder, key, expected

    def has(self, namespace: Mapping[str, Any], name: str) -> bool:
        if name not in namespace:
            self.guard("absent", namespace, name)
        return name in namespace

    def _capture(self, kind: str, holder: object, key: object, value: Any) -> Any:
        _require_watchable(value)
        place = kind, id(holder), key
        if place not in self._read:
            number = type(value) in (bool, float, complex) or isinstance(value, np.number | np.bool)
            number |= type(value) is int and integers.fits(value)
            number &= place not in self._pinned_captures
            if _is_array(value) or (number and self._history.has_changed(place, value)):
                self._read[place] = self._hidden_argument(kind, holder, key, value)
            else:
                self.guard(kind, holder, key, value)
                convert = self._contents if _is_container(value) else _as_numpy_names_it
                self._read[place] = convert(value)
        return self._read[place]

    def _hidden_argument(self, kind: str, holder: object, key: object, value: Any) -> Any:
        try:
            leaf = _runtime.describe(value, str(key))
        except (TypeError, ValueError) as error:
            refuse(str(error))
        self.captures.append((kind, holder, key))
        return self._add(leaf, captured=str(key))

    def _contents(self, container: Any) -> Any:
        """Copy a container. The copy is not in the store, so changing it is refused."""
        if id(container) not in self._containers:
            self._containers[id(container)] = None
            if isinstance(container, tuple) and all(_is_literal(item) for item in container):
                copy = container
            else:
                if isinstance(container, dict):
                    self.guard("keys", container, None, tuple(container))
                elif isinstance(container, list):
                    self.guard("length", container, None, len(container))
                copy = _rebuild(container, lambda key, _: self.item(container, key))
            self._containers[id(container)] = copy
        if self._containers[id(container)] is None:
            refuse("a container that holds itself is not supported")
        return self._containers[id(container)]

    def _add(self, leaf: _runtime.Leaf, captured: str | None = None) -> Any:
        _require_watchable(leaf.value)
        self.leaves.append(leaf)
        with inside(active().prologue):
            if leaf.kind == "array":
                value = self._array(leaf)
                if residences := residence.current():
                    residences.note_argument(leaf, value, captured)
            else:
                value = self._scalar(leaf) if leaf.kind == "scalar" else leaf.value
                value = _as_numpy_names_it(value)
        self.values.append(value)
        return value

    def _slot(self, type: str) -> Value:
        slot = active().prologue.add_argument(type)
        slot.leaf = len(self.leaves) - 1
        self.slots.append(slot)
        return slot

    def _scalar(self, leaf: _runtime.Leaf) -> Any:
        dtype = np.dtype(leaf.type)
        type = INDEX if leaf.type is int else part_type(dtype)
        slots = tuple(self._slot(type) for _ in range(2 if dtype.kind == "c" else 1))
        if len(self.leaves) - 1 in self.pinned:
            return leaf.value
        if dtype.kind in "biu":
            active().pinnable.update(slots)
        if leaf.type is int:
            return integers.wrap(slots[0])
        number = Scalar(dtype, slots)
        return number if issubclass(leaf.type, np.generic) else as_python(number)

    def _array(self, leaf: _runtime.Leaf) -> Array:
        part_type(leaf.dtype)
        buffer = self._slot(BUFFER)
        extents = [self._slot(INDEX) for _ in range(leaf.ndim)]
        strides = tuple(integers.wrap(self._slot(INDEX)) for _ in range(leaf.ndim))
        shape = tuple(
            1 if is_one else integers.extent(slot, never_one=True)
            for slot, is_one in zip(extents, leaf.unit_extents, strict=True)
        )
        order = c_order(leaf.ndim)
        if leaf.layout != "strided":
            order = order[::-1] if leaf.layout == "F" else order
            root = Root(leaf.dtype, buffer, 0, shape, dense_strides(shape, order), order)
            return Array.of(root, leaf.writable)
        if (unit := leaf.unit_axis) is not None:
            strides = (*strides[:unit], 1, *strides[unit + 1 :])
        ranks = leaf.stride_ranks
        order = tuple(sorted(order, key=lambda axis: (ranks[axis] > 0, -ranks[axis])))
        tied = any(rank and ranks.count(rank) > 1 for rank in ranks)
        whole = Array.of(Root(leaf.dtype, buffer, 0, shape, strides, order, tied), leaf.writable)
        axes = enumerate(zip(shape, ranks, strict=True))
        return view(whole, [(n, {axis: 1} if rank or n == 1 else {}) for axis, (n, rank) in axes])


def _is_literal(value: object) -> bool:
    return value is None or type(value) in (bool, int, float, complex, str)
