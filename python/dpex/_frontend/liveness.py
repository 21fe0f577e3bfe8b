"""Which names a function binds, and which it may still read after each statement."""

from __future__ import annotations

import ast
import functools
from collections.abc import Iterable, Iterator, Sequence

from .source import Definition

type Names = frozenset[str]

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walk syntax, but not into nested functions or the targets of comprehensions."""
    pending = list(nodes)[::-1]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):
            pending += reversed([node.iter, *node.ifs])
        elif not isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            pending += reversed(list(ast.iter_child_nodes(node)))


def bindings(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.AST]]:
    """Give each name that is assigned or deleted, with the node that does it."""
    for node in own_nodes(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id, node
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0], node


def parameters(definition: Definition) -> list[str]:
    """Give the parameters in the order of ``co_varnames``."""
    a = definition.args
    return [p.arg for p in (*a.posonlyargs, *a.args, *a.kwonlyargs, a.vararg, a.kwarg) if p]


def exits(body: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Give the ``break`` and ``return`` statements that leave the loop with this body."""
    found: list[ast.stmt] = []
    for statement in body:
        if isinstance(statement, ast.Break | ast.Return):
            found.append(statement)
        elif isinstance(statement, ast.For | ast.While):
            found += [s for s in exits(statement.body) if isinstance(s, ast.Return)]
            found += exits(statement.orelse)
        elif isinstance(statement, ast.If | ast.With):
            found += exits([*statement.body, *getattr(statement, "orelse", ())])
    return found


def always_jumps(body: Sequence[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return always_jumps(last.body) and always_jumps(last.orelse)
    return isinstance(last, ast.Break | ast.Continue | ast.Return)


def _reads(*nodes: ast.AST) -> Names:
    names = (n for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name))
    return frozenset(name.id for name in names if not isinstance(name.ctx, ast.Store))


def _overwritten(*targets: ast.AST) -> Names:
    names: set[str] = set()
    for target in targets:
        if isinstance(target, ast.Name):
            names.add(target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            names |= _overwritten(*target.elts)
        elif isinstance(target, ast.Starred):
            names |= _overwritten(target.value)
    return frozenset(names)


class Liveness:
    """The names of one function."""

    def __init__(self, definition: Definition) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.at_head: dict[ast.stmt, Names] = {}  # of a loop, before it decides to go on
        body = [definition.body] if isinstance(definition, ast.Lambda) else definition.body
        nodes = list(own_nodes(body))
        self.globals = frozenset(n for s in nodes if isinstance(s, ast.Global) for n in s.names)
        outer = self.globals.union(*(s.names for s in nodes if isinstance(s, ast.Nonlocal)))
        bound = dict.fromkeys([*parameters(definition), *(name for name, _ in bindings(body))])
        self.locals = [name for name in bound if name not in outer]
        # A nested function may run at any time, so what it names is always live.
        passed = {a for n in nodes if isinstance(n, ast.Call) for a in n.args}
        self.captured = frozenset(
            name.id
            for node in nodes
            if isinstance(node, _FUNCTIONS)
            or (isinstance(node, ast.GeneratorExp) and node not in passed)
            for name in ast.walk(node)
            if isinstance(name, ast.Name)
        )
        if not isinstance(definition, ast.Lambda):
            self._block(definition.body, frozenset(), None)

    def _block(self, body: Sequence[ast.stmt], live: Names, loop: ast.stmt | None) -> Names:
        for statement in reversed(body):
            self.after[statement] = live
            live = self._before(statement, live, loop)
        return live

    def _before(self, node: ast.stmt, live: Names, loop: ast.stmt | None) -> Names:
        match node:
            case ast.Assign(targets=targets):
                # In `i, a[i] = ...` the read counts, which keeps more alive and is safe.
                return live - _overwritten(*targets) | _reads(node)
            case ast.AnnAssign(target=target, value=ast.expr()):
                return live - _overwritten(target) | _reads(node)
            case ast.AugAssign(target=target):
                return live | _overwritten(target) | _reads(node)
            case ast.FunctionDef(name=name):
                return live - {name} | _reads(node)
            case ast.Return() | ast.Raise():
                return _reads(node)
            case ast.Break() if loop is not None:
                return self.after[loop]
            case ast.Continue() if loop is not None:
                return self.at_head[loop]
            case ast.If(test=test, body=body, orelse=orelse):
                return (
                    _reads(test) | self._block(body, live, loop) | self._block(orelse, live, loop)
                )
            case ast.With(items=items, body=body):
                return _reads(*items) | self._block(body, live, loop)
            case ast.For() | ast.While():
                return self._loop(node, live, loop)
        return live | _reads(node)

    def _loop(self, node: ast.For | ast.While, live: Names, outer: ast.stmt | None) -> Names:
        endless = is_endless(node)
        head = self._block(node.orelse, live, outer)
        if isinstance(node, ast.While):
            head = _reads(node.test) | (frozenset() if endless else head)
        head |= self.at_head.get(node, frozenset())
        while True:
            self.at_head[node] = head
            entering = self._block(node.body, head, node)
            if isinstance(node, ast.For):
                entering = entering - _overwritten(node.target) | _reads(node.target)
            if entering <= head:
                return head | _reads(node.iter) if isinstance(node, ast.For) else head
            head |= entering


def is_endless(node: ast.For | ast.While) -> bool:
    test = node.test if isinstance(node, ast.While) else None
    return isinstance(test, ast.Constant) and bool(test.value)


@functools.lru_cache(maxsize=1024)
def analyse(definition: Definition) -> Liveness:
    return Liveness(definition)
