"""The table of what the kernel API's functions mean to the tracer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...frontend.calls import Intrinsic
from ...frontend.table import Entry
from ...frontend.values import definite

intrinsics: dict[int, Intrinsic] = {}
"""By the id of a function or class of the API, which lives for ever."""


def means[F: Callable[..., Any]](*targets: Any) -> Callable[[F], F]:
    """Implement functions of the kernel API on traced values."""

    def register(implementation: F) -> F:
        for target in targets:
            intrinsics[id(target)] = _intrinsic(Entry(target.__qualname__, implementation))
        return implementation

    return register


def _intrinsic(entry: Entry) -> Intrinsic:
    return Intrinsic(
        lambda arguments, keywords, _: entry.call(
            [definite(x) for x in arguments], {name: definite(x) for name, x in keywords.items()}
        )
    )
