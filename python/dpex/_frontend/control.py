"""Branches and serial loops. They carry whatever their bodies change in the `Store`.

A body is a Python function that is traced, perhaps several times. The library uses `branch`,
`loop` and `loop_while`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from . import integers, residence
from .builder import (
    Bit,
    active,
    assume,
    bit_value,
    emit,
    inside,
    negate,
    new_block,
    select_value,
    settled,
    terminate,
)
from .checks import PathEnded, Raised, TooDynamicError, blaming, request_value
from .integers import Int
from .ir import BUFFER, INDEX, Block, Part, Value, types_of
from .joins import Form, MismatchError, form_of, is_visible, same
from .state import Cell, Conflict, Missing, Place, Refusal, Snapshot, write

_ONE_TYPE = "A value has one type where paths meet. Convert one of them, or use two names."


class ChangingTestError(TooDynamicError):
    """The test of a loop changes a variable or an attribute, which only its body may."""


@contextmanager
def variable(label: str, value: Any = Missing.DEAD) -> Iterator[Cell]:
    """Make a variable that branches and loops carry."""
    cell = active().store.track(Cell(label, value))
    try:
        yield cell
    finally:
        active().store.forget(cell)


def usable(value: Any) -> Any:
    """Give a value that came through a join, or say why the join failed."""
    if isinstance(value, Conflict):
        with blaming(*value.lists):
            request_value(value.condition, value.message, value.remedy)
    return value


@contextmanager
def undone_if_too_dynamic() -> Iterator[list[TooDynamicError]]:
    """Try something. If it is too dynamic, remove its traces and put the error in the list."""
    builder = active()
    block, state = builder.block, builder.store.snapshot()
    length, facts = len(block.ops), dict(block.facts)
    errors: list[TooDynamicError] = []
    try:
        yield errors
    except TooDynamicError as error:
        del block.ops[length:]
        block.facts = facts
        builder.store.restore(state)
        errors.append(error)


def _changes_structure(place: Place, column: Sequence[Any]) -> bool:
    if isinstance(place, dict):
        return len({keys for keys, _ in column}) > 1
    return isinstance(place, list) and len(set(map(len, column))) > 1


class _Join:
    """The forms of all places that differ between some states."""

    def __init__(
        self, states: Sequence[Snapshot], entry: Snapshot, condition: Value | None
    ) -> None:
        self.forms: dict[int, tuple[Place, Form]] = {}
        self.conflicts: dict[int, Conflict] = {}
        columns = {key: [state[key][1] for state in states] for key in entry}
        changed = frozenset(
            key
            for key, column in columns.items()
            if not all(same(entry[key][1], content) for content in column)
        )
        resized = [
            entry[key][0] for key in changed if _changes_structure(entry[key][0], columns[key])
        ]
        with blaming(*resized):
            for key, (place, _) in list(entry.items()):  # a form may open more of an object
                if key in changed:
                    self.forms[key] = place, self._form(place, columns[key], changed, condition)

    def _form(
        self, place: Place, column: list[Any], changed: frozenset[int], condition: Value | None
    ) -> Form:
        try:
            form = form_of(column, changed)
        except MismatchError as error:
            if not isinstance(place, Cell):
                remedy = "Fill an array instead."
                if isinstance(place, list) and active().store.is_from_outside(place):
                    remedy += " To append to the caller's list, leave reading it to the caller."
                request_value(
                    condition,
                    f"the structure of a {type(place).__name__} depends on run-time control flow",
                    remedy,
                )
            other = "another one" if error.first == error.second else error.second
            message = f"{place.label} is {error.first} on one path, and {other} on another"
            form = form_of([Conflict(message, _ONE_TYPE, condition, error.lists)])
        if form.signature == "conflict":
            self.conflicts[id(place)] = form.rebuild(iter(()))
        return form

    @property
    def signature(self) -> object:
        return [(key, form.signature) for key, (_, form) in self.forms.items()]

    @property
    def types(self) -> list[str]:
        return [type for _, form in self.forms.values() for type in form.types]

    def flatten(self, state: Snapshot) -> list[Value]:
        return [v for key, (_, form) in self.forms.items() for v in form.flatten(state[key][1])]

    def install(self, values: Sequence[Value]) -> None:
        carried = iter(values)
        for place, form in self.forms.values():
            write(place, form.rebuild(carried))

    def enter(self, block: Block, entry: Snapshot) -> None:
        """Install the arguments of a loop's block, which start as the values in ``entry``."""
        self.install([block.add_argument(type) for type in self.types])
        if residences := residence.current():
            now = active().store.snapshot()
            for key in self.forms.keys() & now.keys():
                residences.carry(entry[key][1], now[key][1])


