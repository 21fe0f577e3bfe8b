"""Reads traced values as what a function needs: an operand, a size, an axis, a dtype."""

from __future__ import annotations

import abc
from collections.abc import Callable
from dataclasses import dataclass
from types import BuiltinMethodType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._host_calls import is_named_tuple
from . import integers, limits, lookups, numba_rules
from .arrays import Array, Order, Shape, allocate, c_order, order_like
from .builder import Bit, active, all_of, negate, require_within, settled
from .checks import Message, check, errors_at_run_time, fail, refuse, request_value
from .integers import Int, Integer
from .ir import Value
from .maps import assign, copy, generate, shape_of
from .scalars import (
    DType,
    Scalar,
    cast,
    construct,
    default_float,
    dtype_of,
    folded,
    is_number,
    narrowed,
    nonzero,
    part_type,
    promote,
    python_type,
    require_64_bits,
    to_int,
)
from .sizes import TOO_BIG, require_countable
from .state import Partial
from .views import take


class Traced:
    """A Python object that exists only in the tracer, such as a range with run-time bounds."""

    python_class: type = object

    def truth(self) -> Bit:
        return True

    def description(self) -> str:
        """Name this for a message, where its class would mislead."""
        return ""

    def as_constant(self) -> Any:
        """Give the real object for this one, and compile that in. NotImplemented if it has none."""
        return NotImplemented


@dataclass(frozen=True, eq=False)
class Method(Traced):
    """A table entry or a function, with its first argument."""

    function: Any
    receiver: Any

    @property
    def python_class(self) -> type:  # type: ignore[override]
        return BuiltinMethodType if hasattr(self.function, "implementation") else MethodType

    def as_constant(self) -> Any:
        real = self.receiver.as_constant() if isinstance(self.receiver, Traced) else NotImplemented
        unknown = real is NotImplemented or not callable(self.function)
        return NotImplemented if unknown else MethodType(self.function, real)


class ArrayProxy(Traced, abc.ABC):
    """Stands for an array's elements, with its own rules for indexing, as ``a.flat`` does."""

    @abc.abstractmethod
    def contents(self) -> Array: ...

    def to_array(self, dtype: DType | None) -> Array:
        """Give the contents, knowing the dtype that they are to have, if one was asked for."""
        return self.contents()

    def to_indices(self) -> Array:
        return self.contents()

    @abc.abstractmethod
    def get_item(self, index: Any) -> Any: ...

    @abc.abstractmethod
    def set_item(self, index: Any, value: Any) -> None: ...


def class_of(x: Any) -> type:
    """Give the class that a value has when the function runs uncompiled."""
    if isinstance(x, Integer | Scalar):
        return python_type(x) or dtype_of(x).type
    if isinstance(x, Traced):
        return x.python_class
    return np.ndarray if isinstance(x, Array) else str if isinstance(x, Message) else type(x)


def type_name(x: Any) -> str:
    kind = class_of(x)
    return f"numpy.{kind.__name__}" if kind.__module__ == "numpy" else kind.__name__


def describe(x: Any) -> str:
    """Name a value's type for a message, with its article."""
    if isinstance(x, Partial):
        return describe(x.value)
    if isinstance(x, Array):
        return f"a {x.ndim}-d {'packed field' if x.root.piece else 'array'} of {x.dtype}"
    if isinstance(x, Traced) and x.description():
        return x.description()
    if isinstance(x, tuple | list):
        return f"a {type(x).__name__} of {len(x)}"
    name = type_name(x)
    return "None" if x is None else f"{'an' if name[0] in 'aeiouAEIOU' else 'a'} {name}"


def is_tuple(value: object) -> bool:
    """Whether a value is a tuple that the dispatcher takes apart: a plain one, or a named one."""
    return type(value) is tuple or is_named_tuple(value)


def is_static(x: Any) -> bool:
    """Whether a value is an ordinary Python object, with nothing left for run time."""
    if isinstance(x, tuple | list):
        active().spend_on_items(len(x))
        return all(map(is_static, x))
    if isinstance(x, dict):
        return all(map(is_static, x.values()))
    if isinstance(x, slice):
        return is_static((x.start, x.stop, x.step))
    return not isinstance(x, Integer | Scalar | Array | Partial | Traced | Message | Value)


def static(x: Any, what: str) -> Any:
    """Give a value that must be known while tracing, compiling int and bool arguments in."""
    x = folded(x)
    if type(x) in (tuple, list):
        return type(x)(static(item, what) for item in x)
    if isinstance(x, slice):
        return slice(*static((x.start, x.stop, x.step), what))
    if is_static(x):
        return x
    if isinstance(x, Traced) and (real := x.as_constant()) is not NotImplemented:
        return real
    culprit = x.parts[0] if isinstance(x, Scalar) else x.present if isinstance(x, Partial) else x
    request_value(
        culprit if isinstance(culprit, Value | Integer) else None,
        f"{what} must be known at compile time",
        "Use a constant, or an int or bool argument.",
    )


