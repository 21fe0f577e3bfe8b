"""Calls a ufunc: NumPy chooses the dtypes, and a registered loop computes one element."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import integers, numba_rules, selections, table
from .arrays import Array, Point, order_like
from .broadcasting import broadcast_shapes, require_broadcast
from .checks import errors_at_run_time, fail, refuse
from .control import branch
from .maps import assign, element_at, generate, overwrite, shape_of
from .scalars import (
    BOOL,
    FLOAT16,
    FLOAT32,
    DType,
    Scalar,
    cast,
    coerce,
    dtype_of,
    fits_in,
    folded,
    narrowed,
    nonzero,
    part_type,
    python_type,
)
from .values import as_dtype, as_operand

type Loop = Callable[..., Any]

_loops: dict[tuple[np.ufunc, str], Loop] = {}

_COMPARISONS = {np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal}


def loop[F: Loop](ufunc: np.ufunc, kinds: str) -> Callable[[F], F]:
    """Register a ufunc's arithmetic for dtypes of these kinds (of "biufc"), and enter the ufunc.

    The function takes `Scalar` operands that already have the dtypes of NumPy's loop. What it
    returns, a number or a tuple of them, is cast to that loop's outputs.
    """

    def register(function: F) -> F:
        if table.find(ufunc) is None:
            table.function(ufunc)(functools.partial(_called_by_user, ufunc))
        _loops.update({(ufunc, kind): function for kind in kinds})
        return function

    return register


def _called_by_user(
    ufunc: np.ufunc,
    /,
    *arguments: Any,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Any:
    if not ufunc.nin <= len(arguments) <= ufunc.nin + ufunc.nout:
        message = "{}() takes from {} to {} positional arguments but {} were given"
        fail(TypeError, message, ufunc.__name__, ufunc.nin, ufunc.nargs, len(arguments))
    operands, outputs = arguments[: ufunc.nin], arguments[ufunc.nin :]
    if outputs and out is not None:
        fail(TypeError, "cannot specify 'out' as both a positional and keyword argument")
    return call_ufunc(
        ufunc,
        *numba_rules.ufunc_operands(list(map(as_operand, operands))),
        out=outputs + (None,) * (ufunc.nout - len(outputs)) if outputs else out,
        where=as_operand(where),
        dtype=None if dtype is None else as_dtype(dtype),
        casting=casting,
    )


@functools.lru_cache(maxsize=4096, typed=True)
def _resolve(ufunc: np.ufunc, dtype: DType | None, casting: Any, *given: Any) -> tuple[DType, ...]:
    if dtype is None:
        return ufunc.resolve_dtypes(given, casting=casting)
    signature = (None,) * ufunc.nin + (dtype,) * ufunc.nout
    return ufunc.resolve_dtypes(given, signature=signature, casting=casting)


def promotion_type(x: Any) -> Any:
    kind = python_type(x)
    return dtype_of(x) if kind in (None, bool) else kind


def _exactly_comparable(x: Any, other: Any) -> Any:
    """Give a Python int a type of its own, where the other operand's could not hold it."""
    if python_type(x) is not int or dtype_of(other).kind not in "iu":
        return x
    if python_type(other) is None and fits_in(x, other.dtype) is True:
        return x
    if isinstance(x, int) and not integers.fits(x):
        return np.uint64(x) if 0 < x < 2**64 else math.inf if x > 0 else -math.inf
    return cast(x, dtype_of(x))


def _outputs(ufunc: np.ufunc, out: Any) -> tuple[Array | None, ...]:
    outputs = (None,) * ufunc.nout if out is None else out if isinstance(out, tuple) else (out,)
    if len(outputs) != ufunc.nout:
        fail(ValueError, "The 'out' tuple must have exactly one entry per ufunc output")
    for output in outputs:
        if isinstance(output, Array):
            output.require_writable("output array")
        elif output is not None:
            fail(TypeError, "return arrays must be of ArrayType")
    return outputs


