"""Notices a function that keeps being compiled for values, and says which."""

from __future__ import annotations

import collections
import enum
import itertools
import warnings
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _runtime
from .._errors import RecompileWarning
from .values import is_tuple

if TYPE_CHECKING:
    from .trace import Trace

# Dtypes, ranks and layouts are few, so only compilations for the same ones count.
_MANY = 20
_MAX_SHOWN = 40
_MAX_REASONS = 3
_PACKAGE = f"{Path(__file__).parents[1]}/"

_KEEP_STEADY = "Its value is compiled in, so keep it to a few values."
_REUSE = "That very object is compiled in, so make it once, and reuse it."
_USE_ARRAY = "Its items are compiled one by one, so use an array."
_KEEP_TYPE = "Keep it to one type."
_OTHER_REASON = "an array in an object or a global, or which arrays overlap, has changed."
_NAMED = ModuleType, FunctionType, type


class _Fact(NamedTuple):
    """Something that code was compiled for. It keeps no value alive."""

    shown: str
    remedy: str
    identity: Hashable = None


type _Facts = dict[str, _Fact]


def _of_value(value: Any) -> _Fact:
    numbers = int | float | complex | np.generic
    if value is None or isinstance(value, numbers | str | bytes | range | np.dtype | enum.Enum):
        try:
            text = repr(value)
        except ValueError:  # an int with too many digits
            text = "a huge int"
        shown = text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}..."
        if isinstance(value, numbers) and type(value).__module__ not in ("builtins", "numpy"):
            remedy = "A subclass of a number is compiled in, so convert it to a plain one."
            return _Fact(f"the {type(value).__name__} {shown}", remedy, id(value))
        return _Fact(shown, _KEEP_STEADY, hash(text))
    if is_tuple(value):
        items = tuple(map(_of_value, value))
        listed = f"({', '.join(item.shown for item in items)})"
        shown = listed if len(listed) <= _MAX_SHOWN else f"a tuple of {len(items)}"
        return _Fact(shown, _KEEP_STEADY, hash(items))
    if isinstance(value, slice):
        bounds = [_of_value(x).shown for x in (value.start, value.stop, value.step)]
        return _Fact(f"slice({', '.join(bounds)})", "A slice is compiled in, so pass its bounds.")
    name = f" `{value.__name__}`" if isinstance(value, FunctionType | type) else ""
    return _Fact(f"the {type(value).__name__}{name} at {id(value):#x}", _REUSE)


def _of_type(leaf: _runtime.Leaf) -> _Fact:
    if leaf.kind == "scalar":
        return _Fact(f"a number of type {leaf.type.__name__}", _KEEP_TYPE)
    shown = f"a {leaf.ndim}-d array of {leaf.dtype} with {leaf.layout} layout"
    return _Fact(shown, _KEEP_TYPE, (leaf.unit_extents, leaf.writable))


