"""Where new ops go. A thread has one trace in progress, so values need not refer to it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn

from .._target import Options, Target
from . import limits
from .ir import BIT, Block, Op, Part, Value, literal, operands_in, types_of
from .source import Location
from .state import Store

type Bit = bool | Value
"""A condition: a bool if it is known while tracing, and else an ``i1``."""


# Work is counted in steps of about the time that a node of syntax takes.
_ITEMS_PER_STEP, _PLACES_PER_STEP, _STEPS_PER_SNAPSHOT, _STEPS_PER_OP = 16, 3, 4, 3


class Builder:
    """The function being traced."""

    def __init__(self, location: Location, options: Options, target: Target) -> None:
        self.options = options
        self.target = target
        # Arguments, constants and what is computed from them alone. It is never rolled back.
        self.prologue = Block(None)
        self.body = Block(self.prologue)
        self.block = self.body
        self.location = location
        self.store = Store(self._spend_on_snapshot)
        self.steps = 0.0  # the work done, by earlier attempts at this trace too
        self.syntax_depth = 0
        self.boundscheck = options.boundscheck
        self.item: tuple[Any, ...] | None = None  # inside a user's kernel, the global id
        self.pinnable: set[Value] = set()  # the arguments that are ints or bools
        self.pinnable_captures: set[Value] = set()  # such numbers from objects and globals
        self.steady_captures: dict[Value, int] = {}  # those not assigned, with this call's values
        self.run_time_lists: set[Hashable] = set()  # the sites whose lists have a run-time length
        self.list_sites: dict[int, tuple[Hashable, Any]] = {}  # where each other was made
        self.growth_watchers: dict[int, Callable[[], None]] = {}  # for the caller's lists
        self.frames: list[Any] = []  # the calls in progress, the innermost last
        self.pools: set[Value] = set()  # the buffers in which such lists keep arrays
        self.pool_writers: set[Op] = set()
        self.kept: set[Value] = set()  # the buffers that they copy from
        self.copies = 1  # how many times unrolled comprehensions repeat this code
        self.guessing_at: Location | None = None  # the last operation to rely on a guessed order
        self.guessed_layouts: set[Value] = set()  # the buffers that NumPy may lay out otherwise
        self.lookalikes: list[object] = []  # arrays that a join took for one object
        self.class_answers: list[object] = []  # what the program has learnt of its values' classes

    def spend(self, steps: float = 1) -> None:
        self.steps += steps
        if self.steps > limits.STEPS.most:
            refuse_past(limits.STEPS)

    def spend_on_items(self, count: int) -> None:
        self.spend(count / _ITEMS_PER_STEP)

    def _spend_on_snapshot(self, places: int, items: int) -> None:
        self.spend(_STEPS_PER_SNAPSHOT + places / _PLACES_PER_STEP + items / _ITEMS_PER_STEP)

    def note_class_answer[T](self, answer: T) -> T:
        self.class_answers.append(answer)
        return answer


_active: ContextVar[Builder] = ContextVar("builder")


def active() -> Builder:
    return _active.get()


def refuse_past(limit: limits.Limit) -> NoReturn:
    raise limits.LimitError(active().location.report(limit.message, limit.remedy))


def require_within(limit: limits.Limit, amount: int) -> None:
    if amount > limit.most:
        refuse_past(limit)


@contextmanager
def building(location: Location, options: Options, target: Target) -> Iterator[Builder]:
    token = _active.set(Builder(location, options, target))
    try:
        yield active()
    finally:
        _active.reset(token)


@contextmanager
def inside(block: Block) -> Iterator[Block]:
    """Emit at the end of a block. Its op is emitted afterwards, so outer blocks stay open."""
    builder = active()
    outer, builder.block = builder.block, block
    try:
        yield block
    finally:
        builder.block = outer


@contextmanager
def checking(boundscheck: bool) -> Iterator[None]:
    builder = active()
    outer, builder.boundscheck = builder.boundscheck, boundscheck
    try:
        yield
    finally:
        builder.boundscheck = outer


@contextmanager
def located(location: Location) -> Iterator[None]:
    builder = active()
    outer, builder.location = builder.location, location
    builder.syntax_depth += 1
    try:
        builder.spend()
        require_within(limits.SYNTAX_DEPTH, builder.syntax_depth)
        if builder.syntax_depth % limits.LEVELS_PER_ROOM == 0:
            limits.make_room(builder.syntax_depth)
        yield
    finally:
        builder.location = outer
        builder.syntax_depth -= 1


def new_block(*, labelled: bool = True) -> Block:
    require_within(limits.BLOCK_DEPTH, active().block.depth)
    return Block(active().block, labelled=labelled)


IN_MAP = "in a map"
"""What to `recall`, to learn whether other iterations may be running this code as well."""


def recall(key: Hashable) -> Any:
    """Give what was remembered at a point that dominates this one, or None."""
    block: Block | None = active().block
    while block is not None:
        if key in block.facts:
            return block.facts[key]
        block = block.parent
    return None


def remember(key: Hashable, fact: Any) -> None:
    active().block.facts[key] = fact


def emit(name: str, *parts: Part, types: Sequence[str] = (), pure: bool = False) -> list[Value]:
    """Append an op, and give its results. A ``pure`` one is dropped if they are not used."""
    builder = active()
    builder.spend(_STEPS_PER_OP)
    op = Op(name, parts, builder.location, pure)
    op.results = results = [Value(type, builder.block, op) for type in types]
    builder.block.ops.append(op)
    return results


def terminate(name: str, values: Sequence[Value]) -> None:
    emit(name, *((tuple(values), " : ", types_of(values)) if values else ()))


def compute(type: str, name: str, *parts: Part, hoist: bool = False) -> Value:
    """Give the result of a pure op, reusing an equal one that dominates.

    With ``hoist`` it goes in the outermost block that has its operands. A size worked out in a
    loop or a branch is then the very same value everywhere, and need not be carried.
    """
    builder = active()
    builder.spend()
    block = builder.block
    if hoist:
        blocks = (operand.block for operand in operands_in(parts))
        block = max(blocks, key=lambda candidate: candidate.depth, default=builder.prologue)
    with inside(block):
        result: Value | None = recall((name, parts))
        if result is None:
            [result] = emit(name, *parts, types=[type], pure=True)
            remember((name, parts), result)
    return result


def constant(number: float, type: str) -> Value:
    value = compute(type, "arith.constant", literal(number, type), hoist=True)
    value.constant = number
    return value


def bit_value(bit: Bit) -> Value:
    return constant(bit, BIT) if isinstance(bit, bool) else bit


def settled(bit: Bit) -> Bit:
    """Give a bool where a constant, a check or an enclosing branch decides the condition."""
    if isinstance(bit, bool):
        return bit
    known = recall(("holds", bit)) if bit.constant is None else bit.constant
    return bit if known is None else bool(known)


def assume(bit: Bit, truth: bool = True) -> None:
    """Note that a condition has this value in the rest of the block."""
    if isinstance(bit, bool):
        return
    remember(("holds", bit), truth)
    if (opposite := _negated_operand(bit)) is not None:
        assume(opposite, not truth)
    for operand in bit.operands_if("arith.andi" if truth else "arith.ori"):
        assume(operand, truth)


def _negated_operand(bit: Value) -> Value | None:
    operands = bit.operands_if("arith.xori")
    return operands[0] if operands and operands[1].constant is True else None


def _logic(name: str, left: Value, right: Value) -> Value:
    return compute(BIT, name, (left, right), " : i1", hoist=True)


def negate(bit: Bit) -> Bit:
    bit = settled(bit)
    if isinstance(bit, bool):
        return not bit
    opposite = _negated_operand(bit)
    return _logic("arith.xori", bit, bit_value(True)) if opposite is None else opposite


def _connect(name: str, bits: Sequence[Bit], decisive: bool) -> Bit:
    result: Bit = not decisive
    for bit in map(settled, bits):
        if bit is decisive:
            return decisive
        if not isinstance(bit, bool) and bit is not result:
            result = bit if isinstance(result, bool) else _logic(name, result, bit)
    return result


def all_of(*bits: Bit) -> Bit:
    return _connect("arith.andi", bits, False)


def any_of(*bits: Bit) -> Bit:
    return _connect("arith.ori", bits, True)


def select_value(condition: Bit, chosen: Value, other: Value) -> Value:
    condition = settled(condition)
    if isinstance(condition, bool):
        return chosen if condition else other
    if chosen is other:
        return chosen
    if chosen.type == BIT:
        # As logic, the condition of `if p and q` tells the branch about both.
        for taken, known, rest in (condition, chosen, other), (negate(condition), other, chosen):
            if known.constant is not None:
                return bit_value(
                    any_of(taken, rest) if known.constant else all_of(negate(taken), rest)
                )
    parts = (condition, chosen, other), f" : {chosen.type}"
    return compute(chosen.type, "arith.select", *parts, hoist=True)
