"""Solvers, products and sorts that each iteration of a parallel loop does alone."""

import numpy as np
import pytest
from numpy.linalg import LinAlgError

import dpex
from dpex import prange
from support import assert_matches_numpy, assert_raises_like_numpy, assert_same, sample


def everything(a, b):
    x, inverse = np.linalg.solve(a, b), np.linalg.inv(a)
    return np.sort(inverse @ x) + (inverse @ a)[0] * np.linalg.det(a)


def each(a, b):
    out = np.empty_like(b)
    for i in prange(len(a)):
        out[i] = everything(a[i], b[i])
    return out


def each_of_three(a, b):
    out = np.empty_like(b)
    for i in prange(len(a)):
        m = np.empty((3, 3), a.dtype)
        m[:] = a[i]
        out[i] = everything(m, b[i])
    return out


def systems(count, size, dtype=np.float64):
    """They are well conditioned, but only with pivoting."""
    rows = np.random.default_rng(0).permuted(np.tile(np.arange(size), (count, 1)), axis=1)
    a = np.eye(size, dtype=dtype)[rows] + sample((count, size, size), dtype) / 32
    a[:, 0, 0] *= rows[:, 0] == 0
    return a, sample((count, size), dtype, seed=1) + 9


def assert_one_kernel(function, size, mode):
    f, (a, b) = dpex.dpjit(function), systems(999, size)
    on_device = dpex.asarray(a), dpex.asarray(b)
    with dpex.profile() as profile:
        got = f(*on_device)
    np.testing.assert_allclose(dpex.asnumpy(got), function(a, b), atol=1e-12)
    assert (len(profile.launches + profile.inlined), profile.transfers) == (1, [])
    assert profile.launches or not mode.offload_always
    a[500, 1] = 0
    with pytest.raises(LinAlgError, match="Singular matrix"):
        f(dpex.asarray(a), on_device[1])


def test_a_prange_stays_parallel(mode):
    assert_one_kernel(each_of_three, 3, mode)


def test_each_item_has_its_own_private_arrays(on_gpu):
    assert_one_kernel(each_of_three, 3, on_gpu)


def test_a_size_may_be_known_only_at_run_time(on_gpu):
    assert_one_kernel(each, 5, on_gpu)


def test_a_kernel_keeps_to_float32(on_gpu):
    @dpex.kernel
    def solve_each(item, a, b):
        i = item.get_global_id(0)
        b[i] = everything(a[i], b[i])

    a, b = systems(64, 4, np.float32)
    f = dpex.dpjit(lambda a, b: dpex.call_kernel(solve_each, dpex.NdRange((64,), (16,)), a, b))
    on_device = dpex.asarray(a), dpex.asarray(b)
    with dpex.profile() as profile:
        f(*on_device)
    assert (len(profile.launches), profile.transfers) == (1, [])
    np.testing.assert_allclose(dpex.asnumpy(on_device[1]), each(a, b), atol=1e-4)
    assert "f64" not in f.compile(*on_device).mlir


def stacks(a, b, out):
    for i in prange(len(a)):
        sign, size = np.linalg.slogdet(a[i])
        out[i] = np.linalg.solve(a[i], b).sum() + np.linalg.det(a[i]).sum() + (sign * size).sum()


def test_stacks_and_dtypes(on_host):
    a = systems(6, 3, np.complex128)[0].reshape(3, 2, 3, 3)
    assert_matches_numpy(stacks, a, np.arange(6).reshape(3, 2), np.zeros(3, complex))
    assert_matches_numpy(stacks, a[..., :0, :0], np.zeros((0, 2), int), np.ones(3, complex))
    message = "mismatch in its core dimension"
    assert_raises_like_numpy(ValueError, message, stacks, a, np.ones((2, 2), int), a[:, 0, 0, 0])


def test_determinants_at_the_edges(on_host):
    def f(a):
        out = np.empty((len(a), 3))
        for i in prange(len(a)):
            out[i, 0] = np.linalg.det(a[i])
            out[i, 1], out[i, 2] = np.linalg.slogdet(a[i])
        return out

    diagonals = [1e200, -1e200, 1e-300], [1e-200, 1e-200, 1e300], [1, 0, 1], [1, np.inf, -1]
    a = np.array([*map(np.diag, diagonals), [[1, 2, 3], [2, 4, 6], [1, 0, 1]], np.eye(3)[::-1]])
    np.testing.assert_allclose(dpex.dpjit(f)(a), f(a), rtol=1e-12)
    assert_same(dpex.dpjit(f)(np.arange(1, 10).reshape(1, 3, 3))[0, 0], np.float64(0))