class _Reader:
    """Names all that one trace has compiled in."""

    def __init__(self, function: FunctionType, traced: Trace) -> None:
        self._function, self._traced = function, traced
        self._leaves: list[str] = []
        self._objects: list[str] = []

    def read(self, arguments: Sequence[Any], leaves: Sequence[_runtime.Leaf]) -> _Facts:
        facts: _Facts = {}
        for name, value in zip(self._function.__code__.co_varnames, arguments, strict=False):
            facts.update(self._tuples(name, value))
        for number, (path, leaf) in enumerate(zip(self._leaves, leaves, strict=True)):
            is_known = leaf.kind == "constant" or number in self._traced.pinned
            facts[f"argument `{path}`"] = _of_value(leaf.value) if is_known else _of_type(leaf)
        for kind, holder, key, python_class, _ in self._traced.objects:
            self._objects.append(path := self._path(kind, holder, key))
            if kind == "leaf":
                facts.pop(f"argument `{path}`", None)  # any object of its class would do
            facts[f"the class of `{path}`"] = _of_value(python_class)
        for kind, holder, key, expected in self._traced.guards:
            facts.update(self._guard(kind, holder, key, expected))
        return facts

    def _tuples(self, path: str, value: Any) -> Iterator[tuple[str, _Fact]]:
        if not is_tuple(value):
            self._leaves.append(path)
            return
        yield f"the length of argument `{path}`", _Fact(str(len(value)), _USE_ARRAY)
        yield f"the class of `{path}`", _of_value(type(value))
        for position, item in enumerate(value):
            yield from self._tuples(f"{path}[{position}]", item)

    def _guard(self, kind: str, holder: Any, key: Any, value: Any) -> Iterator[tuple[str, _Fact]]:
        path = self._path(kind, holder, key)
        if kind == "length" and value is not None:
            yield f"the length of `{path}`", _Fact(str(value), _USE_ARRAY)
        elif kind == "keys":
            keys = _of_value(value)._replace(remedy="Keep to one set of keys.")
            yield f"the tuple of keys of `{path}`", keys
        elif kind == "item" and isinstance(holder, dict):
            yield f"the global `{path}`", _of_value(value)
        elif kind not in ("absent", "missing", "unshadowed"):
            yield f"`{path}`", _of_value(value)

    def _path(self, kind: str, holder: Any, key: Any) -> str:
        if kind == "leaf":
            return self._leaves[holder]  # type: ignore[no-any-return]
        if kind == "cell":
            cells = self._function.__closure__ or ()
            pairs = zip(self._function.__code__.co_freevars, cells, strict=True)
            return next((name for name, cell in pairs if cell is holder), "<a helper's variable>")
        if type(holder) is int:
            owner = self._objects[holder]
        elif kind == "item":
            return str(key)
        else:
            owner = holder.__name__ if isinstance(holder, _NAMED) else type(holder).__name__
        if kind == "item":
            return f"{owner}[{key!r}]"
        return f"{owner}.{key}" if isinstance(key, str) else owner


def _reasons(before: _Facts, now: _Facts) -> Iterator[str]:
    for subject, fact in now.items():
        if (earlier := before.get(subject, fact)) != fact:
            shown = "another such" if fact.shown == earlier.shown else fact.shown
            yield f"{subject} was {earlier.shown}, and is now {shown}. {fact.remedy}"


class Recompilations:
    """Counts the compilations of one function."""

    def __init__(self) -> None:
        self._counts: collections.Counter[Hashable] = collections.Counter()
        self._last: dict[Hashable, _Facts] = {}
        self._has_warned = False

    def note(
        self,
        function: FunctionType,
        arguments: Sequence[Any],
        leaves: Sequence[_runtime.Leaf],
        device: _runtime.Device,
        traced: Trace,
    ) -> None:
        """Warn, the first time that there have been many for the same types."""
        if self._has_warned or traced.location.file.startswith(_PACKAGE):
            return
        # A search for the best size of a kernel's groups goes through many, and then stops.
        form = vars(function).get("_form")
        group = tuple(arguments[form.rank : 2 * form.rank]) if form and form.grouped else ()
        types = device.spec, group, frozenset(_types_of(arguments, leaves))
        self._counts[types] += 1
        if self._counts[types] < _MANY - 1:
            return
        now = _Reader(function, traced).read(arguments, leaves)
        before, self._last[types] = self._last.get(types), now
        if before is None:
            return
        self._has_warned = True
        self._last.clear()
        reasons = list(itertools.islice(_reasons(before, now), _MAX_REASONS)) or [_OTHER_REASON]
        place = f"{traced.location.file}:{traced.location.line}"
        message = (
            f"`{function.__qualname__}` ({place}) has been compiled {_MANY} times for arguments of "
            "the same types. Since the last time:"
        )
        text = "\n  ".join([message, *reasons])
        warnings.warn(text, RecompileWarning, skip_file_prefixes=(_PACKAGE,))


def _types_of(arguments: Sequence[Any], leaves: Sequence[_runtime.Leaf]) -> Iterator[Hashable]:
    """Give the types in each argument. A tuple's length, which has no bound, is left out."""
    remaining = iter(leaves)
    for position, argument in enumerate(arguments):
        pending = [argument]
        while pending:
            if is_tuple(value := pending.pop()):
                pending.extend(value)
            elif (leaf := next(remaining)).kind != "constant":
                yield position, _of_type(leaf)
