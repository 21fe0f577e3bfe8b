"""SciPy's Fourier transforms, whose dtypes, layouts and errors differ from NumPy's."""

import os
from typing import Any

import numpy as np

from .._frontend import integers
from .._frontend.arrays import Array, c_order
from .._frontend.builder import all_of
from .._frontend.checks import check, fail
from .._frontend.fourier import Kind
from .._frontend.integers import Int, at_most, equal, less
from .._frontend.scalars import FLOAT32, dtype_of, is_number
from .._frontend.table import function
from .._frontend.values import as_index, as_indices, definite, is_index, static
from ._fft import as_norm, real_dtype, scale_for, size_along, transformed
from ._products import array_of, conjugated

type Steps = list[tuple[Int, int]]
"""The length and the axis of each transform. A real one is the last."""

# Each name's kind, and whether it is the conjugate of that, in the other direction.
_TRANSFORMS = {
    "fft": (Kind.FORWARD, False),
    "ifft": (Kind.BACKWARD, False),
    "rfft": (Kind.FROM_REAL, False),
    "irfft": (Kind.TO_REAL, False),
    "hfft": (Kind.TO_REAL, True),
    "ihfft": (Kind.FROM_REAL, True),
}


def _most_threads(workers: Any) -> Int:
    """Give zero for no bound."""
    if workers is None:
        return 0
    count, cores = as_index(workers), os.cpu_count() or 1
    check(integers.unequal(count, 0), ValueError, "workers must not be zero")
    message = "workers value out of range; got {}, must not be less than {}"
    check(at_most(-cores, count), ValueError, message, count, -cores)
    return integers.select(less(count, 0), count + 1 + cores, count)


def _run(name: str, x: Array, steps: Steps, norm: Any, workers: Any, plan: Any) -> Any:
    kind, hermitian = _TRANSFORMS[name]
    message = "Passing a precomputed plan is not yet supported by scipy.fft functions"
    check(plan is None, NotImplementedError, message)
    check(kind is not Kind.FROM_REAL or x.dtype.kind != "c", TypeError, "x must be a real sequence")
    threads = _most_threads(workers)
    if not steps:
        is_complex = kind in (Kind.FORWARD, Kind.BACKWARD)
        check(is_complex, ValueError, "at least 1 axis must be transformed")
        return x
    backward = kind in (Kind.BACKWARD, Kind.TO_REAL)
    norm = as_norm(norm, opposite=backward != hermitian)
    precision = np.promote_types(real_dtype(x), FLOAT32)
    others = [(Kind.BACKWARD if backward else Kind.FORWARD, *step) for step in steps[:-1]]
    last = kind, *steps[-1]
    x = conjugated(x) if hermitian else x
    ordered = [*others, last] if kind is Kind.TO_REAL else [last, *others]
    for done, (each, n, axis) in enumerate(ordered):
        scale = scale_for(norm, n, precision)
        x = transformed(x, axis, n, each, scale, c_order(x.ndim), workers=threads, spare=done > 0)
    return conjugated(x) if hermitian else x


def _one_step(name: str, x: Array, n: Any, axis: Any) -> Steps:
    size = size_along(x, axis)
    if n is None:
        n = 2 * (size - 1) if _TRANSFORMS[name][0] is Kind.TO_REAL else size
    n = as_index(n)
    check(at_most(1, n), ValueError, "invalid number of data points ({}) specified", n)
    return [(n, static(as_index(axis), "an axis") % x.ndim)]


def _integers(items: Any, name: str) -> tuple[Int, ...]:
    items = [items] if is_number(items) else items
    if isinstance(items, tuple | list):
        are_integers = all(is_index(definite(item)) for item in items)
    else:
        are_integers = dtype_of(items := array_of(items)).kind in "iu"
    check(are_integers, ValueError, "{} must be a scalar or iterable of integers", name)
    return as_indices(items)


def _several_steps(name: str, x: Array, s: Any, given: Any) -> Steps:
    sizes = None if s is None else _integers(s, "shape")
    if given is None:
        count = x.ndim if sizes is None else len(sizes)
        check(count <= x.ndim, ValueError, "shape requires more axes than are present")
        given = range(x.ndim - count, x.ndim)
    axes = static(tuple(given) if isinstance(given, range) else _integers(given, "axes"), "an axis")
    if not all(-x.ndim <= axis < x.ndim for axis in axes):
        fail(ValueError, "axes exceeds dimensionality of input")
    axes = [axis % x.ndim for axis in axes]
    check(len(set(axes)) == len(axes), ValueError, "all axes must be unique")
    if sizes is None or not axes:
        sizes = (-1,) * len(axes)
    message = "when given, axes and shape arguments have to be of the same length"
    check(len(sizes) == len(axes), ValueError, message)
    pairs = zip(sizes, axes, strict=True)
    lengths = [integers.select(equal(n, -1), x.shape[axis], n) for n, axis in pairs]
    message = "invalid number of data points ({}) specified"
    check(all_of(*(at_most(1, n) for n in lengths)), ValueError, message, lengths)
    if s is None and axes and _TRANSFORMS[name][0] is Kind.TO_REAL:
        lengths[-1] = integers.maximum(2 * (lengths[-1] - 1), 1)
    return list(zip(lengths, axes, strict=True))


def _implement(name: str) -> None:
    """``overwrite_x`` only allows a change to the input, and none is made."""

    @function(f"scipy.fft.{name}")
    def one_axis(
        x: Any,
        n: Any = None,
        axis: Any = -1,
        norm: Any = None,
        overwrite_x: Any = False,
        workers: Any = None,
        *,
        plan: Any = None,
    ) -> Any:
        x = array_of(x)
        return _run(name, x, _one_step(name, x, n, axis), norm, workers, plan)

    def implement_several(suffix: str, usual: Any) -> None:
        @function(f"scipy.fft.{name}{suffix}")
        def several_axes(
            x: Any,
            s: Any = None,
            axes: Any = usual,
            norm: Any = None,
            overwrite_x: Any = False,
            workers: Any = None,
            *,
            plan: Any = None,
        ) -> Any:
            x = array_of(x)
            return _run(name, x, _several_steps(name, x, s, axes), norm, workers, plan)

    implement_several("n", None)
    implement_several("2", (-2, -1))


for _name in _TRANSFORMS:
    _implement(_name)
