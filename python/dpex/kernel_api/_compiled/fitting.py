"""Fits traced arguments to signatures, by asking about ordinary values of the same types."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _signatures, _types
from ..._frontend.arrays import Array, c_order
from ..._frontend.checks import fail, refuse
from ..._frontend.scalars import as_python, construct, dtype_of, is_number, python_type
from ..._frontend.values import class_of, definite, describe
from ...core.exceptions import MissingSpecializationError
from .._items import Item, NdItem
from .._memory import LocalAccessor
from .arguments import LocalRequest
from .work_items import Position


def _example(value: Any) -> Any:
    value = definite(value)
    if isinstance(value, Array):
        rows = c_order(value.ndim)
        shape = [1 if size == 1 else 2 for size in value.shape]
        if value.is_dense(rows) or value.is_dense(rows[::-1]):
            return np.zeros(shape, value.dtype, "F" if value.is_dense(rows[::-1]) else "C")
        return np.zeros((*shape, 2), value.dtype)[..., 0]
    if is_number(value):
        return (python_type(value) or class_of(value))(1)
    if isinstance(value, LocalAccessor | LocalRequest):
        return _types.LocalAccessorType(len(value.shape), value.dtype)
    if isinstance(value, Position) and isinstance(value.model, Item | NdItem):
        kind = _types.ItemType if isinstance(value.model, Item) else _types.NdItemType
        return kind(value.model.dimensions)
    return tuple(map(_example, value)) if isinstance(value, tuple) else value


def converted(kind: _types.Type | None, value: Any) -> Any:
    """Give a number, or those in a tuple, the declared type."""
    if isinstance(kind, _types.Tuple) and isinstance(value, tuple):
        make = getattr(type(value), "_make", tuple)
        return make(map(converted, kind.items, value)) if len(value) == len(kind.items) else value
    if not (isinstance(kind, _types.Number) and is_number(value)) or dtype_of(value) == kind.dtype:
        return value
    result = construct(value, kind.dtype)
    stays_weak = python_type(value) and kind.dtype in _types.PYTHON_NUMBERS
    return as_python(result) if stays_weak else result


def _apply(signature: _types.Signature, values: Sequence[Any]) -> list[Any]:
    kinds = signature.parameters
    return [*map(converted, kinds, values), *values[len(kinds) :]]


def fit_launch(name: str, signatures: Sequence[_types.Signature], values: Sequence[Any]) -> Any:
    """Convert a launch's arguments, among which a type stands for the item."""
    try:
        position = _signatures.fit(name, signatures, list(map(_example, values))).position
    except TypeError as error:
        fail(MissingSpecializationError, "{}", str(error))
    return _apply(signatures[position], values)


def fit_call(
    name: str, signatures: Sequence[_types.Signature], values: Sequence[Any]
) -> tuple[_types.Signature, list[Any]]:
    """Choose a device function's signature, and convert its arguments.

    As in Numba, a float becomes an int if nothing else fits. The function is inlined, so an array
    may have any layout, and may be a local one.
    """
    loose = [_types.Signature(tuple(map(_loosened, s.parameters))) for s in signatures]
    examples = list(map(_example, values))
    with contextlib.suppress(TypeError):
        chosen = signatures[_signatures.fit(name, loose, examples).position]
        return chosen, _apply(chosen, values)
    whole = [1 if isinstance(x, float | np.floating | np.integer) else x for x in examples]
    with contextlib.suppress(TypeError):
        chosen = signatures[_signatures.fit(name, loose, whole).position]
        return chosen, _apply(chosen, values)
    shown = ", ".join(str(_types.Signature(s.parameters)) for s in signatures)
    given = ", ".join(map(describe, values))
    refuse(f"`{name}` has no signature for ({given})", f"It takes {shown}.")


def _loosened(kind: _types.Type) -> _types.Type:
    if isinstance(kind, _types.Array | _types.LocalAccessorType):
        return _types.Array(kind.element, kind.ndim, "A")
    return kind
