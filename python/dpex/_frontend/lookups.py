"""Long tuples and lists of numbers, which would take an operation or more for each item."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import integers
from .arrays import Array
from .builder import active, inside, recall, remember
from .integers import Int
from .scalars import DType, as_python, is_supported, python_type, select

_MAX_CHAINED, _MAX_ITEMISED = 64, 1024


def constant_array(items: Sequence[Any], dtype: DType | None = None) -> Array | None:
    """Give many constants of one type as a hidden argument, which must not be written or escape."""
    if len(items) <= _MAX_ITEMISED or not _may_pass_arrays():
        return None
    active().spend_on_items(len(items))
    kind, *others = set(map(type, items))
    is_numpy = issubclass(kind, np.number | np.bool) and kind.__module__ == "numpy"
    if others or not (is_numpy or kind in (bool, int, float, complex)):
        return None
    target = np.dtype(kind) if dtype is None else dtype
    if kind is not int and not np.can_cast(kind, target, "same_kind"):
        return None
    try:
        with np.errstate(all="ignore"):
            array = np.array(items, target)
    except OverflowError:
        return None
    if not is_supported(target):
        return None
    key = "constants", target, array.tobytes()
    if (known := recall(key)) is None:
        known = active().frames[-1].scope.inputs.adopt(array)
        with inside(active().prologue):
            remember(key, known)
    result: Array = known
    return result


def _may_pass_arrays() -> bool:
    """Whether the code can read an array of the host's, and without a copy in each call."""
    builder = active()
    if not builder.frames or builder.frames[-1].scope.inputs.is_frozen:
        return False
    return not builder.target.gpu and builder.options.default_float == "float64"


def pick(items: Sequence[Any], at: Int) -> Any:
    """Give one of some numbers of one class, by a position that is in range."""
    if len(items) <= _MAX_CHAINED:
        return functools.reduce(
            lambda rest, k: select(integers.equal(at, k), items[k], rest),
            range(1, len(items)),
            items[0],
        )
    # A kernel may run with no checks, and must not read outside the table even then.
    if active().item is None and (array := constant_array(items)) is not None:
        number = array.load([at])
        return as_python(number) if python_type(items[0]) else number
    # Each bit of the position halves the candidates, so no long chain of operations forms.
    bit = 1
    while len(items) > 1:
        is_odd = integers.unequal(integers.operate("andi", at, bit), 0)
        pairs = zip(items[::2], items[1::2], strict=False)
        unpaired = items[len(items) // 2 * 2 :]
        items, bit = [*(select(is_odd, odd, even) for even, odd in pairs), *unpaired], 2 * bit
    return items[0]
