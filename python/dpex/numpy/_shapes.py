"""The shape and layout of an array, and the halves of a complex one."""

import dataclasses
from typing import Any

import numpy as np

from .._frontend import integers, views
from .._frontend.arrays import Array, allocate, order_like
from .._frontend.checks import fail
from .._frontend.integers import Int
from .._frontend.layouts import note_shown
from .._frontend.maps import assign, shape_of
from .._frontend.operators import set_item
from .._frontend.scalars import as_python, cast, dtype_of, part_dtype, python_type
from .._frontend.table import attribute, function, setter
from .._frontend.values import as_array, as_axes, as_operand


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


@attribute("strides")
def _strides(a: Any) -> tuple[Int, ...]:
    note_shown(array := as_array(a))
    return tuple(stride * a.dtype.itemsize for stride in array.strides)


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


@setter("real")
def _set_real(a: Array, value: Any) -> None:
    set_item(_half(a, 0), ..., value)


@setter("imag")
def _set_imag(a: Array, value: Any) -> None:
    if a.dtype.kind != "c":
        fail(TypeError, "array does not have imaginary part to set")
    set_item(_half(a, 1), ..., value)
