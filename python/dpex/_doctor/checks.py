"""Small programs that run on a device and are compared with NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import dpex
from dpex import _runtime

# Many work-groups, and no whole number of them.
_ROWS, _COLUMNS = 301, 67


class CheckError(Exception):
    """A device did something other than what NumPy does."""


def _arithmetic(a: Any, b: Any) -> Any:
    return a * b + np.sin(a)


def _reductions(a: Any, b: Any) -> Any:
    return a.sum(), a.sum(axis=0), b.max(axis=1), a.T @ b


def _integers(k: Any) -> Any:
    return np.cumsum(k), np.sort(k), np.bincount(k)


def _gather(a: Any, k: Any) -> Any:
    return a[k]


def compare(found: Any, expected: Any) -> None:
    """Raise `CheckError` unless the arrays agree, to within rounding."""
    found, expected = np.asarray(found), np.asarray(expected)
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise CheckError(
            f"the result is {found.dtype} of shape {found.shape}, "
            f"but NumPy's is {expected.dtype} of shape {expected.shape}"
        )
    if expected.dtype.kind == "f":
        wrong = ~np.isclose(found, expected, rtol=256 * np.finfo(expected.dtype).eps, atol=0)
    else:
        wrong = found != expected
    if wrong.any():
        first = int(np.argmax(wrong))
        raise CheckError(
            f"{wrong.sum()} of {wrong.size} values differ from NumPy's. "
            f"Number {first} is {found.flat[first]}, not {expected.flat[first]}"
        )


def _check_copy(device: dpex.Device, array: Any) -> None:
    compare(dpex.asnumpy(dpex.asarray(array, device=device)), array)


def _check_function(device: dpex.Device, function: Callable[..., Any], *arrays: Any) -> None:
    with dpex.profile() as profile:
        found = dpex.dpjit(function, cache=False)(*(dpex.asarray(a, device=device) for a in arrays))
    if device._launches and not any(launch.device is device for launch in profile.launches):
        raise CheckError("no kernel was launched")
    expected = function(*arrays)
    if not isinstance(expected, tuple):
        found, expected = (found,), (expected,)
    for result, reference in zip(found, expected, strict=True):
        compare(dpex.asnumpy(result), reference)


def _check_index_error(device: dpex.Device, k: Any) -> None:
    short = dpex.asarray(k[: k.max()], device=device)
    try:
        dpex.dpjit(_gather, cache=False)(short, dpex.asarray(k, device=device))
    except IndexError:
        return
    raise CheckError("an index out of range raised no IndexError")


def checks(device: dpex.Device) -> Iterator[tuple[str, Callable[[], None]]]:
    """Give each check that suits the device, with its name. Turns inlining of kernels off."""
    _runtime.override_settings(device=device, offload_always=True)
    random = np.random.default_rng(0)
    # Positive, so that no sum cancels.
    a, b = random.uniform(0.5, 1.5, (2, _ROWS, _COLUMNS))
    singles = a.astype(np.float32), b.astype(np.float32)
    k = random.integers(0, 100, _ROWS * _COLUMNS)

    yield "copies", partial(_check_copy, device, k)
    yield "float32", partial(_check_function, device, _arithmetic, *singles)
    if device.has_float64:
        yield "float64", partial(_check_function, device, _arithmetic, a, b)
    yield "reductions and matmul", partial(_check_function, device, _reductions, *singles)
    yield "scan, sort and histogram", partial(_check_function, device, _integers, k)
    yield "index errors", partial(_check_index_error, device, k)
