"""NumPy's generators in compiled code: the same bits, and the same state afterwards."""

import copy
import sys
import threading
import types

import numpy as np
import pytest

import dpex
from dpex import dpjit, prange
from support import assert_refused, counted

# ruff: noqa: NPY002


def assert_identical(got, want, where="result"):
    assert type(got) is type(want), f"{where}: got {got!r}, wanted {want!r}"
    if isinstance(want, tuple | list):
        assert len(got) == len(want), where
        for position, pair in enumerate(zip(got, want, strict=True)):
            assert_identical(*pair, f"{where}[{position}]")
    elif isinstance(want, np.random.Generator):
        np.testing.assert_equal(got.bit_generator.state, want.bit_generator.state, where)
    elif isinstance(want, np.random.RandomState):
        np.testing.assert_equal(got.get_state(legacy=False), want.get_state(legacy=False), where)
    else:
        np.testing.assert_array_equal(got, want, where, strict=True)


def assert_draws_like_numpy(function, *arguments):
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    with dpex.profile() as profile:
        got = function(*ours)
    assert_identical(got, function.py_func(*theirs))
    assert_identical(ours, theirs, "arguments")
    return profile


@dpjit
def shared_numbers(rng, x):
    return (
        *(rng.random(), rng.standard_normal(), rng.standard_exponential(), rng.standard_gamma(x)),
        *(rng.uniform(-1, x), rng.normal(), rng.normal(scale=x), rng.lognormal(1, x)),
        *(rng.exponential(x), rng.poisson(x), rng.poisson(40), rng.binomial(100, 0.3)),
        *(rng.beta(x, 2), rng.chisquare(x), rng.f(x, 3), rng.gamma(x, 2), rng.gumbel(1, x)),
        *(rng.laplace(1, x), rng.logistic(1, x), rng.noncentral_chisquare(x, 1), rng.pareto(x)),
        *(rng.noncentral_f(x, 2, 1), rng.power(x), rng.rayleigh(x), rng.standard_cauchy()),
        *(rng.standard_t(x), rng.triangular(0, 1, x), rng.vonmises(1, x), rng.wald(1, x)),
        *(rng.weibull(x), rng.geometric(0.1), rng.logseries(0.6), rng.zipf(x)),
        *(rng.hypergeometric(9, 7, 5), rng.negative_binomial(x, 0.4), rng.choice(10)),
        *(rng.choice(3, p=[0.2, 0.5, 0.3]), rng.choice([1.5, x]), rng.choice(50, replace=False)),
    )


@pytest.mark.usefixtures("only_on_host")
def test_numbers():
    kinds = np.random.PCG64, np.random.MT19937, np.random.Philox, np.random.SFC64
    for seed, kind in enumerate(kinds):
        profile = assert_draws_like_numpy(shared_numbers, np.random.Generator(kind(seed)), 2.5)
        assert [call.name for call in profile.host_calls] == ["choice"]
    assert_draws_like_numpy(shared_numbers, np.random.RandomState(1), 2.5)


@dpjit
def shared_arrays(rng, a, n):
    b = a.copy()
    rng.shuffle(b)
    rng.shuffle(a[0, ::2])
    rng.shuffle(a[:, :0])
    return (
        *(b, rng.random((n, 2)), rng.random(()), rng.standard_normal(n), rng.normal(a, a[0])),
        *(rng.normal(0, a[0], (n, 1, 4)), rng.uniform(-a.T, 1), rng.poisson(a), rng.gamma(a)),
        *(rng.binomial(np.arange(4), 0.4, (n, 4)), rng.standard_t(4, size=(n, 0))),
        *(rng.permutation(n), rng.permutation(a), rng.permutation(a[1]), rng.choice(a[0], n)),
        *(rng.choice(4, (n, 2), p=a[1] / 26), rng.choice(a[2], 3, replace=False)),
        *(rng.multivariate_normal(a[0, :2], [[2, 1], [1, 3]], n), rng.dirichlet(a[0], n)),
        rng.multinomial(9, [0.5, 0.25, 0.25], (2, n)),
    )


