"""Lets Python compute on constants, unless the result would be too large to wait for."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from . import limits
from .builder import active, require_within
from .checks import errors_at_run_time

_DIGITS_PER_BIT = math.log10(2)
_SEQUENCES = tuple, list, str, bytes
_PADDERS = "center", "expandtabs", "ljust", "rjust", "zfill"


def _digits(number: int) -> int:
    """Give a lower bound that is within one."""
    return int((number.bit_length() - 1) * _DIGITS_PER_BIT) + 1


def _least_digits(function: Callable[..., Any], numbers: Sequence[int]) -> int:
    """Give a lower bound on the digits that a function of ints works with."""
    first, second, *_ = *numbers, None, None
    bits = 0
    if first is None:
        return 0
    if function is math.factorial or (function is math.perm and second is None):
        bits = first - 1
    elif second is None:
        return 0
    elif function is operator.pow:
        bits = max(first.bit_length() - 1, 0) * second
    elif function is operator.lshift and first:
        bits = second
    elif function is round:
        return -second
    elif function is math.perm and second <= first:
        bits = (second - 1) * max(first.bit_length() - 1, 2) // 2
    elif function is math.comb and (fewer := min(second, first - second)) > 0:
        bits = fewer * ((first // fewer).bit_length() - 1)
    return bits * 3 // 10


def _least_items(function: Callable[..., Any], arguments: Sequence[Any]) -> int:
    counts = [int(x) for x in arguments if isinstance(x, int | np.integer)]
    if not counts:
        return 0
    if function is operator.mul:
        return counts[0] * sum(len(x) for x in arguments if isinstance(x, _SEQUENCES))
    return counts[0] if getattr(function, "__name__", "") in _PADDERS else 0


def paid_for[T](value: T) -> T:
    """Count a walk through a new container as work, for shared parts may make that exponential."""
    pending = [x for x in _parts(value) if _parts(x)]
    while pending:
        parts = _parts(pending.pop())
        active().spend()
        active().spend_on_items(len(parts))
        pending += filter(_parts, parts)
    return value


def _parts(value: object) -> Collection[Any]:
    if type(value) is dict:
        return value.values()
    return value if isinstance(value, tuple | list) else ()


def require_modest(value: Any) -> None:
    """Refuse an int or a sequence that is past its limit."""
    if isinstance(value, int):
        require_within(limits.DIGITS, _digits(value))
    elif isinstance(value, _SEQUENCES):
        require_within(limits.ITEMS, len(value))
        active().spend_on_items(len(value))
        paid_for(value)


def require_modest_widths(template: str, fields: str = r"(\d+)") -> None:
    """Refuse a format whose widths or precisions, as found by ``fields``, are past the limit."""
    for field in re.findall(fields, template):
        for width in re.findall(r"[1-9]\d{0,18}", field):
            require_within(limits.ITEMS, int(width))


def computed(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call a function now. What it raises becomes the program's error."""
    # NumPy's ints wrap in operators, but are Python's to `math`.
    is_of_math = getattr(function, "__module__", None) == "math"
    kinds = (int, np.integer) if is_of_math else int
    if all(isinstance(x, kinds) for x in arguments):
        require_within(limits.DIGITS, _least_digits(function, list(map(int, arguments))))
    require_within(limits.ITEMS, _least_items(function, arguments))
    if function is operator.mod and isinstance(arguments[0], str):
        require_modest_widths(arguments[0], r"%%|%(?:\([^)]*\))?[-#+ ]*([\d.]+)")
    with errors_at_run_time():
        result = function(*arguments, **keywords)
    require_modest(result)
    return result
