"""dpex.random in compiled code: the plain run's bits, on each device and schedule."""

import copy
import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pytest

import dpex
from dpex import dpjit, prange
from dpex.random import default_rng
from support import SIZE, assert_refused, assert_same, counted
from test_modules import build
from test_random_numpy import assert_identical
from test_random_stream import Narrow


def assert_same_bits(function, *arguments, launches=True):
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    with dpex.profile() as profile:
        got = function(*ours)
    assert_identical(got, function.py_func(*theirs))
    for after, wanted in zip(ours, theirs, strict=True):
        if isinstance(wanted, dpex.random.Generator):
            assert vars(after) == vars(wanted)
        else:
            assert_identical(after, wanted)
    assert profile.launches or not (launches and dpex._runtime.settings().offload_always)


def usual(rng, a):
    n = len(a)
    return (
        *(rng.random(n), rng.normal(a, 2), rng.standard_t(4, n), rng.standard_gamma(a)),
        *(rng.integers(-5, 2**40, n), rng.poisson(8 * a), rng.binomial(60, a / 4)),
    )


def spread(count=1001):
    return np.linspace(0, 4, count)


@pytest.mark.usefixtures("mode")
def test_arrays():
    assert_same_bits(dpjit(usual), default_rng(1, 2), spread())


@pytest.mark.usefixtures("on_gpu")
def test_float32_needs_no_float64():
    narrow, a = dpjit(usual, default_float=np.float32), spread().astype(np.float32)
    assert "f64" not in narrow.compile(default_rng(1), a).mlir
    with dpex.profile() as profile:
        assert_identical(narrow(default_rng(1), a), usual(Narrow(1), a))
    assert profile.launches


@dpjit
def the_rest(rng, a, n, out):
    rng.standard_normal(dtype=np.float32, out=out[::2])
    return (
        *(
            rng.uniform(-a, 1, (n, 1, len(a))),
            rng.lognormal(a),
            rng.exponential(a),
            rng.gamma(a, 2),
        ),
        *(rng.chisquare(n), rng.beta(0.3, a + 1), rng.standard_cauchy(n), rng.laplace(a, 2)),
        *(rng.logistic(a), rng.gumbel(a), rng.weibull(a), rng.rayleigh(a), rng.pareto(a + 1)),
        *(rng.geometric(0.1, n), rng.random(), rng.random(()), rng.random(dtype=np.float32)),
        *(rng.standard_exponential(n, np.float32), rng.poisson(n), rng.integers(n, dtype=int)),
        *(rng.integers(2**64, size=n, dtype=np.uint64), rng.integers([1, 2], n, dtype=np.int8)),
        *(rng.integers(0, 1, 9, bool, endpoint=True), rng.stream(n).stream(np.uint8(1)).random()),
    )


@dpjit
def choosing(rng, a, n):
    p = a[1] / 22
    rng.shuffle(a, axis=1)
    return (
        *(rng.permutation(n), rng.permutation(a), rng.choice(n), rng.choice(a, (n, 2), axis=1)),
        *(rng.choice(4, n, p=p), rng.choice([1.5, 2.5], p=[0.1, 0.9]), rng.choice(n, 3, False)),
        rng.choice(a[0], 2, replace=False, p=p),
        rng.multivariate_normal([1, 2], [[4, 0], [0, 1]], n),
    )


@pytest.mark.usefixtures("on_host")
def test_the_other_methods():
    assert_same_bits(the_rest, default_rng(2), spread(7), 5, np.zeros(6, np.float32))
    assert_same_bits(choosing, default_rng(3), np.arange(12.0).reshape(3, 4), 5)


@dpjit
def escapes(rng, steps, ends):
    for i in prange(len(steps)):
        own = rng.stream(i)
        x = own.uniform(-1, 1)
        while own.random() < 0.5:
            steps[i] += 100
        while abs(x) < 2:
            x += own.normal() if own.random() < 0.9 else own.normal(size=2).max()
            steps[i] += 1
        ends[i] = x


@pytest.mark.usefixtures("mode")
def test_a_stream_for_each_iteration():
    assert_same_bits(escapes, default_rng(4), np.zeros(101, int), np.zeros(101))


@dpex.kernel
def scatter(item, rng, seed, out):
    i = item.get_id(0)
    own = rng.stream(i)
    out[i] = own.normal() + own.integers(9) * default_rng(seed, i).random()


