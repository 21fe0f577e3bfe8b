"""Where a list of run-time length keeps its items: an array for each part of an item."""

from __future__ import annotations

import abc
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._devices import asnumpy
from . import integers, maps, sharing, views
from .arrays import Array, Point, Root, Shape, allocate, c_order, dense_strides
from .builder import all_of
from .checks import check
from .control import branch
from .integers import Int
from .ir import BUFFER, INDEX, Value
from .scalars import INT64, DType, as_python, cast, narrowed, promote, require_64_bits, to_int
from .values import Traced

_LEAST_ROOM = 16


def _with_room(vector: Array, needed: Int) -> Array:
    """Give a vector with the same contents and at least this size. Doubling keeps that cheap."""

    def grown() -> Array:
        larger = allocate((2 * needed + _LEAST_ROOM,), vector.dtype)
        maps.for_each(vector.shape, lambda point: larger.store(point, vector.load(point)))
        return larger

    result: Array = branch(integers.at_most(needed, vector.shape[0]), lambda: vector, grown)
    return result


def _fields(vector: Array) -> list[Value]:
    return [vector.root.buffer, integers.value_of(vector.shape[0])]


def _vector(dtype: DType, carried: Iterator[Value]) -> Array:
    buffer, size = next(carried), integers.extent(next(carried))
    return Array.of(Root(dtype, buffer, 0, (size,), (1,), (0,)))


class Layout(abc.ABC):
    """The type of an item. Its storage is an immutable value, which the methods take and give."""

    @property
    @abc.abstractmethod
    def types(self) -> list[str]:
        """The types of the SSA values that carry the storage."""

    @abc.abstractmethod
    def empty(self) -> Any: ...

    @abc.abstractmethod
    def fields(self, storage: Any) -> list[Value]: ...

    @abc.abstractmethod
    def rebuild(self, carried: Iterator[Value]) -> Any: ...

    @abc.abstractmethod
    def read(self, storage: Any, at: Int) -> Any: ...

    @abc.abstractmethod
    def write(self, storage: Any, at: Int, item: Any) -> Any: ...

    @abc.abstractmethod
    def stacked(self, storage: Any, count: Int) -> Array:
        """Make a new array of the first items, as ``np.array`` would."""

    @abc.abstractmethod
    def arrays(self, storage: Any, count: Int) -> Any:
        """Give what a function returns, for `unpacked` to make the items of."""

    @abc.abstractmethod
    def unpacked(self, arrays: Any) -> list[Any]: ...

    def joined(self, other: Layout) -> Layout | None:
        """Give the layout that holds the items of both, if there is one."""
        return self if self == other else None

    def adopt(self, storage: Any) -> Any:
        """Convert the storage of a layout that was joined into this one."""
        return storage


@dataclass(frozen=True)
class Numbers(Layout):
    dtype: DType
    python: bool

    def __str__(self) -> str:
        return type(self.dtype.type().item()).__name__ if self.python else f"numpy.{self.dtype}"

    @property
    def types(self) -> list[str]:
        return [BUFFER, INDEX]

    def empty(self) -> Array:
        return allocate((0,), self.dtype)

    def fields(self, storage: Array) -> list[Value]:
        return _fields(storage)

    def rebuild(self, carried: Iterator[Value]) -> Array:
        return _vector(self.dtype, carried)

    def read(self, storage: Array, at: Int) -> Any:
        return as_python(storage.load([at])) if self.python else storage.load([at])

    def write(self, storage: Array, at: Int, item: Any) -> Array:
        storage = _with_room(storage, at + 1)
        number = require_64_bits(item) if isinstance(item, int) else item
        storage.store([at], cast(number, self.dtype))
        return storage

    def stacked(self, storage: Array, count: Int) -> Array:
        return maps.copy(views.narrow(storage, 0, 0, count))

    def arrays(self, storage: Array, count: Int) -> Array:
        return views.narrow(storage, 0, 0, count)

    def unpacked(self, arrays: Any) -> list[Any]:
        numbers = asnumpy(arrays)
        return list(numbers.tolist() if self.python else numbers)

    def joined(self, other: Layout) -> Layout | None:
        if not isinstance(other, Numbers):
            return None
        dtype = promote(self.dtype, other.dtype)
        # Arithmetic takes a Python number as weak, and np.array does not. Both must agree.
        weak = [x.dtype.type().item() if x.python else x.dtype for x in (self, other)]
        agreed = narrowed(np.result_type(*weak), *weak) == dtype
        return Numbers(dtype, self.python and other.python) if agreed else None

    def adopt(self, storage: Array) -> Array:
        return storage if storage.dtype == self.dtype else maps.copy(storage, self.dtype)


@dataclass(frozen=True, eq=False)
class Pool(Traced):
    """Arrays, one after another. None is overwritten, for an item that was read is a view."""

    records: Array  # for each item, its start and its shape
    elements: Array
    used: Int


