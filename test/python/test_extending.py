"""dpex.overload, dpex.vectorize, and helpers that Numba has decorated."""

import functools
import math
import statistics

import numba
import numpy as np
import pytest
from scipy import ndimage, special

import dpex
from support import (
    SIZE,
    assert_matches_numpy,
    assert_raises_like_numpy,
    assert_refused,
    assert_same,
    sample,
)


@pytest.fixture(autouse=True)
def _no_overload_outlives_its_test(monkeypatch):
    from dpex._extending import overloads

    monkeypatch.setattr(overloads, "bodies", {})


def test_an_unsupported_call_offers_both(only_on_host):
    for name, f in {
        "`scipy.ndimage.label`": lambda a: ndimage.label(a),
        "`scipy.special.exprel`": lambda a: special.exprel(a),
        "`numpy.sort`": lambda a: np.sort(a, colour=1),
        "statistics.py": lambda a: statistics.fmean(a),
    }.items():
        message = assert_refused(name, f, sample(3))
        assert "@dpex.overload" in message
        assert "dpex.host_call" in message


def test_an_overload_is_inlined_and_never_stale(only_on_host):
    f, a = dpex.dpjit(lambda a: np.cbrt(special.exprel(a))), sample(9)
    assert_refused("exprel", f, a)

    @dpex.overload(special.exprel)
    def exprel(x):
        return np.where(x == 0, 1, np.expm1(x) / x)

    assert_matches_numpy(f, a)
    dpex.overload(special.exprel)(lambda x: x * 0 + 8)
    assert_same(f(a), np.full(9, 2.0))
    dpex.overload(np.cbrt)(lambda x: np.cbrt(x) + 1)
    assert_same(f(a), np.full(9, 3.0))
    with pytest.raises(TypeError, match="overload takes a function, not str"):
        dpex.overload("exprel")


def test_an_overload_works_in_parallel_code(on_gpu):
    def guarded(x):
        try:
            return 1 / float(x)
        except ZeroDivisionError:
            return 0.0

    dpex.overload(guarded)(lambda x: 1 / x if x else 0.0)

    def f(a):
        for i in dpex.prange(len(a)):
            a[i] = guarded(a[i])

    assert_matches_numpy(f, np.arange(float(SIZE)))


@dpex.vectorize
def huber(r, delta):
    return r * r / 2 if abs(r) < delta else delta * (abs(r) - delta / 2)


def test_a_vectorized_function_compiles_for_plain_python(mode):
    r, delta = sample((SIZE, 1), np.float32), np.float32([0.5, 2])
    want = np.where(abs(r) < delta, r * r / 2, delta * (abs(r) - delta / 2))
    with dpex.profile() as profile:
        assert_same(huber(r, delta), want)
    assert len(profile.launches if mode.offload_always else profile.launches + profile.inlined) == 1


def test_vectorized_functions_fuse(only_on_host):
    doubled = np.vectorize(lambda x, table: x * table[1], excluded=[1])

    def f(a):
        return (huber(doubled(a + 1, (1, 2)), 0.5) * 3).sum()

    a = sample(1000)
    assert_matches_numpy(f, a)
    with dpex.profile() as profile:
        dpex.dpjit(f)(a)
    assert (len(profile.inlined), profile.peak_bytes) == (1, 0)


def test_signatures_choose_as_a_ufunc_does(only_on_host):
    signatures = ["int32(int32, int32)", "float64(float64, float64)", "float32(float32, float32)"]

    def mean(a, b):
        return (a + b) / 2

    ours, theirs = dpex.vectorize(signatures)(mean), numba.vectorize(signatures)(mean)
    small, single = np.int8([100, 101]), np.float32([1, 2])

    def calls(f, small, single):
        out = np.zeros((3, 2))
        same = f(small, 2, out=out) is out
        return f(small, small), f(single, single), f(small, 0.5), f(1, 2), f(single, [1]), same, out

    want = calls(theirs, small, single)
    assert_same(calls(ours, small, single), want)
    assert_same(dpex.dpjit(calls)(ours, small, single), want)
    assert_same(dpex.dpjit(calls)(theirs, small, single), want)
    for f in ours, functools.partial(dpex.dpjit(lambda *x: theirs(*x))):
        with pytest.raises(TypeError, match="mean"):
            f(single, 1j)
        with pytest.raises(TypeError, match="same_kind"):
            f(single, single, small)
        with pytest.raises(ValueError, match="broadcast"):
            f(single, np.zeros(3))


def test_what_vectorize_refuses(only_on_host):
    with pytest.raises(TypeError, match="a type of number to each parameter"):
        dpex.vectorize("float64(float64[:])")(lambda x: x)
    with pytest.raises(TypeError, match="fixed number of positional"):
        dpex.vectorize(lambda *x: x)
    with pytest.raises(ValueError, match="target must be"):
        dpex.vectorize(target="cuda")
    seen = np.zeros(1)

    @dpex.vectorize
    def counting(x):
        seen[0] += x
        return x

    with pytest.raises(dpex.CompileError, match="`counting` changes something outside itself"):
        counting(sample(3))


@numba.njit(parallel=True)
def parallel_total(a):
    total = 0.0
    for i in numba.prange(len(a)):
        total += a[i]
    return total


def test_numbas_prange_is_parallel(mode):
    f, a = dpex.dpjit(lambda a: parallel_total(a * 2)), sample(SIZE)
    with dpex.profile() as profile:
        assert f(a) == pytest.approx(2 * a.sum())
    assert profile.launches or not mode.offload_always
    assert not parallel_total.signatures


def test_numbas_arithmetic_is_kept(only_on_host):
    @numba.njit
    def helper(pixels, x, step=1):
        for i in numba.prange(1, len(pixels)):  # in order, without `parallel`
            pixels[i] += pixels[i - 1]
        pixels[2] = 300 * step + np.int8(200 * step)
        widened = pixels[0] + pixels[1], -pixels[0] * step, x[0] * 0.1, x[0] ** 2, x * 0.1, x * 2
        return widened, x[0] > 0.1, math.log(x[0] * 0), math.exp(1e4 * x[0]), 1 / x[1]

    @numba.vectorize
    def inverse(x):
        return 1 / float(x)

    def f(pixels, x):
        return helper(pixels, x), helper(pixels, x)[0][2] * x, inverse(x * 0.0 + np.zeros(2))

    pixels = np.uint8([200, 50, 100])
    assert_matches_numpy(f, pixels, np.float32([0.1, 3]))
    assert_raises_like_numpy(ZeroDivisionError, "division by zero", f, pixels, np.float32([1, 0]))


def test_numbas_signatures_are_kept(only_on_host):
    @numba.jit(["int32(int64, float64[::1])", "float32(float32, float32[:])"])
    def scaled(k, a):
        return k * a[0] / 2

    def f(a, b):
        return scaled(3.9, a), scaled(1 / 3, b[::2])

    assert_matches_numpy(f, np.float64([5]), np.float32([7, 0, 0]))
    assert_raises_like_numpy(TypeError, "No matching definition", f, np.int8([5]), np.int8([5]))
    typed = numba.njit(locals={"x": numba.float32})(lambda x: x)
    assert_refused("Numba's `locals`", lambda: typed(1.0))
    power = numba.njit(lambda base, exponent: base**exponent)
    assert dpex.dpjit(lambda n: power(n, 3) + power(2, n))(5) == 157
    assert_refused("negative power", lambda n: power(n, -1), 5)
    drawing = numba.njit(lambda: np.random.rand())  # noqa: NPY002
    assert_refused("Numba gives it a stream of its own", lambda: drawing())
