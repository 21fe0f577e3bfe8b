"""Executes statements. A jump sets flags, and what follows it runs only where they are clear."""

from __future__ import annotations

import ast
import functools
import importlib
from collections.abc import Sequence
from typing import Any

from . import calls, classes, expressions, integers, loops, operators, table
from .arrays import Array
from .attributes import as_instance, get_attribute
from .builder import located, negate
from .checks import Message, Raised, blaming, check, compose, errors_at_run_time, fail, refuse
from .control import branch
from .frames import Frame
from .identity import replace_array
from .instances import Instance
from .iteration import Items, items_of
from .lists import RunTimeList, collect
from .liveness import always_jumps
from .scalars import nonzero
from .state import Missing
from .structured import Structured
from .values import Traced, class_of, definite, describe, static


class NoEffect(Traced):
    """A context manager that changes nothing in compiled code."""


def run(body: Sequence[ast.stmt], frame: Frame) -> None:
    """Execute a block, on a path that has not jumped."""
    for position, statement in enumerate(body):
        rest = body[position + 1 :]
        with located(frame.locate(statement)):
            if isinstance(statement, ast.If) and rest and _run_guard(statement, rest, frame):
                return
            _execute(statement, frame)
            skipping = nonzero(frame.skipping.value)
            if skipping is False:
                frame.resume()
                frame.prune(frame.names.after[statement])
                continue
            if skipping is not True:
                frame.prune(frame.names.after[statement] | frame.live_after_jump())
            if rest:
                branch(skipping, lambda: _skip(frame), functools.partial(_resume, rest, frame))
            return


def _skip(frame: Frame) -> None:
    frame.skipping.value = True
    frame.prune(frame.live_after_jump())


def _resume(body: Sequence[ast.stmt], frame: Frame) -> None:
    frame.resume()
    run(body, frame)


def _run_guard(node: ast.If, rest: Sequence[ast.stmt], frame: Frame) -> bool:
    """Treat what follows ``if c: return`` as its ``else``, which needs no flag."""
    if always_jumps(node.body):
        _choose(node, node.body, [*node.orelse, *rest], frame)
    elif always_jumps(node.orelse):
        _choose(node, [*node.body, *rest], node.orelse, frame)
    else:
        return False
    return True


def _choose(node: ast.If, then: list[ast.stmt], otherwise: list[ast.stmt], frame: Frame) -> None:
    branch(
        expressions.evaluate_condition(node.test, frame),
        lambda: run(then, frame),
        lambda: run(otherwise, frame) if otherwise else frame.prune(frame.names.after[node]),
    )


def assign(target: ast.expr, value: Any, frame: Frame) -> None:
    with located(frame.locate(target)):
        if isinstance(target, ast.Name):
            frame.scope.store(target.id, value)
        elif isinstance(target, ast.Subscript):
            container, index = expressions.evaluate_all([target.value, target.slice], frame)
            operators.set_item(container, index, value)
        elif isinstance(target, ast.Tuple | ast.List):
            for part, item in zip(target.elts, _distribute(target.elts, value), strict=True):
                assign(part.value if isinstance(part, ast.Starred) else part, item, frame)
        else:
            assert isinstance(target, ast.Attribute)
            owner = expressions.evaluate(target.value, frame)
            set_attribute(owner, frame.mangled(target.attr), value, frame)


def set_attribute(owner: Any, name: str, value: Any, frame: Frame) -> None:
    owner = operators.present(owner, AttributeError, f"'NoneType' object has no attribute '{name}'")
    if isinstance(owner := as_instance(owner, frame.scope.inputs), Instance):
        classes.write(owner, name, value)
    elif isinstance(owner, Structured):
        owner.set_attribute(name, value)
    elif isinstance(owner, Array) and name in table.setters:
        if (changed := table.setters[name](owner, definite(value))) is not None:
            replace_array(owner, changed, frame)
    elif name in getattr(owner, "_fields", ()) and isinstance(owner, tuple):
        fail(AttributeError, "can't set attribute")
    else:
        refuse(
            f"assigning to an attribute of {describe(owner)} is not supported",
            "Use a variable or an object's attribute, or return the value.",
        )