@dpjit
def integers_and_options(rng, a, n, single):
    rng.standard_normal(dtype=np.float32, out=single)
    rng.random(out=a[1])
    columns = rng.standard_exponential(method="inv", out=np.empty((n, 3)).T)
    rng.shuffle(a, axis=1)
    return (
        *(rng.integers(n), rng.integers(-n, n, dtype=int), rng.integers(2, dtype=bool)),
        *(rng.integers(-9, 9, 7, np.int8), rng.integers(9, 99, (n, 3), np.uint16, True)),
        *(rng.integers(2**64, dtype=np.uint64), rng.integers(-(2**63), 2**63, n)),
        *(rng.integers(-n, -1, dtype=np.int32), rng.integers(0, 1e6, 2), rng.integers(0, 0, 0)),
        *(rng.integers([1, 2], n + 2), rng.integers(0, 2, 9, bool), rng.random(dtype=np.float32)),
        *(rng.random(n, np.float32), rng.standard_gamma(single * single, dtype=np.float32)),
        *(columns, rng.permutation(a, axis=1), rng.permuted(a, axis=1), rng.choice(a, 2, axis=1)),
        *(rng.choice(a), rng.multivariate_hypergeometric([4, 5, 6], 7, 2)),
    )


def grid():
    return np.arange(1.0, 13).reshape(3, 4)


@pytest.mark.usefixtures("on_host")
def test_arrays():
    assert_draws_like_numpy(shared_arrays, np.random.default_rng(1), grid(), 5)
    assert_draws_like_numpy(shared_arrays, np.random.RandomState(1), grid(), 5)
    single = np.zeros(3, np.float32)
    assert_draws_like_numpy(integers_and_options, np.random.default_rng(2), grid(), 5, single)


@dpjit
def walk(rng, a, steps):
    """Draws stay in their places, whether their values are used never, once or twice."""
    rng.random()
    rng.normal(size=len(a))
    for _ in range(steps):
        kick = rng.normal(size=len(a))
        a += kick * kick - rng.random()
        while rng.random() < 0.5 < rng.random():
            a[rng.integers(len(a))] = 0
    some = [rng.random() for _ in range(steps)]
    most = max(rng.random() for _ in range(steps))
    pairs = [x - y for x, y in zip((rng.random() for _ in range(3)), some, strict=False)]
    a[a > rng.random()] += rng.random()
    return some, most, pairs, sum(rng.integers(9) for _ in range(steps) if rng.random() < 0.7)


@pytest.mark.usefixtures("mode")
def test_draws_keep_their_order_among_kernels():
    profile = assert_draws_like_numpy(walk, np.random.default_rng(3), np.zeros(5000), 7)
    assert not profile.host_calls
    assert profile.launches or not dpex._runtime.settings().offload_always


@pytest.mark.usefixtures("only_on_host")
def test_the_functions_of_the_module():
    @dpjit
    def legacy(seed, a):
        first = np.random.randn()  # it takes the spare that Python's draw left
        np.random.seed(seed)
        np.random.shuffle(a)
        return (
            *(first, np.random.rand(), np.random.rand(2, 3), np.random.randn(2, 2)),
            *(np.random.randint(9), np.random.randint(-5, 5, 4), np.random.randint([3, 300])),
            *(np.random.normal(1, 2), np.random.uniform(3, 1), np.random.choice(a, 2)),
            *(np.random.sample(2), np.random.ranf(), np.random.random(), np.random.permutation(4)),
        )

    def run(function):
        np.random.seed(1)
        np.random.randn()
        return function(7, np.arange(6)), np.random.randn(), np.random.rand()

    assert_identical(run(legacy), run(legacy.py_func))


@dpjit
def seeded(seed, count, given):
    rng = np.random.default_rng(given)
    before = np.random.default_rng(0x8C3C010CB4754C905776BDAC5EE7501)
    total = 0.0
    for k in range(count):
        fresh = np.random.default_rng([seed, k])
        total += fresh.random() + before.random() + rng.random()
        if k % 3 == 0:
            before = fresh
    other = np.random.Generator(np.random.Philox(np.random.SeedSequence(seed)))
    return total, before, other.random(), np.random.RandomState(seed).randn(3), rng


@pytest.mark.usefixtures("only_on_host")
def test_generators_made_at_run_time():
    for seed in 1, 2:
        assert_draws_like_numpy(seeded, seed, 9, np.random.default_rng(5))
    assert_draws_like_numpy(seeded, 1, 2, 77)
    with pytest.raises(ValueError, match="negative"):
        seeded(-1, 1, 77)


SHARED = np.random.default_rng(0)


