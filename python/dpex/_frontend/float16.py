"""float16, which devices need not have. It is an ``i16`` in memory, and else a rounded ``f32``."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import scalars

_SMALLEST_NORMAL = 2.0**-14
_SMALLEST = 2.0**-24
_LARGEST = 65504.0
_DROPPED_BITS = 13  # of float32's fraction
_BIAS_CHANGE = 127 - 15
_INFINITY = 0x7C00
_SIGN = 0x8000


def rounded(x: scalars.Scalar) -> scalars.Scalar:
    """Round a float32 or a float64 to the nearest float16, with ties to even."""
    fraction_bits, whole = np.finfo(x.dtype).nmant, np.dtype(f"i{x.dtype.itemsize}")
    size = abs(x)
    clamped = scalars.select(size > _SMALLEST_NORMAL, size, _SMALLEST_NORMAL)
    clamped = scalars.select(size > _LARGEST, _LARGEST, clamped)
    power = scalars.reinterpret(
        scalars.reinterpret(clamped, whole) & -(1 << fraction_bits), x.dtype
    )
    # The last place of this number is that of the result, so adding it does the rounding.
    shifter = power * 2.0 ** (fraction_bits - 10)
    size = size + shifter - shifter
    result = np.copysign(scalars.select(size > _LARGEST, np.inf, size), x)
    return scalars.Scalar(scalars.FLOAT16, scalars.cast(result, scalars.FLOAT32).parts)


def to_bits(x: scalars.Scalar) -> scalars.Scalar:
    wide = scalars.cast(x, scalars.FLOAT32)
    size, raw = abs(wide), scalars.reinterpret(wide, scalars.INT32)
    top = (raw & 0x7FFFFFFF) >> _DROPPED_BITS
    # The last place of 0.5 is the smallest float16, so the sum's fraction counts those.
    subnormal = scalars.reinterpret(size + 0.5, scalars.INT32) & 0x3FF
    finite = scalars.select(size < _SMALLEST_NORMAL, subnormal, top - (_BIAS_CHANGE << 10))
    bits = scalars.select(size <= _LARGEST, finite, top & 0x7FFF)
    return scalars.cast(bits | raw >> 16 & _SIGN, np.dtype(np.uint16))


def from_bits(bits: scalars.Scalar) -> scalars.Scalar:
    raw = scalars.cast(bits, scalars.INT32)
    size = raw & 0x7FFF
    bias: Any = scalars.select(size < _INFINITY, np.int32(_BIAS_CHANGE), 2 * _BIAS_CHANGE)
    normal = (size << _DROPPED_BITS) + (bias << 23)
    subnormal = scalars.reinterpret(scalars.cast(size, scalars.FLOAT32) * _SMALLEST, scalars.INT32)
    wide = scalars.select(size < 0x400, subnormal, normal) | (raw & _SIGN) << 16
    return scalars.Scalar(scalars.FLOAT16, scalars.reinterpret(wide, scalars.FLOAT32).parts)
