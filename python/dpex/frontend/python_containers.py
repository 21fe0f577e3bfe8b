"""The methods of lists, tuples and dicts. Their structure is known while tracing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .checks import errors_at_run_time
from .iteration import DictView, unpack
from .operators import require_changeable, tracked
from .table import function
from .values import static


def _enter(method: Callable[..., Any], *, changes: bool, keyed: bool = False) -> None:
    """Let Python run a method that does not look at the items. If ``keyed``, it takes a key."""

    @function(method)
    def implementation(container: Any, /, *arguments: Any) -> Any:
        if changes:
            require_changeable(container)
        if keyed:
            arguments = (*static(arguments[:1], "a key or an index"), *arguments[1:])
        with errors_at_run_time():
            return method(container, *arguments)


for _method in list.append, list.reverse, list.clear, dict.clear:
    _enter(_method, changes=True)
for _keyed_method in list.insert, list.pop, dict.pop, dict.setdefault:
    _enter(_keyed_method, changes=True, keyed=True)
_enter(dict.get, changes=False, keyed=True)


@function(list.copy, dict.copy)
def _copy(container: Any, /) -> Any:
    return tracked(container.copy())


@function(list.extend)
def _extend(items: list[Any], iterable: Any, /) -> None:
    require_changeable(items)
    items.extend(unpack(iterable))


@function(list.index, tuple.index)
def _index(items: Any, wanted: Any, /) -> Any:
    items, wanted = static((items, wanted), "what `index` compares")
    with errors_at_run_time():
        return items.index(wanted)


@function(dict)
def _dict(source: Any = (), /, **named: Any) -> Any:
    pairs = source.items() if type(source) is dict else map(unpack, unpack(source))
    with errors_at_run_time():
        return tracked({static(key, "a key"): value for key, value in pairs} | named)


@function(dict.update)
def _update(mapping: dict[Any, Any], source: Any = (), /, **named: Any) -> None:
    require_changeable(mapping)
    mapping.update(_dict(source, **named))


def _enter_view(method: Callable[..., Any]) -> None:
    @function(method)
    def implementation(mapping: dict[Any, Any], /) -> Any:
        return DictView(mapping, method)


for _view in dict.keys, dict.values, dict.items:
    _enter_view(_view)
