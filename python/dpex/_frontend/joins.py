"""Where paths meet: finds what differs between values, and so must be carried as SSA values."""

from __future__ import annotations

import abc
import dataclasses
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import integers
from .arrays import Array, Root, allocate, dense_strides, order_like
from .builder import active, constant, settled
from .checks import Message
from .integers import Int, Integer
from .ir import BIT, BUFFER, INDEX, Value
from .scalars import (
    BOOL,
    Scalar,
    boolean,
    fits_in,
    folded,
    is_number,
    joined_type,
    nonzero,
    part_type,
    widen,
)
from .state import Conflict, Keys, Missing, Partial, Refusal
from .values import Traced, class_of, describe
from .views import as_root


@dataclass(frozen=True)
class Form:
    """How to pass any of several values through a region's boundary."""

    signature: Hashable  # equal for forms that make the same assumptions
    types: Sequence[str]
    take_apart: Callable[[Any], Sequence[Value]]
    rebuild: Callable[[Iterator[Value]], Any]

    def flatten(self, value: Any) -> Sequence[Value]:
        if value is Missing.DEAD:
            return [_placeholder(type) for type in self.types]
        return self.take_apart(value)


class MismatchError(Exception):
    """Two values have no common form."""

    def __init__(self, first: Any, second: Any) -> None:
        self.first, self.second = describe(first), describe(second)
        self.lists = (first, second) if class_of(first) is class_of(second) is list else ()


class Anchored(Traced):
    """A traced object that cannot be carried. It is usable in the blocks this deep or deeper."""

    def __init__(self, depth: int | None = None) -> None:
        self.depth = active().block.depth if depth is None else depth


class Carried(Traced, abc.ABC):
    """A traced object that knows how to be carried."""

    @abc.abstractmethod
    def form(self, values: Sequence[Any], changed: frozenset[int]) -> Form:
        """Do the work of `form_of` for values of this class, of which this is the first."""


@dataclass(frozen=True)
class _Size:
    size: Int


def _placeholder(type: str) -> Value:
    if type == BUFFER:
        return allocate((0,), BOOL).root.buffer
    return constant(False if type == BIT else 0.0 if type.startswith("f") else 0, type)


def fixed(value: Any) -> Form:
    return Form("fixed", (), lambda _: (), lambda _: value)


def same(left: Any, right: Any) -> bool:
    """Whether two values are known to be interchangeable."""
    if left is right:
        return True
    if type(left) is not type(right):
        return False
    if isinstance(left, tuple):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, Scalar | Array | Partial):
        alike = same(tuple(vars(left).values()), tuple(vars(right).values()))
        if alike and isinstance(left, Array):
            active().lookalikes += left, right
        return alike
    if isinstance(left, float | complex | np.generic):
        return repr(left) == repr(right)  # tells zeros apart, and matches NaNs
    comparable = int | str | Integer | Root | Keys | Refusal | Message | np.dtype | _Size
    return isinstance(left, comparable) and bool(left == right)


def is_visible(value: Any) -> bool:
    """Whether the current block can use a value that a nested block, or this one, computed."""
    if isinstance(value, Value):
        return value.block.depth <= active().block.depth
    if isinstance(value, Anchored):
        return value.depth <= active().block.depth
    if isinstance(value, tuple | list):
        return all(map(is_visible, value))
    if isinstance(value, dict):
        return is_visible(tuple(value.values()))
    if isinstance(value, slice):
        return is_visible((value.start, value.stop, value.step))
    if isinstance(value, Integer | Scalar | Array | Root | Partial | Message | Traced | _Size):
        return is_visible(tuple(vars(value).values()))
    return True


def form_of(values: Sequence[Any], changed: frozenset[int] = frozenset()) -> Form:
    """Give the narrowest form that holds all the values, or raise `MismatchError`.

    ``changed`` has the ids of the lists and dicts whose contents differ between the paths.
    """
    values = [value for value in values if value is not Missing.DEAD]
    if not values:
        return fixed(Missing.DEAD)
    for value in values:
        if isinstance(value, Conflict):
            return dataclasses.replace(fixed(value), signature="conflict")
    first = values[0]
    if all(same(first, value) for value in values) and is_visible(first):
        return fixed(first)

    def composite(tag: Hashable, split: Callable[[Any], Any], build: Callable[..., Any]) -> Form:
        forms = [form_of(column, changed) for column in zip(*map(split, values), strict=True)]
        return Form(
            (tag, *(form.signature for form in forms)),
            [type for form in forms for type in form.types],
            lambda x: [v for f, p in zip(forms, split(x), strict=True) for v in f.flatten(p)],
            lambda carried: build(*[form.rebuild(carried) for form in forms]),
        )

    if absences := [a for value in values for a in _absences(value)]:
        outermost = min(absences, key=lambda a: (a is None, a is Missing.UNBOUND))
        return composite(("partial", outermost), *_partial_layout(outermost))
    for value in values:
        if _kind(value) != _kind(first):
            raise MismatchError(first, value)
    if is_number(first):
        return _number_form(values)
    if isinstance(first, Carried):
        return first.form(values, changed)
    if isinstance(first, _Size):
        return _size_form(values)
    if isinstance(first, Value):
        return Form("buffer", [BUFFER], lambda buffer: [buffer], next)
    if isinstance(first, Array):
        return composite(*_array_layout(values))
    if isinstance(first, slice):
        return composite("slice", lambda x: (x.start, x.stop, x.step), slice)
    if isinstance(first, tuple):
        make = getattr(type(first), "_make", tuple)
        return composite("tuple", tuple, lambda *items: make(items))
    if isinstance(first, list | dict) and changed.isdisjoint(map(id, values)):
        # The join makes a copy, so a later change to either could not show in the other.
        for value in values:
            active().store.freeze(value)
        if isinstance(first, list):
            return composite("list", tuple, lambda *items: list(items))
        return composite("dict", dict.values, lambda *items: dict(zip(first, items, strict=True)))
    raise MismatchError(first, values[-1])


