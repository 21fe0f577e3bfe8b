"""What a function takes from outside: its arguments, and the globals and objects that it reads.

Each thing read from outside is either guarded, so that a change recompiles, or a hidden argument.
"""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import CellType
from typing import Any

import numpy as np

from .. import _runtime, _types
from .._eager.mirrors import original_of
from .._errors import CompileError
from .._target import Target
from . import constants, integers, limits, residence, structured
from .arrays import Array, Root, c_order, dense_strides
from .builder import active, inside, require_within
from .checks import refuse
from .ir import BUFFER, INDEX, Value
from .lessons import History, Lessons, Number, Place, start_again
from .outside import Found, Outside, is_opened
from .scalars import Scalar, as_python, is_supported, part_type
from .subclasses import require_like_base
from .values import is_tuple
from .views import view

type Source = tuple[str, object, object]
"""A kind of access, a holder and a key, as `_runtime.Specialization` takes them."""

# A longer int in a tuple is read by itself, and so meets the limit on digits.
_MAX_LITERAL_BITS = 1024


def _as_numpy_names_it(value: Any) -> Any:
    """Give NumPy's class for a type of numbers of Numba's or dpex's, and all else as it is.

    A function of `dpex.numpy` becomes NumPy's too.
    """
    if isinstance(value, _types.Number):
        return value.dtype.type
    numba = sys.modules.get("numba.core.types")
    if numba is not None and isinstance(value, numba.Number | numba.Boolean):
        return np.dtype(value.name).type
    return original_of(value)


def _is_array(value: object) -> bool:
    if isinstance(value, np.ndarray | _runtime.ndarray):
        return True
    try:
        return _runtime.offers_memory(value) or isinstance(value.__sycl_usm_array_interface__, dict)  # type: ignore[attr-defined]
    except Exception:  # a `__getattr__` may answer an unknown name with any error
        return False


def _fits_a_slot(value: object) -> bool:
    if isinstance(value, np.number | np.bool):
        return type(value) is value.dtype.type and is_supported(value.dtype)
    return type(value) in (bool, float, complex) or (type(value) is int and integers.fits(value))


def _place(kind: str, holder: object, key: object) -> Place:
    return kind, holder.place if isinstance(holder, Found) else id(holder), key


def _source(kind: str, holder: object, key: object) -> Source:
    return kind, holder.number if isinstance(holder, Found) else holder, key


def _label(kind: str, holder: object, key: object) -> str:
    if not isinstance(holder, Found):
        return key if isinstance(key, str) else "a captured value"
    if kind == "item":
        return f"{holder.label}[{key!r}]"
    return f"{holder.label}.{key}" if isinstance(key, str) else holder.label


def _is_in_argument(holder: object) -> bool:
    return isinstance(holder, Found) and holder.in_argument


