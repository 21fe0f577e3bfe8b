"""The shape of an array, and views that change it."""

import dataclasses
from typing import Any

import numpy as np

from ..frontend import integers, views
from ..frontend.arrays import Array, allocate, order_like
from ..frontend.checks import fail
from ..frontend.integers import Int
from ..frontend.iteration import ItemIterator, Items
from ..frontend.maps import assign, shape_of
from ..frontend.scalars import as_python, cast, dtype_of, part_dtype, python_type
from ..frontend.table import attribute, function, method
from ..frontend.values import as_array, as_axes, as_operand, as_shape


@function(np.shape)
@attribute("shape")
def _shape(a: Any) -> tuple[Int, ...]:
    return shape_of(as_operand(a))


@function(np.ndim)
@attribute("ndim")
def _ndim(a: Any) -> int:
    return len(_shape(a))


@function(np.size)
@attribute("size")
def _size(a: Any, axis: Any = None) -> Int:
    shape = _shape(a)
    return integers.product(shape[k] for k in as_axes(axis, len(shape)))


attribute("nbytes")(lambda a: _size(a) * a.dtype.itemsize)


@function(np.transpose)
def _transpose(a: Any, axes: Any = None) -> Array:
    a = as_array(a)
    order = as_axes(axes, a.ndim)
    if len(order) != a.ndim:
        fail(ValueError, "axes don't match array")
    return views.transpose(a, order[::-1] if axes is None else order)


@attribute("T")
@method("transpose")
def _transpose_method(a: Any, *axes: Any) -> Any:
    if not isinstance(a, Array):
        return a
    return _transpose(a, axes[0] if len(axes) == 1 else axes or None)


def _half(a: Any, which: int) -> Any:
    a = as_operand(a)
    if not isinstance(a, Array):
        number = cast(a, dtype_of(a))
        half = number.imag if which else number.real
        return as_python(half) if python_type(a) else half
    if a.dtype.kind != "c":
        return dataclasses.replace(_zeros_like(a), writable=False) if which else a
    dtype = part_dtype(a.dtype)
    strides = [2 * stride for stride in a.strides]
    order = order_like(a.ndim, a)
    return views.restride(
        a, a.shape, strides, order=order, dtype=dtype, shift=which * dtype.itemsize
    )


def _zeros_like(a: Array) -> Array:
    zeros = allocate(a.shape, a.dtype, order_like(a.ndim, a))
    assign(zeros, 0)
    return zeros


function(np.real)(attribute("real")(lambda val: _half(val, 0)))
function(np.imag)(attribute("imag")(lambda val: _half(val, 1)))


@function(np.ndindex)
def _ndindex(*shape: Any) -> ItemIterator:
    sizes = as_shape(shape[0] if len(shape) == 1 else shape)

    def point(position: Int) -> tuple[Int, ...]:
        indices: list[Int] = []
        for size in reversed(sizes[1:]):
            position, index = integers.divide(position, size)
            indices.insert(0, index)
        return (position, *indices) if sizes else ()

    return ItemIterator(Items(integers.product(sizes), point))
