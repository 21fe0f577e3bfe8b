"""Finds the table's entries for SciPy's distributions, which are objects with methods."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from types import MethodType
from typing import Any

from . import table
from .attributes import Method
from .captures import Inputs
from .checks import refuse
from .joins import Anchored


class Frozen(Anchored):
    """A distribution with its parameters, as ``norm(0, 2)`` gives."""

    def __init__(self, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> None:
        super().__init__()
        self.name, self.arguments, self.keywords = name, arguments, keywords

    def call(self, entry: table.Entry, given: Sequence[Any], named: Mapping[str, Any]) -> Any:
        if len(given) + len(named) != 1:
            refuse(f"`{entry.name}` of a frozen distribution takes one argument")
        return entry.call([*given, *named.values(), *self.arguments], self.keywords)


def _name_of(value: object) -> str | None:
    """Name one of SciPy's own distributions. A frozen one holds a twin of that."""
    stats = sys.modules.get("scipy.stats")
    if stats is None or not isinstance(value, stats.rv_continuous | stats.rv_discrete):
        return None
    own = getattr(stats, str(value.name), None)
    alike = type(own) is type(value) and (own.a, own.b) == (value.a, value.b)  # type: ignore[union-attr]
    return f"scipy.stats.{value.name}" if alike else None


def _as_frozen(value: Any, inputs: Inputs) -> Frozen | None:
    if isinstance(value, Frozen):
        return value
    kind = getattr(sys.modules.get("scipy.stats.distributions"), "rv_frozen", None)
    if kind is None or not isinstance(value, kind):
        return None
    name = _name_of(inputs.attribute(value, "dist"))
    parameters = inputs.attribute(value, "args"), inputs.attribute(value, "kwds")
    return None if name is None else Frozen(name, *parameters)


def attribute_of(owner: Any, name: str, inputs: Inputs) -> Any:
    """Give a distribution's method, and for anything else NotImplemented."""
    frozen = _as_frozen(owner, inputs)
    family = frozen.name if frozen else _name_of(owner)
    if isinstance(owner, Frozen):
        return _method(f"{family}.{name}", frozen)
    # It stays SciPy's own object until it is called, for `overload` and `host_call`.
    found = getattr(owner, name, None) if family else None
    return found if isinstance(found, MethodType) else NotImplemented


def _method(name: str, frozen: Frozen | None) -> Any:
    entry = table.find(name) or table.unsupported(name)
    if frozen is None or table.find(name) is None:
        return entry
    return Method(table.Entry(name, lambda self, *x, **named: self.call(entry, x, named)), frozen)


def meaning_of(callee: Any, inputs: Inputs) -> Any:
    """Give what to call for a distribution or a bound method of one, and else None."""
    if not isinstance(callee, MethodType):
        family = _name_of(callee)
        return None if family is None else _method(family, None)
    frozen = _as_frozen(callee.__self__, inputs)
    family = frozen.name if frozen else _name_of(callee.__self__)
    return None if family is None else _method(f"{family}.{callee.__name__}", frozen)
