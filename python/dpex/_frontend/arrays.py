"""An array is a root, which is one ``array.view``, and an affine map to the root's indices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from . import integers, limits
from .builder import (
    Bit,
    active,
    compute,
    emit,
    inside,
    new_block,
    refuse_past,
    require_within,
    terminate,
)
from .checks import check, refuse
from .integers import Int, value_of, values_of
from .ir import BUFFER, Part, Value
from .overloads import NumPyOperators
from .scalars import FLOAT16, DType, Number, Scalar, cast, part_dtype, part_type, reinterpret

type Shape = tuple[Int, ...]
type Point = tuple[Int, ...]
type Order = tuple[int, ...]
"""Axes, from the one with the longest stride to the one with the shortest."""


_HALF_BITS: DType = np.dtype(np.uint16)


def element_type(dtype: DType) -> str:
    if dtype == FLOAT16:
        return part_type(_HALF_BITS)
    return f"complex<{part_type(dtype)}>" if dtype.kind == "c" else part_type(dtype)


@dataclass(frozen=True)
class Root:
    """A strided block of a buffer. The offset counts bytes, and the strides count elements."""

    dtype: DType
    buffer: Value
    offset: Int
    sizes: Shape
    strides: tuple[Int, ...]
    order: Order  # it decides only results' layouts
    guessed: bool = False  # NumPy's array may have another order: see `layouts`
    piece: int = 0  # if not 0, the strides count pieces of this many bytes: see `packed`

    def require_aligned(self) -> None:
        if self.piece:
            refuse(
                "this is not supported for a field that its structured dtype does not align",
                "Use a `.copy()` of the field, or make the dtype with `align=True`.",
            )

    @property
    def type(self) -> str:
        return f"<{len(self.sizes)}, {element_type(self.dtype)}>"

    def view(self) -> Value:
        self.require_aligned()
        sizes, strides = values_of(self.sizes), values_of(self.strides)
        parts = self.buffer, "[", value_of(self.offset), "] sizes(", sizes, ") strides(", strides
        return compute("view", "array.view", *parts, f") : {self.type}", hoist=True)


@dataclass(frozen=True, eq=False)
class Array(NumPyOperators):
    """A NumPy array. Its operators are NumPy's ufuncs.

    The element at a point is the root's at ``origin + sum(point[k] * steps[k])``.
    """

    root: Root
    shape: Shape
    origin: Point
    steps: tuple[Point, ...]
    writable: Bit = True

    def __post_init__(self) -> None:
        require_within(limits.RANK, len(self.shape))

    @staticmethod
    def of(root: Root, writable: Bit = True) -> Array:
        rank = len(root.sizes)
        steps = tuple(tuple(int(i == j) for j in range(rank)) for i in range(rank))
        return Array(root, root.sizes, (0,) * rank, steps, writable)

    def __bool__(self) -> NoReturn:
        raise TypeError("an array has no truth while tracing")

    @property
    def dtype(self) -> DType:
        return self.root.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Int:
        return integers.product(self.shape)

    @property
    def strides(self) -> tuple[Int, ...]:
        """In elements."""
        self.root.require_aligned()
        return tuple(_dot(step, self.root.strides) for step in self.steps)

    @property
    def offset(self) -> Int:
        """Bytes from the start of the buffer to the first element."""
        self.root.require_aligned()
        return self.root.offset + _dot(self.origin, self.root.strides) * self.dtype.itemsize

    @property
    def stride_ranks(self) -> tuple[int, ...]:
        """Numbers in the order of the strides' sizes, and 0 for an axis that goes nowhere."""
        rank = {axis: n + 1 for n, axis in enumerate(reversed(self.root.order))}
        return tuple(
            0 if size == 1 else max((rank[a] for a, s in enumerate(step) if s != 0), default=0)
            for size, step in zip(self.shape, self.steps, strict=True)
        )

    def has_order(self, order: Order) -> bool:
        """Whether the strides are known to fall in this order."""
        ranks = [rank for axis in order if (rank := self.stride_ranks[axis])]
        return not self.root.guessed and ranks == sorted(ranks, reverse=True)

    def is_dense(self, order: Order) -> bool:
        """Whether the elements are known to lie side by side, with the axes in this order."""
        if self.root.piece:
            return False
        axes = zip(self.shape, self.strides, dense_strides(self.shape, order), strict=True)
        return all(size == 1 or stride == dense for size, stride, dense in axes)

    def locate(self, point: Sequence[Int]) -> Point:
        """Give the root's indices for a point of this array."""
        return tuple(
            start + _dot(point, [step[axis] for step in self.steps])
            for axis, start in enumerate(self.origin)
        )

    def load(self, point: Sequence[Int]) -> Scalar:
        """Read the element at a point that is known to be in range."""
        if self.root.piece:
            return self._load_pieces(point)
        type = element_type(self.dtype)
        [value] = emit("array.load", *self._address(point), types=[type])
        if self.dtype == FLOAT16:
            return reinterpret(Scalar(_HALF_BITS, (value,)), FLOAT16)
        if self.dtype.kind != "c":
            return Scalar(self.dtype, (value,))
        half = part_type(self.dtype)
        parts = (compute(half, name, value, f" : {type}") for name in ("complex.re", "complex.im"))
        return Scalar(self.dtype, tuple(parts))

    def store(self, point: Sequence[Int], element: Scalar) -> None:
        """Write an element of this dtype at a point in range. See `require_writable`."""
        assert element.dtype == self.dtype
        if self.root.piece:
            self._store_pieces(point, element)
            return
        value, type = element.parts[0], element_type(self.dtype)
        if self.dtype == FLOAT16:
            value = reinterpret(element, _HALF_BITS).value
        if self.dtype.kind == "c":
            value = compute(type, "complex.create", element.parts, f" : {type}")
        emit("array.store", value, ", ", *self._address(point))

    def pieces(self) -> Array:
        """View elements that are not aligned as unsigned pieces, along a new last axis."""
        old, count = self.root, self.dtype.itemsize // self.root.piece
        rank = len(old.sizes)
        layout = (*old.sizes, count), (*old.strides, 1), (*old.order, rank)
        root = Root(np.dtype(f"u{old.piece}"), old.buffer, old.offset, *layout)
        steps = *((*step, 0) for step in self.steps), (*(0,) * rank, 1)
        return Array(root, (*self.shape, count), (*self.origin, 0), steps, self.writable)

    def _load_pieces(self, point: Sequence[Int]) -> Scalar:
        pieces, half = self.pieces(), part_dtype(self.dtype)
        bits, count = np.dtype(f"u{half.itemsize}"), half.itemsize // self.root.piece

        def part(first: int) -> Scalar:
            total = cast(pieces.load((*point, first)), bits)
            for k in range(1, count):
                total |= cast(pieces.load((*point, first + k)), bits) << 8 * self.root.piece * k
            return reinterpret(total, half)

        if self.dtype.kind == "c":
            return Scalar(self.dtype, (part(0).value, part(count).value))
        return part(0)

    def _store_pieces(self, point: Sequence[Int], element: Scalar) -> None:
        pieces, half = self.pieces(), part_dtype(self.dtype)
        bits, count = np.dtype(f"u{half.itemsize}"), half.itemsize // self.root.piece
        for number, value in enumerate(element.parts):
            total = reinterpret(Scalar(half, (value,)), bits)
            for k in range(count):
                piece = cast(total >> 8 * self.root.piece * k, pieces.dtype)
                pieces.store((*point, number * count + k), piece)

    def update(
        self, point: Sequence[Int], change: Callable[[Scalar], Number], *, fenced: bool = False
    ) -> Scalar:
        """Replace an element by ``change`` of itself, atomically, and give the one before.

        The dtype is real, of 32 or 64 bits, and ``change`` has no checks or loads. A ``fenced``
        update is sequentially consistent, and any other is relaxed.
        """
        type = element_type(self.dtype)
        with inside(new_block()) as body:
            old = Scalar(self.dtype, (body.add_argument(type),))
            terminate("array.yield", cast(change(old), self.dtype).parts)
        address = self._address(point, " {fenced}" if fenced else "")
        return Scalar(self.dtype, tuple(emit("array.update", *address, " ", body, types=[type])))

    def require_writable(self, role: str = "assignment destination") -> None:
        check(self.writable, ValueError, "{} is read-only", role)

    def _address(self, point: Sequence[Int], attributes: str = "") -> tuple[Part, ...]:
        indices = values_of(self.locate(point))
        return self.root.view(), "[", indices, f"]{attributes} : {self.root.type}"


