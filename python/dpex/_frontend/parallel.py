"""``prange``: one map, whose iterations share nothing but arrays and reductions."""

from __future__ import annotations

import ast
import functools
import itertools
import operator
from collections.abc import Sequence

from . import integers, loops, statements
from .arrays import Array
from .builder import active, inside, located
from .checks import PathEnded, refuse
from .control import branch
from .frames import Frame
from .ir import Block
from .iteration import Range
from .joins import same
from .liveness import bindings, exits, own_nodes
from .maps import Accumulator, close_map, open_map
from .reducers import ArrayReducer, Outgrown, Product, Reducer
from .reduction_forms import find_updates, is_elementwise
from .scalars import Number, cast, dtype_of, is_number
from .state import Cell, Conflict, Missing, write

_ANY_ORDER = "Iterations of prange run in any order."


def _classify(node: ast.For, frame: Frame) -> tuple[list[Reducer], list[Cell]]:
    """Sort the variables that the body assigns into reductions, and those private to it."""
    stores: dict[str, list[ast.AST]] = {}
    for name, target in bindings([node.target, *node.body]):
        stores.setdefault(name, []).append(target)
    updates = find_updates(node, frame)
    in_place = {s.target for s in own_nodes(node.body) if isinstance(s, ast.AugAssign)}
    reducers: list[Reducer] = []
    private = []
    for name, targets in stores.items():
        cell = frame.scope.find(name)
        if cell is None or isinstance(cell.reducer, ArrayReducer):
            continue
        if isinstance(cell.value, Array) and in_place.issuperset(targets):
            continue
        combiners = {updates[target][0] if target in updates else None for target in targets}
        combiner = combiners.pop() if len(combiners) == 1 else None
        readers = frozenset(updates[target][1] for target in targets if target in updates)
        # `+=` would change the array from before the loop, or a later one, depending on the order.
        rebound = isinstance(cell.value, Array) and cell.value.ndim and in_place.isdisjoint(targets)
        if combiner and is_number(cell.value):
            kind = Product if combiner is operator.mul else Reducer
            reducers.append(kind(cell, combiner, readers))
        elif combiner and rebound and is_elementwise(combiner):
            reducers.append(ArrayReducer(cell, combiner, readers))
        else:
            private.append(cell)
    return reducers, private


def run_prange(node: ast.For, span: Range, frame: Frame) -> None:
    for statement in exits(node.body):
        with located(frame.locate(statement)):
            word = "break" if isinstance(statement, ast.Break) else "return"
            refuse(f"`{word}` cannot leave a prange loop", f"{_ANY_ORDER} Use range.")
    reducers, private = _classify(node, frame)
    while True:
        body, (position,) = open_map((span.count,))
        try:
            partials = _trace_iteration(node, span.at(position), frame, body, reducers, private)
        except Outgrown as outgrown:
            _make_room(reducers, outgrown)
            continue
        widened = [r.widen_for(partial) for r, partial in zip(reducers, partials, strict=True)]
        if not any(widened):
            break

    def each(numbers: Accumulator) -> list[Accumulator]:
        rest = iter(numbers)
        return [tuple(itertools.islice(rest, len(partial))) for partial in partials]

    def combine(left: Accumulator, right: Accumulator) -> list[Number]:
        triples = zip(reducers, each(left), each(right), strict=True)
        return [x for reducer, a, b in triples for x in reducer.combine(a, b)]

    identities = tuple(cast(x, dtype_of(x)) for r in reducers for x in r.identity())
    yielded = [x for partial in partials for x in partial]
    totals = close_map([span.count], body, yielded, identities, combine, "prange")
    for reducer, total in zip(reducers, each(totals), strict=True):
        reducer.finish(total)
    _finish_private(node, span, frame, private)


def _make_room(reducers: list[Reducer], outgrown: Outgrown) -> None:
    """Give a variable an array to reduce into. That is for the outermost loop that reduces it."""
    cells = [reducer.cell for reducer in reducers]
    if outgrown.cell not in cells or outgrown.cell.reducer is not None:
        raise outgrown
    position = cells.index(outgrown.cell)
    reducer = reducers[position]
    if not isinstance(reducer, ArrayReducer):
        reducers[position] = reducer = ArrayReducer(reducer.cell, reducer.combiner, reducer.readers)
    reducer.grow(outgrown)


def _trace_iteration(
    node: ast.For,
    index: integers.Int,
    frame: Frame,
    body: Block,
    reducers: Sequence[Reducer],
    private: Sequence[Cell],
) -> list[list[Number]]:
    """Trace the body, and give each reduction's partial result."""
    store = active().store
    entry = store.snapshot()
    outer = [(reducer.cell.only_readers, reducer.cell.reducer) for reducer in reducers]
    for cell in private:
        cell.value = Conflict(
            f"{cell.label} may carry a value from one iteration of prange to the next",
            f"{_ANY_ORDER} Assign it first in each one, update an array in place, or use range.",
        )
    try:
        with inside(body):
            for reducer in reducers:
                reducer.begin()
                reducer.cell.reducer = reducer
                if reducer.cell.only_readers is None:
                    reducer.cell.only_readers = reducer.readers
            try:
                statements.assign(node.target, index, frame)
                loops.run_body(node, frame)
            except PathEnded as ended:
                ended.emit()
                return [reducer.identity() for reducer in reducers]
        expected = {id(cell) for cell in (*private, *(r.cell for r in reducers))}
        end = store.snapshot()
        for key, (place, before) in entry.items():
            after = end[key][1]
            if key not in expected and after is not Missing.DEAD and not same(before, after):
                what = place.label if isinstance(place, Cell) else f"a {type(place).__name__}"
                refuse(f"{what} is changed inside a prange loop", f"{_ANY_ORDER} Use range.")
        return [reducer.partial_result() for reducer in reducers]
    finally:
        store.restore(entry)
        for reducer, held in zip(reducers, outer, strict=True):
            reducer.cell.only_readers, reducer.cell.reducer = held


def _finish_private(node: ast.For, span: Range, frame: Frame, private: Sequence[Cell]) -> None:
    counter = frame.scope.find(node.target.id) if isinstance(node.target, ast.Name) else None
    reassigned = [frame.scope.find(name) for name, _ in bindings(node.body)]
    for cell in private:
        if cell is counter and cell not in reassigned:
            if cell.value is not Missing.DEAD:
                branch(span.truth(), functools.partial(write, cell, span.at(span.count - 1)))
        else:
            cell.value = Conflict(
                f"{cell.label} is assigned in a prange loop, and read after it",
                f"{_ANY_ORDER} Store it in an array, or use range.",
            )