def call_ufunc(
    ufunc: np.ufunc,
    *operands: Any,
    out: Any = None,
    where: Any = True,
    dtype: DType | None = None,
    casting: str = "same_kind",
) -> Any:
    """Call a ufunc on arrays and numbers. In the library, ``np.add(x, y)`` or ``x + y`` does."""
    outputs = _outputs(ufunc, out)
    if ufunc in _COMPARISONS:
        left, right = operands
        operands = _exactly_comparable(left, right), _exactly_comparable(right, left)
    given = *map(promotion_type, operands), *(None if o is None else o.dtype for o in outputs)
    with errors_at_run_time():
        chosen = _resolve(ufunc, dtype, casting, *given)
    dtypes = tuple(narrowed(each, dtype, *given) for each in chosen)
    inputs = [
        x if isinstance(x, Array) else coerce(x, wanted)
        for x, wanted in zip(operands, dtypes, strict=False)
    ]
    element = functools.partial(_element, ufunc, dtypes)
    if any(output is not None for output in outputs):
        results = _compute_into(outputs, element, inputs, where)
        return results if ufunc.nout > 1 else results[0]
    if where is not True:
        refuse("`where` without `out` leaves elements uninitialised", "Pass `out` as well.")
    return selections.elementwise((ufunc, dtypes), element, *inputs)


def _element(ufunc: np.ufunc, dtypes: Sequence[DType], *numbers: Scalar) -> Any:
    operands = [cast(x, dtype) for x, dtype in zip(numbers, dtypes, strict=False)]
    part_type(dtypes[-1])
    if all(x.constant is not None for x in operands):
        with errors_at_run_time():
            result = ufunc(*(x.constant for x in operands))
    elif dtypes[0] == FLOAT16 and ufunc in (np.nextafter, np.spacing):
        refuse(f"`numpy.{ufunc.__name__}` is not supported for float16", "Convert to float32.")
    elif (function := _loops.get((ufunc, dtypes[0].kind))) is not None:
        result = function(*(cast(x, FLOAT32) if x.dtype == FLOAT16 else x for x in operands))
    else:
        refuse(f"`numpy.{ufunc.__name__}` is not supported for {dtypes[0]}")
    if ufunc.nout == 1:
        return cast(result, dtypes[-1])
    return tuple(cast(x, dtype) for x, dtype in zip(result, dtypes[ufunc.nin :], strict=True))


def _compute_into(
    outputs: Sequence[Array | None], element: Loop, inputs: Sequence[Any], where: Any
) -> tuple[Array, ...]:
    targets = [output for output in outputs if output is not None]
    if dtype_of(where) != BOOL:
        message = "Cannot cast array data from dtype('{}') to dtype('bool') by the rule 'safe'"
        fail(TypeError, message, dtype_of(where).name)
    shape = targets[0].shape
    shapes = [shape_of(x) for x in (*inputs, *targets)]
    if any(len(other) > len(shape) for other in (*shapes, shape_of(where))):
        message = (
            "non-broadcastable output operand with shape {} doesn't match the broadcast shape {}"
        )
        fail(ValueError, message, shape, broadcast_shapes(*shapes, shape_of(where)))
    message = "operands could not be broadcast together with shapes " + "{} " * len(shapes)
    for other in (*shapes, shape_of(where)):
        require_broadcast(other, shape, message, *shapes)

    def compute(point: Point) -> Any:
        return element(*(element_at(x, shape, point) for x in inputs))

    if len(outputs) > 1:
        if where is not True:
            refuse("`where` is not supported for a ufunc with two outputs")
        staged = generate(shape, compute, order_like(len(shape), *targets))
        for output, result in zip(outputs, staged, strict=True):
            if output is not None:
                assign(output, result)
        return tuple(r if o is None else o for o, r in zip(outputs, staged, strict=True))

    [target] = targets

    def masked(point: Point) -> Any:
        wanted = nonzero(element_at(where, shape, point))
        return branch(
            wanted, lambda: cast(compute(point), target.dtype), lambda: target.load(point)
        )

    overwrite(target, compute if folded(where) is True else masked)
    return (target,)
