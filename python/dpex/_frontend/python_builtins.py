"""Python's built-in functions."""

from __future__ import annotations

import functools
import math
import operator
import sys
from typing import Any

import numpy as np

from .._jit import prange
from . import constants, integers, residence
from .arrays import Array
from .builder import Bit, active, all_of, any_of, negate
from .checks import check, check_number, errors_at_run_time, fail, refuse, refuse_unless
from .control import branch, loop_while, variable
from .instances import Instance
from .integers import Int
from .iteration import (
    Generator,
    GoingOn,
    ItemIterator,
    Items,
    Range,
    Visit,
    items_of,
    lazy_items_of,
    unpack,
    visit_each,
)
from .lists import collect
from .operators import UFUNCS, is_plain, operate
from .python_folds import calling
from .scalars import (
    Scalar,
    as_python,
    boolean,
    cast,
    default_float,
    dtype_of,
    is_number,
    libm,
    nonzero,
    python_type,
    select,
    to_int,
)
from .state import Partial
from .table import function, methods
from .values import (
    as_index,
    as_number,
    as_unbounded_index,
    class_of,
    definite,
    refuse_conversion,
    static,
    truth,
    type_name,
)

_MAX_MODULUS = math.isqrt(2**63 - 1)  # so that a product of two residues fits

for _operator in UFUNCS:
    function(_operator)(functools.partial(operate, _operator))


@function(pow)
def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return operate(operator.pow, base, exp)
    if not all(python_type(x) in (int, bool) for x in (base, exp, mod)):
        fail(TypeError, "pow() 3rd argument not allowed unless all arguments are integers")
    if is_plain((base, exp, mod)):
        with errors_at_run_time():
            return pow(base, exp, mod)
    base, exp, mod = map(to_int, (base, exp, mod))
    check(nonzero(mod), ValueError, "pow() 3rd argument cannot be 0")
    small = integers.at_most(-_MAX_MODULUS, mod), integers.at_most(mod, _MAX_MODULUS)
    message = f"`pow` takes a modulus up to {_MAX_MODULUS}, and no negative exponent with one"
    refuse_unless(all_of(*small, integers.at_most(0, exp)), message)

    def step(state: Any) -> Any:
        result, square, rest = state
        odd = integers.equal(rest % 2, 1)
        return integers.select(odd, result * square % mod, result), square * square % mod, rest // 2

    return loop_while((1 % mod, base % mod, exp), lambda state: integers.less(0, state[2]), step)[0]


@function(int.bit_length)
def _bit_length(x: Any) -> Any:
    def step(state: Any) -> Any:
        return state[0] + 1, state[1] // 2 + state[1] % 2

    # The negative magnitude always fits.
    start = 0, integers.minimum(to_int(x), -to_int(x))
    return loop_while(start, lambda state: integers.less(state[1], 0), step)[0]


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
    return as_unbounded_index(x)


def as_float(x: Any) -> Scalar:
    """Convert an argument as ``float`` and the ``math`` module do."""
    x = as_number(definite(x))
    if python_type(x) is complex:
        fail(TypeError, "must be real number, not complex")
    return cast(x, default_float())


@function(float)
def _float(x: Any = 0.0, /) -> Any:
    return _parsed(float, x) if is_plain(x) else as_python(as_float(x))


@function(complex)
def _complex(real: Any = 0.0, imag: Any = None) -> Any:
    dtype = dtype_of(1j)
    if imag is None:
        return as_python(cast(as_number(definite(real)), dtype))
    if "c" in (dtype_of(as_number(definite(x))).kind for x in (real, imag)):
        refuse("`complex` with two arguments takes only real numbers in compiled code")
    return Scalar(dtype, (as_float(real).value, as_float(imag).value), python=True)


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
        return constants.computed(round, number, ndigits)
    if not is_number(number := definite(number)) and not isinstance(number, Array):
        refuse_conversion(number, "__round__")
    if not is_number(number) or dtype_of(number).kind == "c":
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
    x, scale = as_float(number), cast(10.0**digits, default_float())
    scaled = x * scale
    error = libm("fma", x, scale, -scaled)
    tie = (abs(scaled - np.rint(scaled)) == 0.5) & (error != 0)
    whole = select(tie, np.copysign(scaled + np.copysign(0.5, error), x), np.rint(scaled))
    return as_python(select(abs(scaled) < 2 / np.finfo(x.dtype).eps, whole / scale, x))


@function(len)
def _len(x: Any, /) -> Int:
    x = definite(x)
    if isinstance(x, Array) and x.ndim == 0:
        fail(TypeError, "len() of unsized object")
    if not hasattr(class_of(x), "__len__"):
        fail(TypeError, "object of type '{}' has no len()", type_name(x))
    return as_index(x.special("__len__")) if isinstance(x, Instance) else items_of(x).count


def _class_of(x: Any) -> type:
    return sys.modules["dpnp"].ndarray if residence.is_dpnp_array(x) else class_of(x)


