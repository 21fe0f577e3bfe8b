"""Fourier transforms. Those of several axes are made of those of one, in NumPy's order."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._frontend import fourier, integers, maps, views
from .._frontend.arrays import Array, Order, allocate
from .._frontend.broadcasting import require_broadcast
from .._frontend.checks import check, errors_at_run_time, fail
from .._frontend.fourier import Kind
from .._frontend.integers import Int, at_most, equal, maximum
from .._frontend.scalars import (
    COMPLEX64,
    FLOAT32,
    DType,
    Scalar,
    cast,
    default_float,
    part_dtype,
)
from .._frontend.table import function
from .._frontend.values import as_axis, as_index, as_indices, as_order, definite, static, type_name
from ._arguments import replaced
from ._products import array_of, conjugated

_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def real_dtype(a: Array) -> DType:
    return part_dtype(a.dtype) if a.dtype.kind in "fc" else default_float()


def size_along(a: Array, axis: Any) -> Int:
    axis = static(as_index(axis), "an axis")
    with errors_at_run_time():
        size: Int = a.shape[axis]
        return size


def as_norm(norm: Any, *, opposite: bool = False) -> str:
    """Read ``norm``. The ``opposite`` one makes a forward transform scale as a backward one."""
    norm = static(norm, "`norm`")
    name = "backward" if norm is None else norm
    if not isinstance(name, str) or name not in _OPPOSITE:
        message = 'Invalid norm value {}; should be "backward", "ortho" or "forward".'
        fail(ValueError, message, str(norm))
    return _OPPOSITE[name] if opposite else name


def scale_for(norm: str, n: Int, dtype: DType) -> Scalar:
    """Give the factor of a forward transform."""
    size: Any = cast(1 if norm == "backward" else n, dtype)
    return cast(1 / (np.sqrt(size) if norm == "ortho" else size), dtype)


def transformed(
    a: Array,
    axis: int,
    n: Int,
    kind: Kind,
    scale: Scalar,
    order: Order,
    *,
    workers: Int = 0,
    spare: bool = False,
) -> Array:
    """Transform in the scale's precision, where ``n`` has been checked.

    A ``spare`` array, which the last transform made, may be overwritten.
    """
    n = maximum(n, 0)
    dtype = scale.dtype if kind is Kind.TO_REAL else np.promote_types(scale.dtype, COMPLEX64)
    shape = replaced(a.shape, axis, n // 2 + 1 if kind is Kind.FROM_REAL else n)
    is_alike = (a.shape, a.dtype) == (shape, dtype)
    result = a if spare and is_alike else allocate(shape, dtype, order)
    axes = [*(k for k in order if k != axis), axis]
    source, target = views.transpose(a, axes), views.transpose(result, axes)
    fourier.transform(source, target, n, kind, scale, workers)
    return result


def _along(
    kind: Kind, a: Any, n: Any, axis: Any, norm: Any, out: Any, spare: bool = False
) -> Array:
    a, n, out = array_of(a), definite(n), definite(out)
    if n is None:
        n = 2 * (size_along(a, axis) - 1) if kind is Kind.TO_REAL else size_along(a, axis)
    n = as_index(n)
    check(at_most(1, n), ValueError, "Invalid number of FFT data points ({}) specified.", n)
    real = real_dtype(a)
    scale = scale_for(as_norm(norm, opposite=kind in (Kind.BACKWARD, Kind.TO_REAL)), n, real)
    axis = as_axis(axis, a.ndim)
    is_supported = kind is not Kind.FROM_REAL or a.dtype.kind != "c"
    check(is_supported, TypeError, "ufunc 'rfft' not supported for the input types")
    precision = np.promote_types(real, FLOAT32)
    if isinstance(out, Array) and out.dtype.kind in "fc":
        precision = np.promote_types(precision, part_dtype(out.dtype))
    order, spare = as_order("K", a.ndim, a), spare and out is None
    result = transformed(a, axis, n, kind, cast(scale, precision), order, spare=spare)
    if out is not None:
        return _delivered(result, axis, out)
    return maps.copy(result, real) if kind is Kind.TO_REAL and real != precision else result


def _delivered(result: Array, axis: int, out: Any) -> Array:
    if not isinstance(out, Array):
        fail(TypeError, "return arrays must be of ArrayType")
    fits = out.ndim == result.ndim and equal(out.shape[axis], result.shape[axis])
    check(fits, ValueError, "output array has wrong shape.")
    out.require_writable("output array")
    message = "Cannot cast the FFT's output from {} to {} with casting rule 'same_kind'"
    may_cast = np.can_cast(result.dtype, out.dtype, "same_kind")
    check(may_cast, TypeError, message, repr(result.dtype), repr(out.dtype))
    message = "operands could not be broadcast together with shapes {} {}"
    require_broadcast(result.shape, out.shape, message, result.shape, out.shape)
    maps.assign(out, result)
    return out


def _one_axis(
    kind: Kind, a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None
) -> Array:
    return _along(kind, a, n, axis, norm, out)


function(np.fft.fft)(functools.partial(_one_axis, Kind.FORWARD))
function(np.fft.ifft)(functools.partial(_one_axis, Kind.BACKWARD))
_rfft = function(np.fft.rfft)(functools.partial(_one_axis, Kind.FROM_REAL))
_irfft = function(np.fft.irfft)(functools.partial(_one_axis, Kind.TO_REAL))


@function(np.fft.hfft)
def _hfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Array:
    return _irfft(conjugated(array_of(a)), n, axis, as_norm(norm, opposite=True), out)


@function(np.fft.ihfft)
def _ihfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None, out: Any = None) -> Any:
    result: Any = _rfft(a, n, axis, as_norm(norm, opposite=True), out)
    return np.conjugate(result, out=result)


def _sequence(items: Any) -> Sequence[Any]:
    if isinstance(items, tuple | list | range):
        return items
    if array_of(items).ndim == 0:
        fail(TypeError, "'{}' object is not iterable", type_name(items))
    return as_indices(items)


def _steps(a: Array, s: Any, axes: Any, *, to_real: bool = False) -> list[tuple[Any, Any]]:
    """Give ``n`` and ``axis`` for each transform."""
    sizes = None if s is None else _sequence(s)
    axes = range(-len(a.shape if sizes is None else sizes), 0) if axes is None else _sequence(axes)
    if sizes is None:
        steps = [(size_along(a, axis), axis) for axis in axes]
        return [*steps[:-1], (2 * (steps[-1][0] - 1), axes[-1])] if to_real and steps else steps
    check(len(sizes) == len(axes), ValueError, "Shape and axes have different lengths.")

    def length(size: Any, axis: Any) -> Any:
        if definite(size) is None:
            return None
        whole = equal(size := as_index(size), -1)
        return size if whole is False else integers.select(whole, size_along(a, axis), size)

    return [(length(size, axis), axis) for size, axis in zip(sizes, axes, strict=True)]


def _complex_axes(kind: Kind, a: Any, s: Any, axes: Any, norm: Any, out: Any) -> Array:
    result = array_of(a)
    for done, (n, axis) in enumerate(reversed(_steps(result, s, axes))):
        result = _along(kind, result, n, axis, norm, out, spare=done > 0)
    return result


def _from_real_axes(a: Any, s: Any, axes: Any, norm: Any, out: Any) -> Array:
    steps = _steps(a := array_of(a), s, axes)
    check(bool(steps), IndexError, "list index out of range")
    result = _rfft(a, *steps[-1], norm, out)
    for n, axis in reversed(steps[:-1]):
        result = _along(Kind.FORWARD, result, n, axis, norm, out, spare=True)
    return result


def _to_real_axes(a: Any, s: Any, axes: Any, norm: Any, out: Any) -> Array:
    steps = _steps(a := array_of(a), s, axes, to_real=True)
    check(bool(steps), IndexError, "list index out of range")
    for done, (n, axis) in enumerate(steps[:-1]):
        a = _along(Kind.BACKWARD, a, n, axis, norm, None, spare=done > 0)
    return _irfft(a, *steps[-1], norm, out)


def _several_axes(name: str, run: Callable[..., Array]) -> None:
    def implement(suffix: str, usual: Any) -> None:
        @function(getattr(np.fft, name + suffix))
        def call(
            a: Any, s: Any = None, axes: Any = usual, norm: Any = None, out: Any = None
        ) -> Any:
            return run(a, s, axes, norm, out)

    implement("n", None)
    implement("2", (-2, -1))


_several_axes("fft", functools.partial(_complex_axes, Kind.FORWARD))
_several_axes("ifft", functools.partial(_complex_axes, Kind.BACKWARD))
_several_axes("rfft", _from_real_axes)
_several_axes("irfft", _to_real_axes)
