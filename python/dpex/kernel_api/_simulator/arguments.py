"""Turns a launch's arguments into what a simulated kernel sees, and brings the results back."""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ..._devices import asarray, asnumpy, ndarray
from ..._jit import dpjit
from .._memory import LocalAccessor
from .._ranges import NdRange, Range
from .arrays import WatchedArray
from .shadow import Array, Origin, Shadow, address_of

_ALIGNMENT = 16


class Arguments:
    """A launch's arguments. Those on a device are worked on in a copy that keeps their overlaps."""

    def __init__(self, values: Sequence[Any], names: Sequence[str]) -> None:
        self._names = names
        self._arrays: list[_Argument] = []
        self.local_names: list[str] = []
        self._values = _rebuild_all(values, names, self._collect)
        for block in _overlapping(self._arrays):
            _watch(block)
        self._values = _rebuild_all(self._values, names, _watched)

    def for_group(self) -> list[Any]:
        """Give the arguments with new local memory."""
        return _rebuild_all(self._values, self._names, _local) if self.local_names else self._values

    def write_back(self) -> None:
        for array in self._arrays:
            array.write_back()

    def _collect(self, value: Any, name: str) -> Any:
        if isinstance(value, LocalAccessor):
            self.local_names.append(name)
        elif isinstance(value, np.ndarray | ndarray) or _usm_interface(value):
            self._arrays.append(_Argument(value, name))
            return self._arrays[-1]
        return value


class _Argument:
    """An array, and where its elements lie."""

    watched: WatchedArray

    def __init__(self, array: Any, name: str) -> None:
        self.name = name
        if isinstance(array, np.ndarray):
            self.contents: Array = np.asarray(array)
            self.address, self.strides = address_of(array), array.strides
            self.read_only = not array.flags.writeable
        elif isinstance(array, ndarray):
            self.contents, self.strides = asnumpy(array), array.strides
            self.address, self.read_only = array._locate()
        else:
            import dpnp

            layout, array = _usm_interface(array), dpnp.asarray(array)
            self.contents = np.asarray(dpnp.asnumpy(array), order="C")
            size, steps = self.contents.itemsize, layout.get("strides")
            self.address = layout["data"][0] + layout.get("offset", 0) * size
            self.strides = tuple(step * size for step in steps) if steps else self.contents.strides
            self.read_only = not array.flags.writable
        self.array = array
        unread = np.lib.stride_tricks.as_strided(self.contents, strides=self.strides)
        self.low, self.high = (
            self.address + end - address_of(unread) for end in byte_bounds(unread)
        )

    def write_back(self) -> None:
        data = self.watched._data
        if data is self.contents or self.read_only or data.tobytes() == self.contents.tobytes():
            return
        if isinstance(self.array, ndarray):
            _compiled_assign()(self.array, asarray(data.copy(), self.array.device))
        else:
            self.array[...] = data.copy()


def _usm_interface(value: object) -> Any:
    return getattr(value, "__sycl_usm_array_interface__", None)


def _assign(target: Any, source: Any) -> None:
    target[...] = source


@functools.cache
def _compiled_assign() -> Callable[..., Any]:
    return dpjit(_assign)


def _overlapping(arrays: list[_Argument]) -> Iterator[list[_Argument]]:
    block: list[_Argument] = []
    for array in sorted(arrays, key=lambda array: array.low):
        if block and array.low >= max(other.high for other in block):
            yield block
            block = []
        block.append(array)
    if block:
        yield block


def _watch(block: list[_Argument]) -> None:
    views = [array.contents for array in block]
    if not all(isinstance(array.array, np.ndarray) for array in block):
        low = block[0].low - block[0].low % _ALIGNMENT
        mirror = np.zeros(max(array.high for array in block) - low + _ALIGNMENT, np.uint8)
        views = [
            np.ndarray(view.shape, view.dtype, mirror, array.address - low, array.strides)
            for view, array in zip(views, block, strict=True)
        ]
        for view, array in zip(views, block, strict=True):
            view[...] = array.contents
            view.flags.writeable = not array.read_only
    shadow = Shadow("global")
    for view, array in zip(views, block, strict=True):
        array.watched = WatchedArray(view, Origin(array.name, view, shadow))


def _watched(value: Any, name: str) -> Any:
    return value.watched if isinstance(value, _Argument) else value


def _local(value: Any, name: str) -> Any:
    if isinstance(value, LocalAccessor):
        return WatchedArray.undefined(name, value.shape, value.dtype, "local")
    return value


type _Convert = Callable[[Any, str], Any]


def _rebuild_all(values: Sequence[Any], names: Sequence[str], convert: _Convert) -> list[Any]:
    return [_rebuild(value, name, convert) for value, name in zip(values, names, strict=True)]


def _rebuild(value: Any, name: str, convert: _Convert) -> Any:
    """Convert each leaf. A container with nothing to convert is kept, so a kernel can log to it."""
    parts: dict[Any, tuple[Any, str]]
    if isinstance(value, Range | NdRange):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        keys = [field.name for field in dataclasses.fields(value)]
        parts = {key: (getattr(value, key), f"{name}.{key}") for key in keys}
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        parts = {key: (getattr(value, key), f"{name}.{key}") for key in value._fields}
    elif type(value) in (tuple, list, dict):
        entries = value.items() if type(value) is dict else enumerate(value)
        parts = {key: (part, f"{name}[{key!r}]") for key, part in entries}
    else:
        return convert(value, name)

    new = {key: _rebuild(part, label, convert) for key, (part, label) in parts.items()}
    if all(new[key] is part for key, (part, _) in parts.items()):
        return value
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(new.values())
    if type(value) is dict:
        return new
    value = copy.copy(value)
    for key, part in new.items():
        object.__setattr__(value, key, part)  # A frozen dataclass refuses setattr.
    return value