def _kind(value: Any) -> object:
    if is_number(value):
        return "number"
    if isinstance(value, Array):
        return "array", value.dtype, value.ndim, value.root.piece
    if isinstance(value, tuple | list):
        return type(value), len(value)
    return (dict, tuple(value)) if isinstance(value, dict) else type(value)


def _absences(value: Any) -> list[Missing | Refusal | None]:
    if isinstance(value, Partial):
        return [value.otherwise]
    return [value] if value is None or isinstance(value, Missing | Refusal) else []


def _partial_layout(absence: Any) -> tuple[Callable[[Any], Any], Callable[..., Any]]:
    def split(value: Any) -> tuple[Any, Any]:
        if isinstance(value, Partial) and same(value.otherwise, absence):
            return boolean(value.present), value.value
        return (False, Missing.DEAD) if same(value, absence) else (True, value)

    def build(flag: Any, value: Any) -> Any:
        present = settled(nonzero(flag))
        if isinstance(present, bool):
            return value if present else absence
        return Partial(present, value, absence)

    return split, build


def _number_form(numbers: Sequence[Any]) -> Form:
    dtype, python = joined_type(numbers)
    for number in numbers:
        if isinstance(number, int) and dtype.kind in "iu" and not fits_in(number, dtype):
            error = MismatchError(number, 0 if python else dtype.type(0))
            error.first = f"the int {number}"
            raise error
    if python and dtype.kind == "i":
        return Form(
            "int",
            [INDEX],
            lambda x: [integers.value_of(widen(x, dtype, python))],
            lambda carried: integers.wrap(next(carried)),
        )
    types = [part_type(dtype)] * (2 if dtype.kind == "c" else 1)
    return Form(
        (dtype.str, python),
        types,
        lambda x: widen(x, dtype, python).parts,
        lambda carried: folded(Scalar(dtype, tuple(next(carried) for _ in types), python)),
    )


def _size_form(sizes: Sequence[_Size]) -> Form:
    never_one = all(integers.never_one(x.size) for x in sizes)
    return Form(
        ("size", never_one),
        [INDEX],
        lambda x: [integers.value_of(x.size)],
        lambda carried: _Size(integers.extent(next(carried), never_one=never_one)),
    )


def _array_layout(
    arrays: Sequence[Array],
) -> tuple[Hashable, Callable[[Array], Any], Callable[..., Array]]:
    """Choose the fields of arrays, so that as much as possible stays the same on all paths."""
    first = arrays[0]

    def common(array: Array) -> tuple[Any, Any]:
        return tuple(map(_Size, array.shape)), boolean(array.writable)

    def directions(array: Array) -> Any:
        return [[move != 0 for move in step] for step in array.steps] if array.ndim > 1 else None

    # Steps that are carried along different axes would no longer tell the order of the strides.
    alike = all(same(x.root, first.root) and directions(x) == directions(first) for x in arrays)
    if alike and is_visible(first.root):

        def build_view(sizes: Any, writable: Any, origin: Any, steps: Any) -> Array:
            shape = tuple(x.size for x in sizes)
            return Array(first.root, shape, origin, steps, nonzero(writable))

        return "view", lambda array: (*common(array), array.origin, array.steps), build_view

    if first.root.piece:
        raise MismatchError(first, arrays[-1])
    order = order_like(first.ndim, *arrays)
    dense = all(array.is_dense(order) for array in arrays)
    guessed = not all(array.has_order(order) for array in arrays)

    def split(array: Array) -> Any:
        root = as_root(array).root
        return *common(array), root.buffer, root.offset, () if dense else root.strides

    def build(sizes: Any, writable: Any, buffer: Value, offset: Int, strides: Any) -> Array:
        shape = tuple(x.size for x in sizes)
        strides = dense_strides(shape, order) if dense else strides
        root = Root(first.dtype, buffer, offset, shape, strides, order, guessed)
        return Array.of(root, nonzero(writable))

    return ("root", None if guessed and not dense else order, dense, guessed), split, build
