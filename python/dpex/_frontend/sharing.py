"""A list of run-time length holds copies of its arrays. This refuses programs that could tell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .arrays import Array
from .builder import active, emit, located
from .checks import refuse
from .ir import BUFFER, Op, Value, buffers_viewed, origins, walk

_KEEP = "keep"  # a pure op with no result, so it is never printed


def note_pool(elements: Array) -> None:
    active().pools |= origins(elements.root.buffer)


@contextmanager
def keeping(array: Array) -> Iterator[None]:
    """Mark the code that copies an array into a list."""
    builder = active()
    start = len(builder.block.ops)
    yield
    builder.pool_writers.update(walk(builder.block.ops[start:]))
    emit(_KEEP, array.root.buffer, pure=True)
    builder.kept.add(array.root.buffer)


def is_pooled(buffer: Value) -> bool:
    return not active().pools.isdisjoint(origins(buffer))


def may_be_in_a_list(array: Array) -> bool:
    buffer = array.root.buffer
    return is_pooled(buffer) or any(origins(buffer) & origins(other) for other in active().kept)


class _Follower:
    """Runs through the program, with the set of buffers that a list may have a copy of."""

    def __init__(self, arguments: Sequence[Value], groups: Sequence[int | None]) -> None:
        self._groups = groups
        self._buffers = {x: self._memory(x) for x in arguments if x.type == BUFFER}
        self._kept: set[Value] = set()
        self._change: Op | None = None
        self._keeps_argument = False

    def _memory(self, buffer: Value) -> set[object]:
        return {x if x.leaf is None else self._groups[x.leaf] for x in origins(buffer)}

    def _define(self, values: Sequence[Value]) -> None:
        buffers = {x for x in values if x.type == BUFFER}
        self._buffers |= {x: self._memory(x) for x in buffers if x not in self._buffers}
        inherited = {x for x in buffers if not self._kept.isdisjoint(x.sources)}
        self._kept = self._kept - buffers | inherited

    def run(self, ops: Sequence[Op]) -> None:
        for op in ops:
            if op.name == "scf.if":
                self._branch(op)
            elif op.regions:
                self._loop(op)
            elif op.name == _KEEP:
                memory = self._memory(op.operands[0])
                self._kept |= {x for x, other in self._buffers.items() if other & memory}
                self._keeps_argument |= any(not isinstance(x, Value) for x in memory)
            else:
                self._access(op)
            self._define(op.results)

    def _branch(self, op: Op) -> None:
        before, after = self._kept, set(self._kept)
        for region in op.regions:
            self._kept = set(before)
            self.run(region.ops)
            after |= self._kept
        self._kept = after

    def _loop(self, op: Op) -> None:
        states: set[tuple[frozenset[Value], Op | None]] = set()
        while (state := (frozenset(self._kept), self._change)) not in states:
            states.add(state)
            for region in op.regions:
                self._define(region.arguments)
                self.run(region.ops)
        self._kept = {buffer for kept, _ in states for buffer in kept}

    def _access(self, op: Op) -> None:
        returns = op.name == "func.return"
        buffers = [x for x in op.operands if x.type == BUFFER] if returns else buffers_viewed(op)
        pooled = any(map(is_pooled, buffers))
        if op.name == "array.store":
            if pooled and op not in active().pool_writers:
                _refuse(op, "changes an array of", "Change a copy, and assign that to the item.")
            if not self._kept.isdisjoint(buffers) and not pooled:
                self._change = self._change or op
        elif pooled and self._change is not None:
            _refuse(self._change, "changes an array that may be in", "Put a copy in the list.")
        elif pooled and returns and self._keeps_argument:
            _refuse(op, "may return an argument from", "Put a copy in the list.")


def _refuse(op: Op, what: str, remedy: str) -> None:
    with located(op.location):
        refuse(f"this {what} a list whose length is known only at run time", remedy)


def require_copies_unseen(
    ops: Sequence[Op], arguments: Sequence[Value], groups: Sequence[int | None]
) -> None:
    """Check a finished function. Arguments that overlap have the same one of ``groups``."""
    if active().kept:
        _Follower(arguments, groups).run(ops)
