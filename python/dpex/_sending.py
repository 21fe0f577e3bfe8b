"""Pickles decorated functions. Compiled code never travels: the receiver compiles for its devices.

One that a module holds goes by name. Any other goes as its Python function does, which for
cloudpickle is by value. The receiver may be unable to read that function's file, so the text of
the file goes too.
"""

from __future__ import annotations

import functools
import gc
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any, Self, SupportsIndex, cast

from . import _building, _forking, _tracer_import
from ._errors import CompileError
from ._target import Options

# The names and the texts of files. A name may come with many texts, as scripts are edited.
received_sources: dict[tuple[str, str], None] = {}
# Their functions may come again and again, as new objects.
received_files: set[str] = set()


class Picklable:
    """A decorated function, which is all in its `py_func`, its options and its signatures."""

    def __init__(self, function: FunctionType, options: Options) -> None:
        functools.update_wrapper(cast("Any", self), function)
        self.py_func = function
        self._options = options

    def _declared(self) -> tuple[Any, ...]:
        """Give the signatures."""
        return ()

    @classmethod
    def _remake(cls, function: FunctionType, options: Options, signatures: Any) -> Self:
        raise NotImplementedError

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        function = self.py_func
        if _named_like(function) is self:
            # Older protocols would find the twin by pickling this object again.
            if not _is_sent_by_value(function.__module__) or operator.index(protocol) < 4:
                return function.__qualname__
            function = self._twin
            function.__code__, function.__dict__ = self.py_func.__code__, vars(self.py_func)
            function.__defaults__ = self.py_func.__defaults__
            function.__kwdefaults__ = self.py_func.__kwdefaults__
        recipe = type(self), function, self.py_func.__qualname__, self._options, self._declared()
        return _rebuild, (*recipe, _sources_for(self.py_func))

    @functools.cached_property
    def _twin(self) -> Any:
        """A copy of `py_func` with a name of its own, since this object has taken that one's.

        So pickle sends it by name and cloudpickle by value, as they would an undecorated function.
        """
        original = self.py_func
        twin = FunctionType(original.__code__, original.__globals__, closure=original.__closure__)
        functools.update_wrapper(twin, original)
        twin.__qualname__ = f"{original.__qualname__}._twin"
        return twin


def _rebuild(
    kind: type[Picklable],
    function: FunctionType,
    name: str,
    options: Options,
    signatures: tuple[Any, ...],
    sources: list[tuple[str, str]],
) -> object:
    owner = _look_up(function.__module__, name)
    if isinstance(owner, Picklable) and vars(owner).get("_twin") is function:
        return owner
    received_sources.update(dict.fromkeys(sources))
    received_files.update(file for file, _ in sources)
    if owner is function:
        return _remake_once(kind, function, options, signatures)
    function.__qualname__ = name
    return remake(kind, function, options, signatures)


def remake(
    kind: type[Picklable], function: FunctionType, options: Options, signatures: tuple[Any, ...]
) -> Picklable:
    from ._signatures import deferred

    with deferred():  # the function's globals may not have arrived yet
        return kind._remake(function, options, signatures)


_remake_once: Callable[..., Picklable] = functools.lru_cache(maxsize=256)(remake)


def _look_up(module: str | None, name: str) -> object:
    found: object = sys.modules.get(module or "")
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def _named_like(value: FunctionType | type) -> object:
    return _look_up(value.__module__, value.__qualname__)


def _is_sent_by_value(module: str) -> bool:
    cloudpickle = sys.modules.get("cloudpickle")
    registered: Iterable[str] = getattr(cloudpickle, "list_registry_pickle_by_value", tuple)()
    return any(f"{module}.".startswith(f"{name}.") for name in ("__main__", *registered))


def _is_imported(value: FunctionType | type) -> bool:
    """Whether the receiver gets it from a module of its own."""
    found = _named_like(value)
    is_there = found is value or (isinstance(found, Picklable) and found.py_func is value)
    return is_there and not _is_sent_by_value(value.__module__)


def _sources_for(root: FunctionType) -> list[tuple[str, str]]:
    functions = list(_sent_with(root))
    if not functions:
        return []
    sources = set()
    _tracer_import.finish()
    with _forking.held_off(), _building._tracing:
        from ._frontend.source import find_definition

        for function in functions:
            with suppress(CompileError):  # the receiver says so, if it needs this one
                source, _ = find_definition(function)
                sources.add((source.file, "".join(source.lines)))
    return sorted(sources)


def _sent_with(root: FunctionType) -> Iterator[FunctionType]:
    """Find the functions that go by value with this one: helpers, and methods of its classes."""
    seen: dict[int, object] = {}
    pending: list[Any] = [root]
    while pending:
        value = pending.pop()
        if id(value) in seen or not gc.is_tracked(value):
            continue
        seen[id(value)] = value
        if isinstance(value, Picklable):
            pending.append(value.py_func)
        elif isinstance(value, ModuleType):
            pending += vars(value).values() if _is_sent_by_value(value.__name__) else ()
        elif isinstance(value, FunctionType | type) and _is_imported(value):
            continue
        elif isinstance(value, FunctionType):
            yield value
            names = (name for code in _codes_in(value.__code__) for name in code.co_names)
            pending += map(value.__globals__.get, names)
            pending += value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)
        else:
            pending += gc.get_referents(value)


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)
