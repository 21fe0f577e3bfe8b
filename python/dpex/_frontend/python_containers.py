"""The methods of lists, tuples and dicts whose structure is known while tracing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import integers
from .checks import blaming, check, errors_at_run_time
from .iteration import DictView, items_of, unpack
from .lists import RunTimeList, tracked
from .membership import count_matches, find
from .operators import require_changeable
from .table import function, functions
from .values import static, type_name


def _enter(method: Callable[..., Any], *, changes: bool, keyed: bool = False) -> None:
    """Let Python run a method that does not look at the items. If ``keyed``, it takes a key."""

    @function(method)
    def implementation(container: Any, /, *arguments: Any) -> Any:
        if changes:
            require_changeable(container)
        if keyed:
            with blaming(container):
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
    with blaming(items):
        items.extend(unpack(iterable))


@function(list.index, tuple.index)
def _index(items: Any, wanted: Any, /) -> Any:
    position = find(items, wanted)
    message = "the value is not in this {}"
    check(integers.less(position, items_of(items).count), ValueError, message, type_name(items))
    return position


function(list.count, tuple.count)(lambda items, wanted, /: count_matches(items, wanted))


@function(list.remove)
def _remove(items: Any, wanted: Any, /) -> None:
    position = _index(items, wanted)
    if isinstance(items, RunTimeList):
        items.pop(position)
    else:
        functions[list.pop].call([items, position], {})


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