def _distribute(targets: Sequence[ast.expr], value: Any) -> list[Any]:
    """Give one item for each target of an unpacking."""
    stars = [k for k, target in enumerate(targets) if isinstance(target, ast.Starred)]
    too_few = "not enough values to unpack (expected {}, got {})"
    if stars:
        [star], items = stars, items_of(collect(value))
        expected = len(targets) - 1
        enough = integers.at_most(expected, items.count)
        check(enough, ValueError, too_few, f"at least {expected}", items.count)
        spare = integers.maximum(items.count - expected, 0)
        middle = collect(
            Items(
                spare,
                lambda k: items.at(star + k),
                spare if isinstance(spare, int) and items.unrolled else None,
            )
        )
        last = (items.at(k + spare) for k in range(star, expected))
        return [*map(items.at, range(star)), middle, *last]
    items = items_of(value)
    expected = len(targets)
    check(integers.at_most(expected, items.count), ValueError, too_few, expected, items.count)
    too_many = "too many values to unpack (expected {})"
    check(integers.at_most(items.count, expected), ValueError, too_many, expected)
    return [items.at(position) for position in range(expected)]


@functools.singledispatch
def _execute(node: ast.stmt, frame: Frame) -> None:
    expressions.refuse_syntax(node)


@_execute.register
def _nothing(node: ast.Pass | ast.Global | ast.Nonlocal, frame: Frame) -> None:
    pass


@_execute.register
def _expression(node: ast.Expr, frame: Frame) -> None:
    expressions.evaluate(node.value, frame)


@_execute.register
def _assign(node: ast.Assign | ast.AnnAssign, frame: Frame) -> None:
    if node.value is not None:
        value = expressions.evaluate(node.value, frame)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(target, value, frame)


@_execute.register
def _augmented_assign(node: ast.AugAssign, frame: Frame) -> None:
    def updated(old: Any) -> Any:
        operand = expressions.evaluate(node.value, frame)
        return operators.operate(function, old, operand, in_place=True)

    target, function = node.target, operators.FUNCTIONS[type(node.op)]
    if isinstance(target, ast.Subscript):
        container, index = expressions.evaluate_all([target.value, target.slice], frame)
        old = operators.get_item(container, index)
        operand = expressions.evaluate(node.value, frame)
        new = operators.update_item(function, container, old, operand)
        held = isinstance(container, list | dict) and not isinstance(index, slice)
        if not (new is old and (held or operators.is_view_of(old, container))):
            operators.set_item(container, index, new)
    elif isinstance(target, ast.Name):
        frame.scope.store(target.id, updated(expressions.evaluate(target, frame)))
    else:
        with located(frame.locate(target)):
            owner, name = expressions.evaluate(target.value, frame), frame.mangled(target.attr)
            old = calls.read_attribute(owner, name, frame)
        new = updated(old)
        in_place = new is old and (isinstance(old, Array) or class_of(old) is list)
        if isinstance(owner, Instance) or not in_place:
            set_attribute(owner, name, new, frame)


@_execute.register
def _delete(node: ast.Delete, frame: Frame) -> None:
    for target in node.targets:
        if isinstance(target, ast.Name):
            expressions.evaluate(target, frame)
            frame.scope.store(target.id, Missing.UNBOUND)
            continue
        container = None
        if isinstance(target, ast.Subscript):
            container, index = expressions.evaluate_all([target.value, target.slice], frame)
        if isinstance(container, RunTimeList) and not isinstance(index, slice):
            container.pop(index)
            continue
        if not isinstance(container, list | dict):
            refuse("`del` is supported only for names, and for items of lists and dicts")
        operators.require_changeable(container)
        with blaming(container), errors_at_run_time():
            del container[static(index, "an index")]


