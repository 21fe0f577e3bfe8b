"""Reads signatures, and fits a call's arguments to them."""

from __future__ import annotations

import ast
import enum
import inspect
import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from . import _runtime, types
from ._errors import CompileError
from ._jit import read_parameters
from ._types import (
    PYTHON_NUMBERS,
    Array,
    Number,
    Signature,
    Tuple,
    Type,
    Void,
    as_type,
    is_numba,
)

_deferred = ContextVar("deferred", default=False)


@contextmanager
def deferred() -> Iterator[None]:
    """Let decorators keep their signatures for later, and so need no device."""
    token = _deferred.set(True)
    try:
        yield
    finally:
        _deferred.reset(token)


def compiles_at_once() -> bool:
    return not _deferred.get()


def is_signature(value: object) -> bool:
    """Whether a decorator's first argument is meant as a signature, or a list of them."""
    ours = isinstance(value, str | tuple | list | Signature | Type)
    return ours or is_numba(value, "Signature", "Type")


def read_signatures(given: Any) -> tuple[Signature, ...]:
    """Read one signature or a list of them."""
    if isinstance(given, list) and not given:
        raise ValueError("the list of signatures is empty")
    return tuple(dict.fromkeys(map(_read, given if isinstance(given, list) else [given])))


def _read(given: Any) -> Signature:
    if isinstance(given, Signature):
        return given
    if isinstance(given, str):
        return _parse(given)
    if isinstance(given, tuple):
        return Signature(Tuple(given).items)
    if is_numba(given, "Signature"):
        return Signature(Tuple(given.args).items, as_type(given.return_type))
    raise ValueError(f"{given!r} is not a signature. One with one parameter is ({given!r},).")


def read_type(given: Any) -> Type:
    """Read one type, which may be text."""
    if not isinstance(given, str):
        return as_type(given)
    try:
        return as_type(_evaluate_text(given))
    except ValueError:
        raise TypeError(f"{given!r} is not a type") from None


def _parse(text: str) -> Signature:
    try:
        found, *result = map(_evaluate_text, text.split("->", 1))
        if isinstance(found, Signature) and not result:
            return found
        parameters = Tuple(found if isinstance(found, tuple) else [found]).items
        return Signature(parameters, *map(as_type, result))
    except (TypeError, ValueError) as error:
        shown = repr(text[:200]) + "..." * (len(text) > 200)
        raise TypeError(f"cannot read the signature {shown}: {error}") from None


def _evaluate_text(text: str) -> Any:
    try:
        return _evaluate(ast.parse(text.strip(), mode="eval").body)
    except SyntaxError as error:
        raise ValueError(error.msg) from None
    except (RecursionError, MemoryError):  # the second is how Python's parser says it
        raise ValueError("it is nested too deeply") from None


def _evaluate(node: ast.expr | None) -> Any:
    match node:
        case None:
            return None
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in types.__all__:
            return getattr(types, name)
        case ast.Name("bool" | "int" | "float" | "complex" as name):
            return as_type(np.dtype(name))
        case ast.Tuple(items) | ast.List(items):
            return tuple(map(_evaluate, items))
        case ast.Slice(start, stop, step):
            return slice(*map(_evaluate, (start, stop, step)))
        case ast.Subscript(element, axes) if isinstance(number := _evaluate(element), Number):
            return number[_evaluate(axes)]
        case ast.Call(callee, arguments, keywords):
            function, given = _evaluate(callee), list(map(_evaluate, arguments))
            named = {str(keyword.arg): _evaluate(keyword.value) for keyword in keywords}
            if isinstance(function, Type):  # given a number, it would convert that
                given = list(map(as_type, given))
            return function(*given, **named)
    raise TypeError(f"`{ast.unparse(node)}` is not a type")


def parameters_of(function: FunctionType) -> list[inspect.Parameter]:
    return list(read_parameters(function).parameters.values())


