"""Reads the arguments that functions of many topics share, and fills their ``out``."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps
from .._frontend.arrays import Array, Point
from .._frontend.builder import Bit, all_of
from .._frontend.checks import check, fail
from .._frontend.integers import Int
from .._frontend.scalars import cast, dtype_of
from .._frontend.values import as_array, as_axis, as_operand, definite, static
from ._reshaping import flat_for_reading


def as_flag(flag: Any, name: str) -> bool:
    return bool(static(flag, f"`{name}`"))


def as_strong(x: Any) -> Any:
    """Give an operand the dtype that ``np.asarray`` would."""
    x = as_operand(x)
    if isinstance(x, int) and x >= 2**63:
        return as_array(x).load(())
    return x if isinstance(x, Array) else cast(x, dtype_of(x))


def along_or_flat(a: Any, axis: Any) -> tuple[Array, int]:
    """Give an array to read, and an axis. None stands for all elements in a row."""
    array = as_array(a)
    array = flat_for_reading(array) if axis is None or array.ndim == 0 else array
    return array, as_axis(0 if axis is None else axis, array.ndim)


def replaced(point: Sequence[Int], axis: int, value: Int) -> Point:
    """Change a point or a shape on one axis."""
    return (*point[:axis], value, *point[axis + 1 :])


def same_shape(left: Sequence[Int], right: Sequence[Int]) -> Bit:
    return len(left) == len(right) and all_of(*map(integers.equal, left, right))


def as_output(out: Any) -> Array | None:
    out = definite(out[0] if isinstance(out, tuple) and len(out) == 1 else out)
    if not (out is None or isinstance(out, Array)):
        fail(TypeError, "output must be an array")
    return out


def deliver(result: Any, out: Any, casting: Any = "unsafe") -> Any:
    """Give a result, or copy it to an ``out`` of the same shape and give that."""
    if (target := as_output(out)) is None:
        return result
    shape, dtype = maps.shape_of(result), dtype_of(result)
    message = "the output has shape {}, and the result {}"
    check(same_shape(shape, target.shape), ValueError, message, target.shape, shape)
    target.require_writable("output array")
    if not np.can_cast(dtype, target.dtype, casting):
        message = "Cannot cast output from {} to {} with casting rule '{}'"
        fail(TypeError, message, repr(dtype), repr(target.dtype), casting)
    maps.assign(target, result)
    return target
