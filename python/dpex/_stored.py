"""Python's part of the module format: constants, and the tree that rebuilds a result.

Both are JSON, and docs/module-format.md lists their nodes. No stored text is ever run.
"""

from __future__ import annotations

import collections
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import Error

_PYTHON_NUMBERS = {kind.__name__: kind for kind in (bool, int, float, complex)}


def encode(value: Any) -> Any:
    """Give a constant as JSON, or raise TypeError with the name of the class that has none."""
    if value is None or type(value) in (bool, int, str):
        return value
    if type(value) is float:
        return ["float", value.hex()]
    if type(value) is complex:
        return ["complex", encode(value.real), encode(value.imag)]
    if type(value) in (tuple, list):
        return [type(value).__name__, *map(encode, value)]
    if isinstance(value, np.generic) and _is_plain(value.dtype):
        return ["number", value.dtype.name, encode(value.item())]
    if isinstance(value, np.dtype) and _is_plain(value):
        return ["dtype", value.name]
    if any(value is kind for kind in _PYTHON_NUMBERS.values()):
        return ["class", value.__name__]
    if any(value is np.dtype(code).type for code in "?bhilqBHILQefdFD"):
        return ["numpy", np.dtype(value).name]
    raise TypeError(type(value).__name__)


def _is_plain(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufc" and dtype.char not in "gG" and dtype.isnative


def decode(node: Any) -> Any:
    match node:
        case ["float", text]:
            return float.fromhex(text)
        case ["complex", real, imaginary]:
            return complex(decode(real), decode(imaginary))
        case ["tuple", *items]:
            return tuple(map(decode, items))
        case ["list", *items]:
            return list(map(decode, items))
        case ["number", dtype, value]:
            return np.dtype(dtype).type(decode(value))
        case ["dtype", name]:
            return np.dtype(name)
        case ["class", name]:
            return _PYTHON_NUMBERS[name]
        case ["numpy", name]:
            return np.dtype(name).type
        case list():
            raise _unknown(node)
    return node


def decode_tree(node: Any) -> tuple[Any, ...]:
    """Give the tree that `_runtime.Specialization` takes."""
    match node:
        case ["constant" | "scalar" as form, value]:
            return form, decode(value)
        case ["argument" | "same" | "array", *_]:
            return tuple(node)
        case ["tuple" | "list" as form, children]:
            return form, tuple(map(decode_tree, children))
        case ["dict", keys, children]:
            make: Any = functools.partial(_make_dict, decode(keys))
        case ["namedtuple", name, fields, children]:
            make = _named_tuple(name, tuple(fields))
        case ["optional", children]:
            make = _optional
        case ["slice", children]:
            make = slice
        case ["numbers", python, children]:
            make = functools.partial(_list_numbers, python)
        case _:
            raise _unknown(node)
    return "call", make, tuple(map(decode_tree, children))


def _unknown(node: Any) -> Error:
    return Error(f"the module is damaged: it holds {node!r}")


def _make_dict(keys: Sequence[Any], *values: Any) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


@functools.cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> type:
    return collections.namedtuple(name, fields, rename=True)  # noqa: PYI024


def _optional(present: bool, value: Any) -> Any:
    return value if present else None


def _list_numbers(python: bool, array: Any) -> list[Any]:
    numbers = np.asarray(array)
    return list(numbers.tolist() if python else numbers)
