"""Turns a kernel's arguments into what the dispatcher takes apart: tuples, dicts and leaves."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ... import _runtime
from ..._errors import CompileError
from ..._host_calls import is_named_tuple
from .._memory import LocalAccessor

# As in the dispatcher. A loaded kernel is launched without the frontend, which has the others.
_MAX_DEPTH = 32


class LocalRequest(NamedTuple):
    """A `LocalAccessor`."""

    shape: tuple[Any, ...]
    dtype: np.dtype[Any]


class Fields(NamedTuple):
    """An instance of a dataclass."""

    kind: type
    values: dict[str, Any]


UNCHANGED: set[type] = {bool, int, float, complex, np.ndarray}
"""Classes of numbers and arrays that `Packer` has met, and has nothing to do for."""


def is_container(value: object) -> bool:
    return is_named_tuple(value) or type(value) in (tuple, list, dict)


def deeper(depth: int) -> int:
    """Count a level of an argument, which may hold itself."""
    if depth == _MAX_DEPTH:
        message = (
            f"a kernel's argument is nested more than {_MAX_DEPTH} deep, which is dpex's limit"
        )
        raise CompileError(message)
    return depth + 1


def rebuild(container: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(container, dict):
        return {key: convert(item) for key, item in container.items()}
    return getattr(type(container), "_make", type(container))(map(convert, container))


def is_sycl_array(value: object) -> bool:
    # Reading the interface of an instance would wait for its queue.
    return hasattr(type(value), "__sycl_usm_array_interface__")


class Packer:
    """Converts arguments, and notes where their arrays live."""

    __slots__ = ("device", "on_sycl_queue")

    def __init__(self) -> None:
        self.device: _runtime.Device | None = None  # that of a dpex.ndarray
        self.on_sycl_queue = False

    def pack(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is _runtime.ndarray:
            self.device = value.device
        elif is_sycl_array(value):
            self.on_sycl_queue = True
            UNCHANGED.add(kind)
        elif isinstance(value, np.generic):
            UNCHANGED.add(kind)
        elif isinstance(value, LocalAccessor):
            return LocalRequest(value.shape, value.dtype)
        elif is_container(value):
            inner = deeper(depth)
            return rebuild(value, lambda item: self.pack(item, inner))
        elif hasattr(kind, "__dataclass_fields__"):
            names = (field.name for field in dataclasses.fields(value))
            inner = deeper(depth)
            return Fields(kind, {name: self.pack(getattr(value, name), inner) for name in names})
        return value
