"""Gives a list of run-time length to those of NumPy's functions that do not make an array of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._errors import CompileError
from .builder import active
from .checks import check
from .columns import Arrays
from .iteration import unpack
from .lists import RunTimeList
from .values import static

_JOINERS = {"concatenate", "stack", "hstack", "vstack", "dstack", "column_stack"}
# From this argument on, a list's structure has a meaning that its array's has not.
_STRUCTURED = {
    **dict.fromkeys(("block", "choose", "histogramdd", "lexsort", "linalg.multi_dot", "select"), 0),
    "pad": 1,
    "piecewise": 1,
    "histogram2d": 2,
}


def _to_join(name: str, parts: RunTimeList, axis: Any) -> Any:
    check(parts.truth(), ValueError, "need at least one array to concatenate")
    layout = parts.now.layout
    rank = layout.ndim if isinstance(layout, Arrays) else 0
    along_first = {
        "concatenate": rank > 0 and static(axis, "an axis") in (0, -rank),
        "hstack": rank == 1,
        "vstack": rank > 1,
    }
    if along_first.get(name):
        return [parts.concatenated()]
    message = "joining arrays of different shapes is supported only along their first axis"
    if isinstance(layout, Arrays) and name != "stack":
        report = active().location.report(message, "Transpose them.")
        layout.require_alike(parts.now.storage, parts.now.count, 0, report, CompileError)
    return parts.contents()


def _of_known_length(x: Any) -> Any:
    if isinstance(x, RunTimeList):
        x = unpack(x)
    return type(x)(map(_of_known_length, x)) if type(x) in (list, tuple) else x


def adapted(
    entry: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[Sequence[Any], Mapping[str, Any]]:
    name = entry.removeprefix("numpy.")
    if name in _JOINERS and arguments and isinstance(arguments[0], RunTimeList):
        axis = arguments[1] if len(arguments) > 1 else keywords.get("axis", 0)
        return [_to_join(name, arguments[0], axis), *arguments[1:]], keywords
    if (first := _STRUCTURED.get(name)) is not None:
        named = {key: _of_known_length(value) for key, value in keywords.items()}
        return [*arguments[:first], *map(_of_known_length, arguments[first:])], named
    return arguments, keywords
