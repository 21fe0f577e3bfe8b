"""Evaluates expressions."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from . import calls, constants, integers, membership, operators, residence, statements, text
from .builder import Bit, active, located, negate
from .checks import errors_at_run_time, refuse, refuse_unless
from .control import branch, undone_if_too_dynamic
from .frames import Frame
from .iteration import Generator, GoingOn, Items, Visit, items_of, unpack, visit_each
from .lists import RunTimeList, collect, tracked
from .liveness import bindings
from .operators import operate
from .scalars import boolean, nonzero, python_type
from .state import Partial
from .values import describe, static, truth

_UNSUPPORTED: dict[type[ast.AST], tuple[str, str]] = {
    ast.Try: ("`try`", "Test for the condition with `if`."),
    ast.Match: ("`match`", "Use `if` and `elif`."),
    ast.ClassDef: ("defining a class", "Define it outside the function."),
    ast.Yield: ("`yield`", "Fill an array, and return it."),
    ast.YieldFrom: ("`yield from`", "Fill an array, and return it."),
    ast.Set: ("a set", "Use a tuple."),
    ast.SetComp: ("a set", "Use a list."),
}
_CONVERSIONS: dict[int, Callable[[Any], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}


def refuse_syntax(node: ast.AST) -> NoReturn:
    what, remedy = _UNSUPPORTED.get(type(node), (f"this syntax ({type(node).__name__})", ""))
    refuse(f"{what} is not supported in compiled code", remedy)


def evaluate(node: ast.expr, frame: Frame) -> Any:
    with located(frame.locate(node)):
        if (residences := residence.current()) is None:
            return _evaluate(node, frame)
        with residences.evaluating(node) as result:
            result.append(_evaluate(node, frame))
        return result[0]


def evaluate_condition(node: ast.expr, frame: Frame) -> Bit:
    """Give an expression's truth. The operands of ``and`` and ``or`` need no common type here."""
    with located(frame.locate(node)):
        if isinstance(node, ast.BoolOp):
            parts = [lambda n=n: boolean(evaluate_condition(n, frame)) for n in node.values]
            return nonzero(_short_circuit(parts, stop_on=isinstance(node.op, ast.Or)))
        return truth(evaluate(node, frame))


def evaluate_all(nodes: Sequence[ast.expr], frame: Frame) -> list[Any]:
    values = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            with located(frame.locate(node)):
                values += unpack(evaluate(node.value, frame))
        else:
            values.append(evaluate(node, frame))
    return values


@functools.singledispatch
def _evaluate(node: ast.expr, frame: Frame) -> Any:
    refuse_syntax(node)


@_evaluate.register
def _constant(node: ast.Constant, frame: Frame) -> Any:
    if type(node.value) is int:
        constants.require_modest(node.value)
    return node.value


@_evaluate.register
def _name(node: ast.Name, frame: Frame) -> Any:
    return frame.scope.load(node)


@_evaluate.register
def _named_expression(node: ast.NamedExpr, frame: Frame) -> Any:
    value = evaluate(node.value, frame)
    frame.scope.store(node.target.id, value)
    return value


@_evaluate.register
def _attribute(node: ast.Attribute, frame: Frame) -> Any:
    return calls.read_attribute(evaluate(node.value, frame), frame.mangled(node.attr), frame)


@_evaluate.register
def _subscript(node: ast.Subscript, frame: Frame) -> Any:
    return operators.get_item(evaluate(node.value, frame), evaluate(node.slice, frame))


@_evaluate.register
def _slice(node: ast.Slice, frame: Frame) -> Any:
    parts = node.lower, node.upper, node.step
    return slice(*(None if part is None else evaluate(part, frame) for part in parts))


@_evaluate.register
def _tuple(node: ast.Tuple, frame: Frame) -> Any:
    return constants.paid_for(tuple(evaluate_all(node.elts, frame)))


