"""Sums of products over labelled axes. Every product of arrays is one of these."""

import functools
import itertools
import operator
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Point, Shape, allocate, order_like
from .._frontend.broadcasting import broadcast_point
from .._frontend.builder import IN_MAP, recall
from .._frontend.groups import has_groups
from .._frontend.integers import Int
from .._frontend.routines import call_routine
from .._frontend.scalars import DType, Scalar, cast
from .._frontend.tiled_products import Matrices, may_use_blas, multiply

type Labels = Sequence[Hashable]
type Sizes = Mapping[Hashable, Int]

# A constant matrix with up to this many elements is better fused than multiplied apart.
_MAX_FUSED_MATRIX = 64
# A constant sum of up to this many products is written out.
_MAX_UNROLLED = 4


@dataclass(frozen=True, eq=False)
class Factor:
    """An array with a label for each axis. An axis has its label's size, or is broadcast."""

    array: Array
    labels: Labels

    @property
    def varying(self) -> list[Hashable]:
        """The labels that the elements may depend on, from the longest stride to the shortest."""
        return list(dict.fromkeys(self.labels[a] for a in order_like(self.array.ndim, self.array)))

    def squeezed(self, sizes: Sizes) -> "Factor":
        """Drop the axes that are known to have one element."""
        axes = enumerate(zip(self.array.shape, self.labels, strict=True))
        kept = [axis for axis, (size, label) in axes if size != 1 and sizes[label] != 1]
        return Factor(views.transpose(self.array, kept), [self.labels[axis] for axis in kept])

    def load(self, where: Mapping[Hashable, Int], sizes: Sizes) -> Scalar:
        point = tuple(where[label] for label in self.labels)
        return self.array.load(broadcast_point(self.array, _shape(self.labels, sizes), point))

    def arranged(self, labels: Labels, sizes: Sizes) -> Array:
        """Give a view with these axes. It repeats along those that this lacks."""
        steps = [integers.select(integers.equal(size, 1), 0, 1) for size in self.array.shape]
        axes = [
            (sizes[label], {a: steps[a] for a, own in enumerate(self.labels) if own == label})
            for label in labels
        ]
        return views.view(self.array, axes)


def _shape(labels: Labels, sizes: Sizes) -> Shape:
    return tuple(sizes[label] for label in labels)


def _varying(factors: Sequence[Factor]) -> list[Hashable]:
    widest_first = sorted((factor.varying for factor in factors), key=len, reverse=True)
    return list(dict.fromkeys(itertools.chain(*widest_first)))


def in_dtype(array: Array, dtype: DType) -> Array:
    return array if array.dtype == dtype else maps.copy(array, dtype)


def contract(factors: Sequence[Factor], output: Labels, sizes: Sizes, dtype: DType) -> Any:
    """Multiply the factors, and sum over the labels that the output lacks.

    The result is a new array, or a scalar if it has no axis.
    """
    if dtype == np.float16:
        total = contract(factors, output, sizes, np.dtype(np.float32))
        return in_dtype(total, dtype) if output else cast(total, dtype)
    factors = [factor.squeezed(sizes) for factor in factors]
    labels = _varying(factors)
    # One pass is no more work than reading the largest operand, or than writing the result.
    if any(set(labels) <= set(whole) for whole in (output, *(f.varying for f in factors))):
        return _by_map(factors, output, sizes, dtype)
    if len(factors) > 2:
        pair = min(itertools.combinations(factors, 2), key=lambda two: len(_varying(two)))
        rest = [factor for factor in factors if factor not in pair]
        joined = _partly_summed(pair, [*output, *_varying(rest)], sizes, dtype)
        return contract([joined, *rest], output, sizes, dtype)
    for factor, other in factors, factors[::-1]:
        needed = [*output, *other.varying]
        if not set(factor.varying) <= set(needed):
            summed = _partly_summed([factor], needed, sizes, dtype)
            return contract([summed, other], output, sizes, dtype)
    left, right = factors
    if _suits_matmul(left, right, output, sizes, dtype):
        return _by_matmul(left, right, output, sizes, dtype)
    return _by_map(factors, output, sizes, dtype)


def _partly_summed(factors: Sequence[Factor], needed: Labels, sizes: Sizes, dtype: DType) -> Factor:
    kept = [label for label in _varying(factors) if label in needed]
    total = contract(factors, kept, sizes, dtype)
    return Factor(total if kept else maps.generate((), lambda _: total), kept)


def _by_map(factors: Sequence[Factor], output: Labels, sizes: Sizes, dtype: DType) -> Any:
    summed = [label for label in _varying(factors) if label not in output]
    inner: Any = _shape(summed, sizes)

    def element(outer: Point) -> Any:
        def product(point: Point) -> Any:
            where = dict(zip([*output, *summed], outer + point, strict=True))
            numbers = (cast(factor.load(where, sizes), dtype) for factor in factors)
            return functools.reduce(operator.mul, numbers)

        if not summed:
            return product(())
        zero = cast(0, dtype)
        if all(isinstance(n, int) for n in inner) and integers.product(inner) <= _MAX_UNROLLED:
            return sum(map(product, itertools.product(*map(range, inner))), zero)
        return maps.sum_over(inner, product, dtype)

    return maps.generate(_shape(output, sizes), element) if output else element(())


def _suits_matmul(left: Factor, right: Factor, output: Labels, sizes: Sizes, dtype: DType) -> bool:
    def is_small(factor: Factor, other: Factor) -> bool:
        core = [k for k in factor.varying if k not in output or k not in other.varying]
        count = integers.product(_shape(core, sizes))
        return isinstance(count, int) and count <= _MAX_FUSED_MATRIX

    return (dtype.kind in "fc" or has_groups()) and not (
        recall(IN_MAP) or is_small(left, right) or is_small(right, left)
    )


def _by_matmul(left: Factor, right: Factor, output: Labels, sizes: Sizes, dtype: DType) -> Array:
    """Use BLAS, or on a GPU our own tiles."""

    def owner(label: Hashable) -> tuple[bool, bool]:
        return label in left.varying, label in right.varying

    def runs(labels: Labels) -> list[list[Hashable]]:
        varying = (label for label in labels if sizes[label] != 1)
        return [list(run) for _, run in itertools.groupby(varying, owner)]

    # The result's innermost axes are the columns, and the next are the rows. Others are a batch.
    layout = list(output)
    if any(all(owner(run[0])) for run in runs(layout)[-2:]):
        layout.sort(key=owner, reverse=True)
    *outer, rows, columns = runs(layout)
    batch = list(itertools.chain(*outer))
    if columns[0] in left.varying:
        left, right = right, left
    inner = [label for label in left.varying if label not in output]
    shape, order = _shape(output, sizes), tuple(map(list(output).index, layout))

    def operand(factor: Factor, labels: Labels) -> Array:
        return Factor(in_dtype(factor.array, dtype), factor.labels).arranged(labels, sizes)

    def matrices(factor: Factor, side: Labels) -> Matrices:
        labels = [*batch, *side, *inner]
        array = operand(factor, labels) if may_use_blas(dtype) else factor.arranged(labels, sizes)
        return Matrices(array, _shape(side, sizes), _shape(inner, sizes))

    if has_groups():
        return multiply(matrices(left, rows), matrices(right, columns), shape, order, dtype)

    operands = operand(left, batch + rows + inner), operand(right, batch + inner + columns)
    result = allocate(shape, dtype, order)
    target = operand(Factor(result, output), batch + rows + columns)
    ranks = map(len, (batch, rows, inner, columns))
    call_routine("matmul", dtype.char, *ranks, *operands, target)
    return result