class Inputs:
    """The slots of one trace, and the conditions under which it holds.

    A holder is a real object, which is the same for all calls, or one that was `Found`.
    """

    is_frozen = False
    """Whether what is read now is compiled in for ever, as in a module that dpexc builds."""

    def __init__(self, lessons: Lessons, history: History, names: Sequence[str]) -> None:
        self.leaves: list[_runtime.Leaf] = []
        self.values: list[Any] = []  # the traced value of each leaf
        self.slots: list[Value] = []
        self.guards: dict[Place, tuple[str, object, object, object]] = {}
        self.captures: list[tuple[str, object, object, _runtime.Token, str]] = []
        self.numbers: dict[int, Number] = {}  # by leaf
        self.argument_leaves = 0
        self.placing: list[_runtime.Leaf] = []  # the arrays in the arguments, and in their objects
        self.lessons = lessons
        self.history = history
        self.outside = Outside(self)
        self._names = names
        self._read: dict[Place, Any] = {}
        self._array_sources: dict[int, Source] = {}
        self._has_array_arguments = False
        residence.begin(self.guards, lessons.needed)

    def arguments(self, values: Sequence[Any], leaves: Sequence[_runtime.Leaf]) -> list[Any]:
        if any(leaf.queue is not None for leaf in leaves):
            residence.use_default_dtypes()
        # All come first, for a hidden argument is numbered after the explicit ones.
        for leaf in leaves:
            self._add(leaf, ("leaf", len(self.leaves), None))
        self.argument_leaves = len(leaves)
        self.placing = [leaf for leaf in leaves if leaf.kind == "array"]
        self._has_array_arguments = bool(self.placing)
        numbers = iter(range(len(leaves)))
        return [
            self._argument(x, name, numbers) for x, name in zip(values, self._names, strict=False)
        ]

    def _argument(self, value: Any, label: str, numbers: Iterator[int]) -> Any:
        require_like_base(value, f"argument `{label}`")
        if is_tuple(value):
            items = [self._argument(x, f"{label}[{k}]", numbers) for k, x in enumerate(value)]
            return getattr(type(value), "_make", tuple)(items)
        source = "leaf", (number := next(numbers)), None
        if self.leaves[number].kind != "constant" or not is_opened(value):
            return self.values[number]
        found = Found(self, value, len(self.outside.plan), source, label, in_argument=True)
        return self.outside.open(source, found)

    def item(self, holder: Any, key: object) -> Any:
        return self.capture("item", holder, key, holder[key])

    def attribute(self, holder: object, name: str) -> Any:
        return self.capture("attribute", holder, name, getattr(holder, name))

    def cell(self, cell: CellType) -> Any:
        return self.capture("cell", cell, None, cell.cell_contents)

    def adopt(self, value: object) -> Any:
        """Give what stands for an object that is compiled in, as a dict's key is."""
        return self.capture("itself", value, None, value)

    def guard(self, kind: str, holder: object, key: object, expected: object = None) -> None:
        self.guards[_place(kind, holder, key)] = *_source(kind, holder, key), expected

    def has(self, namespace: Mapping[str, Any], name: str) -> bool:
        if name not in namespace:
            self.guard("absent", namespace, name)
        return name in namespace

    def capture(self, kind: str, holder: object, key: object, value: Any) -> Any:
        """Give the traced value for what a place holds now, and see that later calls agree."""
        place = _place(kind, holder, key)
        if place not in self._read:
            require_like_base(value, f"`{_label(kind, holder, key)}`")
            active().spend()
            require_within(limits.INPUTS, len(self._read) + self.argument_leaves)
            self._read[place] = self._take(kind, holder, key, value)
        return self._read[place]

    def varying(
        self, kind: str, holder: Found, key: object, value: Any, places: bool = True
    ) -> Any:
        """`capture` an array or an int that is likely to differ in each call."""
        place = _place(kind, holder, key)
        if type(value) is int:
            self.history.changing.add(place)
        if not places:
            holder = dataclasses.replace(holder, in_argument=False)
        return self.capture(kind, holder, key, value)

    def _take(self, kind: str, holder: object, key: object, value: Any) -> Any:
        place, in_argument = _place(kind, holder, key), _is_in_argument(holder)
        if _is_array(value) and not structured.is_structured(value):
            return self._hidden_argument(kind, holder, key, value)
        if _fits_a_slot(value):
            changed = self.history.has_changed(place, value)
            passed = in_argument or changed or place in self.lessons.assigned
            if passed and not self.is_frozen and not self.lessons.pins(place):
                if kind != "address":
                    self.numbers[len(self.leaves)] = Number(place, type(value) is bool, changed)
                return self._hidden_argument(kind, holder, key, value)
        elif is_opened(value) and not self._is_steady_tuple(place, value, in_argument):
            label = _label(kind, holder, key)
            parent = holder if isinstance(holder, Found) else None
            found = Found(self, value, len(self.outside.plan), place, label, in_argument, parent)
            return self.outside.open(_source(kind, holder, key), found)
        if isinstance(value, int):
            constants.require_modest(value)
        self.guard(kind, holder, key, value)
        return _as_numpy_names_it(value)

    def _is_steady_tuple(self, place: Place, value: object, in_argument: bool) -> bool:
        """Whether one guard serves for all of a tuple."""
        if in_argument or not isinstance(value, tuple) or not all(map(_is_literal, value)):
            return False
        # One with too many items to pass is compiled in again when it changes.
        if len(value) > limits.INPUTS.most or not self.history.has_changed(place, tuple(value)):
            return True
        self.history.changing.update(("item", place, k) for k in range(len(value)))
        return False

    def _hidden_argument(self, kind: str, holder: object, key: object, value: Any) -> Any:
        label = _label(kind, holder, key)
        try:
            leaf = _runtime.describe(value, label)
        except (CompileError, TypeError, ValueError) as error:
            refuse(str(error))
        path = label if _is_in_argument(holder) else ""
        if path and leaf.kind == "array":
            self._follow(leaf)
        source = _source(kind, holder, key)
        self.captures.append((*source, leaf.token, path))
        traced = self._add(leaf, source, captured=label)
        if leaf.kind == "scalar" and np.dtype(leaf.type).kind in "biu":
            active().pinnable.discard(self.slots[-1])
            if len(self.leaves) - 1 in self.numbers:
                active().pinnable_captures.add(self.slots[-1])
                if _place(kind, holder, key) not in self.lessons.assigned:
                    active().steady_captures[self.slots[-1]] = int(value)
        return traced

    def _follow(self, leaf: _runtime.Leaf) -> None:
        """Trace for the device of an array in an object, if that says where the call runs."""
        self.placing.append(leaf)
        lessons = self.lessons
        if self._has_array_arguments or lessons.device_is_final:
            return
        lessons.device, lessons.device_is_final = leaf.device, not is_on_host(leaf)
        if Target.of(leaf.device) != active().target:
            start_again()

    def device_of_objects(self) -> _runtime.Device | None:
        """Give where the arrays in objects send the call, if they do, as the dispatcher finds."""
        if self._has_array_arguments or not self.placing:
            return None
        return min(self.placing, key=is_on_host).device

    def are_one_array(self, left: Array, right: Array) -> bool | None:
        """Tell whether two arrays from outside are the same object. None for other arrays."""
        leaves = [k for x in (left, right) for k, y in enumerate(self.values) if x is y]
        if len(leaves) != 2 or self.is_frozen:
            return None
        if any(self._array_sources[leaf][0] == "call" for leaf in leaves):
            return None
        for leaf in leaves:
            source, value = self._array_sources[leaf], self.leaves[leaf].value
            found = Found(self, value, len(self.outside.plan), ("leaf", leaf, None), "", False)
            self.outside.identify(source, found)
        return self.leaves[leaves[0]].value is self.leaves[leaves[1]].value

    def is_compiled_in(self, place: Place) -> bool:
        """Whether a number is guarded, though nothing needs its value."""
        guard = self.guards.get(place)
        return guard is not None and _fits_a_slot(guard[3]) and place not in self.lessons.needed

    def release(self) -> None:
        """Let go of the call's values. A trace is full of cycles, which would keep them a while."""
        self.leaves.clear()
        self.values.clear()
        self.placing.clear()
        self.outside.release()

    def _add(self, leaf: _runtime.Leaf, source: Source, captured: str | None = None) -> Any:
        self.leaves.append(leaf)
        with inside(active().prologue):
            if leaf.kind == "array":
                self._array_sources[len(self.leaves) - 1] = source
                value: Any = self._array(leaf)
                if residences := residence.current():
                    residences.note_argument(leaf, value, captured)
                if type(leaf.value) is _runtime.ndarray and leaf.value._is_scalar:
                    value = value.load(())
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
        if len(self.leaves) - 1 in self.lessons.pinned:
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


def is_on_host(leaf: _runtime.Leaf) -> bool:
    return leaf.on_host


def _is_literal(value: object) -> bool:
    if type(value) is int:
        return value.bit_length() <= _MAX_LITERAL_BITS
    return value is None or type(value) in (bool, float, complex, str)
