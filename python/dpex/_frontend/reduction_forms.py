"""Finds the assignments in a ``prange`` loop that have the form of a reduction."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import expressions
from .checks import PathEnded
from .frames import Frame
from .liveness import own_nodes

type Combiner = Callable[..., Any]
type Update = tuple[Combiner, ast.Name]
"""How partial results are put together, and the node that may read the variable."""

_COMBINERS: dict[type[ast.AST], Combiner] = {
    ast.Add: operator.add,
    ast.Sub: operator.add,
    ast.Mult: operator.mul,
    ast.Div: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.And: all,
    ast.Or: any,
}
EXTREMES: tuple[Combiner, ...] = (min, max, np.minimum, np.maximum, np.fmin, np.fmax)


def is_elementwise(combiner: Combiner) -> bool:
    return combiner not in (min, max, any, all)


def find_updates(node: ast.For, frame: Frame) -> dict[ast.AST, Update]:
    """Give the updates by their targets."""
    found: dict[ast.AST, Update] = {}
    for statement in own_nodes(node.body):
        match statement:
            case ast.AugAssign(target=ast.Name() as target, op=op) if type(op) in _COMBINERS:
                found[target] = _COMBINERS[type(op)], target
            case ast.Assign(targets=[whole], value=values):
                for name, value in _pairs(whole, values):
                    if isinstance(value, ast.Constant) and isinstance(value.value, bool):
                        found[name] = (any if value.value else all), name
                    elif update := _update(value, name.id, frame):
                        found[name] = update
            case ast.If(test=test, body=[ast.Assign(targets=[ast.Name() as target]) as only]):
                if not statement.orelse and (update := _guarded_update(test, only, target.id)):
                    found[target] = update
    return found


def _pairs(target: ast.expr, value: ast.expr) -> Iterator[tuple[ast.Name, ast.expr]]:
    """Give each name of ``a, b = x, y`` with its expression."""
    if isinstance(target, ast.Name):
        yield target, value
    elif isinstance(target, ast.Tuple | ast.List) and isinstance(value, ast.Tuple | ast.List):
        starred = any(isinstance(part, ast.Starred) for part in (*target.elts, *value.elts))
        for pair in () if starred else zip(target.elts, value.elts, strict=False):
            yield from _pairs(*pair)


def _update(node: ast.expr, name: str, frame: Frame) -> Update | None:
    """Match ``name + a - b``, ``a * name`` or ``max(name, a)``. Give the read of ``name`` too."""
    if isinstance(node, ast.BinOp):
        combiner = _COMBINERS.get(type(node.op))
        operands = (
            [node.left] if isinstance(node.op, ast.Sub | ast.Div) else [node.left, node.right]
        )
    elif isinstance(node, ast.BoolOp):
        combiner, operands = _COMBINERS[type(node.op)], node.values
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


def _guarded_update(test: ast.expr, assignment: ast.Assign, name: str) -> Update | None:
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
    return next((known for known in EXTREMES if function is known), None)


def _is_function_or_module(value: Any) -> bool:
    return callable(value) or isinstance(value, type(np))