@pytest.mark.usefixtures("mode")
def test_a_stream_for_each_item():
    rng, got, want = default_rng(5), np.zeros(37), np.zeros(37)
    with dpex.profile() as profile:
        dpex.call_kernel(scatter, dpex.Range(37), rng, 3, got)
    dpex.kernel_api.call_kernel(scatter, dpex.Range(37), rng, 3, want)
    assert_identical(got, want)
    assert profile.launches or not dpex._runtime.settings().offload_always


@pytest.mark.usefixtures("mode")
def test_a_mean_stores_no_samples():
    @dpjit
    def price(rng, n):
        final = np.exp(0.2 * rng.standard_normal(n)) * rng.uniform(0.9, 1.1, n)
        return np.maximum(final - 1, 0).mean()

    with dpex.profile() as profile:
        got = price(default_rng(6), 10 * SIZE)
    np.testing.assert_allclose(dpex.asnumpy(got), price.py_func(default_rng(6), 10 * SIZE), 1e-13)
    assert profile.peak_bytes < SIZE
    assert profile.launches or not dpex._runtime.settings().offload_always


SHARED = default_rng(0)


@dataclasses.dataclass
class Model:
    rng: dpex.random.Generator


@pytest.mark.usefixtures("only_on_host")
def test_generators_from_anywhere(monkeypatch):
    @counted
    def three(rng, model, seed):
        made = dpex.random.Generator(seed, rank=1)
        return [rng.random(), model.rng.random(), SHARED.random(), made.random()], made

    for seed in range(3):
        monkeypatch.setitem(globals(), "SHARED", default_rng(seed))
        drawn, made = three(default_rng(seed), Model(default_rng(seed)), seed)
        assert drawn == [default_rng(seed).random()] * 3 + [default_rng(seed, 1).random()]
        assert SHARED.random() == default_rng(seed).random(2)[1]
        assert made.random() == default_rng(seed, 1).random(2)[1]
    assert three.compilations == 2  # as any global is, the key is a constant until it changes
    monkeypatch.setitem(globals(), "SHARED", default_rng(9))
    assert three(SHARED, Model(SHARED), 0)[0][:3] == list(default_rng(9).random(3))


@pytest.mark.usefixtures("only_on_host")
def test_errors():
    @dpjit
    def draw(seed, a, n):
        return default_rng(seed).normal(0, a, n)

    for message, *arguments in [
        ("seed must be at least 0", -1, np.ones(2), 2),
        ("scale < 0", 1, -np.ones(2), 2),
        ("broadcast", 1, np.ones(2), 3),
    ]:
        for function in draw, draw.py_func:
            with pytest.raises(ValueError, match=message):
                function(*arguments)

    def shared(rng, a):
        for i in prange(len(a)):
            a[i] = rng.random()

    assert_refused("`own = rng.stream(i)`", shared, default_rng(0), np.zeros(3))
    assert_refused("cannot seed a generator from the system", lambda: default_rng().random())


RISK = runpy.run_path(str(Path(__file__).parents[2] / "examples/portfolio_risk.py"))


@pytest.mark.usefixtures("cpu_schedule")
def test_the_risk_model_gives_the_plain_results():
    model, market = RISK["portfolio_risk"], RISK["make_market"](5, 60)
    ours, theirs = np.random.default_rng(1), np.random.default_rng(1)
    with dpex.profile() as profile:
        got = model(ours, *market, scenarios=2000)
    assert_same(got, model.py_func(theirs, *market, scenarios=2000))
    assert_identical(ours, theirs)
    assert not profile.host_calls


def test_the_risk_model_has_no_transfer_in_its_loop(on_gpu):
    model, market = RISK["portfolio_risk"], RISK["make_market"](5, 60)
    on_device = [dpex.asarray(x, device=on_gpu.device) for x in market]
    profiles = []
    for days in 1, 4:
        with dpex.profile() as profile:
            got = model(default_rng(1), *on_device, days, 2000)
        want = model.py_func(default_rng(1), *market, days, 2000)
        np.testing.assert_allclose([dpex.asnumpy(x) for x in got], want, 1e-11)
        profiles.append(profile)
    short, long = profiles
    assert len(long.launches) > len(short.launches)
    assert len(long.transfers) == len(short.transfers)
    assert all(transfer.nbytes <= 5 * 5 * 8 for transfer in long.transfers)


@pytest.mark.usefixtures("only_on_host")
def test_a_module_seeds_its_own_generator(tmp_path):
    text = """
import dpex.random
@dpjit("float64[:](int64, int64)")
def draw(seed, n):
    return dpex.random.default_rng(seed).gamma(2.0, size=n)
"""
    module, _ = build(tmp_path, text)
    assert_identical(dpex.asnumpy(module.draw(3, 9)), default_rng(3).gamma(2.0, size=9))
