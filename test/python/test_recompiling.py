"""The warning about a function that keeps being compiled."""

import functools
import types
import warnings

import numpy as np
import pytest

import dpex
import dpex.numpy as xp
from dpex._frontend import recompiling

pytestmark = [
    pytest.mark.usefixtures("only_on_host"),
    pytest.mark.filterwarnings("error::dpex.RecompileWarning"),
]
MODE = ""


@pytest.fixture
def few(monkeypatch):
    monkeypatch.setattr(recompiling, "_MANY", 3)


def test_it_comes_once_at_the_twentieth_and_points_at_the_caller():
    @dpex.dpjit
    def labelled(name):
        return len(name)

    for k in range(19):
        labelled(f"step {k}")
    with pytest.warns(dpex.RecompileWarning) as caught:
        lengths = [labelled(f"step {k}") for k in range(19, 23)]
    [warning] = caught
    assert lengths == [7] * 4
    assert warning.filename == __file__
    first, reason = str(warning.message).splitlines()
    assert "labelled` (" in first
    assert "has been compiled 20 times for arguments of the same types" in first
    assert reason.startswith("  argument `name` was 'step 18', and is now 'step 19'. Its value is")


class Setting(float):
    pass


def box(**attributes):
    return types.SimpleNamespace(inner=[types.SimpleNamespace(**attributes)])


CAUSES = {
    "axis": (lambda x: np.ones((1,) * x).ndim, int, "argument `x` was 1, and is now 2"),
    "length": (lambda x: len(x), lambda k: (0.5,) * (k + 1), "length of argument `x` was 2, and"),
    "slice": (lambda x: np.ones(4)[x], slice, r"`x` was slice\(None, 1, None\).* pass its bounds"),
    "function": (lambda x: x(1), lambda _: lambda y: y, "`x` was the function `<lambda>` at 0x"),
    "partial": (lambda x: x(), lambda k: functools.partial(abs, k), "make it once, and reuse it"),
    "subclass": (lambda x: x + 1, Setting, "`x` was the Setting 1.0, .* convert it"),
    "attribute": (
        lambda x: len(x.inner[0].name),
        lambda k: box(name=str(k)),
        r"`x.inner\[0\].name` was '1', and is now '2'",
    ),
    "keys": (lambda x: len(x), lambda k: {k: 1.0}, r"keys of `x` was \(1\), and is now \(2\)"),
    "class": (lambda x: x.v, lambda k: type(f"C{k}", (), {"v": 1})(), "the class of `x` was"),
}


@pytest.mark.parametrize(("function", "make", "reason"), CAUSES.values(), ids=CAUSES)
def test_it_names_the_argument(function, make, reason, few):
    compiled, arguments = dpex.dpjit(function), list(map(make, range(3)))
    compiled(arguments[0])
    compiled(arguments[1])
    with pytest.warns(dpex.RecompileWarning, match=reason):
        compiled(arguments[2])


def test_it_names_a_global_and_a_free_variable(few, monkeypatch):
    compiled = dpex.dpjit(lambda: MODE + suffix)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for suffix in "abc":
            monkeypatch.setitem(globals(), "MODE", suffix.upper())
            assert compiled() == MODE + suffix
    [warning] = caught
    assert "the global `MODE` was 'B', and is now 'C'" in str(warning.message)
    assert "`suffix` was 'b', and is now 'c'" in str(warning.message)


def test_a_kernel_warns_but_not_for_the_size_of_its_groups(few):
    @dpex.kernel
    def fill(item, a, name):
        a[item.get_global_id(0)] = len(name)

    for size in 1, 2, 4, 8:
        dpex.call_kernel(fill, dpex.NdRange((8,), (size,)), np.zeros(8), "a")
    dpex.call_kernel(fill, dpex.NdRange((8,), (8,)), np.zeros(8), "b")
    with pytest.warns(dpex.RecompileWarning, match="argument `name` was 'b', and is now 'c'"):
        dpex.call_kernel(fill, dpex.NdRange((8,), (8,)), np.zeros(8), "c")


def test_ordinary_use_and_eager_operations_are_quiet(few):
    scaled = dpex.dpjit(lambda a, k, settings: a[:k] * settings.scale)
    for k, dtype in enumerate("bhifd"):
        for size in range(2, 8):
            settings = types.SimpleNamespace(scale=float(size))
            assert scaled(np.ones(size, dtype), k + 1, settings)[0] == size
    x = xp.ones((2,) * 5)
    assert [xp.sum(x, axis=axis).ndim for axis in range(5)] == [4] * 5
