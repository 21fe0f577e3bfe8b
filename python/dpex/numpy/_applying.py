"""Applying a function of your own to elements, lines or pieces of an array."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Point, allocate
from .._frontend.attributes import Method
from .._frontend.broadcasting import broadcast_shapes
from .._frontend.builder import active, inside
from .._frontend.checks import check, refuse
from .._frontend.control import branch
from .._frontend.ir import buffers_viewed, origins, walk
from .._frontend.iteration import unpack
from .._frontend.joins import same
from .._frontend.operators import get_item, set_item
from .._frontend.scalars import BOOL, as_python, cast, dtype_of, is_number
from .._frontend.table import Entry, function, functions
from .._frontend.values import (
    as_array,
    as_axis,
    as_dtype,
    as_element,
    as_number,
    as_operand,
    definite,
    describe,
    static,
)
from ._axes import moveaxis, with_rank


def _as_function(given: Any, name: str) -> Callable[..., Any]:
    if not callable(given) or isinstance(given, type):
        refuse(f"`numpy.{name}` needs a function", "Use a lambda.")
    function: Callable[..., Any] = given
    return function


def _given_to(name: str) -> str:
    return f"the function given to `numpy.{name}`"


def without_effects(subject: str, call: Callable[[], Any]) -> Any:
    """Trace a call that will run in any order, and so may change only what it makes."""
    block, store = active().block, active().store
    start, before = len(block.ops), store.snapshot()
    result = definite(call())
    ops, after = list(walk(block.ops[start:])), store.snapshot()
    stored = (buffer for op in ops if op.name == "array.store" for buffer in buffers_viewed(op))
    made = {value for op in ops if op.name == "array.alloc" for value in op.results}
    if not all(origins(buffer) <= made for buffer in stored) or not all(
        same(content, after[key][1]) for key, (_, content) in before.items() if key in after
    ):
        message = f"{subject} changes something outside itself"
        refuse(message, "Its calls run in any order. Use a loop.")
    return result


def as_numbers(result: Any) -> tuple[Any, ...]:
    numbers = result if isinstance(result, tuple) else (result,)
    for x in numbers:
        if not (is_number(x) or (isinstance(x, Array) and x.ndim == 0)):
            refuse(f"a vectorized function that returns {describe(x)} is not supported")
    return tuple(map(as_number, numbers))


def _call_vectorized(options: tuple[Any, ...], /, *arguments: Any, **keywords: Any) -> Any:
    scalar_function, dtypes, excluded = options
    whole: dict[Any, Any] = {**dict(enumerate(arguments)), **keywords}
    operands = {key: as_operand(x) for key, x in whole.items() if key not in excluded}
    if not operands:
        return scalar_function(*arguments, **keywords)
    shape = broadcast_shapes(*map(maps.shape_of, operands.values()))

    def call_at(point: Point, convert: Callable[[Any], Any]) -> tuple[Any, ...]:
        elements = {key: convert(maps.element_at(x, shape, point)) for key, x in operands.items()}
        given = list((whole | elements).values())
        named = dict(zip(keywords, given[len(arguments) :], strict=True))
        call = functools.partial(scalar_function, *given[: len(arguments)], **named)
        return as_numbers(without_effects(_given_to("vectorize"), call))

    if dtypes is None:
        message = "cannot call `vectorize` on size 0 inputs unless `otypes` is set"
        check(integers.less(0, integers.product(shape)), ValueError, message)
        # NumPy finds the dtypes with its own scalars, and the values with Python's.
        trial, point = maps.open_map(shape)
        with inside(trial):
            dtypes = [dtype_of(x) for x in call_at(point, lambda x: cast(x, dtype_of(x)))]

    def element(point: Point) -> tuple[Any, ...]:
        numbers = call_at(point, as_python)
        check(len(numbers) == len(dtypes), ValueError, "`otypes` needs one dtype for each result")
        return tuple(map(as_element, numbers, dtypes))

    results = maps.generate(shape, element)
    return results if len(results) > 1 else results[0]


@function(np.vectorize)
def _vectorize(
    pyfunc: Any, otypes: Any = None, doc: Any = None, excluded: Any = None, cache: Any = False
) -> Method:
    dtypes = None if otypes is None else tuple(map(as_dtype, static(otypes, "`otypes`")))
    options = _as_function(pyfunc, "vectorize"), dtypes, tuple(static(excluded, "`excluded`") or ())
    return Method(Entry("numpy.vectorize", _call_vectorized), options)


def _at(a: Array, point: Point) -> Array:
    return functools.reduce(lambda rest, index: views.take(rest, 0, index), point, a)


@function(np.apply_along_axis)
def _apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any, **kwargs: Any) -> Array:
    apply, a = _as_function(func1d, "apply_along_axis"), as_array(arr)
    axis = as_axis(axis, a.ndim)
    lines = moveaxis(a, axis, -1)
    stack = lines.shape[:-1]
    message = "Cannot apply_along_axis when any iteration dimensions are 0"
    check(integers.less(0, integers.product(stack)), ValueError, message)

    def result_at(point: Point) -> Any:
        call = functools.partial(apply, _at(lines, point), *args, **kwargs)
        return as_operand(without_effects(_given_to("apply_along_axis"), call))

    first = result_at((0,) * len(stack))
    results = allocate((*stack, *maps.shape_of(first)), dtype_of(first))
    maps.for_each(stack, lambda point: maps.assign(_at(results, point), result_at(point)))
    added = range(results.ndim - len(stack))
    return moveaxis(results, [len(stack) + k for k in added], [axis + k for k in added])


@function(np.piecewise)
def _piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Array:
    x, pieces = as_array(x), unpack(funclist)
    listed = isinstance(condlist, tuple | list) and not (x.ndim and all(map(is_number, condlist)))
    if not listed and (condlist := as_array(condlist)).ndim > x.ndim:
        condlist, listed = unpack(condlist), True
    masks = [maps.copy(as_array(mask), BOOL) for mask in (condlist if listed else [condlist])]
    if len(pieces) == len(masks) + 1:
        masks.append(as_array(~functools.reduce(operator.or_, masks)))
    message = "with {} condition(s), either {} or {} functions are expected"
    check(len(pieces) == len(masks), ValueError, message, len(masks), len(masks), len(masks) + 1)
    result: Array = functions[np.zeros_like].call([x], {})

    def fill(mask: Array, piece: Any) -> None:
        source, target = (with_rank(a, 1) for a in (x, result))
        if not callable(piece):
            set_item(target, mask, piece)
            return
        values = get_item(source, mask)
        apply = _as_function(piece, "piecewise")
        some = integers.less(0, values.size)
        branch(some, lambda: set_item(target, mask, apply(values, *args, **kw)))

    for mask, piece in zip(masks, pieces, strict=True):
        fill(with_rank(mask, 1), piece)
    return result