def definite(x: Any) -> Any:
    """Give a value that may not be "None or something else" at run time."""
    if not isinstance(x, Partial):
        return x
    if isinstance(present := settled(x.present), bool):
        return x.value if present else None
    message = f"this is None on some paths, and {describe(x)} on others"
    request_value(present, message, "Test it with `is None` first.")


def truth(x: Any) -> Bit:
    """Give ``bool(x)``."""
    if is_number(x):
        return nonzero(x)
    if isinstance(x, Array):
        message = "The truth value of an empty array is ambiguous."
        check(integers.unequal(x.size, 0), ValueError, message)
        message = "The truth value of an array with more than one element is ambiguous. "
        check(integers.equal(x.size, 1), ValueError, message + "Use a.any() or a.all()")
        return nonzero(x.load((0,) * x.ndim))
    if isinstance(x, Partial):
        return all_of(x.present, truth(definite(x) if isinstance(x.value, Array) else x.value))
    if isinstance(x, Traced):
        return x.truth()
    plain = str, bytes, tuple, list, dict, frozenset, range, np.dtype, type, ModuleType
    if isinstance(x, Message) or (
        not (x is None or isinstance(x, plain))
        and (hasattr(x, "__bool__") or hasattr(x, "__len__"))
    ):
        refuse(f"the truth of {describe(x)} is not supported")
    return bool(x)


def is_none(x: Any) -> Bit:
    return negate(x.present) if isinstance(x, Partial) else x is None


def refuse_conversion(x: Any, *methods: str) -> None:
    """Refuse what is no number here, but which Python would convert by one of these methods."""
    for method in methods:
        if hasattr(class_of(x), method):
            refuse(f"converting {describe(x)} by its `{method}` is not supported", "Use a number.")


def as_number(x: Any) -> Any:
    """Give a number, or the element of a 0-d array."""
    if isinstance(x, Array):
        if x.ndim:
            fail(TypeError, "only 0-dimensional arrays can be converted to Python scalars")
        return x.load(())
    if not is_number(x):
        refuse_conversion(x, "__float__", "__int__", "__complex__", "__index__")
        refuse_conversion(x, "__floor__", "__ceil__", "__trunc__")
        fail(TypeError, "must be real number, not {}", type_name(x))
    return x


def is_index(x: Any) -> bool:
    """Whether a value has ``__index__``."""
    if isinstance(x, Array):
        return x.ndim == 0 and x.dtype.kind in "iu"
    if not is_number(x):
        refuse_conversion(x, "__index__")
        return False
    return python_type(x) is bool or dtype_of(x).kind in "iu"


def as_index(x: Any) -> Int:
    return require_64_bits(as_unbounded_index(x))


def as_unbounded_index(x: Any) -> Int:
    """Read an int that may be a constant beyond 64 bits, which sizes' arithmetic would wrap."""
    if not is_index(x := definite(x)):
        fail(TypeError, "'{}' object cannot be interpreted as an integer", type_name(x))
    return to_int(as_number(x))


def as_indices(x: Any, read: Callable[[Any], Int] = as_index) -> tuple[Int, ...]:
    """Read an int, or a sequence of them."""
    if isinstance(x, ArrayProxy):
        x = x.to_indices()
    if isinstance(x, Array) and x.ndim == 1:
        x = [x.load([i]) for i in range(static(x.shape[0], "the length of a shape"))]
    return tuple(map(read, x if isinstance(x, tuple | list) else [x]))


def as_size(x: Any) -> Int:
    if isinstance(size := as_unbounded_index(x), int) and not integers.fits(size):
        fail(ValueError, "Maximum allowed dimension exceeded")
    return size


def as_shape(shape: Any, too_big: str | None = TOO_BIG) -> Shape:
    """Read the shape of a new array. Without a message, the caller checks its size."""
    sizes = as_indices(shape, as_size)
    for size in sizes:
        check(integers.at_most(0, size), ValueError, "negative dimensions are not allowed")
    result = tuple(integers.maximum(size, 0) for size in sizes)
    if too_big is not None:
        require_countable(result, sizes, too_big)
    return result


def as_shape_of_view(shape: Any) -> Shape:
    """Read a shape that takes no memory."""
    return as_shape(shape, "iterator is too large")


def as_axes(axis: Any, rank: int) -> tuple[int, ...]:
    """Read an int, a tuple of ints or None (all) as distinct axes, none of them negative."""
    if axis is None:
        return c_order(rank)
    axis = static(axis, "an axis")
    with errors_at_run_time():
        return tuple(np.lib.array_utils.normalize_axis_tuple(axis, rank))


