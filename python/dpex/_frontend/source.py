"""Finds a function's syntax tree, and quotes the source in messages."""

from __future__ import annotations
import __future__

import ast
import functools
import io
import linecache
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType

from .._errors import CompileError
from .._sending import received_sources

type Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# What cloudpickle puts in place of the file of each function that it sends.
_UNPICKLED = "<dynamic-code>"


@dataclass(frozen=True, eq=False)
class Source:
    """A file, or a notebook's cell."""

    file: str
    lines: tuple[str, ...]

    def text(self, node: ast.AST) -> str:
        return ast.get_source_segment("".join(self.lines), node) or ""


@dataclass(frozen=True, eq=False)
class Location:
    """A piece of syntax, in a function that ``caller`` inlined."""

    source: Source
    node: ast.expr | ast.stmt
    function: str
    caller: Location | None = None
    is_quoted: bool = True  # False for dpex's own code, which would tell the user nothing

    @property
    def file(self) -> str:
        return self.source.file

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def column(self) -> int:
        return self.node.col_offset + 1

    def report(self, message: str, remedy: str = "") -> str:
        """Give a message with the source line, carets under the syntax, and the chain of calls."""
        if not self.is_quoted:
            return f"{message}\n{remedy}".rstrip()
        line = self.source.lines[self.line - 1].rstrip()
        encoded = line.encode()  # columns count bytes
        end = self.node.end_col_offset if self.node.end_lineno == self.line else None
        start, stop = (_width(encoded[:n].decode().lstrip()) for n in (self.node.col_offset, end))
        lines = [
            message,
            f"  {self._place()}",
            f"      {line.lstrip().expandtabs(1)}",
            f"      {' ' * start}{'^' * max(stop - start, 1)}",
        ]
        caller = self.caller
        while caller is not None and caller.is_quoted:
            lines.append(f"  called from {caller._place()}")
            caller = caller.caller
        return "\n".join([*lines, remedy] if remedy else lines)

    def _place(self) -> str:
        return f"{self.file}:{self.line}, in {self.function}"


def _width(text: str) -> int:
    visible = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


class NoSourceError(CompileError):
    """A function's text is missing, or is no longer the text that Python compiled."""


def find_definition(function: FunctionType) -> tuple[Source, Definition]:
    code = function.__code__
    for _ in range(2):
        lines = linecache.getlines(code.co_filename, function.__globals__)
        source = _source(code.co_filename, tuple(lines))
        if (definition := _match(source, code)) is not None:
            return source, definition
        linecache.checkcache(code.co_filename)  # the cache may be older than a reloaded module
    for source in _other_sources(function):
        if (definition := _match(source, code)) is not None:
            return source, definition
    if code.co_filename == _UNPICKLED:
        remedy = "Define it in a module, or decorate it before it is sent"
        raise NoSourceError(f"`{code.co_qualname}` was unpickled without its source. {remedy}.")
    where = f"`{code.co_name}` ({code.co_filename}:{code.co_firstlineno})"
    if not lines:
        timed = code.co_filename.startswith(("<timed ", "<magic-timeit>"))
        place = "outside `%time` and `%timeit`" if timed else "in a file or a notebook cell"
        raise NoSourceError(f"the source of {where} is not available. Define it {place}.")
    raise NoSourceError(f"the source of {where} has changed since it was imported. Reload it.")


def _other_sources(function: FunctionType) -> Iterator[Source]:
    """Give the texts that an unpickled function may have come from."""
    code = function.__code__
    for file, text in reversed(list(received_sources)):
        if code.co_filename in (file, _UNPICKLED) and code.co_name.strip("<>") in text:
            yield _source(file, tuple(io.StringIO(text)))
    if code.co_filename == _UNPICKLED:
        # The script may be here too. And Dask unpickles in the sender, which replaces methods.
        for file in (function.__globals__.get("__file__", ""), *linecache.cache):
            lines = linecache.getlines(str(file))
            if any(code.co_name.strip("<>") in line for line in lines[code.co_firstlineno - 1 :]):
                yield _source(file, tuple(lines))


def find_code(function: FunctionType, source: Source, definition: Definition) -> CodeType | None:
    """Find what Python compiled of a ``def`` or a ``lambda`` inside a function."""

    def place(node: Definition | None) -> tuple[int, int] | None:
        return None if node is None else (node.lineno, node.col_offset)

    codes = (
        c for c in _nested_code(function.__code__) if c.co_firstlineno == _first_line(definition)
    )
    return next((code for code in codes if place(_match(source, code)) == place(definition)), None)


@functools.lru_cache(maxsize=64)
def _source(file: str, lines: tuple[str, ...]) -> Source:
    return Source(file, (lines[0].removeprefix("\ufeff"), *lines[1:]) if lines else ())


@functools.lru_cache(maxsize=64)
def _parse(source: Source) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Python gave them on import
        return ast.parse("".join(source.lines))


def _first_line(node: ast.stmt | ast.Lambda) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return min([node.lineno, *(decorator.lineno for decorator in decorators)])


@functools.lru_cache(maxsize=256)
def _recompile(source: Source, statement: ast.stmt | None, flags: int) -> CodeType:
    tree = _parse(source) if statement is None else ast.Module([statement], [])
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore"):
        code: CodeType = compile(tree, source.file, "exec", flags, dont_inherit=True)
    return code


def _match(source: Source, code: CodeType) -> Definition | None:
    """Find the definition that compiles to this very code."""
    flags = code.co_flags & __future__.annotations.compiler_flag
    try:
        statements = [
            statement
            for statement in _parse(source).body
            if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0)
        ]
        nodes = [
            node
            for statement in statements
            for node in ast.walk(statement)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
            and _first_line(node) == code.co_firstlineno
            and getattr(node, "name", "<lambda>") == code.co_name
        ]
        # A notebook compiles one statement at a time, which gives other bytecode than a file.
        for unit in (None, *statements) if nodes else ():
            for twin in _nested_code(_recompile(source, unit, flags)):
                if twin.co_firstlineno == code.co_firstlineno and _equivalent(code, twin):
                    return max(nodes, key=functools.partial(_fit, twin))
    except (SyntaxError, ValueError):
        pass
    return None


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)


def _equivalent(code: CodeType, twin: CodeType) -> bool:
    if any("@pytest_ar" in part.co_names for part in (code, *_nested_code(code))):
        # pytest has rewritten the assertions, and only added to the rest.
        return code.co_name == twin.co_name and set(twin.co_varnames) <= set(code.co_varnames)
    return _fingerprint(code) == _fingerprint(twin)


def _fingerprint(code: CodeType) -> object:
    constants = [_fingerprint(c) if isinstance(c, CodeType) else _shown(c) for c in code.co_consts]
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars
    return code.co_code, code.co_argcount, code.co_kwonlyargcount, names, constants


def _shown(constant: object) -> object:
    if type(constant) is tuple:
        return tuple(map(_shown, constant))
    # Python refuses to print a long int.
    return constant if type(constant) in (frozenset, int) else repr(constant)


def _fit(code: CodeType, node: Definition) -> tuple[int, int]:
    """Rank lambdas that share a line: the innermost whose body holds most of the code wins."""
    if not isinstance(node, ast.Lambda):
        return 0, 0
    start = node.body.lineno, node.body.col_offset
    end = node.body.end_lineno or 0, node.body.end_col_offset or 0
    held = sum(
        start <= (line or 0, column or 0) and (last or 0, stop or 0) <= end
        for line, last, column, stop in code.co_positions()
    )
    return held, node.col_offset