def _trace(block: Block, body: Callable[[], object], entry: Snapshot) -> Snapshot | PathEnded:
    """Trace a body from a state, and give the state that it ends in. The store is put back."""
    store = active().store
    try:
        with inside(block):
            body()
        return store.snapshot()
    except PathEnded as ended:
        return ended
    finally:
        store.restore(entry)


def _emit_dead_end(condition: Bit, block: Block, ended: PathEnded) -> None:
    """Emit a branch that never comes back, so that the other one needs no region."""
    if isinstance(ended, Raised) and is_visible(ended.message) and all(op.pure for op in block.ops):
        ended.emit(unless=negate(condition))
    else:
        with inside(block):
            ended.emit()
        emit("scf.if", bit_value(condition), " ", block)
    assume(condition, False)


def branch(
    condition: Bit,
    then: Callable[[], Any],
    otherwise: Callable[[], Any] = lambda: None,
    *,
    label: str = "this expression",
    rarely_otherwise: bool = False,
) -> Any:
    """Run one of two functions, and give its value.

    With ``rarely_otherwise``, a variable whose types cannot be joined takes the type from ``then``,
    and reading it after ``otherwise`` raises a CompileError at run time.
    """
    bit = settled(condition)
    if isinstance(bit, bool):
        return then() if bit else otherwise()
    with variable(label) as result:

        def arm(function: Callable[[], Any], truth: bool) -> Callable[[], None]:
            def run() -> None:
                assume(bit, truth)
                result.value = function()

            return run

        entry = active().store.snapshot()
        blocks = new_block(), new_block()
        first = _trace(blocks[0], arm(then, True), entry)
        if isinstance(first, PathEnded):
            _emit_dead_end(bit, blocks[0], first)
            return otherwise()
        second = _trace(blocks[1], arm(otherwise, False), entry)
        if isinstance(second, PathEnded):
            _emit_dead_end(negate(bit), blocks[1], second)
            return then()
        join = _Join([first, second], entry, bit)
        if rarely_otherwise and join.conflicts:
            for key, conflict in join.conflicts.items():
                text = active().location.report(
                    f"{conflict.message}, where this loop does not run", conflict.remedy
                )
                second[key] = second[key][0], Refusal(text)
            join = _Join([first, second], entry, bit)
        join.install(_emit_if(bit, blocks, join, (first, second)))
        return usable(result.value)


def _emit_if(
    condition: Value, blocks: Sequence[Block], join: _Join, states: Sequence[Snapshot]
) -> list[Value]:
    yields = []
    for block, state in zip(blocks, states, strict=True):
        with inside(block):
            yields.append(join.flatten(state))
    pairs = list(zip(*yields, strict=True))
    needed = [pair for pair in pairs if pair[0].type == BUFFER or not is_visible(pair)]
    carried: dict[tuple[Value, ...], Value] = {}
    if needed or any(not op.pure for block in blocks for op in block.ops):
        for side, block in enumerate(blocks):
            with inside(block):
                terminate("scf.yield", [pair[side] for pair in needed])
        types = [pair[0].type for pair in needed]
        header = f" -> ({', '.join(types)}) " if types else " "
        results = emit("scf.if", condition, header, blocks[0], " else ", blocks[1], types=types)
        carried = dict(zip(needed, results, strict=True))
        for pair, value in carried.items():
            value.sources += pair
    return [carried[pair] if pair in carried else select_value(condition, *pair) for pair in pairs]


def _settle_loop(
    trace_body: Callable[[_Join, Snapshot], tuple[Block, Snapshot | PathEnded]], *, strict: bool
) -> tuple[_Join, Block, list[Value], list[Value]]:
    """Trace a loop's body until what it assumes about the carried values is what it gives back.

    The first trace assumes that nothing changes. This gives the join, the finished body, and the
    values that enter the loop and that the body yields.
    """
    entry = active().store.snapshot()
    states = [entry]
    join = _Join(states, entry, None)
    while True:
        body, end = trace_body(join, entry)
        if isinstance(end, PathEnded):
            with inside(body):
                end.emit()
            end = entry
        states.append(end)
        wider = _Join(states, entry, None)
        for key, conflict in wider.conflicts.items():
            if strict and not isinstance(entry[key][1], Conflict):
                usable(conflict)
        if wider.signature == join.signature:
            break
        join = wider
    with inside(body):
        yielded = join.flatten(end)
        terminate("scf.yield", yielded)
    return join, body, join.flatten(entry), yielded


