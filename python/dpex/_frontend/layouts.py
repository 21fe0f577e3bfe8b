"""Refuses programs that could tell a guessed layout from NumPy's.

A result is laid out like its operands. Where their order is known only at run time, as after
``if k: a = a.T``, the result's is a guess. Its values are right, but not always its strides.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from .arrays import Array
from .builder import active, emit, located
from .checks import refuse
from .ir import Op, Value, buffers_viewed, origins

# Pure ops with no result, so they are never printed.
_SHOWN = "layout_shown"
_VIEW_OR_COPY = "view_or_copy"


def note_shown(array: Array) -> None:
    """Mark code whose outcome depends on an array's strides."""
    if array.root.guessed:
        emit(_SHOWN, array.root.buffer, pure=True)


def view_or_copy(source: Array, result: Array) -> Array:
    """Mark a result that shares the source's memory or not, as the source's strides decide."""
    if source.root.guessed:
        emit(_VIEW_OR_COPY, source.root.buffer, result.root.buffer, pure=True)
    return result


def _refuse(op: Op, what: str) -> NoReturn:
    message = f"{what} depends on a memory layout that is known only at run time"
    with located(op.location):
        refuse(message, "Use `.copy()` first, which gives C order.")


class _Follower:
    """Runs through the program, with the buffers that NumPy may or may not share."""

    def __init__(self) -> None:
        self._doubtful: dict[Value, Op] = {}
        self._remade: set[Value] = set()  # allocated again since, by a loop

    def run(self, ops: Sequence[Op]) -> None:
        for op in ops:
            for region in list(op.regions) * (1 if op.name == "scf.if" else 2):
                self.run(region.ops)
            if op.name in (_SHOWN, _VIEW_OR_COPY):
                self._mark(op)
            elif op.name == "array.alloc":
                self._remade.update(op.results)
            elif op.name == "array.store":
                for buffer in set(buffers_viewed(op)) - self._remade:
                    for origin in origins(buffer) & self._doubtful.keys():
                        _refuse(self._doubtful[origin], "whether a later write shows through this")

    def _mark(self, op: Op) -> None:
        sources = origins(op.operands[0])
        if not (guessed := sources & active().guessed_layouts):
            return
        if op.name == _SHOWN:
            _refuse(op, "this")
        doubtful = guessed | (origins(op.operands[1]) - sources)
        self._doubtful |= dict.fromkeys(doubtful, op)
        self._remade -= doubtful


def require_guesses_unseen(ops: Sequence[Op]) -> None:
    """Check a finished function."""
    if active().guessed_layouts:
        _Follower().run(ops)
