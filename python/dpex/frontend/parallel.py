"""``prange``: one map, whose iterations share nothing but arrays and reductions."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import expressions, integers, loops, statements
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
from .operators import operate
from .scalars import DType, Scalar, as_python, cast, is_number, joined_type, widen
from .state import Cell, Conflict, Missing, write
from .table import functions
from .values import describe

type Combiner = Callable[..., Any]

_ANY_ORDER = "Iterations of prange run in any order."

# Each operator, and how the partial results of a variable that it updates are put together.
_COMBINERS: dict[type[ast.operator], Combiner] = {
    ast.Add: operator.add,
    ast.Sub: operator.add,
    ast.Mult: operator.mul,
    ast.Div: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_EXTREMES: tuple[Combiner, ...] = (min, max, np.minimum, np.maximum, np.fmin, np.fmax)
# The others are idempotent, so the value before the loop serves as their identity.
_IDENTITIES: dict[Combiner, bool] = {operator.add: False, operator.mul: True, operator.xor: False}


@dataclass
class _Reduction:
    cell: Cell
    combiner: Combiner
    readers: frozenset[object]
    before: Any
    type: tuple[DType, bool]

    def identity(self) -> Any:
        return widen(_IDENTITIES.get(self.combiner, self.before), *self.type)

    def combine(self, left: Any, right: Any) -> Any:
        if self.combiner in _EXTREMES:
            return functions[self.combiner].call([left, right], {})
        return operate(self.combiner, left, right)


def _update(node: ast.expr, name: str, frame: Frame) -> tuple[Combiner, ast.Name] | None:
    """Match ``name + a - b``, ``a * name`` or ``max(name, a)``. Give the read of ``name`` too."""
    if isinstance(node, ast.BinOp):
        combiner = _COMBINERS.get(type(node.op))
        operands = (
            [node.left] if isinstance(node.op, ast.Sub | ast.Div) else [node.left, node.right]
        )
    elif isinstance(node, ast.Call) and not node.keywords and len(node.args) > 1:
        combiner, operands = _extreme(node.func, frame), node.args
    else:
        return None
    for operand in operands if combiner else ():
        if isinstance(operand, ast.Name) and operand.id == name and combiner:
            return combiner, operand
        if (inner := _update(operand, name, frame)) and inner[0] is combiner:
            return inner
    return None


def _guarded_update(
    test: ast.expr, assignment: ast.Assign, name: str
) -> tuple[Combiner, ast.Name] | None:
    """Match ``if x > name: name = x``, which is a maximum, and its like."""
    if not (isinstance(test, ast.Compare) and len(test.ops) == 1):
        return None
    if not isinstance(test.ops[0], ast.Gt | ast.GtE | ast.Lt | ast.LtE):
        return None
    falls = isinstance(test.ops[0], ast.Gt | ast.GtE)
    left, right = test.left, test.comparators[0]
    for candidate, held, greater in (left, right, falls), (right, left, not falls):
        repeated = ast.dump(candidate) == ast.dump(assignment.value)
        if repeated and isinstance(held, ast.Name) and held.id == name:
            return (max if greater else min), held
    return None


def _extreme(callee: ast.expr, frame: Frame) -> Combiner | None:
    root = callee
    while isinstance(root, ast.Attribute):
        root = root.value
    if not isinstance(root, ast.Name):
        return None
    cell = frame.scope.find(root.id)
    if cell is not None and not _is_function_or_module(cell.value):
        return None
    try:
        function = expressions.evaluate(callee, frame)
    except PathEnded:
        return None
    return next((known for known in _EXTREMES if function is known), None)


def _is_function_or_module(value: Any) -> bool:
    return callable(value) or isinstance(value, type(np))


def _updates(node: ast.For, frame: Frame) -> dict[ast.AST, tuple[Combiner, ast.Name]]:
    """Find the assignments that have the form of a reduction, by their targets."""
    found: dict[ast.AST, tuple[Combiner, ast.Name]] = {}
    for statement in own_nodes(node.body):
        match statement:
            case ast.AugAssign(target=ast.Name() as target, op=op) if type(op) in _COMBINERS:
                found[target] = _COMBINERS[type(op)], target
            case ast.Assign(targets=[ast.Name() as target], value=value):
                if update := _update(value, target.id, frame):
                    found[target] = update
            case ast.If(test=test, body=[ast.Assign(targets=[ast.Name() as target]) as only]):
                if not statement.orelse and (update := _guarded_update(test, only, target.id)):
                    found[target] = update
    return found


def _classify(node: ast.For, frame: Frame) -> tuple[list[_Reduction], list[Cell]]:
    """Sort the variables that the body assigns into reductions, and those private to it."""
    stores: dict[str, list[ast.AST]] = {}
    for name, target in bindings([node.target, *node.body]):
        stores.setdefault(name, []).append(target)
    updates = _updates(node, frame)
    in_place = {s.target for s in own_nodes(node.body) if isinstance(s, ast.AugAssign)}
    reductions, private = [], []
    for name, targets in stores.items():
        cell = frame.scope.find(name)
        if cell is None or (isinstance(cell.value, Array) and in_place.issuperset(targets)):
            continue
        combiners = {updates[target][0] if target in updates else None for target in targets}
        if is_number(cell.value) and len(combiners) == 1 and (combiner := combiners.pop()):
            readers = frozenset(updates[target][1] for target in targets)
            type = joined_type([cell.value])
            reductions.append(_Reduction(cell, combiner, readers, cell.value, type))
        else:
            private.append(cell)
    return reductions, private


def run_prange(node: ast.For, span: Range, frame: Frame) -> None:
    for statement in exits(node.body):
        with located(frame.locate(statement)):
            word = "break" if isinstance(statement, ast.Break) else "return"
            refuse(f"`{word}` cannot leave a prange loop", f"{_ANY_ORDER} Use range.")
    reductions, private = _classify(node, frame)
    while True:
        body, (position,) = open_map((span.count,))
        yielded = _trace_iteration(node, span.at(position), frame, body, reductions, private)
        types = [joined_type([r.identity(), x]) for r, x in zip(reductions, yielded, strict=True)]
        if types == [reduction.type for reduction in reductions]:
            break
        for reduction, type in zip(reductions, types, strict=True):
            reduction.type = type

    def typed(totals: Accumulator) -> list[Any]:
        return [as_python(x) if r.type[1] else x for r, x in zip(reductions, totals, strict=True)]

    def combine(left: Accumulator, right: Accumulator) -> list[Scalar]:
        return [r.combine(a, b) for r, a, b in zip(reductions, left, right, strict=True)]

    identities = tuple(cast(r.identity(), r.type[0]) for r in reductions)
    totals = close_map([span.count], body, yielded, identities, combine, "prange")
    for reduction, total in zip(reductions, typed(totals), strict=True):
        before = widen(reduction.before, *reduction.type)
        included = reduction.combiner not in _IDENTITIES
        reduction.cell.value = total if included else reduction.combine(before, total)
    _finish_private(node, span, frame, private)


def _trace_iteration(
    node: ast.For,
    index: integers.Int,
    frame: Frame,
    body: Block,
    reductions: Sequence[_Reduction],
    private: Sequence[Cell],
) -> list[Any]:
    """Trace the body, and give each reduction's partial result."""
    store = active().store
    entry = store.snapshot()
    outer_readers = [reduction.cell.only_readers for reduction in reductions]
    for cell in private:
        cell.value = Conflict(
            f"{cell.label} may carry a value from one iteration of prange to the next",
            f"{_ANY_ORDER} Assign it first in each one, update an array in place, or use range.",
        )
    try:
        with inside(body):
            for reduction in reductions:
                reduction.cell.value = reduction.identity()
                if reduction.cell.only_readers is None:
                    reduction.cell.only_readers = reduction.readers
            try:
                statements.assign(node.target, index, frame)
                loops.run_body(node, frame)
            except PathEnded as ended:
                ended.emit()
                return [reduction.identity() for reduction in reductions]
        expected = {id(cell) for cell in (*private, *(r.cell for r in reductions))}
        end = store.snapshot()
        for key, (place, before) in entry.items():
            after = end[key][1]
            if key not in expected and after is not Missing.DEAD and not same(before, after):
                what = place.label if isinstance(place, Cell) else f"a {type(place).__name__}"
                refuse(f"{what} is changed inside a prange loop", f"{_ANY_ORDER} Use range.")
        return [_partial_result(reduction) for reduction in reductions]
    finally:
        store.restore(entry)
        for reduction, readers in zip(reductions, outer_readers, strict=True):
            reduction.cell.only_readers = readers


def _partial_result(reduction: _Reduction) -> Any:
    value = reduction.cell.value
    if not is_number(value):
        what = "another type" if isinstance(value, Conflict) else describe(value)
        refuse(
            f"{reduction.cell.label} starts as a number, and becomes {what} in a prange loop",
            "Start it as an array, and update that in place.",
        )
    return value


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
