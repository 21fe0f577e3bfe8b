"""Keeps a count of elements from wrapping around, where sizes are multiplied or added.

An allocation checks its own size, but fusion removes most of them, and a view has none. So these
are called wherever a shape is new, and not merely a part of an array's.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

from . import integers
from .builder import Bit, active, compute, constant
from .checks import check, checks_numbers
from .integers import Int, Integer, value_of
from .ir import BIT, Block, Value

# Half of what fits, which leaves room for rounding. No memory holds nearly as many.
MAX_ELEMENTS = 2**62
TOO_BIG = "array is too big: it would have 2**62 elements or more"


def _roughly_within(operation: str, sizes: Sequence[Int], limit: int) -> Bit:
    """Floats cannot wrap around, and cost far less than a test by division."""

    def convert(size: Int) -> Value:
        wide = compute("i64", "arith.index_cast", value_of(size), " : index to i64", hoist=True)
        return compute("f32", "arith.sitofp", wide, " : i64 to f32", hoist=True)

    def combine(left: Value, right: Value) -> Value:
        return compute("f32", f"arith.{operation}", (left, right), " : f32", hoist=True)

    total = functools.reduce(combine, map(convert, sizes))
    parts = "olt, ", (total, constant(float(limit), "f32")), " : f32"
    return compute(BIT, "arith.cmpf", *parts, hoist=True)


def is_worth_checking(given: Sequence[Int] = ()) -> bool:
    """Whether to check a shape made of arrays' sizes, and of any ints that the program has `given`.

    A check in a loop may end up in a kernel, which its call must then wait for. So there the sizes
    of arrays are trusted: only those with billions of elements each could overflow.
    """
    block: Block | None = active().block
    while block is not None and not block.arguments:
        block = block.parent
    if block is None or block is active().prologue:
        return True
    return checks_numbers() and any(integers.lower_bound(size) is None for size in given)


def is_countable(shape: Sequence[Int]) -> Bit:
    """Whether the product of sizes, none negative, is exact. As in NumPy, a 0 excuses no other."""
    if sum(size not in (0, 1) for size in shape) < 2:
        return True
    dynamic = [size for size in shape if isinstance(size, Integer)]
    known = integers.product(size for size in shape if isinstance(size, int) and size)
    assert isinstance(known, int)
    limit = -(-MAX_ELEMENTS // known)
    if known >= MAX_ELEMENTS or not dynamic:
        return known < MAX_ELEMENTS
    if len(dynamic) == 1:
        return integers.less(dynamic[0], limit)
    dynamic.sort(key=lambda size: value_of(size).serial)
    return _roughly_within("mulf", [integers.maximum(size, 1) for size in dynamic], limit)


def require_countable(
    shape: Sequence[Int], given: Sequence[Int] = (), message: str = TOO_BIG
) -> None:
    """Raise a ValueError at run time, unless `is_countable`."""
    if is_worth_checking(given) or all(isinstance(size, int) for size in shape):
        check(is_countable(shape), ValueError, message)


def require_total(fits: Bit) -> None:
    """Raise the same error for a total that was worked out in another way."""
    check(fits, ValueError, TOO_BIG)


def total_of(sizes: Sequence[Int], given: Sequence[Int] = ()) -> Int:
    """Add sizes, none negative, or raise a ValueError at run time."""
    known = sum(size for size in sizes if isinstance(size, int))
    dynamic = [size for size in sizes if isinstance(size, Integer)]
    require_total(known < MAX_ELEMENTS)
    if dynamic and (known or len(dynamic) > 1) and is_worth_checking(given):
        require_total(_roughly_within("addf", dynamic, MAX_ELEMENTS))
    total: Int = sum(sizes)
    return total
