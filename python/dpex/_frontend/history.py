"""Looks back over the current block, to tell whether arrays still hold what they held."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .arrays import Array
from .builder import active
from .ir import Block, Op, Value, buffers_viewed, origins, walk

# These raise nothing, and change nothing but the arrays that they store to.
_HARMLESS = {
    *("array.alloc", "array.load", "array.store", "array.map", "array.yield"),
    *("scf.for", "scf.if", "scf.while", "scf.condition", "scf.yield"),
}


@dataclass(frozen=True)
class Mark:
    """A point of the program."""

    block: Block
    length: int

    @staticmethod
    def here() -> Mark:
        return Mark(active().block, len(active().block.ops))

    def keeps(self, *arrays: Array) -> bool:
        """Whether nothing can have written to these arrays between that point and this one."""
        if self.block is not active().block:
            return False  # a loop around here may write later in its body
        written = _buffers_written(self.block.ops[self.length :])
        return not any(_may_overlap(w, array.root.buffer) for w in written for array in arrays)


def _buffers_written(ops: list[Op]) -> frozenset[Value]:
    return frozenset(b for op in walk(ops) if op.name != "array.load" for b in buffers_viewed(op))


def _may_overlap(left: Value, right: Value) -> bool:
    def is_new(buffer: Value) -> bool:
        return buffer.op is not None and buffer.op.name == "array.alloc"

    earlier, later = sorted((left, right), key=lambda buffer: buffer.serial)
    made_since = all(is_new(x) and x.serial > earlier.serial for x in origins(later))
    return not (made_since or (is_new(earlier) and later.leaf is not None))


@contextmanager
def discardable() -> Iterator[None]:
    """Let code be left out if nothing reads what it makes. It stores only to arrays it makes."""
    start = Mark.here()
    yield
    for op in start.block.ops[start.length :]:
        if all(inner.pure or inner.name in _HARMLESS for inner in walk([op])):
            op.fills = _buffers_written([op])
