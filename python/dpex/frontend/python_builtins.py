"""Python's built-in functions."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._jit import prange
from . import integers
from .arrays import Array
from .builder import negate
from .checks import check, errors_at_run_time, fail, refuse, refuse_unless
from .control import branch, usable, variable
from .integers import Int
from .iteration import Generator, ItemIterator, Items, Range, items_of, unpack, visit_each
from .operators import UFUNCS, is_plain, operate, tracked
from .scalars import (
    FLOAT64,
    INT64,
    Scalar,
    as_python,
    boolean,
    cast,
    dtype_of,
    fits_in,
    folded,
    is_number,
    joined_type,
    libm,
    nonzero,
    python_type,
    select,
    to_int,
)
from .state import Partial
from .table import find, function, methods
from .values import (
    as_index,
    as_number,
    class_of,
    definite,
    describe,
    is_none,
    static,
    truth,
    type_name,
)

for _operator in UFUNCS:
    function(_operator)(functools.partial(operate, _operator))


@function(pow)
def _pow(base: Any, exp: Any) -> Any:
    return operate(operator.pow, base, exp)


@function(bool)
def _bool(x: Any = False, /) -> Any:
    return boolean(truth(x))


def _parsed(kind: type, x: Any) -> Any:
    with errors_at_run_time():
        return kind(x)


@function(int)
def _int(x: Any = 0, /) -> Any:
    return _parsed(int, x) if is_plain(x) else to_int(as_number(definite(x)))


@function(operator.index)
def _index(x: Any, /) -> Int:
    return as_index(x)


def as_float(x: Any) -> Scalar:
    """Convert an argument as ``float`` and the ``math`` module do."""
    x = as_number(definite(x))
    if python_type(x) is complex:
        fail(TypeError, "must be real number, not complex")
    return cast(x, FLOAT64)


@function(float)
def _float(x: Any = 0.0, /) -> Any:
    return _parsed(float, x) if is_plain(x) else as_python(as_float(x))


@function(complex)
def _complex(real: Any = 0.0, imag: Any = None) -> Any:
    if imag is None:
        return as_python(cast(as_number(definite(real)), np.dtype(complex)))
    if "c" in (dtype_of(as_number(definite(x))).kind for x in (real, imag)):
        refuse("`complex` with two arguments takes only real numbers in compiled code")
    return Scalar(np.dtype(complex), (as_float(real).value, as_float(imag).value), python=True)


@function(complex.conjugate, float.conjugate, int.conjugate)
def _conjugate(x: Any) -> Any:
    return as_python(np.conjugate(cast(x, dtype_of(x))))


@function(float.is_integer)
def _is_integer(x: Any) -> Any:
    x = as_float(x)
    return as_python(x - np.floor(x) == 0)


@function(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    if is_plain(number) and is_plain(ndigits):
        with errors_at_run_time():
            return round(number, ndigits)
    if not is_number(number := definite(number)) or dtype_of(number).kind == "c":
        fail(TypeError, "type {} doesn't define __round__ method", type_name(number))
    if ndigits is None:
        return to_int(np.rint(number) if dtype_of(number).kind == "f" else number)
    if not python_type(number):
        return methods["round"].call([number, ndigits], {})
    digits = static(as_index(ndigits), "the number of digits")
    if python_type(number) is not float and digits >= 0:
        return to_int(number)
    if not 0 <= digits <= 22:
        refuse("`round` of a Python number takes from 0 to 22 digits in compiled code")
    # Python rounds the exact product. A fused multiply-add tells which side of a tie that is on.
    x, scale = as_float(number), cast(10.0**digits, FLOAT64)
    scaled = x * scale
    error = libm("fma", x, scale, -scaled)
    tie = (abs(scaled - np.rint(scaled)) == 0.5) & (error != 0)
    whole = select(tie, np.copysign(scaled + np.copysign(0.5, error), x), np.rint(scaled))
    return as_python(select(abs(scaled) < 2.0**53, whole / scale, x))


def _pick(better: Callable[..., Any], best: Any, candidate: Any) -> Any:
    """Keep the earlier of two values unless the later is better, as ``min`` and ``max`` do."""
    if python_type(best) is int and python_type(candidate) is int:
        return (integers.minimum if better is operator.lt else integers.maximum)(best, candidate)
    replace = truth(operate(better, candidate, best))
    if isinstance(replace, bool) or not (is_number(best) and is_number(candidate)):
        return branch(replace, lambda: candidate, lambda: best)
    dtype, python = joined_type([best, candidate])
    if python or dtype.kind not in "iu" or dtype.itemsize == 8:
        return select(replace, candidate, best)
    # A Python int that loses need not fit the other operand's type.
    winner = select(replace, cast(candidate, INT64), cast(best, INT64))
    if python_type(best) is int or python_type(candidate) is int:
        message = f"a Python int meets a {dtype} here, and does not fit in that type"
        refuse_unless(fits_in(to_int(winner), dtype), message, "Convert the other with int().")
    return cast(winner, dtype)


_ABSENT: Any = object()


def _calling(given: Any) -> Any:
    """Give what to call for a function argument, which may be a class such as ``float``."""
    entry = find(given) if isinstance(given, type) else None
    if entry is not None:
        return lambda *arguments: folded(entry.call(arguments, {}))
    if isinstance(given, type) or not callable(given):
        refuse(f"{describe(given)} is not supported as a function here", "Use a lambda.")
    return given


def _extreme(
    better: Callable[..., Any], /, *values: Any, key: Any = None, default: Any = _ABSENT
) -> Any:
    name = "min" if better is operator.lt else "max"
    if not values:
        fail(TypeError, "{} expected at least 1 argument, got 0", name)
    with variable(f"the result of `{name}`", None) as best:

        def visit(item: Any) -> None:
            entry = item if key is None else (_calling(key)(item), item)

            def compete() -> Any:
                held = definite(best.value)
                if key is None:
                    return _pick(better, held, entry)
                wins = truth(operate(better, entry[0], held[0]))
                return branch(wins, lambda: entry, lambda: held)

            best.value = branch(is_none(best.value), lambda: entry, compete)

        def empty() -> Any:
            check(default is not _ABSENT, ValueError, "{}() iterable argument is empty", name)
            return default

        def found() -> Any:
            return folded(definite(best.value) if key is None else definite(best.value)[1])

        visit_each(values if len(values) > 1 else values[0], visit)
        return branch(is_none(best.value), empty, found)


function(min)(functools.partial(_extreme, operator.lt))
function(max)(functools.partial(_extreme, operator.gt))


def accumulate(combine: Callable[..., Any], iterable: Any, start: Any, name: str) -> Any:
    """Fold an iterable in order with an operator."""
    with variable(f"the result of `{name}`", start) as total:

        def visit(item: Any) -> None:
            total.value = operate(combine, usable(total.value), item)

        if isinstance(iterable, Array) and iterable.ndim > 1:
            rows = items_of(iterable)
            refuse_unless(integers.less(0, rows.count), f"`{name}` of no rows is not an array")
            visit(rows.at(0))
            iterable = ItemIterator(Items(rows.count - 1, lambda k: rows.at(k + 1)))
        visit_each(iterable, visit)
        return usable(total.value)


@function(sum)
def _sum(iterable: Any, /, start: Any = 0) -> Any:
    return accumulate(operator.add, iterable, start, "sum")


def _search(wanted: bool, iterable: Any, /) -> Any:
    with variable("a search", False) as found:

        def visit(item: Any) -> None:
            found.value = boolean(truth(item) if wanted else negate(truth(item)))

        visit_each(iterable, visit, going_on=lambda: negate(nonzero(found.value)))
        return found.value if wanted else boolean(negate(nonzero(found.value)))


function(any)(functools.partial(_search, True))
function(all)(functools.partial(_search, False))


@function(len)
def _len(x: Any, /) -> Int:
    x = definite(x)
    if isinstance(x, Array) and x.ndim == 0:
        fail(TypeError, "len() of unsized object")
    if not hasattr(class_of(x), "__len__"):
        fail(TypeError, "object of type '{}' has no len()", type_name(x))
    return items_of(x).count


@function(isinstance)
def _isinstance(x: Any, classes: Any, /) -> Any:
    classes = static(classes, "a class")
    if isinstance(x, Partial):
        return branch(
            x.present, lambda: _isinstance(x.value, classes), lambda: _isinstance(None, classes)
        )
    with errors_at_run_time():
        return issubclass(class_of(x), classes)


@function(type)
def _type(x: Any, /) -> type:
    return class_of(definite(x))


@function(callable)
def _callable(x: Any, /) -> bool:
    return callable(definite(x))


@function(slice)
def _slice(*bounds: Any) -> Any:
    with errors_at_run_time():
        return slice(*bounds)


def _range(parallel: bool, /, *bounds: Any) -> Range:
    if not 1 <= len(bounds) <= 3:
        fail(TypeError, "range expected from 1 to 3 arguments, got {}", len(bounds))
    numbers = [as_index(bound) for bound in bounds]
    start, stop, step = (0, numbers[0], 1) if len(numbers) == 1 else (*numbers, 1)[:3]
    check(nonzero(step), ValueError, "range() arg 3 must not be zero")
    return Range(start, stop, step, parallel)


function(range)(functools.partial(_range, False))
function(prange, "numba.prange")(functools.partial(_range, True))


@function(enumerate)
def _enumerate(iterable: Any, start: Any = 0) -> ItemIterator:
    items, first = items_of(iterable), as_index(start)
    return ItemIterator(Items(items.count, lambda k: (first + k, items.at(k)), items.unrolled))


@function(zip)
def _zip(*iterables: Any, strict: Any = False) -> ItemIterator:
    parts = [items_of(iterable) for iterable in iterables]
    count = functools.reduce(integers.minimum, [part.count for part in parts] or [0])
    if static(strict, "`strict`"):
        for number, part in enumerate(parts[1:], 2):
            message = "zip() argument {} is not as long as argument 1"
            check(integers.equal(part.count, parts[0].count), ValueError, message, number)
    unrolled = min((part.unrolled for part in parts if part.unrolled is not None), default=None)
    return ItemIterator(Items(count, lambda k: tuple(part.at(k) for part in parts), unrolled))


@function(reversed)
def _reversed(sequence: Any, /) -> ItemIterator:
    if isinstance(sequence, ItemIterator | Generator):
        fail(TypeError, "an iterator is not reversible")
    return ItemIterator(items_of(sequence).reversed())


@function(map)
def _map(transform: Any, iterable: Any, /, *others: Any) -> ItemIterator:
    rows, apply = items_of(_zip(iterable, *others)), _calling(transform)
    return ItemIterator(Items(rows.count, lambda k: apply(*rows.at(k)), rows.unrolled))


@function(tuple)
def _tuple(iterable: Any = (), /) -> tuple[Any, ...]:
    return tuple(unpack(iterable))


@function(list)
def _list(iterable: Any = (), /) -> Any:
    return tracked(unpack(iterable))


@function(sorted)
def _sorted(iterable: Any, /, *, reverse: Any = False) -> Any:
    items, falling = static(unpack(iterable), "what `sorted` sorts"), static(reverse, "`reverse`")
    with errors_at_run_time():
        return tracked(sorted(items, reverse=falling))