@_execute.register
def _if(node: ast.If, frame: Frame) -> None:
    _choose(node, node.body, node.orelse, frame)


@_execute.register
def _loop(node: ast.For | ast.While, frame: Frame) -> None:
    loops.run_loop(node, frame)


@_execute.register
def _jump_in_loop(node: ast.Break | ast.Continue, frame: Frame) -> None:
    assert frame.loop is not None
    leaves = isinstance(node, ast.Break)
    frame.skipping.value, frame.stopping.value = True, leaves
    frame.prune((frame.names.after if leaves else frame.names.at_head)[frame.loop])


@_execute.register
def _return(node: ast.Return, frame: Frame) -> None:
    frame.result.value = None if node.value is None else expressions.evaluate(node.value, frame)
    frame.skipping.value = frame.stopping.value = frame.returned.value = True
    frame.prune(frozenset())


def raised(exception: type[BaseException], arguments: Sequence[Any]) -> calls.ExceptionValue:
    if "<locals>" in exception.__qualname__:
        refuse(f"`{exception.__name__}` cannot be found by name", "Define it in a module.")
    if len(arguments) > 1:
        refuse("an exception takes only a message in compiled code", "Use an f-string.")
    text = arguments[0] if arguments else ""
    if not isinstance(text, Message):
        text = compose("{}", str(static(text, "a message that is not an f-string")))
    return calls.ExceptionValue(exception, text)


@_execute.register
def _raise(node: ast.Raise, frame: Frame) -> None:
    if node.exc is None:
        fail(RuntimeError, "No active exception to reraise")
    error = expressions.evaluate(node.exc, frame)
    if isinstance(error, type) and issubclass(error, BaseException):
        error = raised(error, [])
    if not isinstance(error, calls.ExceptionValue):
        refuse(f"raising {describe(error)} is not supported", "Make the exception here.")
    raise Raised(error.exception, error.message)


@_execute.register
def _assert(node: ast.Assert, frame: Frame) -> None:
    def failed() -> None:
        arguments = expressions.evaluate_all([node.msg] if node.msg else [], frame)
        raise Raised(AssertionError, raised(AssertionError, arguments).message)

    if __debug__:
        holds = expressions.evaluate_condition(node.test, frame)
        branch(negate(holds), failed)


@_execute.register
def _with(node: ast.With, frame: Frame) -> None:
    for item in node.items:
        if not isinstance(expressions.evaluate(item.context_expr, frame), NoEffect):
            refuse("`with` is supported only for numpy.errstate")
        if item.optional_vars is not None:
            assign(item.optional_vars, None, frame)
    run(node.body, frame)


@_execute.register
def _define(node: ast.FunctionDef, frame: Frame) -> None:
    decorators = expressions.evaluate_all(node.decorator_list, frame)
    function: Any = calls.define(node, frame)
    for decorator in reversed(decorators):
        function = calls.call(decorator, [function], {}, frame)
    frame.scope.store(node.name, function)


def _import_module(name: str, frame: Frame) -> Any:
    try:
        return importlib.import_module(name, frame.scope.function.__globals__.get("__package__"))
    except ImportError as error:
        refuse(str(error))


@_execute.register
def _import(node: ast.Import, frame: Frame) -> None:
    for alias in node.names:
        module, top = _import_module(alias.name, frame), alias.name.partition(".")[0]
        frame.scope.store(
            alias.asname or top, module if alias.asname else _import_module(top, frame)
        )


@_execute.register
def _import_from(node: ast.ImportFrom, frame: Frame) -> None:
    module = _import_module("." * node.level + (node.module or ""), frame)
    for alias in node.names:
        if not hasattr(module, alias.name):
            _import_module(f"{module.__name__}.{alias.name}", frame)
        value = get_attribute(module, alias.name, frame.scope.inputs)
        frame.scope.store(alias.asname or alias.name, value)