def as_axis(axis: Any, rank: int) -> int:
    [position] = as_axes(as_index(axis), rank)
    return position


def as_dtype(dtype: Any, default: DType | None = None) -> DType:
    if dtype is None and default is not None:
        return default
    dtype = static(dtype, "a dtype")
    with errors_at_run_time():
        result: DType = np.dtype(default_width(dtype))
    part_type(result)
    return result


def default_width(dtype: Any) -> Any:
    """Give the dtype that ``float``, ``complex`` or None stands for, and anything else as it is."""
    unsized = dtype is None or dtype is float or dtype is complex
    return narrowed(np.dtype(dtype)) if unsized else dtype


def as_order(order: Any, rank: int, like: Any = None) -> Order:
    """Read "C" or "F" and, if there is an array to be ``like``, "A" or "K"."""
    rows = c_order(rank)
    letter = "C" if order is None else str(static(order, "an order")).upper()
    if letter not in (("C", "F") if like is None else ("C", "F", "A", "K")):
        fail(ValueError, "order must be one of 'C', 'F', 'A', or 'K' (got '{}')", str(order))
    if letter in "AK" and not (isinstance(like, Array) and like.ndim == rank):
        return rows
    if letter in "CF":
        return rows if letter == "C" else rows[::-1]
    kept = order_like(rank, like)
    if letter == "A":
        return rows[::-1] if like.is_dense(rows[::-1]) and not like.is_dense(rows) else rows
    ranks = like.stride_ranks
    if any(size != 1 and not r for size, r in zip(like.shape, ranks, strict=True)):
        # Unlike a ufunc, a copy takes a broadcast axis for the one with the shortest stride.
        return tuple(sorted(rows, key=lambda axis: -ranks[axis]))
    return kept


def as_operand(x: Any) -> Any:
    """Give an array or a number, as a ufunc takes them. Python's numbers stay weak."""
    x = definite(x)
    if (kind := python_type(x)) and class_of(x) is not kind:
        return dtype_of(x).type(x)  # a subclass, such as an IntEnum, is not weak
    return x if isinstance(x, Array) or is_number(x) else as_array(x)


def as_array(x: Any, dtype: DType | None = None) -> Array:
    """Give an array as it is, or make one of a number or of nested sequences."""
    if isinstance(x, Array):
        return x
    if isinstance(x, ArrayProxy):
        return x.to_array(dtype)
    if isinstance(x, range) or (isinstance(x, Traced) and x.python_class is range):
        return _from_range(x, dtype)
    if isinstance(x, tuple | list) and (table := lookups.constant_array(x, dtype)) is not None:
        return copy(table)
    leaves: list[tuple[tuple[int, ...], Any]] = []
    uneven = "setting an array element with a sequence. The requested array is inhomogeneous."

    def measure(item: Any, path: tuple[int, ...]) -> Shape:
        active().spend()
        require_within(limits.RANK, len(path))
        item = item.to_array(dtype) if isinstance(item, ArrayProxy) else definite(item)
        if isinstance(item, Array) or is_number(item):
            leaves.append((path, item))
            return shape_of(item)
        if not isinstance(item, tuple | list):
            refuse(f"{describe(item)} cannot be used as an array", "Use an array or a number.")
        first, *rest = [measure(inner, (*path, i)) for i, inner in enumerate(item)] or [()]
        for shape in rest:
            check(len(shape) == len(first), ValueError, uneven)
            check(all_of(*map(integers.equal, shape, first)), ValueError, uneven)
        return len(item), *first

    shape = measure(x, ())
    if dtype is None:
        dtypes = [np.array(v).dtype if isinstance(v, int) else dtype_of(v) for _, v in leaves]
        dtype = promote(*dtypes or [default_float()])
    result = allocate(shape, dtype)
    for path, leaf in leaves:
        if isinstance(leaf, Array):
            part = result
            for index in path:
                part = take(part, 0, index)
            assign(part, leaf)
        else:
            result.store(path, as_element(leaf, dtype))
    return result


def _from_range(span: Any, dtype: DType | None) -> Array:
    count = len(span) if isinstance(span, range) else span.count
    target = np.dtype(int) if dtype is None else dtype
    made: Array = generate((count,), lambda at: as_element(span.start + at[0] * span.step, target))
    return made


def as_element(x: Any, dtype: DType) -> Scalar:
    """Convert a number as storing it in an array does."""
    if numba_rules.current() and dtype_of(x).kind in "iu":
        return cast(x, dtype)  # Numba wraps
    if dtype.kind == "i" and python_type(x) is None and not np.can_cast(x.dtype, dtype):
        x = to_int(x)  # NumPy checks its own scalars too, but only for signed targets
    return construct(x, dtype) if python_type(x) else cast(x, dtype)
