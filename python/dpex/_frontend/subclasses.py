"""Subclasses of Python's and NumPy's types, which the tracer would take for their bases."""

from __future__ import annotations

import functools

import numpy as np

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


def _own_method(kind: type, names: tuple[str, ...]) -> str | None:
    """Name a special method that a class has from neither Python nor NumPy."""
    for base in kind.__mro__:
        if str(base.__module__).partition(".")[0] in _TRUSTED_MODULES:
            continue
        for name in (f"__{name}__" for name in names):
            # `enum` copies its methods into each class of flags.
            if name in vars(base) and getattr(vars(base)[name], "__module__", "") != "enum":
                return name
    return None


def require_like_base(value: object, label: str) -> None:
    """Refuse a value from outside that would pass for its base, and might not act as one."""
    kind = type(value)
    if kind.__module__ == "builtins":
        return
    for container in list, dict:  # these would have no guards
        if isinstance(value, container):
            message = f"`{kind.__name__}`, a subclass of {container.__name__}, is not supported"
            refuse(message, f"Convert it with `{container.__name__}(x)` outside the function.")
    base = next(filter(functools.partial(isinstance, value), _BASES), None)
    if base is None:
        return
    # The operators of a named tuple are inlined.
    is_named = base is tuple and hasattr(kind, "_make")
    if method := _own_method(kind, _PROTOCOLS if is_named else _OPERATORS + _PROTOCOLS):
        plain = f"numpy.{value.dtype.name}" if isinstance(value, np.number) else base.__name__
        refuse(
            f"{label} is a `{kind.__name__}`, and a subclass of {plain} with its own `{method}` is "
            "not supported",
            f"Convert it with `{plain}(x)` outside the function.",
        )
