"""Subclasses of Python's and NumPy's types, which the tracer would take for their bases."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

import numpy as np

from .._host_calls import is_named_tuple
from .checks import refuse

_BINARY = "add sub mul truediv floordiv mod divmod pow matmul lshift rshift and or xor"
_OPERATORS = (
    *(f"{side}{name}" for name in _BINARY.split() for side in ("", "r", "i")),
    *("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert"),
)
# The tracer goes straight to the number or the items where Python or NumPy would ask these.
_PROTOCOLS = (
    *("bool", "int", "float", "complex", "index", "round", "floor", "ceil", "trunc"),
    *("len", "getitem", "iter", "reversed", "contains", "getattribute"),
    *("array", "array_ufunc", "array_function", "array_priority", "array_wrap"),
)
_TRUSTED_MODULES = "builtins", "enum", "numpy", "dpex"
_BASES = np.number, int, float, complex, tuple
# What cannot change, or is guarded wherever it is looked into.
_UNCHANGING = (
    *(NoneType, int, float, complex, str, bytes, range, enum.Enum, np.number, np.bool, np.dtype),
    *(type, FunctionType, BuiltinFunctionType, np.ufunc),
)


def _is_trusted(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] in _TRUSTED_MODULES


def is_generated_new(function: object) -> bool:
    """Whether this is the ``__new__`` that `collections.namedtuple` writes."""
    return isinstance(function, FunctionType) and function.__code__.co_names == ("_tuple_new",)


def _is_generated(name: str, member: Any) -> bool:
    """Whether `enum` or `collections.namedtuple` put a member in the user's class."""
    function = getattr(member, "__func__", member)
    if name == "_make" and isinstance(function, FunctionType):
        return function.__globals__.get("__name__") == "collections"
    is_field = type(member).__name__ == "_tuplegetter"
    return is_field or is_generated_new(function) or getattr(member, "__module__", "") == "enum"


def own_member(kind: type, names: Iterable[str]) -> str | None:
    """Name a member that a class has from neither Python nor NumPy."""
    own = [vars(base) for base in kind.__mro__ if not _is_trusted(base)]
    return next((n for n in names for x in own if n in x and not _is_generated(n, x[n])), None)


def overrides(value: object, name: str) -> bool:
    """Whether a number or a tuple has an attribute that its base lacks, or has otherwise."""
    if not isinstance(value, _BASES) or _is_trusted(type(value)):
        return False
    if hasattr(type(value), "n_sequence_fields"):  # such as `sys.float_info`, which is Python's
        return False
    return name in getattr(value, "__dict__", ()) or own_member(type(value), [name]) is not None


def require_like_base(value: object, label: str) -> None:
    """Refuse a value that would pass for its base, and might not act as one."""
    kind = type(value)
    if kind.__module__ == "builtins":
        return
    for container in list, dict:  # these would have no guards
        if isinstance(value, container):
            message = f"`{kind.__name__}`, a subclass of {container.__name__}, is not supported"
            refuse(message, f"Convert it with `{container.__name__}(x)` outside the function.")
    _require_no_own_ways(value, label)
    if isinstance(value, tuple) and not is_named_tuple(value):
        _require_unchanging(value, label)


def require_plain_named_tuple(kind: type, label: str) -> None:
    """Its operators are inlined. The tracer rebuilds it with ``_make`` wherever it likes."""
    if method := own_member(kind, [*(f"__{name}__" for name in _PROTOCOLS), "_make"]):
        refuse(
            f"{label} is a `{kind.__name__}`, and a named tuple with its own `{method}` is not "
            "supported",
            "Give that method another name, or use a dataclass.",
        )


def _require_no_own_ways(value: object, label: str) -> None:
    if is_named_tuple(value):
        require_plain_named_tuple(type(value), label)
        return
    base = next((base for base in _BASES if isinstance(value, base)), None)
    if base is None:
        return
    names = [f"__{name}__" for name in _OPERATORS + _PROTOCOLS]
    if base is not tuple:
        names += "real", "imag"  # which `numpy.real` and its like read
    if method := own_member(type(value), names):
        plain = f"numpy.{value.dtype.name}" if isinstance(value, np.number) else base.__name__
        refuse(
            f"{label} is a `{type(value).__name__}`, and a subclass of {plain} with its own "
            f"`{method}` is not supported",
            f"Convert it with `{plain}(x)` outside the function.",
        )


def _require_unchanging(whole: tuple[Any, ...], label: str) -> None:
    """Such a tuple is compiled in, so a change inside it would go unseen."""
    pending, seen = list(whole), set()
    while pending:
        if id(item := pending.pop()) in seen:
            continue
        seen.add(id(item))
        if not isinstance(item, (tuple, frozenset, *_UNCHANGING)):
            refuse(
                f"{label} is a `{type(whole).__name__}` that holds a `{type(item).__name__}`, and "
                "a subclass of tuple may hold only what cannot change",
                "Convert it with `tuple(x)` outside the function, or use a named tuple.",
            )
        _require_no_own_ways(item, f"an item of {label}")
        if isinstance(item, tuple | frozenset):
            pending += item
