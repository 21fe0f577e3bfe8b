"""The parallel primitives. Each emits a plain ``array.map``, and leaves fusion to the compiler.

A function passed to one of these is called once, while tracing, with run-time values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import integers
from .arrays import Array, Order, Point, Shape, allocate, c_order, order_like
from .broadcasting import broadcast_point, broadcast_shapes, require_broadcast
from .builder import IN_MAP, active, emit, inside, new_block, terminate
from .integers import Int, values_of
from .ir import INDEX, Block, Part, Value, types_of
from .scalars import FLOAT16, FLOAT32, DType, Number, Scalar, cast, dtype_of

type Accumulator = tuple[Scalar, ...]
type Combine = Callable[[Accumulator, Accumulator], Sequence[Number]]


def open_map(shape: Shape, order: Order | None = None) -> tuple[Block, Point]:
    """Make the body of a map whose indices run in ``order``, and the point that it visits."""
    order = c_order(len(shape)) if order is None else order
    body = new_block()
    body.facts[IN_MAP] = True
    indices = [integers.wrap(body.add_argument(INDEX), 0) for _ in order]
    return body, tuple(indices[order.index(axis)] for axis in range(len(shape)))


def close_map(
    sizes: Sequence[Int],
    body: Block,
    yielded: Sequence[Number] = (),
    identities: Accumulator = (),
    combine: Combine | None = None,
    attribute: str = "",
) -> Accumulator:
    """Emit the map of a finished body, and give what it reduces."""

    def parts_of(numbers: Sequence[Number]) -> list[Value]:
        pairs = zip(numbers, identities, strict=True)
        return [part for x, like in pairs for part in cast(x, like.dtype).parts]

    def scalars_of(parts: Iterator[Value]) -> Accumulator:
        return tuple(Scalar(x.dtype, tuple(next(parts) for _ in x.parts)) for x in identities)

    with inside(body):
        terminate("array.yield", parts_of(yielded))
    initial = parts_of(identities)
    text: list[Part] = ["(", values_of(sizes), ") "]
    if identities:
        text += ["identities(", tuple(initial), f" : {types_of(initial)}) "]
    text += [f"attributes {{{attribute}}} " if attribute else "", body]
    if identities and combine is not None:
        with inside(new_block()) as combiner:
            arguments = iter([combiner.add_argument(part.type) for part in initial * 2])
            combined = combine(scalars_of(arguments), scalars_of(arguments))
            terminate("array.yield", parts_of(combined))
        text += [" combine ", combiner]
    return scalars_of(iter(emit("array.map", *text, types=[part.type for part in initial])))


def for_each(shape: Shape, visit: Callable[[Point], None], order: Order | None = None) -> None:
    """Run ``visit`` at each point, in any order. No point may touch what another stores."""
    body, point = open_map(shape, order)
    with inside(body):
        visit(point)
    close_map([shape[axis] for axis in order or c_order(len(shape))], body)


def generate(shape: Shape, element: Callable[[Point], Any], order: Order | None = None) -> Any:
    """Make a new array whose element at each point is ``element(point)``, with that dtype.

    If ``element`` gives a tuple, this gives a tuple of arrays.
    """
    outer = active().block
    results: list[Any] = []

    def store(point: Point, number: Number) -> Array:
        with inside(outer):
            array = allocate(shape, dtype_of(number), order)
        array.store(point, cast(number, array.dtype))
        return array

    def visit(point: Point) -> None:
        made = element(point)
        several = isinstance(made, tuple)
        results.append(tuple(store(point, x) for x in made) if several else store(point, made))

    for_each(shape, visit, order)
    return results[0]


def shape_of(x: Array | Number) -> Shape:
    return x.shape if isinstance(x, Array) else ()


def element_at(x: Array | Number, shape: Shape, point: Point) -> Number:
    """Read an operand that is known to broadcast to ``shape``."""
    return x.load(broadcast_point(x, shape, point)) if isinstance(x, Array) else x


def elementwise(function: Callable[..., Any], *operands: Array | Number) -> Any:
    """Broadcast arrays and numbers, and apply a function of numbers to them.

    As with a ufunc, the result is a scalar if no operand has an axis.
    """
    shape = broadcast_shapes(*map(shape_of, operands))

    def element(point: Point) -> Any:
        return function(*(element_at(x, shape, point) for x in operands))

    return generate(shape, element, order_like(len(shape), *operands)) if shape else element(())


def copy(array: Array, dtype: DType | None = None, order: Order | None = None) -> Array:
    """Copy and cast an array. The layout is kept unless an order is given."""
    target = array.dtype if dtype is None else dtype
    order = order_like(array.ndim, array) if order is None else order
    result: Array = generate(array.shape, lambda point: cast(array.load(point), target), order)
    return result


def overwrite(target: Array, element: Callable[[Point], Number]) -> None:
    """Set each element of an array, as if all were computed before any is stored."""
    order = order_like(target.ndim, target)
    staged = generate(target.shape, lambda point: cast(element(point), target.dtype), order)
    for_each(target.shape, lambda point: target.store(point, staged.load(point)), order)


def assign(target: Array, source: Array | Number) -> None:
    """Do ``target[...] = source``, with an unchecked cast. The two may overlap."""
    target.require_writable()
    if isinstance(source, Array):
        message = "could not broadcast input array from shape {} into shape {}"
        require_broadcast(source.shape, target.shape, message, source.shape, target.shape)
        overwrite(target, lambda point: element_at(source, target.shape, point))
    else:
        element = cast(source, target.dtype)
        order = order_like(target.ndim, target)
        for_each(target.shape, lambda point: target.store(point, element), order)


def fold(
    shape: Shape,
    element: Callable[[Point], Sequence[Number]],
    identities: Accumulator,
    combine: Combine,
    order: Order | None = None,
) -> Accumulator:
    """Reduce the tuples ``element(point)`` to one, with the dtypes of ``identities``.

    ``combine`` is associative and commutative, and has no checks or loads.
    """
    body, point = open_map(shape, order)
    with inside(body):
        yielded = element(point)
    sizes = [shape[axis] for axis in order or c_order(len(shape))]
    # A float16 total would soon stop growing, so it is rounded once, at the end.
    wide = tuple(cast(x, FLOAT32) if x.dtype == FLOAT16 else x for x in identities)
    totals = close_map(sizes, body, yielded, wide, combine)
    return tuple(cast(total, x.dtype) for total, x in zip(totals, identities, strict=True))


def sum_over(shape: Shape, term: Callable[[Point], Number], dtype: DType) -> Scalar:
    """`fold` by addition, in this dtype."""
    zero = cast(0, dtype)
    return fold(shape, lambda point: [term(point)], (zero,), lambda x, y: [x[0] + y[0]])[0]


def reduce(
    array: Array,
    axes: Sequence[int],
    element: Callable[[Scalar, Point], Sequence[Number]],
    identities: Accumulator,
    combine: Combine,
    finish: Callable[..., Number] = lambda total: total,
    *,
    keepdims: bool = False,
) -> Any:
    """`fold` some axes of an array. The result is a scalar if no axis is left.

    ``element`` takes an element and its point in the whole array. ``finish`` takes the parts of
    the accumulator, and gives an element of the result.
    """
    order = order_like(array.ndim, array)
    inner = [axis for axis in order if axis in axes]
    outer = [axis for axis in range(array.ndim) if keepdims or axis not in axes]

    def result_at(kept: Point) -> Number:
        def visit(folded: Point) -> Sequence[Number]:
            where = dict(zip(outer, kept, strict=True)) | dict(zip(inner, folded, strict=True))
            point = tuple(where[axis] for axis in range(array.ndim))
            return element(array.load(point), point)

        return finish(*fold(tuple(array.shape[a] for a in inner), visit, identities, combine))

    if not outer:
        return result_at(())
    shape = tuple(1 if axis in axes else array.shape[axis] for axis in outer)
    return generate(shape, result_at, tuple(outer.index(a) for a in order if a in outer))
