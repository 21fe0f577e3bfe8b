"""A small SSA form that prints as MLIR. Ops sit in plain lists, so they are cheap to discard."""

from __future__ import annotations

import itertools
import math
import struct
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from .source import Location

BUFFER = "!array.buffer"
INDEX = "index"
BIT = "i1"

_serial_numbers = itertools.count()


class Value:
    """An SSA value, with what the frontend knows about it."""

    def __init__(self, type: str, block: Block, op: Op | None = None) -> None:
        self.type = type
        self.block = block
        self.op = op
        self.serial = next(_serial_numbers)
        self.constant: Any = None
        self.lower_bound: int | None = None
        self.never_one = False
        self.leaf: int | None = None  # the argument that this is part of
        self.sources: list[Value] = []  # what control flow may pass in

    def __bool__(self) -> NoReturn:
        raise TypeError("a run-time value has no truth while tracing")

    def operands_if(self, name: str) -> list[Value]:
        """Give the operands of the defining op if it has this name, and else nothing."""
        return self.op.operands if self.op is not None and self.op.name == name else []


class Block:
    """The one block of a region."""

    def __init__(self, parent: Block | None, *, labelled: bool = True) -> None:
        self.parent = parent
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.labelled = labelled  # false where the op's own syntax names the arguments
        self.arguments: list[Value] = []
        self.ops: list[Op] = []
        self.facts: dict[Hashable, Any] = {}  # true from now on, here and in nested blocks

    def add_argument(self, type: str) -> Value:
        self.arguments.append(Value(type, self))
        return self.arguments[-1]


type Part = str | Value | tuple[Value, ...] | Block


@dataclass(eq=False)
class Op:
    """An op's name and the parts of its text. A tuple prints with commas."""

    name: str
    parts: tuple[Part, ...]
    location: Location
    pure: bool
    results: Sequence[Value] = ()
    fills: frozenset[Value] | None = None  # if set, its only effect is to fill these new buffers

    @property
    def operands(self) -> list[Value]:
        return operands_in(self.parts)

    @property
    def regions(self) -> list[Block]:
        return [part for part in self.parts if isinstance(part, Block)]


def operands_in(parts: Sequence[Part]) -> list[Value]:
    operands: list[Value] = []
    for part in parts:
        if isinstance(part, Value):
            operands.append(part)
        elif isinstance(part, tuple):
            operands.extend(part)
    return operands


def types_of(values: Sequence[Value]) -> str:
    return ", ".join(value.type for value in values)


def walk(ops: Sequence[Op]) -> Iterator[Op]:
    for op in ops:
        yield op
        for region in op.regions:
            yield from walk(region.ops)


def buffers_viewed(op: Op) -> list[Value]:
    return [buffer for view in op.operands for buffer in view.operands_if("array.view")[:1]]


def origins(value: Value) -> set[Value]:
    """Follow control flow back to every value that this one may be."""
    seen, pending = {value}, [value]
    while pending:
        fresh = set(pending.pop().sources) - seen
        seen |= fresh
        pending.extend(fresh)
    return {found for found in seen if not found.sources}


def quote(text: str) -> str:
    data = text.encode("utf-8", "backslashreplace")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)
    return f'"{"".join(plain)}"'


def literal(number: float, type: str) -> str:
    if type == BIT:
        return "true" if number else "false"
    if not type.startswith("f"):
        return f"{number} : {type}"
    if math.isfinite(number):
        digits, mark, exponent = repr(number).partition("e")
        return f"{digits if '.' in digits else digits + '.0'}{mark}{exponent} : {type}"
    return f"0x{struct.pack('>f' if type == 'f32' else '>d', number).hex().upper()} : {type}"


def without_dead_ops(ops: Sequence[Op], used: set[Value]) -> list[Op]:
    kept = []
    for op in reversed(ops):
        optional = op.pure or (op.fills is not None and used.isdisjoint(op.fills))
        if optional and used.isdisjoint(op.results):
            continue
        for region in op.regions:
            region.ops = without_dead_ops(region.ops, used)
        used.update(op.operands, buffers_viewed(op))
        kept.append(op)
    return kept[::-1]


class _Printer:
    def __init__(self) -> None:
        self._names: dict[Value, str] = {}

    def name(self, value: Value) -> str:
        return self._names.setdefault(value, f"%{len(self._names)}")

    def ops(self, ops: Sequence[Op], indent: str) -> str:
        lines = []
        for op in ops:
            results = f"{self._part(tuple(op.results), indent)} = " if op.results else ""
            text = "".join(self._part(part, indent) for part in op.parts)
            lines.append(f"{indent}{results}{op.name} {text} {_location(op.location)}\n")
        return "".join(lines)

    def _part(self, part: Part, indent: str) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part, Value):
            return self.name(part)
        if isinstance(part, tuple):
            return ", ".join(map(self.name, part))
        label = ""
        if part.labelled and part.arguments:
            arguments = ", ".join(f"{self.name(a)}: {a.type}" for a in part.arguments)
            label = f"{indent}^bb0({arguments}):\n"
        return f"{{\n{label}{self.ops(part.ops, indent + '  ')}{indent}}}"


def _location(location: Location) -> str:
    return f"loc({quote(location.file)}:{location.line}:{location.column})"


def print_function(
    name: str, arguments: Sequence[tuple[Value, str]], ops: Sequence[Op], location: Location
) -> str:
    """Print a function whose last op is its return. Each argument comes with its attributes."""
    printer = _Printer()
    inputs = ", ".join(f"{printer.name(v)}: {v.type}{attributes}" for v, attributes in arguments)
    body = printer.ops(ops, "  ")
    outputs = types_of(ops[-1].operands)
    return f"func.func @{name}({inputs}) -> ({outputs}) {{\n{body}}} {_location(location)}\n"
