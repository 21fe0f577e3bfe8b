"""The built-in functions that make one value of many: ``min``, ``max``, ``sum`` and the like."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from . import integers
from .builder import negate
from .checks import check, fail, refuse, refuse_unless
from .control import branch, undone_if_too_dynamic, usable, variable
from .iteration import (
    visit_each,
)
from .operators import operate
from .scalars import (
    INT64,
    boolean,
    cast,
    fits_in,
    folded,
    is_number,
    joined_type,
    nonzero,
    python_type,
    select,
    to_int,
)
from .state import write
from .table import find, function
from .values import (
    definite,
    describe,
    is_none,
    truth,
)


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


def calling(given: Any) -> Any:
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
            entry = item if key is None else (calling(key)(item), item)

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
    label = f"the result of `{name}`"
    with undone_if_too_dynamic(), variable(label, start) as total:
        visit_each(iterable, lambda x: write(total, operate(combine, usable(total.value), x)))
        return usable(total.value)
    # The first item changes the type, as an array does that is added to 0.
    with variable(label, None) as total:

        def visit(item: Any) -> None:
            total.value = branch(
                is_none(usable(total.value)),
                lambda: operate(combine, start, item),
                lambda: operate(combine, definite(total.value), item),
            )

        visit_each(iterable, visit)
        refuse_unless(negate(is_none(usable(total.value))), f"`{name}` of no rows is not an array")
        return definite(total.value)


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
