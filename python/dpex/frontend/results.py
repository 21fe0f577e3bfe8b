"""Splits a function's result into slots, and the tree from which the dispatcher rebuilds it."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _runtime
from . import integers, residence
from .arrays import Array
from .builder import active, bit_value, settled
from .checks import refuse
from .integers import Integer
from .ir import Value, origins
from .lists import RunTimeList
from .scalars import Scalar, boolean, cast, folded, is_number
from .state import Partial
from .values import as_array, class_of, definite, describe, is_static

type Tree = tuple[Any, ...]


def _make_dict(keys: Sequence[Any], *values: Any) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def _if_present(present: bool, value: Any) -> Any:
    return value if present else None


def scalar_on_device(cell: Any) -> Any:
    """Mark, in a tree, a 0-d array that stands for a scalar."""
    return cell


class Results:
    """Collects the slots. ``arguments`` has the traced value of each leaf."""

    def __init__(self, arguments: Sequence[Any], leaves: Sequence[_runtime.Leaf]) -> None:
        self.slots: list[Value] = []
        given = (leaf.value for leaf in leaves if leaf.kind == "array")
        self._on_gpu = active().target.gpu and not all(isinstance(x, np.ndarray) for x in given)
        self._arguments = {id(x): leaf for leaf, x in enumerate(arguments) if isinstance(x, Array)}
        self._arrays: dict[
            int, tuple[int, Array]
        ] = {}  # each is kept, so that its id stays its own

    def add(self, value: Any) -> Tree:
        if isinstance(value, Partial) and not isinstance(settled(value.present), bool):
            flag = boolean(value.present)
            return "call", _if_present, (self.add(flag), self.add(self._harmless(value)))
        value = folded(definite(value))
        if isinstance(value, Array):
            return self._array(value, value)
        if isinstance(value, Integer | Scalar):
            return self._number(value)
        if isinstance(value, RunTimeList):
            now = value.now
            if now.layout is None:
                return "list", ()
            arrays = self.add(now.layout.arrays(now.storage, now.count))
            return "call", now.layout.unpacked, (arrays,)
        if type(value) is dict:
            make = functools.partial(_make_dict, tuple(value))
            return "call", make, tuple(map(self.add, value.values()))
        if type(value) in (tuple, list):
            return type(value).__name__, tuple(map(self.add, value))
        if isinstance(value, tuple) and hasattr(value, "_make"):
            return "call", type(value), tuple(map(self.add, value))
        if isinstance(value, slice):
            return "call", slice, tuple(map(self.add, (value.start, value.stop, value.step)))
        if not is_static(value):
            refuse(f"returning {describe(value)} is not supported", "Return arrays and numbers.")
        return "constant", value

    def _number(self, number: Integer | Scalar) -> Tree:
        kind = class_of(number)
        if isinstance(number, Scalar) and not number.python and self._on_gpu:
            # It stays on the device, so the call need not wait for it.
            return "call", scalar_on_device, (self._array(as_array(number), number),)
        if isinstance(number, Integer):
            self.slots.append(integers.value_of(number))
        else:
            self.slots += cast(number, np.dtype(kind)).parts
        return "scalar", kind, residence.of_result(number)

    def _harmless(self, optional: Partial) -> Any:
        """Give a value that can be returned even where it is absent, and so has no memory."""

        def emptied(x: Any) -> Any:
            if isinstance(x, tuple):
                return getattr(type(x), "_make", tuple)(map(emptied, x))
            if is_number(x) or is_static(x) or id(x) in self._arguments:
                return x
            if not (isinstance(x, Array) and x.ndim):
                return definite(optional)
            shape = tuple(integers.select(optional.present, size, 0) for size in x.shape)
            return dataclasses.replace(x, shape=shape)

        return emptied(optional.value)

    def _array(self, array: Array, source: Any) -> Tree:
        if id(array) in self._arguments:
            return "argument", self._arguments[id(array)]
        if id(array) in self._arrays:
            return "same", self._arrays[id(array)][0]
        self._arrays[id(array)] = len(self._arrays), array
        buffer = array.root.buffer
        fields = integers.values_of([array.offset, *array.shape, *array.strides])
        self.slots += [buffer, *fields, bit_value(array.writable)]
        may_be_argument = buffer.leaf is None and any(b.leaf is not None for b in origins(buffer))
        return "array", array.dtype, array.ndim, may_be_argument, residence.of_result(source)
