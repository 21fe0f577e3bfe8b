"""Strings made of run-time values, and ``print``. Python formats them when they are printed."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import constants, maps, operators
from .arrays import Array
from .builder import IN_MAP, active, recall
from .checks import Field, Message, compose, errors_at_run_time, refuse
from .routines import call_routine
from .scalars import cast, dtype_of, folded, is_number, python_type, to_int
from .table import function
from .values import class_of, describe


@dataclass(frozen=True, eq=False)
class Text(Message):
    """A string to be printed. An exception shows its ``fields``, where only ints are filled in."""

    fields: tuple[Field, ...] = ()
    recipe: Any = None  # see dpex._printing
    operands: tuple[Any, ...] = ()
    unprintable: str = ""

    # Equal messages may print differently.
    __eq__ = object.__eq__
    __hash__ = object.__hash__


def _may_print() -> bool:
    """A user's kernel promises no order. One that prints runs on the host."""
    return not recall(IN_MAP) or active().item is not None


class Recipe:
    """Describes a call that Python is to make. ``later`` arrays may have changed by then."""

    def __init__(self, name: str, arguments: Sequence[Any], *, later: bool) -> None:
        self.operands: list[Any] = []
        self.unprintable = ""
        self._later = later
        self.tree = [name, *map(self._add, arguments)]

    def _add(self, x: Any) -> Any:
        x = folded(x)
        if x is None or type(x) in (bool, int, float, str):
            return x
        if isinstance(x, Text):
            self.operands += x.operands
            self.unprintable = self.unprintable or x.unprintable
            return x.recipe
        if isinstance(x, Array) and _may_print():
            self.operands.append(maps.copy(x) if self._later else x)
            return ["array", x.dtype.str, x.ndim]
        if is_number(x) and class_of(x).__module__ in ("builtins", "numpy"):  # no subclass
            dtype = dtype_of(x)
            self.operands.append(cast(x, np.dtype(np.float32) if dtype == np.float16 else dtype))
            return ["number", dtype.str, python_type(x) is not None]
        if type(x) in (tuple, list):
            return [type(x).__name__, *map(self._add, x)]
        if type(x) is dict:
            return ["dict", *map(self._add, x.items())]
        if isinstance(x, tuple) and hasattr(x, "_asdict"):
            return ["namedtuple", type(x).__name__, self._add(x._asdict())]
        if operators.is_plain(x):
            return ["shown", str(x), repr(x)]
        self.unprintable = self.unprintable or describe(x)
        return None


def _text(fields: Sequence[Field], name: str, *arguments: Any) -> Text:
    message, recipe = compose("{}" * len(fields), *fields), Recipe(name, arguments, later=True)
    parts = tuple(fields), recipe.tree, tuple(recipe.operands), recipe.unprintable
    return Text(message.template, message.values, *parts)


def _fields(x: Any, source: str) -> Sequence[Field]:
    """Give what an exception's message shows for a value, or else for its ``source``."""
    if isinstance(x, Text):
        return x.fields
    if isinstance(x, str) or (isinstance(x, tuple) and all(python_type(n) is int for n in x)):
        return [x]
    return [to_int(x) if is_number(x) and dtype_of(x).kind == "i" else f"<{source}>"]


def formatted(x: Any, spec: Any, convert: Callable[[Any], str] | None, source: str) -> Any:
    """Give a field of an f-string, where ``source`` is its expression."""
    x = folded(x)
    if operators.is_plain(x) and isinstance(spec, str):
        constants.require_modest_widths(spec)
        with errors_at_run_time():
            return format(convert(x) if convert else x, spec)
    fields = _fields(x, source)
    return _text(fields, "format", _text(fields, convert.__name__, x) if convert else x, spec)


def joined(texts: Sequence[Any]) -> Any:
    if all(isinstance(text, str) for text in texts):
        return constants.computed("".join, texts)
    return _text([field for text in texts for field in _fields(text, "")], "join", *texts)


def interpolated(template: str, values: Any) -> Text:
    """Give ``template % values``."""
    return _text([template], "mod", template, values)


def filled(template: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """Give ``template.format(*arguments, **keywords)``."""
    if operators.is_plain([*arguments, *keywords.values()]):
        constants.require_modest_widths(template, r"\{\{|\{[^{}]*:([^{}]*)")
        return constants.computed(template.format, *arguments, **keywords)
    return _text([template], "str.format", template, tuple(arguments), dict(keywords))


function(str)(lambda object="": formatted(object, "", str, "value"))
function(repr)(lambda obj, /: formatted(obj, "", repr, "value"))
function(format)(lambda value, format_spec="", /: formatted(value, format_spec, None, "value"))


@function(print)
def _print(*values: Any, sep: Any = None, end: Any = None, flush: Any = False) -> None:
    if not _may_print():
        remedy = "Iterations of prange run in any order. Use range, or print after the loop."
        refuse("`print` is not supported inside a parallel loop", remedy)
    recipe = Recipe("print", [values, {"sep": sep, "end": end, "flush": flush}], later=False)
    if recipe.unprintable:
        refuse(f"printing {recipe.unprintable} is not supported", "Print numbers, text or arrays.")
    call_routine("print", json.dumps(recipe.tree), *recipe.operands)
