"""The table of what the kernel API's functions mean to the tracer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..._frontend.frames import Frame
from ..._frontend.table import Entry
from ..._frontend.values import definite

type Intrinsic = Callable[[Sequence[Any], Mapping[str, Any], Frame], Any]
"""Traces a call, given its arguments, its keywords and the caller."""

intrinsics: dict[int, Intrinsic] = {}
"""By the id of a function or class of the API, which lives for ever."""

readers: dict[type, Callable[[Any, str], Any]] = {}
"""For a class of values, what gives their attributes, or NotImplemented for the usual rules."""


def means[F: Callable[..., Any]](*targets: Any) -> Callable[[F], F]:
    """Implement functions of the kernel API on traced values."""

    def register(implementation: F) -> F:
        for target in targets:
            intrinsics[id(target)] = _intrinsic(Entry(target.__qualname__, implementation))
        return implementation

    return register


def _intrinsic(entry: Entry) -> Intrinsic:
    return lambda arguments, keywords, _: entry.call(
        [definite(x) for x in arguments], {name: definite(x) for name, x in keywords.items()}
    )
