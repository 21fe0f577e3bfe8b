"""Turns a launch's arguments into what a simulated kernel sees, and brings the results back."""

from __future__ import annotations

import copy
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..._devices import asarray, asnumpy, ndarray
from ..._foreign import borrow, is_foreign
from ..._jit import dpjit
from .._items import Index
from .._memory import LocalAccessor
from .._ranges import NdRange, Range
from .arrays import WatchedArray
from .shadow import Array, Origin, Shadow, address_of

_ALIGNMENT = 16


class Arguments:
    """A launch's arguments. Those on a device are worked on in a copy that keeps their overlaps."""

    def __init__(self, values: Sequence[Any], names: Sequence[str]) -> None:
        self._names = names
        self._arrays: list[Argument] = []
        self.local_names: list[str] = []
        self._values = _rebuild_all(values, names, self._collect)
        for block in overlapping(self._arrays):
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
        elif (array := describe(value, name)) is not None:
            self._arrays.append(array)
            return array
        return value


class Argument:
    """An array argument, and where its elements lie. Subclasses are those on a device."""

    watched: WatchedArray

    def __init__(
        self, name: str, contents: Array, address: int, strides: Index, writable: bool
    ) -> None:
        self.name = name
        self.contents = contents
        self.address = address
        self.strides = strides
        self.writable = writable
        below, above = _reach(contents.shape, strides, contents.itemsize)
        self.low, self.high = address - below, address + above

    def fill(self, view: Array, span: Array) -> None:
        """Copy the array into its place in a mirror. `span` is the bytes from `low` to `high`."""
        view[...] = self.contents

    def write_back(self) -> None:
        if self.watched._data is not self.contents and self.has_changed():
            self.store(self.watched._data)

    def has_changed(self) -> bool:
        return self.writable and self.watched._data.tobytes() != self.contents.tobytes()

    def store(self, data: Array) -> None:
        self.contents[...] = data


class _DpexArgument(Argument):
    def __init__(self, name: str, array: ndarray) -> None:
        address, read_only = array._locate()
        super().__init__(name, asnumpy(array), address, array.strides, not read_only)
        self._array = array

    def store(self, data: Array) -> None:
        _compiled_assign()(self._array, asarray(data.copy(), self._array.device))


class _UsmArgument(Argument):
    """It moves as one run of bytes, with the gaps between its elements."""

    def __init__(self, name: str, array: Any) -> None:
        from dpctl.memory import as_usm_memory

        from ..._usm import locate

        layout = array.__sycl_usm_array_interface__
        shape, dtype = layout["shape"], np.dtype(layout["typestr"])
        steps = layout.get("strides") or [math.prod(shape[i + 1 :]) for i in range(len(shape))]
        strides = tuple(step * dtype.itemsize for step in steps)
        base, read_only = layout["data"]
        if math.prod(shape):
            self._memory = as_usm_memory(array)
            self._span = self._memory.copy_to_host()
            below, _ = _reach(shape, strides, dtype.itemsize)
            contents: Array = np.ndarray(shape, dtype, self._span, below, strides)
            *_, writable = locate(array, layout["syclobj"], read_only)
        else:
            self._span, contents, writable = np.empty(0, np.uint8), np.empty(shape, dtype), True
        address = base + layout.get("offset", 0) * dtype.itemsize
        super().__init__(name, contents, address, strides, writable)

    def fill(self, view: Array, span: Array) -> None:
        span[:] = self._span
        self._span = span

    def store(self, data: Array) -> None:
        self._memory.copy_from_host(self._span)


def describe(value: Any, name: str) -> Argument | None:
    value = borrow(value) if is_foreign(value) else value
    if isinstance(value, np.ndarray):
        return Argument(
            name, np.asarray(value), address_of(value), value.strides, value.flags.writeable
        )
    if isinstance(value, ndarray):
        return _DpexArgument(name, value)
    return _UsmArgument(name, value) if hasattr(value, "__sycl_usm_array_interface__") else None


def _reach(shape: Index, strides: Index, itemsize: int) -> tuple[int, int]:
    """Give how many bytes an array covers below its first element's address, and from there on."""
    if not math.prod(shape):
        return 0, 0
    ends = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return -sum(min(end, 0) for end in ends), sum(max(end, 0) for end in ends) + itemsize


def _assign(target: Any, source: Any) -> None:
    target[...] = source


@functools.cache
def _compiled_assign() -> Callable[..., Any]:
    return dpjit(_assign)


def overlapping(arrays: list[Argument]) -> Iterator[list[Argument]]:
    block: list[Argument] = []
    for array in sorted(arrays, key=lambda array: array.low):
        if block and array.low >= max(other.high for other in block):
            yield block
            block = []
        block.append(array)
    if block:
        yield block


def _watch(block: list[Argument]) -> None:
    views = [array.contents for array in block]
    if any(type(array) is not Argument for array in block):
        low = block[0].low - block[0].low % _ALIGNMENT
        mirror = np.zeros(max(array.high for array in block) - low + _ALIGNMENT, np.uint8)
        views = [
            np.ndarray(view.shape, view.dtype, mirror, array.address - low, array.strides)
            for view, array in zip(views, block, strict=True)
        ]
        for view, array in zip(views, block, strict=True):
            array.fill(view, mirror[array.low - low : array.high - low])
            view.flags.writeable = array.writable
    shadow = Shadow("global")
    for view, array in zip(views, block, strict=True):
        array.watched = WatchedArray(view, Origin(array.name, view, shadow))


def _watched(value: Any, name: str) -> Any:
    return value.watched if isinstance(value, Argument) else value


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
        return getattr(type(value), "_make", type(value))(new.values())
    if type(value) is dict:
        return new
    value = copy.copy(value)
    for key, part in new.items():
        object.__setattr__(value, key, part)  # A frozen dataclass refuses setattr.
    return value
