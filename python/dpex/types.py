"""The types that signatures are written in, under Numba's and numba-dpex's names.

``float64`` is a number, ``float64[:, ::1]`` a matrix in C order, and ``void(float64[:], int64)`` a
signature.
"""

import operator as _operator
from typing import Any as _Any

import numpy as _np

from ._types import Array, ItemType, LocalAccessorType, NdItemType, Tuple
from ._types import Number as _Number
from ._types import Void as _Void

__all__ = [
    "Array", "DpnpNdArray", "ItemType", "LocalAccessorType", "NdItemType", "Tuple", "USMNdArray",
    "UniTuple", "b1", "bool_", "boolean", "c8", "c16", "complex64", "complex128", "double", "f2",
    "f4", "f8", "float16", "float32", "float64", "float_", "i1", "i2", "i4", "i8", "int8", "int16",
    "int32", "int64", "intp", "none", "u1", "u2", "u4", "u8", "uint8", "uint16", "uint32", "uint64",
    "uintp", "usm_ndarray", "void",
]  # fmt: skip

_MOST_ITEMS = 1024  # with those of the tuples inside it

void = none = _Void()
boolean = bool_ = b1 = _Number(_np.dtype("bool"))
int8 = i1 = _Number(_np.dtype("int8"))
int16 = i2 = _Number(_np.dtype("int16"))
int32 = i4 = _Number(_np.dtype("int32"))
int64 = i8 = intp = _Number(_np.dtype("int64"))
uint8 = u1 = _Number(_np.dtype("uint8"))
uint16 = u2 = _Number(_np.dtype("uint16"))
uint32 = u4 = _Number(_np.dtype("uint32"))
uint64 = u8 = uintp = _Number(_np.dtype("uint64"))
float16 = f2 = _Number(_np.dtype("float16"))
float32 = f4 = float_ = _Number(_np.dtype("float32"))  # Numba's `float_` is C's float
float64 = f8 = double = _Number(_np.dtype("float64"))
complex64 = c8 = _Number(_np.dtype("complex64"))
complex128 = c16 = _Number(_np.dtype("complex128"))


def UniTuple(dtype: _Any, count: int) -> Tuple:  # noqa: N802
    """Give the type of a tuple with ``count`` items of one type."""
    item = Tuple([dtype])
    if not 0 <= (total := _operator.index(count) * item._size()) <= _MOST_ITEMS:
        raise TypeError(f"a UniTuple has from 0 to {_MOST_ITEMS} items, not {total}")
    return Tuple(item.items * count)


def USMNdArray(  # noqa: N802
    ndim: int,
    layout: str = "C",
    dtype: _Any = None,
    usm_type: str = "device",
    device: _Any = None,
    queue: _Any = None,
    readonly: bool = False,
) -> Array:
    """Give an array type, as numba-dpex spells it.

    Parameters
    ----------
    ndim, layout, dtype
        The layout is "C", "F", or "A" for any strides. The dtype is float64 by default.
    usm_type, device, queue, readonly
        These change nothing: the type fits arrays of any kind, wherever they are.
    """
    return Array(float64 if dtype is None else dtype, ndim, layout)


usm_ndarray = DpnpNdArray = USMNdArray
