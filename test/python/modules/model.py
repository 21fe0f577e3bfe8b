"""What test_modules.py builds with dpexc, and also runs uncompiled to compare."""

from typing import NamedTuple

import numpy as np

import dpex
from dpex import dpjit
from dpex.kernel_api import group_barrier

WEIGHTS = np.arange(6.0).reshape(2, 3).T
OFFSET = 0.5


class Extremes(NamedTuple):
    low: float
    high: float


class NegativeError(ValueError):
    pass


@dpjit("(float64[:], float64[:])")
def smooth(u, out):
    """Average the neighbours."""
    out[1:-1] = 0.5 * (u[:-2] + u[2:])
    return out.sum()


@dpjit("(float64[:, :], float64[:, :], float64[:, :])")
def blend(a, b, out):
    out += a * b
    return np.exp(out.reshape(-1))


@dpjit(["(float32[::1], float64)", "(int64[::1, :], int32)"])
def scale(x, factor=2.0):
    return x * factor


@dpjit("(float64[:, ::1],)")
def project(x):
    return x @ WEIGHTS + OFFSET, WEIGHTS


@dpjit("(float64[:, :], float64[:])")
def solve(a, b):
    return np.linalg.solve(a, b)


@dpjit("(int64[:], int64)")
def pick(x, k):
    if x[k] < 0:
        raise NegativeError("it is below zero")
    return x[k]


@dpjit("(float64[:], UniTuple(int64, 2), complex128, boolean)")
def report(x, bounds, z, *, wanted, label="fixed"):
    part = x[bounds[0] : bounds[1]]
    doubled = part * 2
    extra = doubled.sum() if wanted else None
    return {label: (x, part, doubled, doubled), "n": (3, z * z, extra, Extremes(x.min(), x.max()))}


@dpex.kernel("(ItemType(2), float32[:, :], float32)")
def fill(item, out, value):
    i, j = item.get_id(0), item.get_id(1)
    out[i, j] = value * i + j


@dpex.kernel("(NdItemType(1), int64[::1], LocalAccessorType(1, int64))")
def mirror(item, x, tile):
    i, k = item.get_global_id(0), item.get_local_id(0)
    tile[k] = x[i]
    group_barrier(item.get_group())
    x[i] = tile[item.get_local_range(0) - 1 - k]
