"""Remembers the range of ``indices % n``, so that a size need not be read back from a device."""

from __future__ import annotations

from typing import Any

from .arrays import Array
from .builder import recall, remember
from .history import Mark
from .integers import Int
from .scalars import python_type


def note_remainder(result: Any, divisor: Any) -> None:
    if isinstance(result, Array) and result.dtype.kind in "iu" and python_type(divisor) is int:
        remember(("remainder", id(result)), (result, divisor, Mark.here()))


def is_remainder_by(array: Any, divisor: Int) -> bool:
    """Whether an array still holds the result of ``%`` by this int."""
    fact = recall(("remainder", id(array)))
    return fact is not None and bool(fact[1] == divisor) and fact[2].keeps(array)
