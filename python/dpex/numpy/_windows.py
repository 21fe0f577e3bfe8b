"""Windows that taper a signal."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers
from .._frontend.checks import check, refuse
from .._frontend.control import loop_while
from .._frontend.maps import elementwise, generate
from .._frontend.scalars import (
    Scalar,
    cast,
    default_float,
    dtype_of,
    nonzero,
    select,
    working_float,
)
from .._frontend.table import function
from .._frontend.values import as_array, as_index, as_number


def _window(length: Any, height: Callable[[Any], Any]) -> Any:
    """Sample a function of the position, which runs from -1 to 1."""
    if dtype_of(as_number(length)).kind == "f":
        refuse("a float as the length of a window is not supported", "Use an int.")
    count = integers.maximum(as_index(length), 0)

    def element(point: Any) -> Any:
        position = cast(2 * point[0] + 1 - count, default_float()) / cast(
            count - 1, default_float()
        )
        return select(integers.equal(count, 1), 1.0, height(position))

    return generate((count,), element)


def _fixed_window(target: Callable[..., Any], height: Callable[[Any], Any]) -> None:
    function(target)(lambda M: _window(M, height))  # noqa: N803


_fixed_window(np.bartlett, lambda x: 1 - abs(x))
_fixed_window(np.hanning, lambda x: 0.5 + 0.5 * np.cos(np.pi * x))
_fixed_window(np.hamming, lambda x: 0.54 + 0.46 * np.cos(np.pi * x))
_fixed_window(np.blackman, lambda x: 0.42 + 0.5 * np.cos(np.pi * x) + 0.08 * np.cos(2 * np.pi * x))


def _bessel_i0(x: Any) -> Any:
    """Sum the power series. Its terms are positive, so nothing cancels."""
    dtype = working_float(x.dtype if x.dtype.kind == "f" else default_float())
    half, one = cast(x, dtype) / 2, cast(1, dtype)

    def step(state: tuple[Scalar, Scalar, Scalar]) -> Any:
        k, term, total = state
        term = term * (half / k) * (half / k)
        return k + 1, term, total + term

    return loop_while(
        (one, one, one), lambda s: nonzero(s[1] > s[2] * np.finfo(dtype).eps / 4), step
    )[2]


@function(np.i0)
def _i0(x: Any) -> Any:
    x = as_array(x)
    check(x.dtype.kind != "c", TypeError, "i0 not supported for complex values")
    dtype = dtype_of(x) if x.dtype.kind == "f" else default_float()
    return as_array(
        elementwise(lambda v: cast(select(np.isinf(v), np.nan, _bessel_i0(v)), dtype), x)
    )


@function(np.kaiser)
def _kaiser(M: Any, beta: Any) -> Any:  # noqa: N803
    shape = cast(as_number(beta), default_float())
    peak = _bessel_i0(shape)
    return _window(M, lambda x: _bessel_i0(shape * np.sqrt(1 - x * x)) / peak)