@dataclass(frozen=True)
class Arrays(Layout):
    dtype: DType
    ndim: int

    def __str__(self) -> str:
        return f"{self.ndim}-d array of {self.dtype}"

    @property
    def types(self) -> list[str]:
        return [BUFFER, INDEX, BUFFER, INDEX, INDEX]

    def empty(self) -> Pool:
        elements = allocate((0,), self.dtype)
        sharing.note_pool(elements)
        return Pool(allocate((0,), INT64), elements, 0)

    def fields(self, storage: Pool) -> list[Value]:
        used = integers.value_of(storage.used)
        return [*_fields(storage.records), *_fields(storage.elements), used]

    def rebuild(self, carried: Iterator[Value]) -> Pool:
        records, elements = _vector(INT64, carried), _vector(self.dtype, carried)
        return Pool(records, elements, integers.extent(next(carried)))

    def record(self, storage: Pool, at: Int) -> tuple[Int, Shape]:
        width = self.ndim + 1
        numbers = (to_int(storage.records.load([at * width + k])) for k in range(width))
        start, *shape = (integers.extent(integers.value_of(number)) for number in numbers)
        return start, tuple(shape)

    def _view(self, elements: Array, start: Int, shape: Shape) -> Array:
        strides = dense_strides(shape, c_order(self.ndim))
        return views.restride(elements, shape, strides, shift=start * self.dtype.itemsize)

    def read(self, storage: Pool, at: Int) -> Array:
        return self._view(storage.elements, *self.record(storage, at))

    def write(self, storage: Pool, at: Int, item: Array) -> Pool:
        width, used = self.ndim + 1, storage.used + item.size
        records = _with_room(storage.records, (at + 1) * width)
        for k, number in enumerate((storage.used, *item.shape)):
            records.store([at * width + k], cast(number, INT64))
        with sharing.keeping(item):
            elements = _with_room(storage.elements, used)
            place = self._view(elements, storage.used, item.shape)
            maps.for_each(item.shape, lambda point: place.store(point, item.load(point)))
        sharing.note_pool(elements)
        return Pool(records, elements, used)

    def require_alike(
        self,
        storage: Pool,
        count: Int,
        first_axis: int,
        message: str,
        error: type[Exception] = ValueError,
    ) -> Shape:
        """Check that the items, of which there are some, agree from an axis on. Give a shape."""
        shape = self.record(storage, 0)[1]

        def compare(point: Point) -> None:
            other = self.record(storage, point[0])[1]
            alike = map(integers.equal, shape[first_axis:], other[first_axis:])
            check(all_of(*alike), error, "{}", message)

        maps.for_each((count,), compare)
        return shape

    def stacked(self, storage: Pool, count: Int) -> Array:
        shape = self.require_alike(storage, count, 0, UNEVEN)
        strides = dense_strides(shape, c_order(self.ndim))

        def element(point: Point) -> Any:
            at = self.record(storage, point[0])[0]
            for index, stride in zip(point[1:], strides, strict=True):
                at = at + index * stride
            return storage.elements.load([at])

        result: Array = maps.generate((count, *shape), element)
        return result

    def arrays(self, storage: Pool, count: Int) -> Any:
        return views.narrow(storage.records, 0, 0, count * (self.ndim + 1)), storage.elements

    def unpacked(self, arrays: Any) -> list[Any]:
        records, elements = map(asnumpy, arrays)
        return [
            elements[start : start + np.prod(shape, dtype=int)].reshape(shape).copy()
            for start, *shape in records.reshape(-1, self.ndim + 1)
        ]


UNEVEN = "setting an array element with a sequence. The requested array is inhomogeneous."


@dataclass(frozen=True)
class Records(Layout):
    """Tuples, or lists of one length."""

    kind: type
    parts: tuple[Layout, ...]

    def __str__(self) -> str:
        return f"{self.kind.__name__} of ({', '.join(map(str, self.parts))})"

    @property
    def types(self) -> list[str]:
        return [type for part in self.parts for type in part.types]

    def _pairs(self, storage: Any) -> Iterator[tuple[Layout, Any]]:
        return zip(self.parts, storage, strict=True)

    def _make(self, items: Any) -> Any:
        return getattr(self.kind, "_make", self.kind)(items)

    def empty(self) -> Any:
        return tuple(part.empty() for part in self.parts)

    def fields(self, storage: Any) -> list[Value]:
        return [value for part, x in self._pairs(storage) for value in part.fields(x)]

    def rebuild(self, carried: Iterator[Value]) -> Any:
        return tuple(part.rebuild(carried) for part in self.parts)

    def read(self, storage: Any, at: Int) -> Any:
        return self._make([part.read(x, at) for part, x in self._pairs(storage)])

    def write(self, storage: Any, at: Int, item: Any) -> Any:
        pairs = zip(self._pairs(storage), item, strict=True)
        return tuple(part.write(x, at, value) for (part, x), value in pairs)

    def stacked(self, storage: Any, count: Int) -> Array:
        first, *rest = parts = [part.stacked(x, count) for part, x in self._pairs(storage)]
        for other in rest:
            alike = all_of(other.ndim == first.ndim, *map(integers.equal, other.shape, first.shape))
            check(alike, ValueError, UNEVEN)
        dtype = promote(*(part.dtype for part in parts))
        result = allocate((count, len(parts), *first.shape[1:]), dtype)
        for k, part in enumerate(parts):
            maps.assign(views.take(result, 1, k), part)
        return result

    def arrays(self, storage: Any, count: Int) -> Any:
        return tuple(part.arrays(x, count) for part, x in self._pairs(storage))

    def unpacked(self, arrays: Any) -> list[Any]:
        parts = (part.unpacked(x) for part, x in self._pairs(arrays))
        return [self._make(items) for items in zip(*parts, strict=True)]

    def joined(self, other: Layout) -> Layout | None:
        if not isinstance(other, Records) or other.kind is not self.kind:
            return None
        if len(other.parts) != len(self.parts):
            return None
        parts = tuple(filter(None, (part.joined(x) for part, x in self._pairs(other.parts))))
        return dataclasses.replace(self, parts=parts) if len(parts) == len(self.parts) else None

    def adopt(self, storage: Any) -> Any:
        return tuple(part.adopt(x) for part, x in self._pairs(storage))
