"""Finds the objects that a function may look at when Python runs it."""

from __future__ import annotations

import collections
import functools
import itertools
import sys
from collections.abc import Iterable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .._jit import Function
from .outside import LIBRARIES, has_instances, stored_attributes

# A figure or a logger leads to much of the process. The nearest objects are taken.
_MAX_OBJECTS, _MAX_PARTS = 10_000, 1_000
_CALLED_UNNAMED = frozenset(["__call__", "__init__"])

type Names = frozenset[str]


def _names_in(code: CodeType) -> Names:
    inner = (_names_in(x) for x in code.co_consts if isinstance(x, CodeType))
    return _CALLED_UNNAMED.union(code.co_names, *inner)


def _is_a_library(module: object) -> bool:
    root = str(module).partition(".")[0]
    return root != "__main__" and (root in LIBRARIES or root in sys.stdlib_module_names)


def _named(namespace: Any, names: Names) -> list[Any]:
    return [namespace[name] for name in names if name in namespace]


def _parts(x: Any, names: Names) -> Iterable[Any]:
    """Give what an object leads to. Of a module or a class, only what the code names counts."""
    kind = type(x)  # `isinstance` would ask a proxy for its `__class__`
    if kind is FunctionType:
        held = x.__closure__, x.__defaults__, x.__kwdefaults__
        own = [] if _is_a_library(x.__globals__.get("__name__")) else _named(x.__globals__, names)
        return *held, *own
    if kind is CellType:
        try:
            return [x.cell_contents]
        except ValueError:
            return ()
    if kind is ModuleType:
        return () if _is_a_library(x.__name__) else _named(vars(x), names)
    if issubclass(kind, type):
        return [member for base in x.__mro__ for member in _named(vars(base), names)]
    for holder, attributes in _WRAPPERS:
        if issubclass(kind, holder):
            return [getattr(x, name) for name in attributes]
    if issubclass(kind, dict):
        return dict.values(x)
    if kind is list or issubclass(kind, tuple):
        return x  # type: ignore[no-any-return]
    return [kind, *stored_attributes(x).values()] if has_instances(kind) else ()


_WRAPPERS: list[tuple[Any, tuple[str, ...]]] = [
    (MethodType, ("__func__", "__self__")),
    (type([].append), ("__self__",)),
    (functools.partial, ("func", "args", "keywords")),
    (staticmethod | classmethod, ("__func__",)),
    (property, ("fget",)),
    (Function, ("py_func",)),
]


def reached_from(roots: Iterable[Any]) -> Iterator[Any]:
    """Follow globals, closures, attributes and items, nearest first."""
    queue = collections.deque((x, _CALLED_UNNAMED) for x in roots)
    seen: dict[tuple[int, Names], Any] = {}  # it keeps them, so that no id is used again
    while queue and len(seen) < _MAX_OBJECTS:
        x, names = queue.popleft()
        function = x.__func__ if type(x) is MethodType else x
        names = _names_in(function.__code__) if type(function) is FunctionType else names
        if (id(x), names) not in seen:
            seen[id(x), names] = x
            yield x
            queue.extend((part, names) for part in itertools.islice(_parts(x, names), _MAX_PARTS))