@_evaluate.register
def _list(node: ast.List, frame: Frame) -> Any:
    if not any(isinstance(part, ast.Starred) for part in node.elts):
        return tracked(constants.paid_for(evaluate_all(node.elts, frame)))
    with undone_if_too_dynamic():
        return tracked(evaluate_all(node.elts, frame))
    result = RunTimeList.new()
    for part in node.elts:
        if isinstance(part, ast.Starred):
            result.extend(evaluate(part.value, frame))
        else:
            result.append(evaluate(part, frame))
    return result


def _mapping(value: Any) -> dict[Any, Any]:
    if type(value) is not dict:
        refuse(f"`**` is not supported for {describe(value)}", "Use a dict.")
    return value


@_evaluate.register
def _dict(node: ast.Dict, frame: Frame) -> Any:
    result: dict[Any, Any] = tracked({})
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            result.update(_mapping(evaluate(value, frame)))
        else:
            operators.set_item(result, evaluate(key, frame), evaluate(value, frame))
    return constants.paid_for(result)


@_evaluate.register
def _unary(node: ast.UnaryOp, frame: Frame) -> Any:
    if isinstance(node.op, ast.Not):
        return boolean(negate(evaluate_condition(node.operand, frame)))
    return operate(operators.FUNCTIONS[type(node.op)], evaluate(node.operand, frame))


@_evaluate.register
def _binary(node: ast.BinOp, frame: Frame) -> Any:
    left, right = evaluate(node.left, frame), evaluate(node.right, frame)
    return operate(operators.FUNCTIONS[type(node.op)], left, right)


def _short_circuit(parts: Sequence[Callable[[], Any]], *, stop_on: bool) -> Any:
    value = parts[0]()
    if len(parts) == 1:
        return value
    stops = truth(value) if stop_on else negate(truth(value))

    def stopped() -> Any:
        if python_type(value) is bool:
            return stop_on
        return value.value if stop_on and isinstance(value, Partial) else value

    with located(active().location):  # each operand is a level of nesting
        return branch(stops, stopped, lambda: _short_circuit(parts[1:], stop_on=stop_on))


@_evaluate.register
def _boolean(node: ast.BoolOp, frame: Frame) -> Any:
    parts = [functools.partial(evaluate, value, frame) for value in node.values]
    return _short_circuit(parts, stop_on=isinstance(node.op, ast.Or))


