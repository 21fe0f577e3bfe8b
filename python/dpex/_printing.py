"""Runs compiled code's ``print``: rebuilds its arguments as objects, and lets Python show them.

A recipe is a tree in JSON. ``dpex._frontend.text`` writes it, and its leaves take slots in order.
"""

import collections
import ctypes
import functools
import itertools
import json
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

_SLOT_BYTES = 8

# Copies a view of the device's memory to the host.
type Fetch = Callable[[Any], Any]


@dataclass(frozen=True, repr=False)
class _Shown:
    """Stands for a constant that JSON cannot hold, such as a dtype."""

    text: str
    representation: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.representation


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ascii": ascii,
    "dict": lambda *pairs: dict(pairs),
    "format": format,
    "join": lambda *texts: "".join(texts),
    "list": lambda *items: list(items),
    "mod": operator.mod,
    "namedtuple": lambda name, fields: collections.namedtuple(name, fields)(**fields),  # noqa: PYI024
    "print": lambda items, options: print(*items, **options),
    "repr": repr,
    "shown": _Shown,
    "str": str,
    "str.format": lambda template, items, named: template.format(*items, **named),
    "tuple": lambda *items: items,
}

_parse = functools.lru_cache(maxsize=256)(json.loads)


def run(recipe: str, address: int, fetch: Fetch) -> None:
    build(_parse(recipe), slots_at(address), fetch)


def slots_at(address: int) -> Iterator[int]:
    return itertools.count(address, _SLOT_BYTES)


def build(node: Any, slots: Iterator[int], fetch: Fetch) -> Any:
    match node:
        case ["number", dtype, python]:
            return _number(np.dtype(dtype), slots, python)
        case ["array", dtype, rank]:
            return _array(np.dtype(dtype), rank, slots, fetch)
        case [name, *arguments]:
            return _FUNCTIONS[name](*(build(argument, slots, fetch) for argument in arguments))
    return node


def _number(dtype: np.dtype[Any], slots: Iterator[int], python: bool) -> Any:
    stored = np.dtype(np.float32) if dtype == np.float16 else dtype
    parts = 2 if dtype.kind == "c" else 1
    data = b"".join(ctypes.string_at(next(slots), stored.itemsize // parts) for _ in range(parts))
    number = np.frombuffer(data, stored).astype(dtype)[0]
    return number.item() if python else number


def _array(dtype: np.dtype[Any], rank: int, slots: Iterator[int], fetch: Fetch) -> Any:
    address, *layout = (ctypes.c_int64.from_address(next(slots)).value for _ in range(1 + 2 * rank))
    shape, strides = tuple(layout[:rank]), tuple(step * dtype.itemsize for step in layout[rank:])
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {"typestr": dtype.str, "data": (address, True), "shape": shape, "strides": strides}
    # The view has no name, lest a traceback show memory that is freed, or out of the host's reach.
    return fetch(np.asarray(SimpleNamespace(__array_interface__={"version": 3, **interface})))
