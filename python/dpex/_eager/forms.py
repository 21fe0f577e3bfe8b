"""Splits a call into its form, which is compiled in, and the arrays and numbers that are passed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from .. import _runtime
from .._runtime import Device, ndarray

type Node = int | tuple[Any, ...]
"""The number of a value, ``(class, children)`` for a container, or ``(None, class, constant)``."""

_NUMPY_NUMBERS = frozenset(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")
NUMBERS = frozenset({bool, int, float, complex, *_NUMPY_NUMBERS})
# An int may be too large for a slot.
ALWAYS_PASSED = NUMBERS - {int} | {ndarray}
INT64_RANGE = range(-(2**63), 2**63)
_CONSTANTS = type(None), type(...), str, type, np.dtype, range
# Each item of a list is an argument, so a longer list becomes an array instead.
_MAX_LISTED = 32
_MAX_AXES = 64


class Form(NamedTuple):
    positional: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...] = ()


class Items(tuple[Any, ...]):
    """A tuple that never becomes an array, however long."""


class Pinned(NamedTuple):
    """A number to compile in."""

    value: Any


def is_on_device(value: object) -> bool:
    """Whether a value is an array of dpex's or of dpnp's."""
    return type(value) is ndarray or hasattr(type(value), "__sycl_usm_array_interface__")


def deeper(depth: int) -> int:
    """Count a level of nested sequences, which may hold themselves."""
    if depth > _MAX_AXES:
        raise ValueError(f"these sequences nest more than {_MAX_AXES} deep, which no array can")
    return depth + 1


def find_array(values: Iterable[Any], depth: int = 0) -> Any:
    """Give the first device array among nested values, else any foreign object, else None."""
    foreign = None
    for value in values:
        kind = type(value)
        if kind is ndarray:
            return value
        if kind in NUMBERS or isinstance(value, _CONSTANTS):
            continue
        found = value
        if isinstance(value, list | tuple):
            is_flat = NUMBERS.issuperset(map(type, value))
            found = None if is_flat else find_array(value, deeper(depth))
        elif kind is slice:
            found = find_array((value.start, value.stop, value.step), deeper(depth))
        elif callable(value):
            continue
        if is_on_device(found):
            return found
        foreign = found if foreign is None else foreign
    return foreign


def _count_numbers(items: Sequence[Any], depth: int = 0) -> int | None:
    """Count the numbers in nested sequences. None if they hold anything else."""
    if NUMBERS.issuperset(map(type, items)):
        return len(items)
    inner = deeper(depth)
    counts = [_count_numbers(x, inner) if isinstance(x, list | tuple) else None for x in items]
    return None if None in counts else sum(filter(None, counts))


def _may_be_bulky(value: object) -> TypeGuard[Sequence[Any]]:
    """A short tuple may be a shape, or an index."""
    return isinstance(value, list) or (isinstance(value, tuple) and len(value) > _MAX_AXES)


def is_bulky(value: object) -> bool:
    """Whether a value is a sequence of too many numbers to pass one by one."""
    if isinstance(value, range):
        return len(value) > _MAX_AXES
    return _may_be_bulky(value) and (_count_numbers(value) or 0) > _MAX_LISTED


def leaves_of(items: Iterable[Any], depth: int = 0) -> Iterator[Any]:
    for item in items:
        yield from leaves_of(item, deeper(depth)) if isinstance(item, list | tuple) else [item]


def has_many_arrays(value: object) -> bool:
    """Whether a value is a sequence of too many device arrays and numbers to pass one by one."""
    if not _may_be_bulky(value):
        return False
    kinds = list(map(type, leaves_of(value)))
    return len(kinds) > _MAX_LISTED and ndarray in kinds and {*kinds} <= {ndarray, *NUMBERS}


def with_default_float(array: Any, device: Device) -> Any:
    """Narrow a dtype that NumPy chose unasked, if the device lacks it."""
    narrow = None if device.has_float64 else {"d": "f", "D": "F"}.get(array.dtype.char)
    return array.astype(narrow) if narrow else array


def _as_one_array(value: Any, device: Device) -> ndarray | None:
    """Give None for a short sequence, and for a ragged one, which ``concatenate`` takes."""
    with contextlib.suppress(ValueError):
        if is_bulky(value):
            return _runtime.to_device(with_default_float(np.asarray(value), device), device)
        if has_many_arrays(value):
            from .joining import stack_nested

            return stack_nested(value, device)  # type: ignore[no-any-return]
    return None


class Splitter:
    """Collects the values of one call. An array that is given twice is passed once.

    A long list becomes an array on ``device``, if there is one.
    """

    def __init__(self, device: Device | None) -> None:
        self.values: list[Any] = []
        self._device = device
        self._depth = 0
        self._arrays: dict[int, int] = {}

    def split(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Form:
        positional = tuple(map(self._node, args))
        return Form(positional, tuple([(name, self._node(x)) for name, x in kwargs.items()]))

    def _node(self, value: Any) -> Node:
        kind = type(value)
        if kind is ndarray:
            if id(value) in self._arrays:
                return self._arrays[id(value)]
            self._arrays[id(value)] = len(self.values)
        elif kind not in ALWAYS_PASSED and not (kind is int and value in INT64_RANGE):
            return self._other_node(value)
        self.values.append(value)
        return len(self.values) - 1

    def _nodes(self, items: Iterable[Any]) -> tuple[Node, ...]:
        self._depth = deeper(self._depth)
        nodes = tuple(map(self._node, items))
        self._depth -= 1
        return nodes

    def _other_node(self, value: Any) -> Node:
        kind = type(value)
        if kind is Pinned:
            return None, type(value.value), value.value
        if kind is Items:
            return tuple, self._nodes(value)
        device = self._device if isinstance(value, list | tuple | range) else None
        if device is not None and (array := _as_one_array(value, device)) is not None:
            return self._node(array)
        if kind is int or isinstance(value, _CONSTANTS):
            return None, kind, value
        if isinstance(value, tuple | list):
            return tuple if isinstance(value, tuple) else list, self._nodes(value)
        if kind is slice:
            return slice, self._nodes((value.start, value.stop, value.step))
        self.values.append(value[()] if kind is np.ndarray and value.ndim == 0 else value)
        return len(self.values) - 1


def join(form: Form, values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
    """Give the arguments and the keywords that a form and its values stand for."""

    def build(node: Node) -> Any:
        if isinstance(node, int):
            return values[node]
        if node[0] is None:
            return node[2]
        items = map(build, node[1])
        return slice(*items) if node[0] is slice else node[0](items)

    return list(map(build, form.positional)), {name: build(node) for name, node in form.keywords}


def name_values(form: Form) -> list[str]:
    """Name each value for messages, as in ``2``, ``1[0]`` or ``out``."""

    def paths(node: Node, path: str) -> Iterator[tuple[int, str]]:
        if isinstance(node, int):
            yield node, path
        elif node[0] is not None:
            for position, child in enumerate(node[1]):
                yield from paths(child, f"{path}[{position}]")

    names: dict[int, str] = {}
    for name, node in (*enumerate(form.positional, 1), *form.keywords):
        for number, path in paths(node, str(name)):
            names.setdefault(number, path)
    return list(names.values())
