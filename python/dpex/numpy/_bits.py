"""Bits packed into bytes."""

from typing import Any

import numpy as np

from .._frontend import integers
from .._frontend.arrays import Array, Point
from .._frontend.builder import all_of
from .._frontend.checks import check
from .._frontend.control import branch
from .._frontend.integers import Int
from .._frontend.maps import generate
from .._frontend.scalars import DType, cast, nonzero, select
from .._frontend.table import function
from .._frontend.values import as_array, as_index, static
from ._arguments import along_or_flat, replaced

_BYTE: DType = np.dtype(np.uint8)


def _is_big(bitorder: Any) -> bool:
    order = str(static(bitorder, "`bitorder`"))
    check(order in ("big", "little"), ValueError, "'order' must be either 'little' or 'big'")
    return order == "big"


@function(np.packbits)
def _packbits(a: Any, /, axis: Any = None, bitorder: Any = "big") -> Any:
    message = "Expected an input array of integer or boolean data type"
    check((a := as_array(a)).dtype.kind in "biu", TypeError, message)
    (a, axis), big = along_or_flat(a, axis), _is_big(bitorder)
    size = a.shape[axis]

    def element(point: Point) -> Any:
        byte: Any = cast(0, _BYTE)
        for bit in range(8):
            at = point[axis] * 8 + bit
            is_set = nonzero(a.load(replaced(point, axis, integers.minimum(at, size - 1))))
            weight = cast(128 >> bit if big else 1 << bit, _BYTE)
            byte = select(all_of(is_set, integers.less(at, size)), byte | weight, byte)
        return byte

    return generate(replaced(a.shape, axis, integers.count_steps(size, 8)), element)


def _bit_count(a: Array, axis: int, count: Any) -> Int:
    stored = a.shape[axis] * 8
    if count is None:
        return stored
    wanted = as_index(count)
    wanted = integers.select(integers.less(wanted, 0), stored + wanted, wanted)
    check(integers.at_most(0, wanted), ValueError, "-count larger than number of elements")
    return integers.maximum(wanted, 0)


@function(np.unpackbits)
def _unpackbits(a: Any, /, axis: Any = None, count: Any = None, bitorder: Any = "big") -> Any:
    message = "Expected an input array of unsigned byte data type"
    check((a := as_array(a)).dtype == _BYTE, TypeError, message)
    (a, axis), big = along_or_flat(a, axis), _is_big(bitorder)

    def element(point: Point) -> Any:
        at, bit = integers.divide(point[axis], 8)
        stored = integers.less(at, a.shape[axis])
        byte = branch(stored, lambda: a.load(replaced(point, axis, at)), lambda: np.uint8(0))
        return cast(byte, _BYTE) >> cast(7 - bit if big else bit, _BYTE) & 1

    return generate(replaced(a.shape, axis, _bit_count(a, axis, count)), element)
