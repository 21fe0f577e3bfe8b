"""`default_float`, and float32 programs that need no float64."""

import dataclasses
import math
import re

import numpy as np
import pytest
from scipy import special

from dpex import dpjit, prange
from dpex._target import Target
from support import SIZE, assert_matches_numpy, assert_same, sample
from table_cases import all_cases

HALVED = {"d": np.float32, "D": np.complex64}


def narrow(value):
    if type(value) in (tuple, list):
        return type(value)(map(narrow, value))
    if isinstance(value, np.ndarray | np.generic) and value.dtype.char in HALVED:
        return value.astype(HALVED[value.dtype.char])
    return float(np.float32(value)) if type(value) is float else value


def assert_narrows(function, *arguments):
    got = dpjit(function, default_float=np.float32)(*arguments)
    assert_same(narrow(got), narrow(function(*arguments)))
    assert not re.search("float64|complex128", str([getattr(x, "dtype", "") for x in got]))


@pytest.fixture
def without_float64(on_gpu, monkeypatch):
    """Compile as for a GPU that has no float64, so that a kernel with any is refused."""
    of = Target.of
    monkeypatch.setattr(Target, "of", lambda x: dataclasses.replace(of(x), has_float64=False))


def test_default_dtypes_are_narrow(mode):
    def f(k, x):
        made = np.ones(3), np.full(2, 0.1), np.array([1, 2.5]), np.linspace(0, 1, 5), np.eye(2)
        named = k.astype(float), np.zeros(2, complex), np.arange(0, 1, 0.25)
        promoted = k / 3, k * 0.5, k + x, np.sqrt(k), k * 1j, np.where(k > 3, k, x)
        return *made, *named, *promoted, k.mean(), k.std(), np.median(k), np.int64(3) / 2

    assert_narrows(f, np.arange(9), sample(9, np.float32))


def test_python_numbers_are_narrow(mode):
    @dpjit(default_float=np.float32)
    def f(a, x, z, n):
        for i in prange(len(a)):
            a[i] = math.sin(i / n) + abs(z * i) + float(i) ** x
        return x, z, 2 / (len(a) - 2), [x * i for i in range(len(a) - 3)], a.dtype == float

    a, tenth = np.zeros(5, np.float32), np.float32(0.1)
    got = f(a, 0.1, 0.1j, 2)
    assert_same(got[:2], (float(tenth), complex(0, tenth)))
    assert got[2:] == (float(np.float32(2) / 3), [0.0, float(tenth)], True)
    i = np.arange(5, dtype=np.float32)
    assert_same(a, np.sin(i / 2) + tenth * i + i**tenth)


def test_float64_that_is_asked_for_stays(mode):
    @dpjit(default_float=np.float32)
    def f(a, k):
        asked = k.astype(np.float64), np.divide(k, 3, dtype="f8"), k.mean(dtype=np.float64)
        return a * 0.1, a + k, a.mean(), np.float64(0.1) * k, np.interp(a, k, k), *asked

    assert_matches_numpy(f, sample(9), np.arange(9))


def test_integers_stay_exact(on_host):
    @dpjit(default_float=np.float32)
    def f(n, x):
        return math.isqrt(n), n > x, n == x

    for n in 0, 1, 3, 2**24 + 1, 2**40, 2**40 - 1, 3037000499**2 - 1, 3037000499**2, 2**63 - 1:
        assert f(n, 2.0**24) == f.py_func(n, 2.0**24)


@pytest.mark.parametrize(("value", "error"), [(np.float16, ValueError), ("single file", TypeError)])
def test_another_default_is_an_error(value, error):
    with pytest.raises(error, match=r"default_float must be numpy\.float64 or numpy\.float32"):
        dpjit(default_float=value)


def test_no_entry_of_the_table_needs_float64_with_the_narrow_default(only_on_host):
    # These name float64, or are LAPACK's functions for it.
    cases = [c for c in all_cases() if c.function.__name__ not in ("scalar_types", "tridiagonal")]
    needy = []
    for case in cases:
        function = dpjit(case.function, default_float=np.float32)
        arguments, leaves, device, _ = function._describe_call(narrow(tuple(case.arguments())), {})
        traced = function._trace(arguments, leaves, Target.of(device))
        # What is in no region is the host's, unless it is a load or a store.
        if re.search(r"^(    |.*array\.(load|store)).*\bf64\b", traced.mlir, re.MULTILINE):
            needy.append(case.function.__name__)
    assert len(cases) > 100
    assert not needy


def statistics(a):
    return a.mean(), a.var(axis=0, ddof=1), np.nanstd(a), np.cov(a, dtype=np.float32)


def order(a):
    return (
        np.quantile(a, 0.3),
        np.digitize(a, np.sort(a[0])),
        np.histogram(a, 9, (-1, 2), weights=a),
    )


def analysis(a):
    p = special.expit(a)
    return *np.frexp(a), np.ldexp(a, 3), np.i0(a), special.erfinv(p), special.gamma(p + 1)


def grids(a):
    ramps = np.pad(a, 2, "linear_ramp", end_values=3), np.gradient(a[0], np.arange(a.shape[1]) ** 2)
    return np.linspace(-1, 2, len(a), dtype=a.dtype), np.logspace(0, 2, 5, dtype="f4"), *ramps


def factorisations(a):
    square = a[:, :7] + 9 * np.eye(7, dtype=a.dtype)
    return np.linalg.inv(square * 1j), np.linalg.det(square), np.linalg.pinv(a), np.linalg.norm(a)


def product(a):
    total = np.float32(1)
    for i in prange(len(a)):
        total *= a[i, 0]
    return total


@pytest.mark.usefixtures("without_float64")
@pytest.mark.parametrize("function", [statistics, order, analysis, grids, factorisations, product])
def test_float32_results_need_no_float64(function):
    assert_matches_numpy(function, sample((7, 11), np.float32))


@pytest.mark.usefixtures("without_float64")
def test_digitize_tells_large_integers_apart():
    edges = 2**30 - np.arange(4)
    assert_matches_numpy(lambda x, edges: np.digitize(x, edges), edges[::-1] - 1, edges)


@pytest.mark.usefixtures("without_float64")
def test_linspace_rounds_as_numpy_does():
    @dpjit
    def f(start, stop, count):
        return np.linspace(start, stop, count, dtype=np.float32)

    for arguments in (-1.0, 1.0, 11), (0.1, 7e5, SIZE), (-1e38, 2e38, 8), (0.3, 0.3, 2):
        np.testing.assert_array_equal(f(*arguments), f.py_func(*arguments))


@pytest.mark.usefixtures("without_float64")
def test_routines_get_and_give_every_kind_of_float32():
    @dpjit
    def f(a, b):
        return np.linalg.solve(a, b)

    tiny, huge = np.finfo(np.float32).smallest_subnormal, np.finfo(np.float32).max
    values = np.array(
        [0, -0.0, tiny, -3 * tiny, 1e-39, 1.2e-38, 0.1, -7, huge, np.inf, np.nan], "f4"
    )
    b = np.concatenate([values, (sample(999, np.uint32) & 0xFEFFFFFF).view("f4")]).reshape(-1, 1, 1)
    for divisor in 1, 2, 3, 1e30, 1e-30:
        a = np.full((1, 1), divisor, np.float32)
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(f(a, b), f.py_func(a, b))
