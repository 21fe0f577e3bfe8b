"""Moves float32 to and from the float64 arrays of the host's routines, with integers alone."""

from __future__ import annotations

from typing import Any

import numpy as np

from .arrays import Array, Point, Root, allocate, c_order, dense_strides
from .maps import for_each, generate
from .scalars import FLOAT32, INT32, INT64, DType, Scalar, cast, reinterpret, select

_EXTRA_BITS = 52 - 23
_BIAS_CHANGE = 1023 - 127
_SMALLEST_NORMAL = 1 << 23
_INFINITY = 0x7F800000
_NAN = 0x7FC00000
_SIGN = 1 << 31


def _to_bits(x: Scalar) -> Scalar:
    raw = cast(reinterpret(x, INT32), INT64)
    size = raw & _SIGN - 1
    # A subnormal counts units of 2**-149, so converting that count shifts it into place.
    subnormal = size < _SMALLEST_NORMAL
    normal = select(subnormal, reinterpret(cast(size, FLOAT32), INT32), size)
    bias: Any = select(size < _INFINITY, np.int64(_BIAS_CHANGE), 2 * _BIAS_CHANGE)
    wide = (normal << _EXTRA_BITS) + (select(subnormal, bias - 149, bias) << 52)
    return cast(select(size == 0, 0, wide) | (raw & _SIGN) << 32, INT64)


def _from_bits(bits: Scalar) -> Scalar:
    """Round to the nearest float32, with ties to even."""
    size = bits & 2**63 - 1
    above_least = (size >> 52) - (_BIAS_CHANGE + 1)
    digits = size & 2**52 - 1 | 2**52
    dropped = np.minimum(np.maximum(-above_least, 0), 30) + _EXTRA_BITS
    rounded = digits + (1 << dropped - 1) - 1 + (digits >> dropped & 1) >> dropped
    narrow = np.minimum((np.maximum(above_least, 0) << 23) + rounded, _INFINITY)
    signed = select(size > 0x7FF << 52, _NAN, narrow) | bits >> 32 & _SIGN
    return reinterpret(cast(signed, INT32), FLOAT32)


def _bits_of(wide: Array) -> Array:
    """View a new array as integers, with a last axis for the parts of an element."""
    shape = *wide.shape, wide.dtype.itemsize // INT64.itemsize
    order = c_order(len(shape))
    return Array.of(Root(INT64, wide.root.buffer, 0, shape, dense_strides(shape, order), order))


def widened(array: Array, narrow: DType, wide: DType) -> Array:
    """Copy an array to float64 or complex128, by way of the dtype of half that size."""
    result = allocate(array.shape, wide)

    def visit(point: Point) -> None:
        for k, part in enumerate(cast(array.load(point), narrow).parts):
            _bits_of(result).store((*point, k), _to_bits(Scalar(FLOAT32, (part,))))

    for_each(array.shape, visit)
    return result


def rounded(wide: Array, narrow: DType) -> Any:
    """Copy a new array in C order to the dtype of half its size. Without axes, give a scalar."""
    bits = _bits_of(wide)

    def element(point: Point) -> Scalar:
        halves = (bits.load((*point, k)) for k in range(narrow.itemsize // FLOAT32.itemsize))
        return Scalar(narrow, tuple(_from_bits(half).value for half in halves))

    return generate(wide.shape, element) if wide.ndim else element(())
