import collections
import enum
import functools
import sys
import types
import typing

import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")

GAIN = 2.0


class Pair(typing.NamedTuple):
    low: float
    high: float


def scale(a, factor=2, /, *more, offset=0, **named):
    return a * factor + sum(more) + offset + named.get("extra", 0)


@dpex.dpjit
def bounds(a):
    return Pair(a.min(), high=a.max())


def test_helpers_and_their_arguments():
    def use(a, *rest, flag=None, **named):
        partly = functools.reduce if flag else scale
        calls = partly(a), scale(a, 3, *rest, offset=1), scale(a, **named), bounds(a), bounds(a).low
        return calls, isinstance(a, np.ndarray), isinstance(rest[0], (int, str)), flag is None

    assert_matches_numpy(use, sample(4), 1, 2.5, extra=7)


def test_closures_and_functions_as_arguments():
    def twice(f):
        return lambda x: f(f(x))

    def use(a, outer):
        calls = 0

        def bump(x, step=len(a)):
            nonlocal calls
            calls += 1
            return x + step

        for _ in range(len(a)):
            a = twice(twice(bump))(a)
        return outer(a), calls, list(map(float, (calls, 2)))

    assert_matches_numpy(use, sample(3), np.negative)
    assert_matches_numpy(use, sample(3), functools.partial(scale, offset=4))


def test_methods_and_attributes_of_objects(only_on_host):
    class Model:
        def __init__(self):
            self.weights, self.bias = sample(3), 1.0

        @property
        def doubled(self):
            return self.weights * 2

        def shift(self, a):
            return a + self.bias

    model = Model()
    predict = dpex.dpjit(lambda a: model.shift(a * model.doubled))
    assert_matches_numpy(predict, sample(3))
    model.weights, model.bias = sample(3, seed=1), 5
    assert_matches_numpy(predict, sample(3))


def test_changed_globals_are_never_stale(only_on_host, monkeypatch):
    amplify = dpex.dpjit(lambda a: abs(a) * GAIN)
    for gain in 2.0, 3.0, 4.0, 1, np.ones(3), np.arange(3):
        monkeypatch.setitem(globals(), "GAIN", gain)
        assert_matches_numpy(amplify, sample(3))
    monkeypatch.setitem(globals(), "abs", np.negative)
    assert_matches_numpy(amplify, sample(3))


def test_changed_helpers_and_containers_are_never_stale(only_on_host):
    def helper(a, k=1):
        return a + k

    weights, options, table = [1.0, 2.0], {"axis": 0}, np.zeros(2)
    use = dpex.dpjit(lambda a: helper(a).sum(options["axis"]) * sum(weights) + table)
    changes = (
        lambda: weights.append(4.0),
        lambda: weights.reverse(),
        lambda: options.update(axis=1),
        lambda: options.update(axis=0),
        lambda: table.fill(3),
        lambda: setattr(helper, "__defaults__", (5,)),
        lambda: setattr(helper, "__code__", (lambda a, k: a - k).__code__),
    )
    assert_matches_numpy(use, sample((2, 2)))
    for change in changes:
        change()
        assert_matches_numpy(use, sample((2, 2)))


def test_modules_that_mirror_numpy(monkeypatch):
    dpnp, numba = types.ModuleType("dpnp"), types.ModuleType("numba")
    dpnp.sqrt, dpnp.ndarray, numba.prange = (
        (lambda a: None),
        type("ndarray", (), {}),
        lambda n: None,
    )
    monkeypatch.setitem(sys.modules, "dpnp", dpnp)
    monkeypatch.setitem(sys.modules, "numba", numba)
    sqrt = dpnp.sqrt

    @dpex.dpjit
    def use(a):
        out = dpnp.zeros(3, dpnp.float32)
        for i in numba.prange(3):
            out[i] = sqrt(a[i]) + dpex.numpy.square(a[i])
        return out

    np.testing.assert_array_equal(use(np.array([0.0, 1.0, 4.0])), [0, 2, 18])


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


def test_recursion_is_refused():
    assert_refused("recursion is not supported: is_even -> is_odd -> is_even", is_even, 4)


def test_changing_what_lives_outside_is_refused():
    def count(a):
        global GAIN
        GAIN += 1

    assert_refused("`GAIN` lives outside the compiled function", count, 1)


def test_arrays_in_a_list_are_updated_in_place():
    def descend(weights, gradients):
        for k in range(len(weights)):
            weights[k] -= gradients[k]

    assert_matches_numpy(descend, [sample(2), sample((2, 3))], [1.5, sample(3)])


def test_wrong_calls():
    with pytest.raises(TypeError, match="missing a required argument: 'a'"):
        bounds()
    with pytest.raises(TypeError, match="dpjit takes a Python function, not ufunc"):
        dpex.dpjit(np.add)


def test_compile_gives_the_program():
    compiled = bounds.compile(sample(3))
    assert "func.func @bounds" in compiled.mlir
    assert isinstance(compiled.spirv, list)
    assert isinstance(compiled.explain(), str)
    assert bounds.__name__ == bounds.py_func.__name__ == "bounds"


def test_attributes_by_name(on_host):
    options = types.SimpleNamespace(gain=2.0)

    @dpex.dpjit
    def scaled(a):
        found = hasattr(a, "shape"), hasattr(a.size, "shape"), hasattr(options, "offset")
        return a * getattr(options, "gain") + getattr(options, "offset", 0.0), found

    assert_matches_numpy(scaled, sample(3))
    options.offset = 1.0
    assert_matches_numpy(scaled, sample(3))


def test_modular_power_and_bit_length(on_host):
    @dpex.dpjit
    def number_theory(n, e, m):
        return pow(n, e, m), n.bit_length(), n in {1, 7}

    for numbers in (7, 560, 561), (-(2**63), 9, -11), (0, 0, 1), (2**62 + 1, 2**40, 10**9 + 7):
        assert_matches_numpy(number_theory, *numbers)
    assert_refused("takes a modulus up to", number_theory, 2, 3, 2**40)


class Doubler:
    def __call__(self, x):
        return 2 * x

    def method(self):
        return self


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize("given", [Doubler(), np.sin, sample])
def test_a_callable_is_still_itself(given):
    def examine(f, doubler):
        kept = []
        kept.append(f)
        kinds = isinstance(f, Doubler), isinstance(f, np.ufunc), isinstance(f, types.FunctionType)
        bound = isinstance(doubler.method, types.MethodType)
        return kinds, bound, type(f) is Doubler, kept[0] is f, {}.get("f", f) is f

    assert dpex.dpjit(examine)(given, Doubler()) == examine(given, Doubler())


@pytest.mark.usefixtures("on_host")
def test_the_order_of_a_captured_dict_is_watched():
    weights = {"a": 1, "b": 2}
    listed = dpex.dpjit(lambda: list(weights.values()))
    assert listed() == [1, 2]
    weights["a"] = weights.pop("a")
    assert listed() == [2, 1]


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize("given", [collections.OrderedDict(a=1), type("Row", (list,), {})([1])])
def test_subclasses_of_containers_are_refused(given):
    assert_refused("a subclass of", lambda: 1 if given else 0)
    assert_refused("a subclass of", lambda x: "a" in x, given)


@pytest.mark.usefixtures("on_host")
def test_subclasses_of_numbers_are_not_weak():
    def scale(a, k, x):
        return a * k, a[0] * k, np.maximum(a, k), a.astype(np.float32) * x

    level, real = enum.IntEnum("Level", "LOW HIGH").HIGH, type("Real", (float,), {})(2)
    assert_matches_numpy(scale, sample(3, np.int8), level, real)
