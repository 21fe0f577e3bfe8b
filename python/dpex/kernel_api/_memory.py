"""Local and private memory."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from ._items import Index
from ._running import work_item

type Shape = SupportsIndex | Iterable[SupportsIndex]


class LocalAccessor:
    """Asks for an array that the items of each work-group share.

    Make it on the host and pass it to a kernel launched over an `NdRange`. The kernel sees an array
    whose elements are undefined until the group writes them.

    Parameters
    ----------
    shape : int or sequence of int
    dtype : dtype
    """

    __slots__ = ("_dtype", "_shape")

    def __init__(self, shape: Shape, dtype: Any) -> None:
        self._shape = as_shape(shape)
        self._dtype = as_dtype(dtype)

    def __repr__(self) -> str:
        return f"LocalAccessor({self._shape}, {self._dtype.name!r})"

    def __getitem__(self, index: Any) -> Any:
        raise NotImplementedError("local memory can be read only inside a kernel")

    def __setitem__(self, index: Any, value: Any) -> None:
        raise NotImplementedError("local memory can be written only inside a kernel")

    @property
    def shape(self) -> Index:
        """The shape of each group's array."""
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its elements."""
        return self._dtype


class PrivateArray:
    """Makes, inside a kernel, an array that belongs to one work-item.

    Parameters
    ----------
    shape : int or sequence of int
    dtype : dtype
    fill_zeros : bool
        Without it, the elements are undefined until they are written.
    """

    def __new__(cls, shape: Shape, dtype: Any, fill_zeros: bool = False) -> Any:
        array = work_item("PrivateArray").private_array(as_shape(shape), as_dtype(dtype))
        if fill_zeros:
            array[...] = 0
        return array

    # A call gives an array, not an instance. These tell type checkers that it can be indexed.
    __getitem__: Any
    __setitem__: Any


def as_shape(shape: Any) -> Index:
    """Read the shape of a local or private array."""
    try:
        extents = (operator.index(shape),)
    except TypeError:
        try:
            extents = tuple(map(operator.index, shape))  # type: ignore[assignment]
        except TypeError:
            raise TypeError(f"a shape is an int or a sequence of ints, not {shape!r}") from None
    if not extents or min(extents) < 1:
        raise ValueError(f"a local or private array needs positive extents, not {extents}")
    return extents


def as_dtype(dtype: Any) -> np.dtype[Any]:
    """Read the element type of a local or private array. Numba's scalar types are accepted."""
    from_numba = type(dtype).__module__.startswith("numba.")
    result: np.dtype[Any] = np.dtype(str(dtype) if from_numba else dtype)
    if result.kind not in "biufc" or result.char in "gG" or not result.isnative:
        raise TypeError(f"a local or private array cannot hold {result}")
    return result