def require_arity(function: FunctionType, signature: Signature) -> None:
    """Check that a signature gives a type to each parameter, but for last ones with defaults."""
    name, parameters = function.__qualname__, parameters_of(function)
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
        raise TypeError(f"{name}() cannot have a signature, as it takes *args or **kwargs")
    count = len(signature.parameters)
    if count > len(parameters) or any(p.default is p.empty for p in parameters[count:]):
        names = ", ".join(p.name for p in parameters)
        raise TypeError(
            f"the signature {signature} does not suit the parameters of {name}({names})"
        )


def sample(kind: Type) -> Any:
    """Make an argument of a type, with a form that most calls will have."""
    if isinstance(kind, Array):
        return np.zeros((2,) * kind.ndim, kind.dtype, "F" if kind.layout == "F" else "C")
    if isinstance(kind, Number):
        return PYTHON_NUMBERS.get(kind.dtype, kind.dtype.type)(1)
    if isinstance(kind, Tuple):
        return tuple(map(sample, kind.items))
    if isinstance(kind, Void):
        return None
    raise TypeError(f"only a kernel can have a parameter of the type {kind}")


class Match(enum.IntEnum):
    """How well a value fits a type, the best first."""

    EXACT = enum.auto()
    EMPTY = enum.auto()  # it has the layout only by having no elements, which dispatch cannot see
    WIDENED = enum.auto()
    NARROWED = enum.auto()
    NONE = enum.auto()


@dataclass(frozen=True)
class Fit:
    """The signature that serves a call, and the arguments as it converts them."""

    position: int
    match: Match
    arguments: tuple[Any, ...]


def fit(
    name: str, signatures: Sequence[Signature], arguments: Sequence[Any], *, whole: bool = False
) -> Fit:
    """Choose the first of the signatures that fit best, or raise a TypeError that shows them.

    Unless they must be `whole`, they may leave out the last arguments.
    """
    ranks = [_rank(signature, arguments, whole) for signature in signatures]
    position = ranks.index(min(ranks))
    if (best := ranks[position][0]) is Match.NONE:
        given = ", ".join(map(_show, arguments))
        raise mismatch(f"{name}() has no signature for ({given})", name, signatures)
    converted = tuple(map(_convert, signatures[position].parameters, arguments))
    return Fit(position, best, (*converted, *arguments[len(converted) :]))


def _rank(signature: Signature, arguments: Sequence[Any], whole: bool) -> list[Match]:
    """Give the matches, the worst first."""
    spare = len(arguments) - len(signature.parameters)
    if spare < 0 or (spare and whole):
        return [Match.NONE]
    return sorted([Match.EXACT, *map(_match, signature.parameters, arguments)], reverse=True)


def mismatch(problem: str, name: str, signatures: Sequence[Signature]) -> TypeError:
    shown = "".join(f"\n  {name}{Signature(signature.parameters)}" for signature in signatures)
    return TypeError(f"{problem}. It takes:{shown}")


def _leaf(value: object) -> _runtime.Leaf | None:
    try:
        return _runtime.describe(value, "")
    except (CompileError, OverflowError):
        return None


def _match(kind: Type, value: Any) -> Match:
    if isinstance(kind, Array):
        return _match_array(kind, value)
    if isinstance(kind, Number):
        return _match_number(kind.dtype, value)
    if isinstance(kind, Tuple):
        if not isinstance(value, tuple) or len(value) != len(kind.items):
            return Match.NONE
        plain = Match.EXACT if type(value) is tuple or hasattr(value, "_fields") else Match.WIDENED
        return max([plain, *map(_match, kind.items, value)])
    if isinstance(kind, Void):
        return Match.EXACT if value is None else Match.NONE
    # A kernel's launch stands a type in for what it passes itself.
    return Match.EXACT if isinstance(value, Type) and value == kind else Match.NONE


