"""Traces from types and assumptions, where the JIT traces from the facts of one call."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _runtime
from .._devices import asnumpy
from .._foreign import is_foreign
from .._frontend import integers
from .._frontend.arrays import Array, Root, c_order, dense_strides
from .._frontend.builder import active
from .._frontend.captures import Inputs
from .._frontend.checks import refuse
from .._frontend.ir import BIT, BUFFER, INDEX
from .._host_calls import Site
from .._types import Array as ArrayType
from .._types import Type


@dataclass(frozen=True)
class Assumptions:
    """What a variant takes for granted, besides the types. The default is nothing."""

    dense: bool = False
    no_unit_extents: bool = False
    separate: bool = False
    writable: frozenset[int] = frozenset()
    numpy_scalars: frozenset[int] = frozenset()

    @property
    def needs(self) -> list[str]:
        names = "dense", "no_unit_extents", "separate", "writable"
        return [name.replace("_", "-") for name in names if getattr(self, name)]


class AssumedInputs(Inputs):
    """The slots are the arguments, then whether each array is writable, then the frozen arrays.

    Attributes
    ----------
    frozen
        The name and the value of each array that was read from outside.
    class_answers
        The builder's.
    """

    is_frozen = True

    def __init__(self, types: Sequence[Type], count: int, assumed: Assumptions, *rest: Any) -> None:
        """`types` has one for each leaf of the first `count` arguments. The others are fixed."""
        super().__init__(*rest)
        self.frozen: list[tuple[str, np.ndarray[Any, Any]]] = []
        self.class_answers: list[object] = []
        self._types = types
        self._count = count
        self._assumed = assumed
        self._flags: list[Any] = []

    def arguments(self, values: Sequence[Any], leaves: Sequence[_runtime.Leaf]) -> list[Any]:
        given = super().arguments(values[: self._count], leaves)
        # No argument's value is known, so the tracer must not ask for one.
        active().pinnable.clear()
        self.class_answers = active().class_answers
        for flag in self._flags:
            flag.leaf = len(self.leaves)
            self.leaves.append(_runtime.describe(True, ""))
            self.values.append(True)
            self.slots.append(flag)
        return given + [self.item(values, k) for k in range(self._count, len(values))]

    def _hidden_argument(self, kind: str, holder: object, key: object, value: Any) -> Any:
        if isinstance(holder, Site):
            message = "a module's function cannot use `host_call`, for it holds no Python"
            refuse(message, "Give the function a body with `dpex.overload`, or call it outside.")
        is_elsewhere = isinstance(value, _runtime.ndarray) or is_foreign(value)
        host = asnumpy(value) if is_elsewhere else value
        host = host.asnumpy() if hasattr(host, "asnumpy") else host
        _runtime.describe(host, str(key))
        copy = np.array(host, order="A")
        self.frozen.append((f"`{key}`" if isinstance(key, str) else "an array", copy))
        return super()._hidden_argument(kind, holder, key, copy)

    def _array(self, leaf: _runtime.Leaf) -> Array:
        position = len(self.leaves) - 1
        if position >= len(self._types):
            return super()._array(leaf)
        kind, assumed = self._types[position], self._assumed
        assert isinstance(kind, ArrayType)
        buffer = self._slot(BUFFER)
        extents = [self._slot(INDEX) for _ in range(kind.ndim)]
        strides = tuple(integers.wrap(self._slot(INDEX)) for _ in range(kind.ndim))
        shape = tuple(integers.extent(n, never_one=assumed.no_unit_extents) for n in extents)
        order = c_order(kind.ndim)[:: -1 if kind.layout == "F" else 1]
        root = Root(leaf.dtype, buffer, 0, shape, dense_strides(shape, order), order)
        if kind.layout == "A" and not assumed.dense:
            root = dataclasses.replace(root, strides=strides, guessed=kind.ndim > 1)
        self._flags.append(active().prologue.add_argument(BIT))
        return Array.of(root, position in assumed.writable or self._flags[-1])
