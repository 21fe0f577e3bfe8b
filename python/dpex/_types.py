"""The types of which signatures are made. `dpex.types` has their public names."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

PYTHON_NUMBERS: dict[np.dtype[Any], type] = {np.dtype(k): k for k in (bool, int, float, complex)}


class Type:
    """The type of a parameter or a result. Called with types, it gives a signature."""

    def __call__(self, *parameters: Any) -> Any:
        return Signature(tuple(map(as_type, parameters)), self)


@dataclass(frozen=True, repr=False)
class Void(Type):
    """The type of None."""

    def __repr__(self) -> str:
        return "void"


@dataclass(frozen=True, repr=False)
class Number(Type):
    """A scalar type. A subscript gives an array type, and a call on a number converts it."""

    dtype: np.dtype[Any]

    def __repr__(self) -> str:
        return "boolean" if self.dtype.kind == "b" else self.dtype.name

    def __call__(self, *parameters: Any) -> Any:
        if len(parameters) == 1 and isinstance(parameters[0], int | float | complex | np.generic):
            return self.dtype.type(parameters[0])
        return super().__call__(*parameters)

    def __getitem__(self, subscript: slice | tuple[slice, ...]) -> Array:
        axes = subscript if isinstance(subscript, tuple) else (subscript,)
        packed = [k for k, axis in enumerate(axes) if axis != slice(None)]
        if packed not in ([], [0], [len(axes) - 1]) or any(
            axes[k] != slice(None, None, 1) for k in packed
        ):
            raise TypeError(
                "an array type has `:` for each axis, and may have `::1` for the last or the first"
            )
        return Array(self, len(axes), "A" if not packed else "C" if packed[0] else "F")

    __iter__ = None


@dataclass(frozen=True, repr=False, init=False)
class Array(Type):
    """An array type. Its layout is "C", "F", or "A" for any strides."""

    element: Number
    ndim: int
    layout: str

    def __init__(
        self, dtype: Any, ndim: int, layout: str, readonly: bool = False, aligned: bool = True
    ) -> None:
        if layout not in ("A", "C", "F"):
            raise TypeError(f"an array's layout is 'C', 'F' or 'A', not {layout!r}")
        if type(ndim) is not int or not 0 <= ndim <= 16:
            raise TypeError(f"an array type has from 0 to 16 axes, not {ndim!r}")
        element = dtype if isinstance(dtype, Number) else _as_number(dtype)
        layout = "C" if ndim == 0 or (ndim == 1 and layout == "F") else layout
        self.__dict__.update(element=element, ndim=ndim, layout=layout)

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's dtype of an element."""
        return self.element.dtype

    def __repr__(self) -> str:
        packed = {"A": None, "C": self.ndim - 1, "F": 0}[self.layout]
        axes = ", ".join("::1" if axis == packed else ":" for axis in range(self.ndim))
        return f"{self.element}[{axes or '()'}]"


@dataclass(frozen=True, repr=False, init=False)
class Tuple(Type):
    """A tuple with items of these types."""

    items: tuple[Type, ...]

    def __init__(self, types: Any) -> None:
        self.__dict__["items"] = tuple(map(as_type, types))

    def __repr__(self) -> str:
        return f"Tuple({self.items})"

    def _size(self) -> int:
        """Count the items, through the tuples among them."""
        return sum(max(x._size(), 1) if isinstance(x, Tuple) else 1 for x in self.items)


@dataclass(frozen=True, repr=False)
class _Index(Type):
    ndim: int

    def __post_init__(self) -> None:
        if isinstance(self.ndim, bool | float | complex) or self.ndim not in (1, 2, 3):
            raise TypeError(f"a kernel has 1, 2 or 3 dimensions, not {self.ndim!r}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.ndim})"


class ItemType(_Index):
    """The first parameter of a kernel that is launched on a `Range` of ``ndim`` dimensions."""


class NdItemType(_Index):
    """The first parameter of a kernel that is launched on an `NdRange` of ``ndim`` dimensions."""


@dataclass(frozen=True, repr=False, init=False)
class LocalAccessorType(Type):
    """A kernel's parameter that is given a `LocalAccessor`."""

    ndim: int
    element: Number

    def __init__(self, ndim: int, dtype: Any) -> None:
        self.__dict__.update(ndim=_Index(ndim).ndim, element=_as_number(dtype))

    def __repr__(self) -> str:
        return f"LocalAccessorType({self.ndim}, {self.element})"


@dataclass(frozen=True, repr=False)
class Signature:
    """The types of a function's parameters, and of its result if that was given."""

    parameters: tuple[Type, ...]
    result: Type | None = None

    def __repr__(self) -> str:
        return f"{self.result or ''}({', '.join(map(repr, self.parameters))})"


def is_numba(value: object, *names: str) -> bool:
    """Whether a value is of one of these classes of Numba's, which is never imported."""
    return any(
        k.__module__.startswith("numba") and k.__name__ in names for k in type(value).__mro__
    )


def _as_number(value: Any) -> Number:
    try:
        dtype = np.dtype(value.name if is_numba(value, "Type") else value)
    except (TypeError, ValueError):
        dtype = np.dtype(object)
    if dtype.kind not in "biufc" or dtype.char in "gG" or not dtype.isnative:
        raise TypeError(f"{value!r} is not a type that a signature can have")
    return Number(np.dtype(dtype.name))


def as_type(value: Any) -> Type:
    """Take one of our types, one of Numba's, or a class of numbers."""
    if isinstance(value, Type):
        return value
    if value is None:
        return Void()
    if isinstance(value, tuple):
        return Tuple(value)
    if isinstance(value, type | np.dtype):
        return _as_number(value)
    if is_numba(value, "NoneType"):
        return Void()
    if is_numba(value, "Array"):
        return Array(value.dtype, value.ndim, value.layout)
    if is_numba(value, "BaseTuple"):
        return Tuple(value.types)
    if is_numba(value, "Type"):
        return _as_number(value)
    raise TypeError(f"{value!r} is not a type that a signature can have")