def _match_array(kind: Array, value: Any) -> Match:
    leaf = _leaf(value)
    if leaf is None or leaf.kind != "array" or (leaf.dtype, leaf.ndim) != (kind.dtype, kind.ndim):
        return Match.NONE
    if kind.layout in ("A", leaf.layout):
        return Match.EXACT
    if leaf.layout == "C" and leaf.unit_extents.count(False) < 2:
        return Match.EXACT
    return Match.EMPTY if leaf.layout == "C" and not leaf.size else Match.NONE


def _match_number(dtype: np.dtype[Any], value: Any) -> Match:
    if not isinstance(value, int | float | complex | np.number | np.bool):
        return Match.NONE
    python = next((k for k in (bool, int, float, complex) if isinstance(value, k)), None)
    given = value.dtype if isinstance(value, np.generic) else np.dtype(python)
    if given.kind in "iu" and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        if not limits.min <= int(value.real) <= limits.max:
            return Match.NONE
    elif given.kind == "m" or not np.can_cast(given, dtype, "same_kind"):
        return Match.NONE
    if type(value) in (dtype.type, PYTHON_NUMBERS.get(dtype)):
        return Match.EXACT
    return Match.WIDENED if np.can_cast(given, dtype) else Match.NARROWED


def _convert(kind: Type, value: Any) -> Any:
    if _match(kind, value) <= Match.EMPTY:
        return value
    if isinstance(kind, Tuple):
        return tuple(map(_convert, kind.items, value))
    assert isinstance(kind, Number)
    # Python's numbers stay Python's where they can, for they promote in their own way.
    python = None if isinstance(value, np.generic) else PYTHON_NUMBERS.get(kind.dtype)
    return (python or kind.dtype.type)(value)


def _show(value: Any) -> str:
    if isinstance(value, Type):
        return repr(value)
    if isinstance(value, tuple):
        return f"({', '.join(map(_show, value))}{',' * (len(value) == 1)})"
    try:
        leaf = _runtime.describe(value, "")
    except (CompileError, OverflowError) as error:
        return f"<a value that{str(error).removeprefix('``').partition('. ')[0]}>"
    if leaf.kind == "array" and leaf.ndim <= 16:
        return repr(Array(leaf.dtype, leaf.ndim, "A" if leaf.layout == "strided" else leaf.layout))
    return "None" if value is None else type(value).__name__


def result_mismatch(declared: Type | None, tree: Any, leaves: Sequence[_runtime.Leaf]) -> str:
    """Describe a result that is not of its declared type, or give nothing."""
    if declared is None:
        return ""
    found = _result_type(tree, leaves, [])
    return "" if _without_layouts(declared) == found else f"this returns {found}, not {declared}"


def _without_layouts(kind: Type) -> Type:
    if isinstance(kind, Tuple):
        return Tuple(map(_without_layouts, kind.items))
    return Array(kind.element, kind.ndim, "A") if isinstance(kind, Array) else kind


def _result_type(tree: Any, leaves: Sequence[_runtime.Leaf], arrays: list[Type]) -> Any:
    match tree:
        case "array", dtype, ndim, *_:
            arrays.append(Array(dtype, ndim, "A"))
            return arrays[-1]
        case "same", number:
            return arrays[number]
        case "argument", leaf:
            return Array(leaves[leaf].dtype, leaves[leaf].ndim, "A") if leaf < len(leaves) else None
        case "scalar", kind, *_:
            return as_type(kind)
        case "constant", None:
            return Void()
        case "constant", int() | float() | complex() | np.number() | np.bool() as number:
            return as_type(np.asarray(number).dtype)
        case "call", make, (cell,) if getattr(make, "__name__", "") == "scalar_on_device":
            return _result_type(cell, leaves, arrays).element
        case "call", operator.itemgetter(), (("tuple", (result, *_)),):  # the rest are effects
            return _result_type(result, leaves, arrays)
        case "tuple", children:
            items = [_result_type(child, leaves, arrays) for child in children]
            if all(isinstance(item, Type) for item in items):
                return Tuple(items)
    return "a value that no signature can describe"
