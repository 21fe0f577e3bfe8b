"""dpex.random without the compiler: its bits, which may never change, and its distributions."""

import copy
import hashlib
import pickle

import numpy as np
import pytest
from scipy import special, stats

import dpex
from dpex.random import _discrete, _elementary
from dpex.random._engine import Engine
from dpex.random._philox import philox

ENGINE = Engine()
COUNT = 20_000
# The seeds are fixed. With about 100 fits, a sound generator passes this for most choices of them.
LEAST_P_VALUE = 1e-4


class Narrow(dpex.random.Generator):
    """Draws as compiled code does with `default_float=np.float32`."""

    class _Engine(Engine):
        def dtype(self, dtype):
            return np.dtype(np.float32 if dtype is None else dtype)

    _engine = _Engine()


WIDTHS = pytest.mark.parametrize("make", [dpex.random.default_rng, Narrow], ids=["f64", "f32"])


@pytest.mark.parametrize(
    "vector",  # Random123's: the counter, the key and the block
    [
        "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
    ],
)
def test_published_vectors(vector):
    words = [np.uint64(int(word, 16)) for word in vector.split()]
    assert list(philox(ENGINE, words[:4], words[4:6])) == words[6:]


def test_the_stream_is_as_documented():
    def block(key, lane, number):
        words = [
            np.uint64(x >> shift & 0xFFFFFFFF) for x in (number, lane, key) for shift in (0, 32)
        ]
        a, b, c, d = map(int, philox(ENGINE, words[:4], words[4:]))
        return a | b << 32, c | d << 32

    key, lane = block(2**63 + 5, 3, 0)
    key, lane = block(key, lane, 0)
    lane = (lane + 7) % 2**64
    rng = dpex.random.default_rng(2**63 + 5, rank=3).stream(7)
    assert list(rng.random(4)) == [
        (x >> 12) / 2**52 for k in (0, 1) for x in block(key ^ 1, lane, k)
    ]
    for position, span in enumerate([6, 2**40 + 1, 2**64], 4):
        low, high = block(key ^ 5, lane, position)
        assert rng.integers(span, dtype=np.uint64) == (low | high << 64) * span >> 128


