"""Indexing and iterating over a ``dpex.ndarray``."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import _runtime
from .._ndarray_members import extends_ndarray
from .._runtime import ndarray
from .forms import deeper, is_bulky
from .operations import of_subscript


def _traced_flat(array: Any) -> Any:
    from .._frontend import table

    return table.attributes["flat"](array)


_SUBSCRIPT = of_subscript()
_FLAT_SUBSCRIPT = of_subscript(_traced_flat)


def _as_index(index: Any, array: ndarray, depth: int = 0) -> Any:
    """Copy the NumPy arrays in an index to the device, as a long list would be."""
    if isinstance(index, tuple):
        return tuple(_as_index(part, array, deeper(depth)) for part in index)
    if isinstance(index, np.ndarray):
        return _runtime.to_device(index, array.device)
    return index


def as_value(value: Any, array: ndarray) -> Any:
    """Convert a long list straight to the array's dtype, which checks that its ints fit."""
    if is_bulky(value):
        return _runtime.to_device(np.asarray(value, array.dtype), array.device)
    return value


class Flat:
    """An array's elements in row-major order, as ``numpy.ndarray.flat`` gives them."""

    def __init__(self, base: ndarray) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[ndarray]:
        return map(self.base.__getitem__, np.ndindex(self.base.shape))

    def __getitem__(self, index: Any) -> Any:
        return _FLAT_SUBSCRIPT.run((self.base, _as_index(index, self.base)), {}, self.base)

    def __setitem__(self, index: Any, value: Any) -> None:
        operands = self.base, _as_index(index, self.base), as_value(value, self.base)
        _FLAT_SUBSCRIPT.run(operands, {}, self.base)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.__array__(dtype, copy).ravel()


def _flat_comparison(name: str) -> Callable[[Flat, Any], Any]:
    compare = getattr(operator, name)
    return lambda self, other: compare(self.base.ravel(), other)


for _name in "__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__":
    setattr(Flat, _name, _flat_comparison(_name))


@extends_ndarray
class _Indexing:
    def __getitem__(self: Any, index: Any, /) -> Any:
        found = _runtime.read_basic(self, index)
        return _SUBSCRIPT.run((self, _as_index(index, self)), {}, self) if found is None else found

    def __setitem__(self: Any, index: Any, value: Any, /) -> None:
        # One compiled assignment serves all basic indices.
        view, is_element = _runtime.find_target(self, index)
        if view is None:
            # The array API has no scalars, so it lets one be assigned to.
            whole = _runtime.find_target(self, ...)[0] if self._is_scalar else self
            _SUBSCRIPT.run((whole, _as_index(index, self), as_value(value, self)), {}, self)
        # That is how `a[1:] += b` ends.
        elif not (type(value) is ndarray and _runtime.is_assigned_already(view, value)):
            _SUBSCRIPT.run((view, () if is_element else ..., as_value(value, self)), {}, self)

    def __delitem__(self, _: Any, /) -> None:
        raise ValueError("cannot delete array elements")

    def __iter__(self: Any) -> Iterator[ndarray]:
        if not self.ndim:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __contains__(self: Any, value: Any, /) -> bool:
        matches = self == value
        return bool(matches.any() if type(matches) is ndarray else matches)

    @property
    def flat(self: Any) -> Flat:
        """The elements in row-major order, to index or to iterate over."""
        return Flat(self)

    @flat.setter
    def flat(self: Any, value: Any) -> None:
        Flat(self)[:] = value