def _relate(relation: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(relation, ast.Is | ast.IsNot):
        holds = membership.identical(left, right)
    elif isinstance(relation, ast.In | ast.NotIn):
        holds = membership.contains(right, left)
    else:
        return operate(operators.FUNCTIONS[type(relation)], left, right)
    return boolean(negate(holds) if isinstance(relation, ast.IsNot | ast.NotIn) else holds)


@_evaluate.register
def _compare(node: ast.Compare, frame: Frame) -> Any:
    def chain(left: Any, position: int) -> Any:
        operand = node.comparators[position]
        if isinstance(operand, ast.Set) and isinstance(node.ops[position], ast.In | ast.NotIn):
            right: Any = tuple(evaluate_all(operand.elts, frame))
        else:
            right = evaluate(operand, frame)
        parts = [lambda: _relate(node.ops[position], left, right)]
        if position + 1 < len(node.ops):
            parts.append(lambda: chain(right, position + 1))
        return _short_circuit(parts, stop_on=False)

    return chain(evaluate(node.left, frame), 0)


@_evaluate.register
def _conditional(node: ast.IfExp, frame: Frame) -> Any:
    return branch(
        evaluate_condition(node.test, frame),
        lambda: evaluate(node.body, frame),
        lambda: evaluate(node.orelse, frame),
    )


@_evaluate.register
def _lambda(node: ast.Lambda, frame: Frame) -> Any:
    return calls.define(node, frame)


def _arguments(node: ast.Call, callee: Any, frame: Frame) -> list[Any]:
    """In ``f(*row)``, the function's parameters tell how long the row must be."""
    stars = [k for k, argument in enumerate(node.args) if isinstance(argument, ast.Starred)]
    if len(stars) != 1 or (names := calls.required_arguments(callee)) is None:
        return evaluate_all(node.args, frame)
    with undone_if_too_dynamic():
        return evaluate_all(node.args, frame)
    named, star = [keyword.arg for keyword in node.keywords], node.args[stars[0]]
    assert isinstance(star, ast.Starred)
    wanted = max(sum(name not in named for name in names) - len(node.args) + 1, 0)
    before, items = (
        evaluate_all(node.args[: stars[0]], frame),
        items_of(evaluate(star.value, frame)),
    )
    message = f"`*` must give just the {wanted} required arguments, or a constant number of them"
    refuse_unless(integers.equal(items.count, wanted), message, "Unpack it into names first.")
    return [*before, *map(items.at, range(wanted)), *evaluate_all(node.args[stars[0] + 1 :], frame)]


@_evaluate.register
def _call(node: ast.Call, frame: Frame) -> Any:
    callee = evaluate(node.func, frame)
    arguments = _arguments(node, callee, frame)
    keywords: dict[str, Any] = {}
    for keyword in node.keywords:
        value = evaluate(keyword.value, frame)
        given = _mapping(value) if keyword.arg is None else {keyword.arg: value}
        with errors_at_run_time():
            keywords = dict(**keywords, **given)
    return calls.call(callee, arguments, keywords, frame)


def _generator(clauses: Sequence[ast.comprehension], item: ast.expr, frame: Frame) -> Generator:
    outer, outermost = frame.scope, evaluate(clauses[0].iter, frame)

    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        def clause(position: int, iterable: Any) -> None:
            current = clauses[position]

            def filtered(tests: Sequence[ast.expr]) -> None:
                if tests:
                    branch(evaluate_condition(tests[0], frame), lambda: filtered(tests[1:]))
                elif position + 1 < len(clauses):
                    clause(position + 1, evaluate(clauses[position + 1].iter, frame))
                else:
                    visit(evaluate(item, frame))

            def step(value: Any) -> None:
                statements.assign(current.target, value, frame)
                filtered(current.ifs)

            visit_each(iterable, step, unroll, going_on)

        names = [name for name, _ in bindings(c.target for c in clauses)]
        previous, frame.scope = frame.scope, outer.child(names)
        try:
            clause(0, outermost)
        finally:
            frame.scope = previous

    def indexed() -> Items:
        source = items_of(outermost)
        scope = outer.child([name for name, _ in bindings([clauses[0].target])])

        def at(position: Any) -> Any:
            value = source.at(position)
            previous, frame.scope = frame.scope, scope
            try:
                statements.assign(clauses[0].target, value, frame)
                return evaluate(item, frame)
            finally:
                frame.scope = previous

        return Items(source.count, at, source.unrolled)

    direct = len(clauses) == 1 and not clauses[0].ifs and not isinstance(outermost, Generator)
    return Generator(run, indexed=indexed if direct else None)


@_evaluate.register
def _generator_expression(node: ast.GeneratorExp, frame: Frame) -> Any:
    return _generator(node.generators, node.elt, frame)


@_evaluate.register
def _list_comprehension(node: ast.ListComp, frame: Frame) -> Any:
    return collect(_generator(node.generators, node.elt, frame))


@_evaluate.register
def _dict_comprehension(node: ast.DictComp, frame: Frame) -> Any:
    pair = ast.copy_location(ast.Tuple([node.key, node.value], ast.Load()), node.key)
    pairs = unpack(_generator(node.generators, pair, frame))
    with errors_at_run_time():
        return tracked({static(key, "a key"): value for key, value in pairs})


@_evaluate.register
def _format_string(node: ast.JoinedStr, frame: Frame) -> Any:
    fields: list[Any] = [
        _field(part, frame) if isinstance(part, ast.FormattedValue) else evaluate(part, frame)
        for part in node.values
    ]
    return text.joined(fields)


def _field(node: ast.FormattedValue, frame: Frame) -> Any:
    value = evaluate(node.value, frame)
    spec = "" if node.format_spec is None else evaluate(node.format_spec, frame)
    return text.formatted(value, spec, _CONVERSIONS.get(node.conversion), ast.unparse(node.value))
