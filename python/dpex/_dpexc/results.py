"""Describes a traced result for the manifest: as a tree for Python, and as a flat list for C."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _runtime, _stored
from .._frontend import results
from .._frontend.columns import Numbers
from .._types import Array, Type, as_type


class UnstorableError(Exception):
    """It says what cannot be returned."""


class StoredResult:
    """Walks a tree of `_frontend.results`.

    Attributes
    ----------
    tree
        As `_stored.decode_tree` reads it.
    types, sources
        For each array and number, its type and where the runtime finds it.
    """

    def __init__(self, tree: Any, leaves: Sequence[_runtime.Leaf]) -> None:
        self.types: list[Type] = []
        self.sources: list[str] = []
        self._leaves = leaves
        self._arrays: list[Type] = []
        self.tree = self._add(tree)

    def _note(self, kind: Type, source: str) -> None:
        self.types.append(kind)
        self.sources.append(source)

    def _add(self, tree: Any) -> Any:
        match tree:
            case "array", dtype, ndim, may_be_argument, *residence:
                _require_unplaced(*residence)
                self._arrays.append(Array(dtype, ndim, "A"))
                self._note(self._arrays[-1], "slots")
                return ["array", dtype.name, ndim, may_be_argument]
            case "same", number:
                self._note(self._arrays[number], f"same={number}")
            case "argument", number:
                leaf = self._leaves[number]
                self._note(Array(leaf.dtype, leaf.ndim, "A"), f"argument={number}")
            case "scalar", kind, *residence:
                _require_unplaced(*residence)
                self._note(as_type(kind), "slots")
                return ["scalar", _encode(kind)]
            case "constant", value:
                node = _encode(value)
                if isinstance(value, int | float | complex | np.generic):
                    self._add_number(value)
                return ["constant", node]
            case "call", make, children:
                return [*_describe_call(make), list(map(self._add, children))]
            case form, children:
                return [form, list(map(self._add, children))]
        return list(tree)

    def _add_number(self, value: Any) -> None:
        number = np.asarray(value)
        if number.dtype.kind == "O":
            raise UnstorableError("an int that does not fit in 64 bits")
        wide = number.astype(np.float32) if number.dtype == np.float16 else number
        parts = (wide.real, wide.imag) if number.dtype.kind == "c" else (wide,)
        slots = "=".join(str(int.from_bytes(part.tobytes(), "little")) for part in parts)
        self._note(as_type(number.dtype), f"value={slots}")


def _require_unplaced(residence: object = None) -> None:
    if residence is not None:
        raise UnstorableError("a value with a `usm_type` or a queue of its own")


def _encode(value: Any) -> Any:
    try:
        return _stored.encode(value)
    except TypeError as error:
        raise UnstorableError(f"an object of the class {error}") from None


def _describe_call(make: Any) -> list[Any]:
    if isinstance(make, functools.partial):
        return ["dict", _encode(make.args[0])]
    if make is results._if_present:
        return ["optional"]
    if make is slice:
        return ["slice"]
    if hasattr(make, "_fields"):
        return ["namedtuple", make.__name__, make._fields]
    if isinstance(layout := getattr(make, "__self__", None), Numbers):
        return ["numbers", layout.python]
    raise UnstorableError("a list of arrays or tuples whose length is known only at run time")
