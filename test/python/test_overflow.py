"""Sizes whose product or sum passes 64 bits are refused, even where fusion allocates nothing."""

import types

import numpy as np
import pytest

import dpex
import dpex.numpy as xp
from dpex import _runtime, dpjit, prange
from support import assert_matches_numpy, assert_raises_like_numpy

A = np.arange(4.0)
TOO_BIG = "array is too big"


def long(x, n):
    return np.broadcast_to(x, n)


def scratch(a, n):
    for i in prange(4):
        a[i] = np.cumsum(np.ones((n, n))).size
    return a


def eagerly(function):
    return types.FunctionType(function.__code__, {"np": xp})


@pytest.mark.parametrize(
    ("function", "n", "message"),
    [
        (lambda a, n: np.empty((n, n)), 2**40, TOO_BIG),
        (lambda a, n: np.empty(n), 2**61, TOO_BIG),
        (lambda a, n: np.empty((0, n, n)), 2**40, TOO_BIG),
        (lambda a, n: np.empty((n, n)), -2, "negative dimensions are not allowed"),
        (lambda a, n: np.ones((n, n)).sum(), 2**32, TOO_BIG),
        (lambda a, n: np.ones((n, 4)).size, 2**62, TOO_BIG),
        (lambda a, n: np.eye(n).sum(), 2**32, TOO_BIG),
        (lambda a, n: np.arange(n), 2**62, TOO_BIG),
        (lambda a, n: np.broadcast_to(a, (n, n, 4)).sum(), 2**32, "iterator is too large"),
        (
            lambda a, n: (np.broadcast_to(a[0], (n, 1)) + np.broadcast_to(a[0], n)).sum(),
            2**32,
            TOO_BIG,
        ),
        (lambda a, n: a.reshape(n, 4).sum(), 2**62 + 1, "cannot reshape array of size 4"),
        (lambda a, n: a[:0].reshape(n, n).size, 2**32, "cannot reshape array of size 0"),
        (lambda a, n: np.tile(a, n).sum(), 2**62 + 1, TOO_BIG),
        (lambda a, n: np.pad(a, (n, n)), 2**63 - 1, TOO_BIG),
    ],
)
def test_a_size_that_overflows_is_refused_as_by_numpy(only_on_host, function, n, message):
    with (
        pytest.raises(ValueError, match=r"too |negative|cannot|could not"),
        np.errstate(all="ignore"),
    ):
        function(A, n)
    with pytest.raises(ValueError, match=message):
        dpjit(function)(A, n)
    with pytest.raises(ValueError, match=message):
        eagerly(function)(dpex.asarray(A), n)


@pytest.mark.parametrize(
    ("function", "n"),
    [
        (lambda a, n: np.repeat(a, n).size, 2**62),
        (lambda a, n: np.repeat(a, np.full(4, n)), 2**62 + 1),
        (lambda a, n: np.concatenate([long(np.int8(1), n)] * 4), 2**62),
        (lambda a, n: np.outer(long(a[0], n), long(a[0], n)).sum(), 2**32),
        (scratch, 2**32),
    ],
)
def test_so_is_one_on_which_numpy_crashes_or_fills_the_memory(only_on_host, function, n):
    with pytest.raises(ValueError, match=TOO_BIG):
        dpjit(function)(A.copy(), n)


def test_a_gpu_refuses_before_it_launches(on_gpu):
    assert_raises_like_numpy(
        ValueError, TOO_BIG, lambda a, n: (np.ones((n, n)) * a[0]).sum(), A, 2**32
    )


def test_the_ends_of_an_arange_may_not_wrap_around(only_on_host):
    span = dpjit(lambda start, stop: np.arange(start, stop))
    assert span(-2, 1).tolist() == [-2, -1, 0]
    for ends in (1 - 2**63, 2**63 - 1), (2**63 - 1, 1 - 2**63):
        with pytest.raises(dpex.CompileError, match=r"2\*\*63 or more apart"):
            span(*ends)


def test_a_large_size_that_fits_is_taken(only_on_host):
    assert_matches_numpy(lambda n: np.broadcast_to(np.int8(1), (n, n)).size, 2**30 + 1)


@pytest.mark.parametrize(
    ("shape", "message"), [((2**31, 2**31 + 1), TOO_BIG), ((-1, 2**20), "negative dimensions")]
)
def test_the_runtime_checks_a_shape_itself(shape, message):
    with pytest.raises(ValueError, match=message):
        _runtime.allocate(dpex.device("host"), np.dtype(float), shape)


def test_the_sizes_of_arrays_put_no_check_in_a_kernel(only_on_host):
    def squares(a, out):
        for i in prange(len(a)):
            out[i] = np.outer(a[i], a[i]).sum() + np.concatenate((a[i], a[i])).max()

    def given(a, n, out):
        for i in prange(len(a)):
            out[i] = np.ones((n, n)).sum()

    a, out = np.ones((3, 3)), np.empty(3)
    assert TOO_BIG not in dpjit(squares).compile(a, out).mlir
    assert TOO_BIG in dpjit(given).compile(a, 3, out).mlir


def test_dimensions_that_make_no_array_may_use_all_63_bits(on_host):
    def pair(i, n):
        keys = np.ravel_multi_index((i, i), (n, n))
        return keys, np.unravel_index(keys, (n, n))

    assert_matches_numpy(pair, np.array([0, 5, 2**31]), 2**31 + 1)
