"""The engine that emits code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from ..._frontend import checks, control, integers, maps, scalars, values
from ..._frontend.arrays import Array, Point
from ..._frontend.broadcasting import broadcast_shapes, require_broadcast
from ..._frontend.builder import active, all_of, any_of
from ..._frontend.scalars import Scalar, cast, nonzero, python_type
from .._engine import INT64, UINT32, UINT64, DType, Engine, Shape, State


class Tracing(Engine):
    def cast(self, x: Any, dtype: DType) -> Any:
        return cast(x, dtype)

    def reinterpret(self, x: Any, dtype: DType) -> Any:
        return scalars.reinterpret(cast(x, x.dtype), dtype)

    def split(self, x: Any) -> tuple[Any, Any]:
        # A CPU's vectors multiply words that stay in wide lanes, and a GPU has only narrow ones.
        if active().target.gpu:
            return cast(x, UINT32), cast(x >> 32, UINT32)
        return super().split(x)

    def select(self, condition: Any, chosen: Any, other: Any) -> Any:
        return scalars.select(condition, chosen, other)

    def branch(self, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        return control.branch(nonzero(condition), then, otherwise)

    def iterate(self, state: State, test: Callable[..., Any], step: Callable[..., State]) -> State:
        return tuple(control.loop_while(state, lambda x: nonzero(test(*x)), lambda x: step(*x)))

    def fail(self, exception: type[Exception], message: str) -> NoReturn:
        checks.fail(exception, "{}", message)

    def require(
        self, holds: Callable[..., Any], exception: type[Exception], message: str, *operands: Any
    ) -> None:
        shape = broadcast_shapes(*map(maps.shape_of, operands))

        def visit(point: Point) -> None:
            elements = [maps.element_at(x, shape, point) for x in operands]
            checks.check(nonzero(holds(*elements)), exception, "{}", message)

        with np.errstate(all="ignore"):
            if shape:
                maps.for_each(shape, visit)
            else:
                visit(())

    def constant(self, x: Any, what: str) -> Any:
        return values.static(x, what)

    def dtype(self, dtype: Any) -> DType:
        return values.as_dtype(dtype)

    def index(self, x: Any) -> Any:
        if values.is_index(x := values.definite(x)) and not python_type(x):
            return values.as_number(x)
        number = values.as_unbounded_index(x)
        if isinstance(number, int):
            return number
        return cast(number, UINT64 if integers.at_most(0, number) is True else INT64)

    def operand(self, x: Any) -> Any:
        x = values.as_operand(x)
        if isinstance(x, Array):
            return x if x.ndim else x.load(())
        return super().operand(x) if type(x) is int else cast(x, scalars.dtype_of(x))

    def is_array(self, x: Any) -> bool:
        return isinstance(x, Array)

    def to_python(self, x: Any) -> Any:
        return scalars.as_python(x)

    def shape(self, size: Any, operands: Sequence[Any]) -> Shape:
        shapes = [x.shape for x in operands if isinstance(x, Array)]
        if values.definite(size) is None:
            return broadcast_shapes(*shapes) if shapes else None
        shape = values.as_shape(size)
        message = "Output size {} is not compatible with broadcast dimensions of inputs {}."
        for given in shapes:
            checks.check(len(given) <= len(shape), ValueError, message, shape, given)
            require_broadcast(given, shape, message, shape, given)
        return shape

    def is_empty(self, shape: Shape) -> Any:
        return scalars.boolean(any_of(*(integers.equal(size, 0) for size in shape or ())))

    def output_shape(self, out: Any, size: Any, dtype: DType) -> Shape:
        if not isinstance(out, Array) or out.dtype != dtype:
            self.fail(TypeError, f"Supplied output array has the wrong type. Expected {dtype}")
        if size is not None:
            shape = values.as_shape(size)
            same = len(shape) == out.ndim and all_of(*map(integers.equal, shape, out.shape))
            checks.check(same, ValueError, "size must match out.shape when used together")
        return out.shape

    def fill(
        self, shape: Shape, dtype: DType, element: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        sizes = shape or ()

        def at(point: Point) -> Scalar:
            position: integers.Int = 0
            for index, size in zip(point, sizes, strict=True):
                position = position * size + index
            numbers = (maps.element_at(x, sizes, point) for x in operands)
            return cast(element(cast(position, UINT64), *numbers), dtype)

        with np.errstate(all="ignore"):
            if sizes:
                return maps.generate(sizes, at)
            return at(()) if shape is None else values.as_array(at(()))

    def assign(self, target: Any, source: Any) -> None:
        maps.assign(target, source)


ENGINE = Tracing()
