"""SciPy's special functions, to the bounds that docs/scipy.md states."""

import itertools
import re
from pathlib import Path

import numpy as np
from scipy import special
from scipy.stats import norm

import dpex
from dpex import _runtime
from support import assert_matches_numpy, assert_refused, sample

HERE = Path(__file__).parent
# Rows of operands, and then of exact values. tools/special_functions.py writes them.
EXACT = dict(np.load(HERE / "special_values.npz"))
FUNCTIONS = tuple(getattr(special, name) for name in EXACT)
EDGES = [0.0, -0.0, 0.5, -0.5, 1, -1, 2, -2, 3, -2.5, -7, 91, 712, -800, np.inf, -np.inf, np.nan]


def stated_bounds():
    page = (HERE.parents[1] / "docs" / "scipy.md").read_text()
    rows = re.findall(r"^\| (`.*`) \| (\d+) \|", page, re.MULTILINE)
    return {name: int(bound) for names, bound in rows for name in re.findall(r"`(\w+)`", names)}


def unit_of(name, exact, x, y=None):
    """Give what an error is measured against."""
    size = abs(exact)
    if name in ("j0", "j1"):
        return np.where(abs(x) < 2, size, abs(x) ** -0.5)
    if name == "beta":
        return size * np.maximum(1, np.maximum(abs(np.log(size)), np.minimum(x + y, 170)))
    return np.maximum(size, 1) if name in ("gammaln", "betaln") else size


def apply_all(operands):
    return [f(*rows) for f, rows in zip(FUNCTIONS, operands, strict=True)]


def operands_of(name, dtype):
    *rows, _ = EXACT[name]
    edges = np.array(list(itertools.product(EDGES, repeat=len(rows)))).T
    return tuple(row.astype(dtype) for row in np.hstack([rows, edges]))


def errors(dtype, compiled):
    operands = [operands_of(name, dtype) for name in EXACT]
    with dpex.profile() as profile:
        results = compiled(operands)
    assert profile.launches or not _runtime.settings().offload_always
    limits = np.finfo(dtype)
    for name, function, rows, got in zip(EXACT, FUNCTIONS, operands, results, strict=True):
        theirs = function(*rows)
        assert got.dtype == theirs.dtype
        wide = [row.astype(float) for row in rows]
        exact, count = function(*wide), EXACT[name].shape[1]
        slack = np.zeros(len(exact))
        if dtype == np.float64:
            exact[:count] = EXACT[name][-1]
            slack[count:] = 1e-11  # at the edges, SciPy's own error
        unit = np.maximum(unit_of(name, exact, *wide), limits.tiny)
        error = (abs(got - exact) / unit - slack) / limits.eps
        same = (got == exact.astype(dtype)) | (got == theirs) | (np.isnan(got) & np.isnan(exact))
        yield name, np.transpose([*wide, got, exact]), np.where(same, 0, error)


@np.errstate(all="ignore")
def assert_within_bounds(dtype):
    bounds = stated_bounds()
    found = errors(dtype, dpex.dpjit(apply_all))
    faults = {name: rows[~(error <= bounds[name])][:4].tolist() for name, rows, error in found}
    assert not {name: rows for name, rows in faults.items() if rows}


def test_float64_is_within_bounds(on_gpu):
    assert_within_bounds(np.float64)


def test_float32_is_within_bounds_without_float64(on_gpu):
    assert_within_bounds(np.float32)


def test_float32_programs_hold_no_float64(on_gpu):
    def f(x):
        return apply_all([(x,) * function.nin for function in FUNCTIONS]), special.softmax(x)

    def g(x):
        return norm.pdf(x, 1, 2.5), norm.logpdf(x), norm.cdf(x), norm(scale=2).ppf(x)

    x = sample(9, np.float32)
    assert "f64" not in dpex.dpjit(f).compile(x).mlir
    assert "f64" not in dpex.dpjit(g, default_float=np.float32).compile(x).mlir


def test_they_fuse(only_on_host):
    f = dpex.dpjit(lambda x: (norm.ppf(special.ndtr(x)) * special.j0(x) + special.i0e(x)).sum())
    with dpex.profile() as profile:
        f(sample(1000))
    assert (len(profile.inlined), profile.peak_bytes) == (1, 0)


def test_weighted_logsumexp(on_host):
    def f(a, b):
        signed = (
            special.logsumexp(a, 1, b, True, True),
            special.logsumexp(a[0, :0], return_sign=True),
        )
        return special.logsumexp(a, 1, b), special.logsumexp(a[-1], b=2), signed

    pairs = list(itertools.product([-np.inf, 0, -50, 900, np.nan, np.inf], repeat=2))
    weights = [(1, 1), (0, 2), (-1, 3), (1, -1), (0, 0)]
    a, b = np.array([*itertools.product(pairs, weights), ((1, 2), (3, 4))]).transpose(1, 0, 2)
    assert_matches_numpy(f, a, b)


def test_the_normal_distribution_by_any_name(on_host):
    cdf, frozen = norm.cdf, norm(1, scale=2)
    density = frozen.pdf

    given = norm(scale=3)

    def f(x, k):
        numbers = norm.ppf(0.975), cdf(k[1], k[0]), norm.logpdf(0.5, scale=k[2])
        return numbers, frozen.isf(x), density(x=x), given.logcdf(x), norm.ppf(x, x, x)

    assert_matches_numpy(f, np.array([0.1, 0.9, 1]), np.int8([1, 2, 3]))
    assert_refused("`scipy.stats.norm.rvs` is not supported", lambda: norm.rvs())
    assert_refused("`scipy.stats.norm.rvs` is not supported", lambda: frozen.rvs())


def test_the_normal_density_is_within_its_bound(on_host):
    z = np.linspace(-37, 37, 999)
    exact = np.exp(-(np.longdouble(z) ** 2) / 2) / np.sqrt(8 * np.arctan(np.longdouble(1)))
    error = abs(dpex.dpjit(lambda z: norm.pdf(z))(z) / exact - 1) / np.finfo(float).eps
    assert np.all(error <= 4 + z**2 / 2)
