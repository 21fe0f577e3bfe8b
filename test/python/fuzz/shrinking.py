"""Cuts a program down while it keeps its fault.

Hypothesis would shrink the bytes, where dropping a statement's changes the meaning of all later
ones. Each attempt costs a compilation, so this edits the syntax tree, which takes far fewer.
"""

import ast
import copy
import time


def _without_statements(node):
    for field in ("body", "orelse"):
        statements = getattr(node, field, [])
        for k, statement in reversed(list(enumerate(statements))):
            if isinstance(statement, ast.Return | ast.Pass) or _counts(statement):
                continue
            for kept in [[], *([statement.body] if hasattr(statement, "body") else [])]:
                rest = statements[:k] + kept + statements[k + 1 :]
                yield node, field, rest or ([ast.Pass()] if field == "body" else [])


def _counts(statement):
    """Whether it is the step of a while loop, which would not end without it."""
    return isinstance(statement, ast.AugAssign) and ast.unparse(statement.target).startswith("i")


def _operands(node):
    match node:
        case ast.BinOp():
            return [node.left, node.right]
        case ast.UnaryOp():
            return [node.operand]
        case ast.BoolOp():
            return node.values[:1]
        case ast.Call(func=ast.Attribute(attr="astype" | "copy")):
            return [node.func.value]
        # A clip is what keeps a conversion defined.
        case ast.Call(func=ast.Attribute(value=ast.Name(id="np"), attr=name)) if name != "clip":
            return node.args
        case ast.Subscript() | ast.Attribute(attr="T" | "real"):
            return [node.value]
    return []


def _with_simpler_expressions(node):
    if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple):
        yield from ((node, "value", result) for result in node.value.elts)
    for field, child in ast.iter_fields(node):
        if field in ("target", "targets"):
            continue
        if isinstance(child, list):
            for k, item in enumerate(child):
                yield from (
                    (node, field, [*child[:k], x, *child[k + 1 :]]) for x in _operands(item)
                )
        else:
            yield from ((node, field, operand) for operand in _operands(child))


def _edits(function):
    """List edits as a node, a field and its new value, with the largest first."""
    nodes = list(ast.walk(function))
    edits = [edit for node in nodes for edit in _without_statements(node)]
    # A name that is assigned twice has to keep its type, or the join may promote it.
    names = [ast.unparse(node.targets[0]) for node in nodes if isinstance(node, ast.Assign)]
    names += [argument.arg for argument in function.args.args]
    for statement in nodes:
        if isinstance(statement, ast.Assign) and names.count(ast.unparse(statement.targets[0])) > 1:
            nodes = [node for node in nodes if node not in set(ast.walk(statement))]
    return edits + [edit for node in nodes for edit in _with_simpler_expressions(node)]


def shrink(source, still_fails, seconds):
    deadline = time.monotonic() + seconds
    head, keyword, rest = source.partition("def program")
    function, tried = ast.parse(keyword + rest).body[0], set()
    while True:
        for node, field, value in _edits(function):
            old = getattr(node, field)
            setattr(node, field, copy.copy(value))
            candidate = f"{head}{ast.unparse(function)}\n"
            if candidate not in tried and time.monotonic() < deadline and still_fails(candidate):
                source = candidate
                break
            tried.add(candidate)
            setattr(node, field, old)
        else:
            return source