@function(isinstance)
def _isinstance(x: Any, classes: Any, /) -> Any:
    classes = static(classes, "a class")
    if isinstance(x, Partial):
        return branch(
            x.present, lambda: _isinstance(x.value, classes), lambda: _isinstance(None, classes)
        )
    with errors_at_run_time():
        return active().note_class_answer(issubclass(_class_of(x), classes))


@function(type)
def _type(x: Any, /) -> type:
    return active().note_class_answer(_class_of(definite(x)))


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
    numbers = [as_unbounded_index(bound) for bound in bounds]
    start, stop, step = (0, numbers[0], 1) if len(numbers) == 1 else (*numbers, 1)[:3]
    check_number(nonzero(step), ValueError, "range() arg 3 must not be zero")
    return Range(start, stop, step, parallel)


function(range)(functools.partial(_range, False))
function(prange, "numba.prange")(functools.partial(_range, True))


@function(enumerate)
def _enumerate(iterable: Any, start: Any = 0) -> ItemIterator | Generator:
    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        with variable("a counter", as_index(start)) as counter:

            def step(item: Any) -> None:
                counter.value += 1
                visit((counter.value - 1, item))

            visit_each(iterable, step, unroll, going_on)

    if isinstance(iterable, Generator):
        return Generator(run)
    items, first = items_of(iterable), as_index(start)
    return ItemIterator(Items(items.count, lambda k: (first + k, items.at(k)), items.unrolled))


def _side_by_side(parts: list[Items], *, strict: bool) -> Items:
    count = functools.reduce(integers.minimum, [part.count for part in parts] or [0])
    if strict:
        for number, part in enumerate(parts[1:], 2):
            message = "zip() argument {} is not as long as argument 1"
            check(integers.equal(part.count, parts[0].count), ValueError, message, number)
    unrolled = min((part.unrolled for part in parts if part.unrolled is not None), default=None)
    return Items(count, lambda k: tuple(part.at(k) for part in parts), unrolled)


def _beside_generator(generator: Generator, place: int, rest: Items, *, strict: bool) -> Generator:
    """Run a generator, and put each of its items at ``place`` among the next of the rest."""
    uneven = "zip() arguments are not equally long"

    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        with variable("a counter", 0) as counter:

            def emit_row(item: Any, position: Int) -> None:
                row = rest.at(position)
                visit((*row[:place], item, *row[place:]))

            def step(item: Any) -> None:
                position = counter.value
                counter.value += 1
                if strict:
                    check(integers.less(position, rest.count), ValueError, uneven)
                if rest.unrolled is None:
                    emit_row(item, position)
                for k in range(rest.unrolled or 0):
                    branch(integers.equal(position, k), functools.partial(emit_row, item, k))

            def wanted() -> Bit:
                return all_of(going_on(), strict or integers.less(counter.value, rest.count))

            visit_each(generator, step, unroll, wanted)
            if strict:
                even = integers.equal(counter.value, rest.count)
                check(any_of(even, negate(going_on())), ValueError, uneven)

    return Generator(run)


@function(zip)
def _zip(*iterables: Any, strict: Any = False) -> ItemIterator | Generator:
    parts, exact = list(map(lazy_items_of, iterables)), bool(static(strict, "`strict`"))
    rest = [part for part in parts if isinstance(part, Items)]
    running = [(k, part) for k, part in enumerate(parts) if isinstance(part, Generator)]
    if not running:
        return ItemIterator(_side_by_side(rest, strict=exact))
    if len(running) > 1:
        message = "only one generator that filters or nests can run beside others"
        refuse(message, "Make lists of the rest.")
    [(place, generator)] = running
    others = _side_by_side(rest, strict=exact) if rest else Items(2**63 - 1, lambda _: ())
    return _beside_generator(generator, place, others, strict=exact and bool(rest))


@function(reversed)
def _reversed(sequence: Any, /) -> ItemIterator:
    if isinstance(sequence, ItemIterator | Generator):
        fail(TypeError, "an iterator is not reversible")
    return ItemIterator(items_of(sequence).reversed())


@function(map)
def _map(transform: Any, iterable: Any, /, *others: Any) -> ItemIterator | Generator:
    def run(visit: Visit, unroll: float, going_on: GoingOn) -> None:
        visit_each(zipped, lambda row: visit(apply(*row)), unroll, going_on)

    zipped, apply = _zip(iterable, *others), calling(transform)
    if isinstance(zipped, Generator):
        return Generator(run)
    rows = items_of(zipped)
    return ItemIterator(Items(rows.count, lambda k: apply(*rows.at(k)), rows.unrolled))


@function(tuple)
def _tuple(iterable: Any = (), /) -> tuple[Any, ...]:
    return tuple(unpack(iterable))


@function(list)
def _list(iterable: Any = (), /) -> Any:
    return collect(iterable)
