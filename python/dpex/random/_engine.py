"""What the generator is written on, so that one source both runs on NumPy and is traced.

Operators and NumPy's ufuncs work on either kind of value. An engine does the rest.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

type DType = np.dtype[Any]
type State = tuple[Any, ...]
type Shape = tuple[Any, ...] | None
"""None stands for a number."""

INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT32: DType = np.dtype(np.uint32)
UINT64: DType = np.dtype(np.uint64)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)

# A sample takes hundreds of passes over its temporaries, so they should stay in the cache.
_CHUNK = 8192


class Engine:
    """Runs on NumPy, where a "number" may be a chunk of them. The tracer overrides each method."""

    def cast(self, x: Any, dtype: DType) -> Any:
        """Convert a number. Integers wrap."""
        if type(x) is int and dtype.kind == "u":
            return dtype.type(x % 2 ** (8 * dtype.itemsize))
        return x.astype(dtype, copy=False) if isinstance(x, np.ndarray) else dtype.type(x)

    def reinterpret(self, x: Any, dtype: DType) -> Any:
        return x.view(dtype)

    def split(self, x: Any) -> tuple[Any, Any]:
        """Give the low and the high word of a uint64, in whichever unsigned dtype is faster."""
        return x & 0xFFFFFFFF, x >> 32

    def select(self, condition: Any, chosen: Any, other: Any) -> Any:
        return np.where(condition, chosen, other)[()]

    def branch(self, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        """`select`, but skip a side that is not needed. Either must end whatever the condition."""
        if condition.all():
            return then()
        return np.where(condition, then(), otherwise()) if condition.any() else otherwise()

    def iterate(self, state: State, test: Callable[..., Any], step: Callable[..., State]) -> State:
        """Do ``state = step(*state)`` while ``test(*state)`` holds."""
        while (going := test(*state)).any():
            pairs = zip(step(*state), state, strict=True)
            state = tuple(new if going.all() else np.where(going, new, old) for new, old in pairs)
        return state

    def fail(self, exception: type[Exception], message: str) -> NoReturn:
        raise exception(message)

    def require(
        self, holds: Callable[..., Any], exception: type[Exception], message: str, *operands: Any
    ) -> None:
        """Raise unless a test holds for all elements of the broadcast operands."""
        with np.errstate(all="ignore"):
            if not holds(*operands).all():
                self.fail(exception, message)

    def constant(self, x: Any, what: str) -> Any:
        """Give a value that tracing must know."""
        return x

    def dtype(self, dtype: Any) -> DType:
        """Read a dtype. None is the default float."""
        return np.dtype(dtype)  # type: ignore[no-any-return]

    def index(self, x: Any) -> Any:
        """Read an integer as a Python int or a NumPy scalar."""
        return operator.index(x)

    def operand(self, x: Any) -> Any:
        """Read a parameter as an array or a NumPy scalar."""
        return np.asarray(float(x) if type(x) is int and not -(2**63) <= x < 2**64 else x)[()]

    def is_array(self, x: Any) -> bool:
        return isinstance(x, np.ndarray)

    def to_python(self, x: Any) -> Any:
        return x.item()

    def shape(self, size: Any, operands: Sequence[Any]) -> Shape:
        """Give the shape of a draw, to which its parameters broadcast."""
        shapes = [x.shape for x in operands if x.shape]
        if size is None:
            return np.broadcast_shapes(*shapes) if shapes else None
        shape = np.broadcast_shapes(size)
        if np.broadcast_shapes(shape, *shapes) != shape:
            raise ValueError(f"The parameters cannot be broadcast to the size {shape}.")
        return shape

    def is_empty(self, shape: Shape) -> Any:
        return 0 in (shape or ())

    def output_shape(self, out: Any, size: Any, dtype: DType) -> Shape:
        """Check the argument ``out``."""
        if not self.is_array(out) or out.dtype != dtype:
            raise TypeError(f"Supplied output array has the wrong type. Expected {dtype}")
        if size is not None and np.broadcast_shapes(size) != out.shape:
            raise ValueError("size must match out.shape when used together")
        return tuple(out.shape)

    def fill(
        self, shape: Shape, dtype: DType, element: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        """Make an array of ``element(position, *parameters)``, by uint64 positions in C order."""
        with np.errstate(all="ignore"):
            if shape is None:
                return element(np.uint64(0), *operands)
            result = np.empty(math.prod(shape), dtype)
            for start in range(0, result.size, _CHUNK):
                stop = min(start + _CHUNK, result.size)
                parts = (
                    np.broadcast_to(x, shape).flat[start:stop] if x.shape else x for x in operands
                )
                result[start:stop] = element(np.arange(start, stop, dtype=UINT64), *parts)
            return result.reshape(shape)

    def assign(self, target: Any, source: Any) -> None:
        target[...] = source