@pytest.mark.usefixtures("only_on_host")
def test_any_generator_runs_the_same_code(monkeypatch):
    @counted
    def three(rng, model):
        return rng.random(), model.rng.random(), SHARED.random(), rng

    for seed in range(4):
        rng, plain = np.random.default_rng(seed), np.random.default_rng(seed)
        monkeypatch.setitem(globals(), "SHARED", rng)
        *drawn, returned = three(rng, types.SimpleNamespace(rng=rng))
        assert drawn == list(plain.random(3))
        assert returned is rng
    assert three.compilations == 1
    references = sys.getrefcount(rng)
    three(rng, types.SimpleNamespace(rng=rng))
    assert sys.getrefcount(rng) == references


@pytest.mark.usefixtures("only_on_host")
def test_threads_share_a_generator():
    @dpjit
    def many(first, second, out):
        for i in range(len(out)):
            out[i, 0], out[i, 1] = first.random(), second.random()
        dpex.host_call(lambda: first.random(0))

    a, b = np.random.default_rng(1), np.random.default_rng(2)
    out = np.zeros((2, 50_000, 2))
    many(a, b, out[0, :0])
    threads = [threading.Thread(target=many, args=x) for x in [(a, b, out[0]), (b, a, out[1])]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    want = [np.random.default_rng(seed).random(100_000) for seed in (1, 2)]
    np.testing.assert_array_equal(np.sort(out, None), np.sort(want, None))


@dpjit
def checked(rng, case, x, a):
    rng.random()
    if case == 0:
        rng.normal(0, x)
    elif case == 1:
        rng.gamma(a * x)
    elif case == 2:
        rng.normal(a, 1, 5)
    elif case == 3:
        rng.uniform(0, x * np.inf)
    elif case == 4:
        rng.integers(0, int(x))
    elif case == 5:
        rng.integers(int(x), 9, dtype=np.uint8)
    elif case == 6:
        rng.choice(3, p=a)
    elif case == 7:
        rng.choice(a, 4, replace=False)
    elif case == 8:
        rng.random(out=a[::2])
    elif case == 9:
        rng.binomial(a, 0.5)
    elif case == 10:
        rng.triangular(0, x, 1)
    elif case == 11:
        rng.poisson(x)
    elif case == 12:
        rng.choice(a[:0])
    else:
        rng.random(int(x))


@pytest.mark.usefixtures("only_on_host")
def test_errors_leave_the_generator_where_numpy_does():
    for case in range(14):
        ours, theirs = np.random.default_rng(case), np.random.default_rng(case)
        with pytest.raises((ValueError, TypeError, OverflowError)) as wanted:
            checked.py_func(theirs, case, -1.0, np.ones(3))
        with pytest.raises(wanted.type):
            checked(ours, case, -1.0, np.ones(3))
        assert_identical(ours, theirs)
        other = threading.Thread(target=ours.random, daemon=True)  # the lock is free again
        other.start()
        other.join(30)
        assert not other.is_alive()


def test_parallel_code_is_shown_the_remedy():
    def in_prange(rng, a):
        for i in prange(len(a)):
            a[i] = rng.random()

    def legacy_in_prange(a):
        for i in prange(len(a)):
            a[i] = np.random.rand()

    @dpex.kernel
    def in_kernel(item, rng, a):
        a[item.get_id(0)] = rng.normal()

    rng, a, message = np.random.default_rng(0), np.zeros(4), "a NumPy generator cannot be used"
    for text in (
        assert_refused(message, in_prange, rng, a),
        assert_refused(message, legacy_in_prange, a),
    ):
        assert "dpex.random.default_rng(seed)" in text
        assert "rng.stream(i)" in text
    with pytest.raises(dpex.CompileError, match=r"rng\.stream\(i\)"):
        dpex.call_kernel(in_kernel, dpex.Range(4), rng, a)


@pytest.mark.usefixtures("only_on_host")
def test_host_call_takes_a_generators_method():
    def between(rng):
        return rng.random(), dpex.host_call(rng.bytes, 5), rng.random()

    assert_draws_like_numpy(dpjit(between), np.random.default_rng(0))


def test_what_is_refused():
    class Own(np.random.Generator):
        pass

    rng = np.random.default_rng(0)
    assert_refused("`numpy.random.Generator.bytes` is not", lambda rng: rng.bytes(3), rng)
    assert_refused("the attribute `bit_generator`", lambda rng: rng.bit_generator, rng)
    assert_refused("shuffling a list", lambda rng: rng.shuffle([1, 2]), rng)
    assert_refused("Own", lambda rng: rng.random(), Own(np.random.PCG64(0)))
