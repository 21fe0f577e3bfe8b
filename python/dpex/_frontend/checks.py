"""The three ways to say no: raise at run time, refuse to compile, or ask for an argument's value.

`check` and `fail` give the errors that NumPy or Python would raise. They are part of the compiled
program, for they may lie in a branch that never runs. `refuse` is for what dpex cannot do.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from .._errors import CompileError
from .builder import Bit, active, assume, bit_value, emit, located, settled
from .integers import Int, Integer, value_of, values_of
from .ir import Value, quote

_MAX_VALUES = 16  # DPEX_MAX_FAILURE_VALUES

type Field = Int | str | Sequence[Int]
"""What a ``{}`` in a message stands for. A sequence is shown as NumPy shows a shape."""


@dataclass(frozen=True)
class Message:
    """Text in which each ``{}`` stands for a run-time int, and other braces are doubled."""

    template: str
    values: tuple[Integer, ...] = ()


def compose(template: str, *fields: Field) -> Message:
    values: list[Integer] = []

    def show(field: Field) -> str:
        if isinstance(field, str):
            return field.replace("{", "{{").replace("}", "}}")
        if isinstance(field, int):
            return str(field)
        if not isinstance(field, Integer):
            return f"({','.join(map(show, field))}{',' if len(field) == 1 else ''})"
        if len(values) == _MAX_VALUES:
            return "?"
        values.append(field)
        return "{}"

    text = template.format(*map(show, fields))
    return Message(text, tuple(values))


class PathEnded(Exception):  # noqa: N818
    """Nothing after this point can run. Whoever opened the block catches this, and closes it."""

    def emit(self, unless: Bit = False) -> None:
        """Put the reason in the current block, if it is not there yet."""


class Raised(PathEnded):
    """The program raises here, whenever it gets here."""

    def __init__(
        self, exception: type[BaseException], message: Message, *, by_user: bool = True
    ) -> None:
        self.by_user = by_user
        self.exception = exception
        self.message = message
        self.location = active().location

    def emit(self, unless: Bit = False) -> None:
        name = self.exception.__qualname__
        if self.exception.__module__ != "builtins":
            name = f"{self.exception.__module__}:{name}"
        with located(self.location):
            template = self.message.template.replace("\0", "\\x00")  # it becomes a string of C
            text = f", {quote(name)}, {quote(template)}("
            end = ") {dpex.raised}" if self.by_user else ")"
            emit("kernel.check", bit_value(unless), text, values_of(self.message.values), end)
        assume(unless)


def fail(exception: type[BaseException], template: str, *fields: Field) -> NoReturn:
    """Raise an exception at run time, and end this path of the trace."""
    raise Raised(exception, compose(template, *fields), by_user=False)


def check(condition: Bit, exception: type[BaseException], template: str, *fields: Field) -> None:
    """Raise an exception at run time unless a condition holds. A repeated check costs nothing."""
    if issubclass(exception, ArithmeticError | IndexError):
        check_number(condition, exception, template, *fields)
    else:
        _check(condition, exception, template, *fields)


def checks_numbers() -> bool:
    """Whether a number or an index that is out of range raises. In a user's kernel it may not."""
    return active().item is None or active().boundscheck


def check_number(
    condition: Bit, exception: type[BaseException], template: str, *fields: Field
) -> None:
    """`check` a number or an index. A user's kernel does so only on request, and names the item."""
    builder = active()
    if builder.item is None:
        _check(condition, exception, template, *fields)
    elif checks_numbers():
        _check(condition, exception, template + ", in item {}", *fields, builder.item)
    elif condition is False:
        fail(exception, template, *fields)


def _check(condition: Bit, exception: type[BaseException], template: str, *fields: Field) -> None:
    condition = settled(condition)
    if condition is False:
        fail(exception, template, *fields)
    if condition is not True:
        Raised(exception, compose(template, *fields), by_user=False).emit(condition)


@contextmanager
def errors_at_run_time() -> Iterator[None]:
    """Turn what NumPy or Python raises, when asked about constants, into the program's error."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # NumPy's private subclasses cannot be made from a message.
        public = (k for k in type(error).__mro__ if "._" not in k.__module__)
        exception = next(k for k in public if issubclass(k, Exception))
        fail(exception, "{}", str(error.args[0] if isinstance(error, KeyError) else error))


def refuse(message: str, remedy: str = "") -> NoReturn:
    """Raise a CompileError that points at the syntax being traced."""
    raise CompileError(active().location.report(message, remedy))


def refuse_unless(condition: Bit, message: str, remedy: str = "") -> None:
    """Raise a CompileError at run time, for values whose answer would need another type."""
    if settled(condition) is not True:
        check(condition, CompileError, "{}", active().location.report(message, remedy))


class TooDynamicError(CompileError):
    """A refusal that peeling or unrolling an enclosing loop might avoid."""

    list_sites: frozenset[Hashable] = frozenset()
    """Where the lists are made that would avoid it, if their length were left to run time."""

    leaves: frozenset[int] = frozenset()
    """The numbers from outside that would avoid it, if they were compiled in."""


@contextmanager
def blaming(*lists: object) -> Iterator[None]:
    """Say which lists are the cause, should something prove too dynamic."""
    try:
        yield
    except TooDynamicError as error:
        sites = active().list_sites
        error.list_sites |= {sites[id(x)][0] for x in lists if id(x) in sites}
        raise


class NeedsValues(Exception):  # noqa: N818
    """Trace again, with the values of these arguments compiled in."""

    def __init__(self, leaves: Iterable[int]) -> None:
        self.leaves = frozenset(leaves)


def _inputs_of(value: Value | Integer) -> list[Value]:
    """Give the values from which pure ops compute this one."""
    seen = {value_of(value) if isinstance(value, Integer) else value}
    pending = list(seen)
    inputs = []
    while pending:
        current = pending.pop()
        if current.op is not None and current.op.pure:
            fresh = set(current.op.operands) - seen
            seen |= fresh
            pending.extend(fresh)
        else:
            inputs.append(current)
    return inputs


def _leaves_of(inputs: Iterable[Value]) -> frozenset[int]:
    return frozenset(found.leaf for found in inputs if found.leaf is not None)


def request_value(value: Value | Integer | None, message: str, remedy: str = "") -> NoReturn:
    """Start again knowing a value, if it depends on int and bool arguments alone. Else refuse.

    An attribute such as a count of steps may change at each call, so it is compiled in only if the
    refusal reaches the top.
    """
    builder = active()
    inputs = [] if value is None else _inputs_of(value)
    if inputs and builder.pinnable.issuperset(inputs):
        raise NeedsValues(_leaves_of(inputs))
    error = TooDynamicError(builder.location.report(message, remedy))
    if (builder.pinnable | builder.pinnable_captures).issuperset(inputs):
        error.leaves = _leaves_of(inputs)
    raise error


def prefer_known_if_negative(number: Int) -> None:
    """Start again knowing an int, if attributes that stay put make it negative in this call."""
    present = active().steady_captures
    if not isinstance(number, Integer) or not all(value in present for value, _ in number.terms):
        return
    if number.offset + sum(present[value] * factor for value, factor in number.terms) < 0:
        raise NeedsValues(_leaves_of(value for value, _ in number.terms))
