"""Traces one function for one kind of call."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from .. import _runtime
from .._errors import CompileError
from .._target import Options, Target
from . import calls, limits, table
from .builder import Builder, building, located, refuse_past, require_within, terminate
from .captures import Inputs
from .checks import NeedsValues, PathEnded, refuse
from .dependence import comes_from_elements
from .ir import (
    BUFFER,
    INDEX,
    Op,
    Value,
    buffers_viewed,
    origins,
    print_function,
    walk,
    without_dead_ops,
)
from .layouts import require_guesses_unseen
from .lessons import History, Lessons, start_again
from .results import Results, Tree
from .sharing import require_copies_unseen
from .source import Location, find_definition


@dataclass(frozen=True)
class Trace:
    """A function as MLIR, with what `_runtime.Specialization` needs to call it."""

    mlir: str
    pinned: list[int]
    objects: list[tuple[str, object, object, type, int | None]]
    guards: list[tuple[str, object, object, object]]
    captures: list[tuple[str, object, object, _runtime.Token, str]]
    written: list[int]
    result: Tree
    location: Location
    device: _runtime.Device | None  # set if the arrays in objects say where the call runs
    bytes_read: int  # of the numbers for the host that come from a `dpex.ndarray`


@dataclass(frozen=True)
class StandIn:
    """What to trace instead of the body of a function that only names its parameters.

    It is that function's attribute ``_stand_in``. Messages point at ``original``, if it
    ``is_quoted``.
    """

    original: FunctionType
    run: Callable[[Sequence[Any], Inputs], Any]
    is_quoted: bool = True


@limits.room_to_recurse()
def trace(
    function: FunctionType,
    arguments: Sequence[Any],
    leaves: Sequence[_runtime.Leaf],
    history: History,
    options: Options,
    target: Target,
    make_inputs: Callable[..., Inputs] = Inputs,
) -> Trace:
    """Trace a function, given a value for each parameter and the leaves among them."""
    table.load()
    history.trim()
    stand_in: StandIn | None = getattr(function, "_stand_in", None)
    source, definition = find_definition(function if stand_in is None else stand_in.original)
    is_quoted = stand_in is None or stand_in.is_quoted
    location = Location(source, definition, function.__code__.co_name, is_quoted=is_quoted)
    lessons, steps = Lessons(), 0.0
    while True:
        chosen = target if lessons.device is None else Target.of(lessons.device)
        with building(location, options, chosen) as builder:
            builder.run_time_lists, builder.steps = lessons.run_time_lists, steps
            inputs = make_inputs(lessons, history, function.__code__.co_varnames)
            given = list(leaves)
            try:
                traced = _trace_once(function, inputs.arguments(arguments, given), inputs, builder)
                if not inputs.is_frozen and any(map(inputs.is_compiled_in, lessons.assigned)):
                    start_again()  # the next call would find another value
                if chosen != (target if traced.device is None else Target.of(traced.device)):
                    # An earlier attempt read an array that this one does not.
                    lessons.device, lessons.device_is_final = traced.device, True
                    start_again()
            except NeedsValues as needed:
                # Another trace may meet the captures in another order, so they go by their place.
                numbers = inputs.numbers
                lessons.pinned |= needed.leaves - numbers.keys()
                lessons.preferred |= {numbers[k].place for k in needed.leaves & numbers.keys()}
            except limits.LimitError:
                raise
            except CompileError as error:
                loose = inputs.outside.has_loose_lists
                if not lessons.learn_from(error, inputs.numbers, has_loose_lists=loose):
                    raise
            except RecursionError:
                message = "the values of this function nest too deeply to compile"
                raise CompileError(location.report(message, "Use flatter data.")) from None
            else:
                return traced
            finally:
                steps = builder.steps
                given.clear()
                if make_inputs is Inputs:  # a caller that makes its own goes on to read them
                    inputs.release()


def _run(function: FunctionType, values: Sequence[Any], inputs: Inputs) -> Any:
    stand_in: StandIn | None = getattr(function, "_stand_in", None)
    if stand_in is None:
        return calls.inline(calls.read_function(function, inputs, bound=True), values, None)
    return stand_in.run(values, inputs)


def _trace_once(
    function: FunctionType, values: Sequence[Any], inputs: Inputs, builder: Builder
) -> Trace:
    results = Results(inputs)
    tree: Tree = "constant", None
    try:
        tree = results.of_call(_run(function, values, inputs))
    except PathEnded as ended:
        ended.emit()
    terminate("func.return", results.slots)
    ops = builder.prologue.ops + builder.body.ops
    groups = _runtime.alias_groups(inputs.leaves)
    require_copies_unseen(ops, inputs.slots, groups)
    require_guesses_unseen(ops)
    slots = [
        (slot, f" {{array.alias = {groups[slot.leaf or 0]} : i64}}" if slot.type == BUFFER else "")
        for slot in inputs.slots
    ]
    written = _written_leaves(ops, inputs.leaves)
    is_ours = any(type(leaf.value) is _runtime.ndarray for leaf in inputs.placing)
    bytes_read = sum(n for parts, n in results.numbers if is_ours and comes_from_elements(parts))
    ops = without_dead_ops(ops, set())
    _require_modest_size(ops)
    return Trace(
        mlir=print_function(_identifier(function.__code__.co_name), slots, ops, builder.location),
        pinned=sorted(inputs.lessons.pinned),
        objects=inputs.outside.plan,
        guards=list(inputs.guards.values()),
        captures=inputs.captures,
        written=written,
        result=tree,
        location=builder.location,
        device=inputs.device_of_objects(),
        bytes_read=bytes_read,
    )


def _require_modest_size(ops: Sequence[Op]) -> None:
    names = [op.name for op in walk(ops)]
    require_within(limits.OPERATIONS, len(names))
    require_within(limits.LOOPS, sum(map(names.count, ("array.map", "scf.for", "scf.while"))))
    chains: dict[Value, int] = {}
    for op in walk(ops):
        length = max((chains.get(operand, 0) for operand in op.operands), default=0)
        length += any(result.type == INDEX for result in op.results)
        if length > limits.INT_CHAIN.most:
            with located(op.location):
                refuse_past(limits.INT_CHAIN)
        chains.update(dict.fromkeys(op.results, length))


def _written_leaves(ops: Sequence[Op], leaves: Sequence[_runtime.Leaf]) -> list[int]:
    written: set[int] = set()
    for op in walk(ops):
        if op.name not in ("array.store", "array.update"):
            continue
        [buffer] = buffers_viewed(op)
        for leaf in (origin.leaf for origin in origins(buffer)):
            if leaf is None or not leaves[leaf].writable:
                continue
            if leaves[leaf].self_overlapping:
                with located(op.location):
                    refuse("this writes to an array whose elements overlap", "Pass a copy of it.")
            written.add(leaf)
    return sorted(written)


def _identifier(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"\W", "", letters).lstrip("0123456789_") or "function"
