"""Each limit of docs/limits.md: up to it a program works, and past it the refusal names it."""

import dataclasses
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dpex
import limit_cases as cases
from dpex import _runtime
from dpex._frontend import limits
from support import assert_matches_numpy, assert_refused, assert_same

pytestmark = pytest.mark.usefixtures("only_on_host")


@pytest.fixture(scope="module")
def refusals():
    done = subprocess.run(
        [sys.executable, cases.__file__],
        env={**os.environ, "DPEX_DEVICE": "host", "DPEX_SCHEDULE": "auto"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_past_a_limit_it_is_named_under_a_cap_on_memory(refusals):
    for name, (_, words) in cases.PAST.items():
        message = refusals.get(name, "nothing was raised")
        assert message.startswith("CompileError"), f"{name}: {message}"
        assert f"{words}, which is dpex's limit" in message, name


UP_TO = {
    "rank": cases.rank(64),
    "branches": cases.branches(256),
    "comparisons": cases.returning(" <= ".join(["float(a[0])", *map(str, range(1, 200))])),
    "terms": cases.terms(1_990),
    "calls": cases.calls(100),
    "tuples": cases.deep_argument("(x,)")(32),
    "lists": cases.deep_argument("[x]")(32),
    "results": cases.deep_result(32),
    "values": cases.values(9_990),
    "items": cases.items(100_000),
    "digits": cases.digits(4_000),
    "chain of ints": cases.int_chain(990),
    "repeated list": cases.returning("len([0.5] * 10**6)"),
    "long list": "A = list(map(float, range(10**5)))\n" + cases.returning("np.array(a).sum()"),
    "long global list": "G = [(k, 0.5) for k in range(10**5)]\n" + cases.returning("G[77_777]"),
    "long global tuple": "G = tuple(range(10**6))\n" + cases.returning("np.array(G)"),
    "percent sign": cases.returning("'%d%% 2000000 items, %%2000000' % 3"),
    "brace": cases.returning("'{{n: 2000000, x: {}}}'.format(3)"),
    "combinations": cases.returning("math.comb(10**9, 2), math.perm(1000) > 1, 1**10**30"),
}


@pytest.mark.parametrize("source", UP_TO.values(), ids=UP_TO)
def test_up_to_a_limit_it_works(source):
    function, argument = cases.define(source)
    assert_same(function(argument), function.py_func(argument))


def test_the_limits_hold_however_deep_the_caller_is():
    function, argument = cases.define(cases.branches(200))
    usual = sys.getrecursionlimit()

    def descend(levels):
        return descend(levels - 1) if levels else function(argument)

    assert descend(usual - 200) == 25
    assert sys.getrecursionlimit() == usual


@pytest.mark.parametrize("goes_deeper", [False, True])
def test_a_recursion_limit_that_is_set_during_a_trace_stays(goes_deeper):
    usual = sys.getrecursionlimit()
    try:
        with limits.room_to_recurse():
            sys.setrecursionlimit(usual + 5_000)
            if goes_deeper:
                limits.make_room(1_000)
        assert sys.getrecursionlimit() == usual + 5_000
    finally:
        sys.setrecursionlimit(usual)


@pytest.mark.parametrize("default_float", ["float64", "float32"])  # an array, and selections
@pytest.mark.parametrize("container", [tuple, list])
@pytest.mark.parametrize(
    ("kind", "length"), [(int, 77), (int, 2_049), (float, 1_025), (bool, 1_025), (np.int16, 1_025)]
)
def test_a_long_table_is_indexed_at_run_time(kind, length, container, default_float):
    table = container(kind(k * k % 1009 if k % 3 else 0) for k in range(length))
    look_up = dpex.dpjit(lambda i: table[i], default_float=default_float)
    for i in *range(-length, length, 7), -1, length - 1:
        assert_same(look_up(i), table[i])
    with pytest.raises(IndexError, match="index out of range"):
        look_up(length)


def test_a_long_tuple_becomes_a_new_array():
    table = tuple(range(65_536))

    def changed(i):
        first = np.array(table)
        first[i] += 1
        return first, np.asarray(table), np.array(table, np.float32), table[i]

    compiled = dpex.dpjit(changed)
    for i in 77, 78:
        assert_matches_numpy(compiled, i)[1][:] = 0
    table = table[::-1]
    assert_matches_numpy(compiled, 77)


@pytest.mark.parametrize("n", [1_000, 50_000, 100_000])
def test_a_long_repeated_list_is_filled_by_a_loop(n):
    def sieve():
        is_prime = [False, False] + [True] * (n - 2)
        for i in range(2, n):
            if is_prime[i]:
                for j in range(i * i, n, i):
                    is_prime[j] = False
        return sum(is_prime)

    def counts(a):
        seen = [0, 1] * (n // 2)
        for v in a:
            seen[v] += 1
        return seen

    assert_matches_numpy(sieve)
    assert_matches_numpy(counts, np.arange(9) // 2)


def test_a_repeated_list_may_still_hold_several_types():
    def mixed(a):
        items = [0] * 5_000
        items[1], items[2] = a, "text"
        return items[:3]

    assert_matches_numpy(mixed, np.ones(2))


def test_values_that_nest_without_end_are_refused():
    source = "def f(a):\n x = []\n x.append(x)\n print(x)"
    assert_refused("the values of this function nest too deeply", *cases.define(source))


GROWING = {
    "fan-out": (cases.fan_out, 5, 40),
    "unrolled loops": (functools.partial(cases.loop_nest, over="(1, 2, 3, 4)"), 3, 19),
    "nested loops": (functools.partial(cases.loop_nest, over="range(len(a))"), 4, 19),
    "comprehensions": (
        lambda n: cases.returning(f"len([a{' for _ in (1, 2, 3, 4)' * n}])"),
        3,
        30,
    ),
    "shared tuples": (lambda n: "def f(a):\n x = 1\n" + " x = x, x\n" * n + " return x", 5, 31),
    "shared lists": (
        lambda n: "def f(a):\n x = []\n" + " y = []; y += x, x; x = y\n" * n + " return x == [1]",
        3,
        31,
    ),
    "differences": (lambda n: cases.returning(f"np.diff(a, {n})"), 3, 10**9),
    "derivatives": (lambda n: cases.returning(f"np.polyder(a, {n})"), 3, 10**9),
}


def lower(monkeypatch, name, most):
    """Reaching the real limit takes seconds."""
    monkeypatch.setattr(limits, name, dataclasses.replace(getattr(limits, name), most=most))


@pytest.mark.parametrize(("make", "small", "large"), GROWING.values(), ids=GROWING)
def test_work_that_explodes_counts_as_steps(make, small, large, monkeypatch):
    lower(monkeypatch, "STEPS", 20_000)
    assert_matches_numpy(*cases.define(make(small)))
    assert_refused("take more than 20,000 steps", *cases.define(make(large)))


def test_the_size_of_a_program_is_limited(monkeypatch):
    lower(monkeypatch, "OPERATIONS", 1_000)
    assert_matches_numpy(*cases.define(cases.statements(490, "x = x * 0.5 + 1")))
    too_long = cases.define(cases.statements(510, "x = x * 0.5 + 1"))
    assert_refused("the program has more than 1,000 scalar operations", *too_long)


def test_the_arrays_of_a_kernel_are_limited_and_its_numbers_are_not():
    def total(terms):
        return sum(terms)

    device = dpex.device("opencl:cpu")
    _runtime.override_settings(device=device, offload_always=True)
    arrays = tuple(np.full(3, float(k)) for k in range(300))
    assert_matches_numpy(total, (*arrays[:249], *map(float, range(300))))
    assert_refused("arrays, and SPIR-V allows 253", total, arrays)


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f" {limit.most:,}" in page, limit.message


@dpex.dpjit
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


class Node:
    @property
    def size(self):
        return self + 1

    def __add__(self, other):
        return self.size


@dpex.vectorize
def halved(x):
    return x if x < 1 else halved(x / 2)


def through_map(x):
    return sum(map(through_map, (x,)))


@dpex.device_func
def countdown(n):
    return countdown(n - 1) if n else 0


@dpex.kernel
def counting(item, a):
    a[item.get_id(0)] = countdown(item.get_id(0))


@pytest.mark.parametrize(
    ("chain", "function", "argument"),
    [
        ("factorial -> factorial", factorial, 5),
        ("size -> __add__ -> size", lambda node: node.size, Node()),
        ("halved -> halved", lambda a: halved(a), np.ones(3)),
        ("through_map -> through_map", through_map, 1.0),
        (
            "countdown -> countdown",
            lambda a: dpex.call_kernel(counting, dpex.Range(3), a),
            np.ones(3),
        ),
    ],
    ids=["direct", "methods", "vectorized", "callback", "kernel"],
)
def test_recursion_is_refused_with_its_chain(chain, function, argument):
    assert_refused(f"recursion is not supported: {chain}", function, argument)
