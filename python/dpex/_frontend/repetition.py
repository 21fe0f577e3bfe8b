"""Finds what ``*`` has repeated in a list, so that a loop can make that part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

_MAX_PERIOD, _LEAST_TIMES = 16, 32


def _times(items: Sequence[Any], start: int, period: int) -> int:
    end = start + period
    while end < len(items) and items[end] is items[end - period]:
        end += 1
    return (end - start) // period


def runs(items: Sequence[Any]) -> Iterator[tuple[Sequence[Any], int]]:
    """Give the items in order, as stretches and how many times each comes in a row."""
    done = start = 0
    while start < len(items):
        for period in range(1, _MAX_PERIOD + 1):
            if (times := _times(items, start, period)) >= _LEAST_TIMES:
                yield items[done:start], 1
                yield items[start : start + period], times
                done = start = start + period * times
                break
        else:
            start += 1
    yield items[done:], 1