def _dot(left: Sequence[Int], right: Sequence[Int]) -> Int:
    total: Int = 0
    for a, b in zip(left, right, strict=True):
        total = total + a * b
    return total


def c_order(rank: int) -> Order:
    if rank > limits.RANK.most:  # the work on an array grows with the square of this
        refuse_past(limits.RANK)
    return tuple(range(rank))


def dense_strides(shape: Shape, order: Order) -> tuple[Int, ...]:
    return tuple(
        integers.product(shape[inner] for inner in order[order.index(axis) + 1 :])
        for axis in range(len(shape))
    )


def order_like(rank: int, *operands: object) -> Order:
    """Give the layout that NumPy's order "K" gives a result. Where operands differ, C wins."""
    if any(isinstance(x, Array) and x.root.guessed and x.ndim > 1 for x in operands):
        active().guessing_at = active().location
    ranks = [(0,) * (rank - x.ndim) + x.stride_ranks for x in operands if isinstance(x, Array)]
    ranks = [r[len(r) - rank :] for r in ranks]
    inner_first: list[int] = []
    for axis in reversed(range(rank)):
        place = len(inner_first)
        for position, other in reversed(list(enumerate(inner_first))):
            votes = [r[axis] < r[other] for r in ranks if r[axis] and r[other]]
            if not all(votes):
                break
            if votes:
                place = position
        inner_first.insert(place, axis)
    return tuple(reversed(inner_first))


def allocate(
    shape: Shape, dtype: DType, order: Order | None = None, *, local: bool = False
) -> Array:
    """Make an uninitialised array. The sizes are not negative. For ``local``, see `groups`."""
    guessed = order is not None and len(shape) > 1 and active().guessing_at is active().location
    order = c_order(len(shape)) if order is None else order
    sizes = tuple(shape[axis] for axis in order)
    text = f"{element_type(dtype)}[", values_of(sizes), "] {local}" if local else "]"
    [buffer] = emit("array.alloc", *text, types=[BUFFER])
    if guessed:
        active().guessed_layouts.add(buffer)
    rows = c_order(len(shape))
    whole = Array.of(Root(dtype, buffer, 0, sizes, dense_strides(sizes, rows), rows, guessed))
    steps = tuple(whole.steps[order.index(axis)] for axis in rows)
    return Array(whole.root, tuple(shape), whole.origin, steps)
