"""The ufuncs that compare, test and work on bits."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend.scalars import (
    BOOL,
    UINT64,
    Scalar,
    cast,
    compare,
    instruction,
    reinterpret,
    select,
)
from .._frontend.ufuncs import loop


def _comparison(ufunc: np.ufunc, relation: str) -> None:
    holds: Callable[[int, int], bool] = getattr(operator, relation)

    @loop(ufunc, "biuf")
    def element(x: Scalar, y: Scalar) -> Any:
        if x.dtype == y.dtype:
            return compare(relation, x, y)
        # One is int64 and the other uint64, so a negative value decides.
        negative, verdict = (x < 0, holds(0, 1)) if x.dtype.kind == "i" else (y < 0, holds(1, 0))
        return select(negative, verdict, compare(relation, cast(x, UINT64), cast(y, UINT64)))


_comparison(np.less, "lt")
_comparison(np.less_equal, "le")
_comparison(np.greater, "gt")
_comparison(np.greater_equal, "ge")
_comparison(np.equal, "eq")
_comparison(np.not_equal, "ne")

loop(np.logical_and, "biufc")(lambda x, y: cast(x, BOOL) & cast(y, BOOL))
loop(np.logical_or, "biufc")(lambda x, y: cast(x, BOOL) | cast(y, BOOL))
loop(np.logical_xor, "biufc")(lambda x, y: cast(x, BOOL) ^ cast(y, BOOL))
loop(np.logical_not, "biufc")(lambda x: ~cast(x, BOOL))
loop(np.invert, "biu")(lambda x: x ^ cast(-1, x.dtype))

loop(np.isnan, "biu")(lambda x: False)
loop(np.isinf, "biu")(lambda x: False)
loop(np.isfinite, "biu")(lambda x: True)
loop(np.isnan, "f")(lambda x: compare("ne", x, x))
loop(np.isinf, "f")(lambda x: abs(x) == np.inf)
loop(np.isfinite, "f")(lambda x: abs(x) < np.inf)
loop(np.signbit, "f")(lambda x: reinterpret(x, np.dtype(f"i{x.dtype.itemsize}")) < 0)


def _places(count: Scalar) -> tuple[Scalar, Scalar]:
    """Give whether a count is below the width, and a count that is. A negative one is too large."""
    within = cast(count, np.dtype(f"u{count.dtype.itemsize}")) < 8 * count.dtype.itemsize
    return within, select(within, count, 8 * count.dtype.itemsize - 1)


@loop(np.left_shift, "iu")
def _left_shift(x: Scalar, count: Scalar) -> Any:
    within, places = _places(count)
    return select(within, instruction("shli", x, places), 0)


@loop(np.right_shift, "iu")
def _right_shift(x: Scalar, count: Scalar) -> Any:
    within, places = _places(count)
    if x.dtype.kind == "i":
        return instruction("shrsi", x, places)
    return select(within, instruction("shrui", x, places), 0)


@loop(np.bitwise_count, "iu")
def _bitwise_count(x: Scalar) -> Any:
    bits = cast(cast(abs(x), np.dtype(f"u{x.dtype.itemsize}")), UINT64)
    # Add neighbouring fields of 1, 2 and 4 bits. The product sums the bytes into the top one.
    for width in 1, 2, 4:
        mask = (2**64 - 1) // (2**width + 1)
        bits = (bits & mask) + (bits >> width & mask)
    return bits * ((2**64 - 1) // 255) >> 56