CONTINUOUS = [
    ("random", (), stats.uniform()),
    ("uniform", (-2, 5), stats.uniform(-2, 7)),
    ("standard_normal", (), stats.norm()),
    ("normal", (3, 0.5), stats.norm(3, 0.5)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
    ("standard_exponential", (), stats.expon()),
    ("exponential", (3,), stats.expon(scale=3)),
    ("standard_gamma", (0.2,), stats.gamma(0.2)),
    ("standard_gamma", (1,), stats.gamma(1)),
    ("gamma", (2.5, 3), stats.gamma(2.5, scale=3)),
    ("gamma", (1e5,), stats.gamma(1e5)),
    ("chisquare", (3,), stats.chi2(3)),
    ("beta", (0.4, 0.7), stats.beta(0.4, 0.7)),
    ("beta", (2, 5), stats.beta(2, 5)),
    ("standard_t", (0.8,), stats.t(0.8)),
    ("standard_t", (4,), stats.t(4)),
    ("standard_t", (1e9,), stats.norm()),
    ("standard_cauchy", (), stats.cauchy()),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("weibull", (1.5,), stats.weibull_min(1.5)),
    ("rayleigh", (2,), stats.rayleigh(scale=2)),
    ("pareto", (3,), stats.lomax(3)),
]
DISCRETE = [
    ("integers", (-3, 8), stats.randint(-3, 8)),
    ("integers", (3 * 2**40,), stats.randint(0, 3 * 2**40)),
    *(("poisson", (lam,), stats.poisson(lam)) for lam in (0.3, 9.9, 10, 47.5, 3e6)),
    *(
        ("binomial", given, stats.binom(*given))
        for given in [(1, 0.3), (19, 0.5), (20, 0.5), (300, 0.93), (10**6, 3e-6), (10**6, 0.4)]
    ),
    ("geometric", (0.2,), stats.geom(0.2)),
]


@WIDTHS
def test_continuous_fits(make):
    rng = make(1)
    for name, given, law in CONTINUOUS:
        drawn = getattr(rng, name)(*given, size=COUNT)
        assert stats.kstest(drawn, law.cdf).pvalue > LEAST_P_VALUE, (name, given)


def assert_counts_fit(drawn, law, what):
    edges = np.unique(law.ppf(np.linspace(0.001, 0.999, 40)))[:-1]
    expected = np.diff(law.cdf(edges), prepend=0, append=1) * len(drawn)
    seen = np.bincount(np.searchsorted(edges, drawn), minlength=len(expected))
    assert stats.chisquare(seen, expected).pvalue > LEAST_P_VALUE, what


@WIDTHS
def test_discrete_fits(make):
    rng = make(2)
    for name, given, law in DISCRETE:
        assert_counts_fit(getattr(rng, name)(*given, size=COUNT), law, (name, given))
    mixed = rng.poisson([2, 200], (COUNT, 2))
    assert_counts_fit(mixed[:, 0], stats.poisson(2), "beside a large mean")
    assert_counts_fit(mixed[:, 1], stats.poisson(200), "beside a small mean")


def test_choices_and_orders_fit():
    rng, p = dpex.random.default_rng(3), np.array([0.5, 0, 0.3, 0.2])
    seen = np.bincount(rng.choice(4, COUNT, p=p))
    assert seen[1] == 0
    assert stats.chisquare(seen[p > 0], COUNT * p[p > 0]).pvalue > LEAST_P_VALUE
    _, seen = np.unique([rng.permutation(3) for _ in range(600)], axis=0, return_counts=True)
    assert len(seen) == 6
    assert stats.chisquare(seen).pvalue > LEAST_P_VALUE
    pairs, seen = np.unique([rng.choice(4, 2, False, p) for _ in range(600)], False, False, True, 0)
    expected = 600 * p[pairs[:, 0]] * p[pairs[:, 1]] / (1 - p[pairs[:, 0]])
    assert stats.chisquare(seen, expected).pvalue > LEAST_P_VALUE
    cov = np.array([[2, -1], [-1, 3]])
    vectors = rng.multivariate_normal([1, 5], cov, COUNT) - [1, 5]
    distances = (vectors @ np.linalg.inv(cov) * vectors).sum(axis=1)
    assert stats.kstest(distances, stats.chi2(2).cdf).pvalue > LEAST_P_VALUE


@WIDTHS
def test_neighbours_are_independent(make):
    """In position, kind, seed, rank and stream."""
    rng = make(0)
    others = make(1), make(0, 1), rng.stream(0), rng.stream(1), rng.stream(0).stream(0)
    rows = [copy.copy(rng).random(4 * COUNT), rng.normal(size=4 * COUNT)]
    columns = [row[k::4] for row in rows for k in range(4)] + [x.random(COUNT) for x in others]
    for values in np.array(columns), np.array(columns) ** 2:
        assert abs(np.corrcoef(values) - np.eye(len(columns))).max() < 4.5 / COUNT**0.5


@WIDTHS
def test_the_stream_never_changes(make):
    rng, digest = make(2024, 1).stream(5), hashlib.sha256()
    for name, given, _ in CONTINUOUS + DISCRETE:
        digest.update(getattr(rng, name)(*given, size=101).tobytes())
    digest.update(rng.permutation(50).tobytes())
    for options in {}, {"replace": False}:
        digest.update(rng.choice(9, 4, **options).tobytes())
        digest.update(rng.choice(4, 3, p=[0.125, 0.25, 0.5, 0.125], **options).tobytes())
    assert digest.hexdigest()[:16] == ("1db38ec1936168a4" if make is Narrow else "4dd410c62a967ed4")


def test_one_draw_of_many_is_many_draws_of_one():
    whole = dpex.random.default_rng(4)
    parts = pickle.loads(pickle.dumps(whole))
    for name, given, _ in CONTINUOUS + DISCRETE:
        singles = [getattr(parts, name)(*given) for _ in range(3)]
        assert list(getattr(whole, name)(*given, size=3)) == singles, name
        assert type(singles[0]) is type(getattr(np.random.default_rng(0), name)(*given)), name
    assert whole.stream(3).random() == dpex.random.default_rng(4).stream(3).random()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_elementary_functions(dtype):
    u = np.random.default_rng(0).random(COUNT).astype(dtype)
    wide = ((u - 0.5) * 160).astype(dtype)
    for ours, exact, x in [
        (_elementary.log, np.log, np.exp(wide)),
        (_elementary.log, np.log, u + dtype(0.5)),
        (_elementary.log1p, np.log1p, u**8 - dtype(0.001)),
        (_elementary.exp, np.exp, wide),
        (_elementary.expm1, np.expm1, u * u),
        (lambda _, x: _elementary.sine(x), lambda x: np.sin(8 * np.arctan(x**0) * x), u / 4),
    ]:
        got = ours(ENGINE, x)
        assert got.dtype == dtype
        assert (abs(got - exact(x.astype(np.longdouble))) <= 4 * np.spacing(abs(got))).all()
    z = np.arange(1.0, 30)
    formula = (z - 0.5) * np.log(z) - z + np.log(2 * np.pi) / 2
    errors = _discrete._stirling_error(ENGINE, z)
    np.testing.assert_allclose(errors, special.gammaln(z) - formula, rtol=0, atol=1e-13)


@WIDTHS
def test_the_edges_of_parameters(make):
    rng = make(5)
    assert rng.gamma(0.0) == rng.weibull(0) == rng.exponential(0) == 0
    assert rng.poisson(0) == rng.binomial(0, 0.5) == rng.binomial(50, 0) == 0
    assert (rng.binomial(50, 1), rng.geometric(1), rng.geometric(1e-30)) == (50, 1, 2**63 - 1)
    assert np.isnan([rng.gamma(np.nan), rng.beta(np.nan, 1), rng.standard_t(np.nan)]).all()
    assert np.isfinite(rng.standard_t(np.inf))
    assert rng.gamma(np.inf) == np.inf
    tiny = rng.beta(1e-4, 1e-4, 200)
    assert 0.3 < tiny.mean() < 0.7
    assert set(rng.integers(254, 255, 50, np.uint8, endpoint=True)) == {254, 255}
    assert rng.integers(0, 0, 0).shape == (0,)


@pytest.mark.parametrize(
    ("exception", "draw"),
    [
        (ValueError, lambda rng: rng.normal(0, [1, -1])),
        (ValueError, lambda rng: rng.normal([1, 2], 1, 3)),
        (ValueError, lambda rng: rng.normal([[1, 2]], 1, 2)),
        (ValueError, lambda rng: rng.random(-1)),
        (TypeError, lambda rng: rng.random(2.0)),
        (TypeError, lambda rng: rng.random(2, np.float16)),
        (TypeError, lambda rng: rng.random(out=np.zeros(2, np.float32))),
        (TypeError, lambda rng: rng.normal(1j)),
        (OverflowError, lambda rng: rng.uniform(0, np.inf)),
        (ValueError, lambda rng: rng.uniform(1, 0)),
        (ValueError, lambda rng: rng.integers(3, 3)),
        (ValueError, lambda rng: rng.integers(257, dtype=np.uint8)),
        (ValueError, lambda rng: rng.integers(2**63 + 1)),
        (ValueError, lambda rng: rng.poisson(np.nan)),
        (ValueError, lambda rng: rng.poisson(1e30)),
        (ValueError, lambda rng: rng.binomial(3, 1.5)),
        (ValueError, lambda rng: rng.choice(3, 4, replace=False)),
        (ValueError, lambda rng: rng.choice(2, p=[0.5, 0.6])),
        (ValueError, lambda rng: rng.choice(0)),
    ],
)
def test_errors_are_numpys(exception, draw):
    for rng in np.random.default_rng(0), dpex.random.default_rng(0):
        with pytest.raises(exception):
            draw(rng)


def test_bad_names():
    for name in -1, 2**64:
        with pytest.raises(ValueError, match="rank must be at least 0, and below 2"):
            dpex.random.default_rng(0, name)
        with pytest.raises(ValueError, match="a stream's index must be at least 0"):
            dpex.random.default_rng(0).stream(name)
    with pytest.raises(TypeError):
        dpex.random.default_rng(1.5)
    assert dpex.random.default_rng().random() != dpex.random.default_rng().random()
