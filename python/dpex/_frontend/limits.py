"""How large a program may be, so that no input compiles without end. `docs/limits.md` has all."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .._errors import CompileError


class LimitError(CompileError):
    """Another attempt at the trace would only meet the limit again."""


@dataclass(frozen=True)
class Limit:
    """``excess`` is a sentence in which ``{}`` stands for ``most``."""

    most: int
    excess: str
    remedy: str

    @property
    def message(self) -> str:
        return f"{self.excess.format(f'{self.most:,}')}, which is dpex's limit"


_USE_LOOPS = "Loop over a range or an array, which is not unrolled, or compile it in several parts."
_USE_ARRAYS = "Use an array."

RANK = Limit(64, "this array has more than {} axes", "It is NumPy's too.")
SYNTAX_DEPTH = Limit(
    2_000, "expressions and statements nest more than {} deep", "Split this into steps."
)
BLOCK_DEPTH = Limit(
    256,
    "branches and loops nest more than {} deep",
    "Each `elif`, `and`, `or` and early `return` is a level. Look the value up in an array.",
)
CALL_DEPTH = Limit(100, "calls nest more than {} deep", "Use a loop.")
CONTAINER_DEPTH = Limit(
    32, "tuples, lists, dicts and objects nest more than {} deep", "Use flatter data."
)
STEPS = Limit(1_000_000, "unrolling and inlining take more than {} steps", _USE_LOOPS)
OPERATIONS = Limit(100_000, "the program has more than {} scalar operations", _USE_LOOPS)
LOOPS = Limit(4_000, "the program has more than {} loops and array operations", _USE_LOOPS)
# The compiler's analysis of indices recurses along such a chain, with some 3 KiB of stack a link.
INT_CHAIN = Limit(2_000, "this int is the end of a chain of more than {} operations", _USE_LOOPS)
INPUTS = Limit(10_000, "the function reads more than {} separate values", _USE_ARRAYS)
ITEMS = Limit(100_000, "this tuple, list or string has more than {} items", _USE_ARRAYS)
REPEATED_ITEMS = Limit(100_000_000, "this repeats a list to more than {} items", _USE_ARRAYS)
DIGITS = Limit(4_000, "this int has more than {} digits", "Use a float, or its logarithm.")

# The walk is recursive, and takes fewer of Python's frames than this for a level of syntax.
_FRAMES_PER_LEVEL = 12
# For the levels up to the next call of `make_room`, and for NumPy's functions beyond the last.
_SPARE_FRAMES = 1_000
LEVELS_PER_ROOM = 32


@dataclass
class _Room:
    """Python's recursion limit, as a trace in progress found it and as that has set it."""

    usual: int
    raised: int


_rooms: list[_Room] = []


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Make the limits on depth hold however deep the caller is. One thread traces at a time."""
    _rooms.append(_Room(sys.getrecursionlimit(), sys.getrecursionlimit()))
    try:
        make_room(0)
        yield
    finally:
        room = _rooms.pop()
        if sys.getrecursionlimit() == room.raised:
            sys.setrecursionlimit(room.usual)


def make_room(syntax_depth: int) -> None:
    """Give no more than the syntax needs, so that Python's limit still guards the C stack."""
    room = _rooms[-1]
    if (present := sys.getrecursionlimit()) != room.raised:  # another thread has set it
        room.usual = room.raised = present
    wanted = min(room.usual + _SPARE_FRAMES + _FRAMES_PER_LEVEL * syntax_depth, 2**31 - 1)
    if wanted > present:
        sys.setrecursionlimit(wanted)
        room.raised = wanted