def _bindings(arguments: Sequence[Value], values: Sequence[Value]) -> list[Part]:
    parts: list[Part] = []
    for argument, value in zip(arguments, values, strict=True):
        parts += [", " if parts else "", argument, " = ", value]
    return ["(", *parts, ")"]


def _connect(carriers: Sequence[Sequence[Value]], *incoming: Sequence[Value]) -> None:
    for values in carriers:
        for value, *sources in zip(values, *incoming, strict=True):
            value.sources += sources


def repeat(start: Int, stop: Int, body: Callable[[Int], object], *, strict: bool = True) -> None:
    """Run ``body`` for each of ``range(start, stop)``.

    Unless ``strict``, a variable whose types cannot be joined is refused only if it is read.
    """
    if integers.less(start, stop) is False:
        return

    def trace_body(join: _Join, entry: Snapshot) -> tuple[Block, Snapshot | PathEnded]:
        block = new_block(labelled=False)
        index = integers.wrap(block.add_argument(INDEX), integers.lower_bound(start))

        def run() -> None:
            join.enter(block, entry)
            body(index)

        return block, _trace(block, run, entry)

    join, block, initial, yielded = _settle_loop(trace_body, strict=strict)
    counter, *carried = block.arguments
    low, high, step = integers.values_of([start, stop, 1])
    header: list[Part] = [counter, " = ", low, " to ", high, " step ", step, " "]
    if carried:
        header += ["iter_args", *_bindings(carried, initial), f" -> ({types_of(carried)}) "]
    results = emit("scf.for", *header, block, types=join.types)
    _connect([carried, results], initial, yielded)
    join.install(results)


def repeat_while(
    test: Callable[[], Bit], body: Callable[[], object], *, strict: bool = True
) -> None:
    """Run ``body`` as long as ``test``, which changes no variable, gives true."""
    heads: list[Block] = []

    def trace_body(join: _Join, entry: Snapshot) -> tuple[Block, Snapshot | PathEnded]:
        head, block = new_block(labelled=False), new_block()
        heads.append(head)
        conditions: list[Bit] = [False]

        def run_test() -> None:
            join.enter(head, entry)
            before = active().store.snapshot()
            conditions[0] = settled(test())
            after = active().store.snapshot()
            if not all(same(before[key][1], after[key][1]) for key in before):
                message = "the condition of this loop changes a variable"
                raise ChangingTestError(
                    active().location.report(message, "Move that into the body.")
                )

        def run_body() -> None:
            join.enter(block, entry)
            if conditions[0] is False:
                raise PathEnded
            body()

        tested = _trace(head, run_test, entry)
        with inside(head):
            if isinstance(tested, PathEnded):
                tested.emit()
            passed = tuple(head.arguments)
            rest = (passed, f" : {types_of(passed)}") if passed else ()
            emit("scf.condition", "(", bit_value(conditions[0]), ") ", *rest)
        return block, _trace(block, run_body, entry)

    join, block, initial, yielded = _settle_loop(trace_body, strict=strict)
    head, types = heads[-1], types_of(initial)
    header = *_bindings(head.arguments, initial), f" : ({types}) -> ({types}) "
    results = emit("scf.while", *header, head, " do ", block, types=join.types)
    _connect([head.arguments, block.arguments, results], initial, yielded)
    join.install(results)


def loop(start: Int, stop: Int, initial: Any, step: Callable[[Int, Any], Any]) -> Any:
    """Do ``state = step(i, state)`` over ``range(start, stop)``, in order, and give the state."""
    with variable("the state of this loop", initial) as state:
        repeat(start, stop, lambda index: write(state, step(index, state.value)))
        return state.value


def loop_while(initial: Any, test: Callable[[Any], Bit], step: Callable[[Any], Any]) -> Any:
    """Do ``state = step(state)`` while ``test(state)`` holds, and give the state."""
    with variable("the state of this loop", initial) as state:
        repeat_while(lambda: test(state.value), lambda: write(state, step(state.value)))
        return state.value
