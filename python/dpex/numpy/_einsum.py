"""Einstein summation."""

import string
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps
from .._frontend.arrays import Array
from .._frontend.broadcasting import broadcast_shapes
from .._frontend.checks import check, errors_at_run_time, fail
from .._frontend.integers import Int
from .._frontend.scalars import promote
from .._frontend.table import function
from .._frontend.values import as_dtype, static
from ._arguments import deliver
from ._contraction import Factor, Labels, contract
from ._products import array_of

# In the order of the numbers that stand for them.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _spelled(sublist: Any) -> str:
    items = static(sublist, "a list of subscripts")
    if not all(item is ... or item in range(len(_LETTERS)) for item in items):
        fail(ValueError, "subscript is not within the valid range [0, 52)")
    return "".join("..." if item is ... else _LETTERS[item] for item in items)


def _parse(arguments: Sequence[Any]) -> tuple[Sequence[Any], list[str], str | None]:
    """Give the operands, their subscripts, and the output's if there are any."""
    if len(arguments) < 2:
        fail(ValueError, "must specify the einstein sum subscripts string and at least one operand")
    if not isinstance(arguments[0], str):
        output = _spelled(arguments[-1]) if len(arguments) % 2 else None
        return arguments[:-1:2], list(map(_spelled, arguments[1::2])), output
    inputs, arrow, output = arguments[0].replace(" ", "").partition("->")
    return arguments[1:], inputs.split(","), output if arrow else None


def _labels(subscripts: str, broadcast_rank: int) -> list[Hashable]:
    """Axes under an ellipsis are labelled by negative numbers, so that they line up at the end."""
    before, dots, after = subscripts.partition("...")
    for letter in before + after:
        if letter not in _LETTERS:
            message = "invalid subscript '{}' in einstein sum subscripts string, subscripts must "
            fail(ValueError, message + "be letters", letter)
    return [*before, *range(-broadcast_rank if dots else 0, 0), *after]


def _factor(array: Array, subscripts: str, position: int) -> Factor:
    labels = _labels(subscripts, array.ndim - len(subscripts.replace("...", "")))
    if len(labels) > array.ndim:
        message = "einstein sum subscripts string contains too many subscripts for operand {}"
        fail(ValueError, message, position)
    if len(labels) < array.ndim:
        fail(ValueError, "operand has more dimensions than subscripts given in einstein sum")
    for label, size in zip(labels, array.shape, strict=True):
        first = array.shape[labels.index(label)]
        message = "dimensions in operand {} for collapsing index '{}' don't match ({} != {})"
        check(integers.equal(first, size), ValueError, message, position, str(label), first, size)
    return Factor(array, labels)


def _output_labels(subscripts: str | None, factors: Sequence[Factor]) -> Labels:
    used = [label for factor in factors for label in factor.labels]
    broadcast_rank = len({label for label in used if isinstance(label, int)})
    if subscripts is None:
        subscripts = "..." + "".join(letter for letter in _LETTERS if used.count(letter) == 1)
    if broadcast_rank and "..." not in subscripts:
        fail(ValueError, "output has more dimensions than subscripts given in einstein sum")
    labels = _labels(subscripts, broadcast_rank)
    for label in labels:
        message = "einstein sum subscripts string includes output subscript '{}' "
        check(label in used, ValueError, message + "which never appeared in an input", str(label))
        check(labels.count(label) == 1, ValueError, message + "multiple times", str(label))
    return labels


@function(np.einsum)
def _einsum(
    *arguments: Any,
    out: Any = None,
    dtype: Any = None,
    casting: Any = "safe",
    optimize: Any = False,  # the order of the products is always chosen here
) -> Any:
    operands, inputs, subscripts = _parse(arguments)
    if len(operands) != len(inputs):
        message = "{} operands provided to einstein sum function than specified in the subscripts "
        fail(ValueError, message + "string", "more" if len(operands) > len(inputs) else "fewer")
    factors = list(map(_factor, map(array_of, operands), inputs, range(len(inputs))))
    output = _output_labels(subscripts, factors)
    sizes: dict[Hashable, Int] = {}
    for factor in factors:
        for label, size in zip(factor.labels, factor.array.shape, strict=True):
            [sizes[label]] = broadcast_shapes((sizes.get(label, 1),), (size,))
    if len(factors) == 1 and out is None and len(output) == len(sizes):
        view = factors[0].arranged(output, sizes)
        return view if output else maps.element_at(view, (), ())
    dtypes = [factor.array.dtype for factor in factors]
    dtype = as_dtype(dtype, promote(*dtypes, *([out.dtype] if isinstance(out, Array) else [])))
    casting = static(casting, "`casting`")
    with errors_at_run_time():
        np.can_cast(dtype, dtype, casting)
    for position, own in enumerate(dtypes):
        message = (
            "Iterator operand {} dtype could not be cast from {} to {} according to the rule '{}'"
        )
        fields = position, repr(own), repr(dtype), casting
        check(np.can_cast(own, dtype, casting), TypeError, message, *fields)
    return deliver(contract(factors, output, sizes, dtype), out, casting)
