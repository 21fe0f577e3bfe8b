"""Arrays whose elements are not aligned, as the fields of a packed structured array may be.

A device cannot load such an element. It is read and written as narrower, aligned pieces.
"""

from __future__ import annotations

import math
from typing import Any

from .arrays import Array, Root
from .scalars import DType, part_dtype


def piece_size(array: Any) -> int | None:
    """Give the bytes in a piece of a NumPy array's elements, or None if they can stay whole."""
    dtype = array.dtype
    if array.flags.aligned and math.gcd(dtype.itemsize, *array.strides) == dtype.itemsize:
        return None
    return math.gcd(part_dtype(dtype).itemsize, array.ctypes.data, *array.strides)


def split(array: Any, piece: int) -> Any:
    """View a NumPy array as unsigned pieces, along a new last axis."""
    return array[..., None].view(f"u{piece}")


def unsplit(dtype: DType, pieces: Any) -> Any:
    return pieces.view(dtype)[..., 0]


def joined(pieces: Array, dtype: DType) -> Array:
    """Give the array whose pieces a traced result of `split` has."""
    old, last = pieces.root, pieces.ndim - 1
    order = tuple(axis for axis in old.order if axis != last)
    sizes, strides = old.sizes[:last], old.strides[:last]
    piece = pieces.dtype.itemsize
    root = Root(dtype, old.buffer, old.offset, sizes, strides, order, old.guessed, piece)
    steps = tuple(step[:last] for step in pieces.steps[:last])
    return Array(root, pieces.shape[:last], pieces.origin[:last], steps, pieces.writable)
