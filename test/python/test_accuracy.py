"""Elementary functions, in ulps, over their whole range and with unlike values side by side."""

import math

import numpy as np
import pytest
from scipy import special

import dpex
from dpex import _runtime

# OpenCL's bounds. Those that the compiler writes itself are held closer.
ULPS = {
    np.exp: 2, np.log: 2, special.erf: 4, special.erfc: 16, np.exp2: 3, np.expm1: 3, np.log2: 3,
    np.log10: 3, np.log1p: 2, np.sin: 4, np.cos: 4, np.tan: 5, np.arcsin: 4, np.arccos: 4,
    np.arctan: 5, np.sinh: 4, np.cosh: 4, np.tanh: 5, np.arcsinh: 4, np.arccosh: 4, np.arctanh: 5,
    np.cbrt: 2, np.sqrt: 0.5,
}  # fmt: skip
FUNCTIONS = tuple(ULPS)


def apply_all(x):
    return [function(x) for function in FUNCTIONS]


def make_inputs(dtype):
    random, limits = np.random.default_rng(0), np.finfo(dtype)
    everything = np.frombuffer(random.bytes(20_000 * limits.bits // 8), dtype)
    edges = np.array([0, 1, np.inf, limits.max, limits.tiny, limits.smallest_subnormal])
    parts = [
        everything[~np.isnan(everything)],
        *(random.uniform(-reach, reach, 20_000) for reach in (1.1, 7, 110, 750)),
        1 + random.normal(size=2_000) * 1e-3,
        limits.tiny * random.random(2_000),
        edges,
        -edges,
        [np.nan],
    ]
    return random.permutation(np.concatenate(parts).astype(dtype))


def reference(function, x):
    """SciPy has no long double, and its erfc is less accurate than the C library's."""
    if function in (special.erf, special.erfc):
        return np.array([getattr(math, function.__name__)(value) for value in x.tolist()])
    return function(x.astype(np.longdouble))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@np.errstate(all="ignore")
def test_errors_are_within_bounds(dtype, mode):
    x = make_inputs(dtype)
    with dpex.profile() as profile:
        results = dpex.dpjit(apply_all)(x)
    assert profile.launches or not _runtime.settings().offload_always

    faults = {}
    for function, got in zip(FUNCTIONS, results, strict=True):
        exact = reference(function, x)
        rounded = exact.astype(dtype)
        ulps = np.abs(got - exact) / np.spacing(np.abs(rounded))
        same = (got == rounded) | (np.isnan(got) & np.isnan(rounded))
        wrong = ~same & ~(ulps <= ULPS[function])
        if wrong.any():
            faults[function.__name__] = x[wrong][:3], got[wrong][:3], ulps[wrong].max()
    assert not faults


def test_inline_vectors_are_exact_at_powers(on_host):
    @dpex.dpjit
    def both_ways(k):
        return np.log10(10.0**k), np.log2(2.0**k)

    k = np.arange(23.0)
    np.testing.assert_array_equal(both_ways(k), (k, k))


def test_one_input_gives_one_value_wherever_it_stands(mode):
    @dpex.dpjit
    def peaks(x, same):
        y = np.sin(x) ** 1.5
        np.tanh(same, out=same)
        return (y == y.max()).sum()

    random = np.random.default_rng(0)
    for size in [12, 30, 101] * 20:
        same = np.full(size, random.random())
        assert peaks(random.random(size), same) == 1
        assert len(set(same)) == 1
