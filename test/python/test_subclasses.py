"""What a subclass of a tuple or a number does its own way is inlined or refused, never ignored."""

import collections
import dataclasses
import typing

import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_refused, assert_same

pytestmark = pytest.mark.usefixtures("only_on_host")

Pair = collections.namedtuple("Pair", "a b")  # noqa: PYI024
X = np.array([1.0, 3.0, 0.0, 2.0])


class BySecond(typing.NamedTuple):
    a: float
    b: float

    def __lt__(self, other):
        return self.b < other.b

    def __eq__(self, other):
        return self.a == other.a

    def __add__(self, other):
        return self.a + other.a

    __hash__ = None


@dataclasses.dataclass
class Backward:
    a: float
    b: float

    def __lt__(self, other):
        return self.b < other.b


@dataclasses.dataclass(order=True)
class Ordered:
    a: float
    b: float


@dataclasses.dataclass(order=True)
class PartlyOrdered:
    a: float = dataclasses.field(compare=False)
    b: float


@pytest.mark.parametrize("kind", [BySecond, Backward, PartlyOrdered])
def test_sorting_by_an_order_of_its_own_is_refused(kind):
    def in_place(x):
        items = [kind(v, -v) for v in x]
        items.sort()
        return items[0].a

    message = f"sorting by the `<` of `{kind.__name__}`"
    assert_refused(message, in_place, X)
    assert_refused(message, lambda x: sorted([kind(v, -v) for v in x])[0].a, X)
    assert_refused(message, lambda x: sorted(x, key=lambda v: kind(v, -v))[0], X)
    assert_refused("can be sorted", lambda x: sorted([(0, kind(v, -v)) for v in x])[0][1].a, X)
    assert_matches_numpy(lambda x: sorted([kind(v, -v) for v in x], key=lambda p: p.b)[0].a, X)


@pytest.mark.parametrize("kind", [Pair, Ordered])
def test_sorting_field_by_field(kind):
    assert_matches_numpy(lambda x: sorted([kind(v // 2, -v) for v in x])[0].b, X)


def test_dicts_have_no_order():
    assert_refused("sorting by the `<` of `dict`", lambda x: sorted([{"a": v} for v in x]), X)


def test_operators_of_named_tuples_in_containers_and_beside_none():
    def maybe(x):
        return BySecond(x[0], x[1]) if x[0] > 0 else None

    assert_matches_numpy(lambda x: min([BySecond(v, -v) for v in x]).a, X)
    assert_matches_numpy(lambda x: [BySecond(v, v) for v in x] == [BySecond(v, -v) for v in x], X)
    assert_matches_numpy(lambda x: maybe(x) + maybe(x), X)
    assert_refused("is not supported", lambda x: [BySecond(x[0], 1.0)] < [BySecond(x[1], 0.0)], X)
    assert_refused("Test it with `is None`", lambda x: maybe(x) == maybe(x + 1), X)


@pytest.mark.parametrize(
    "method", ["__contains__", "__iter__", "__bool__", "__len__", "__getitem__", "__init__"]
)
def test_a_named_tuple_that_is_made_inside_is_checked(method):
    kind = type("Odd", (Pair,), {method: lambda *_: None})
    assert_refused(f"with its own `{method}`", lambda n: kind(n, n).a, 1.0)
    if method != "__init__":  # which `_make` does not call
        assert_refused(f"with its own `{method}`", lambda n: kind._make((n, n)).a, 1.0)


def test_a_named_tuple_with_its_own_make_is_refused():
    kind = type("Odd", (Pair,), {"_make": classmethod(lambda cls, items: cls(0, 0))})
    assert_refused("with its own `_make`", lambda p: p.a, kind(1.0, 2.0))


class Doubled(Pair):
    def __new__(cls, a, b=5.0):
        return super().__new__(cls, 2 * a if a > 0 else 0.0, b)

    @property
    def b(self):
        return -self[1] if self[1] > 0 else 0.0

    def count(self, _):
        return 42


def test_a_named_tuples_own_new_runs_once_and_its_members_are_inlined():
    def made(n, given):
        p = Doubled(n)
        return p, given, p._replace(a=n), Doubled._make((n, n)), given.b, p.count(n)

    for n in 1.0, -1.0:
        got, want = dpex.dpjit(made)(n, Doubled(3.0)), made(n, Doubled(3.0))
        assert got == want
        assert list(map(type, got)) == list(map(type, want))


class Plain(tuple):
    __slots__ = ()


@pytest.mark.parametrize("item", [[1.0], ([1.0],), Pair([1.0], 2), {0: 1.0}, X], ids=str)
def test_another_subclass_of_tuple_holds_nothing_that_can_change(item):
    held = Plain((item,))
    assert_refused("may hold only what cannot change", lambda v: v[0][0], held)
    assert_refused("may hold only what cannot change", lambda: held[0][0])


def test_another_subclass_of_tuple_holds_constants():
    held = Plain((1, (2.5, "ab", None), np.float32(2)))
    assert_same(dpex.dpjit(lambda v: v[0] + v[1][0] * v[2])(held), np.float32(6))


def test_a_tuple_that_answers_to_any_name_is_no_named_tuple():
    class Options(tuple):
        def __getattr__(self, name):
            if name.startswith("__"):
                raise AttributeError(name)

    assert_same(dpex.dpjit(lambda options, n: options[0] * n)(Options((2,)), 10), 20)


@pytest.mark.parametrize("base", [int, float, complex, np.float32])
@pytest.mark.parametrize("name", ["real", "imag"])
def test_a_numbers_own_parts_are_refused(base, name):
    number = type("Odd", (base,), {name: property(lambda _: 42)})(3)
    assert_refused(f"with its own `{name}`", lambda v: getattr(v, name), number)
    assert_refused(f"with its own `{name}`", lambda v: np.real(v) + np.imag(v), number)


@pytest.mark.parametrize(
    ("base", "name", "value"), [(np.float32, "sum", 3), (int, "conjugate", 3), (tuple, "index", ())]
)
def test_other_members_of_its_own_are_refused_where_they_are_read(base, name, value):
    odd = type("Odd", (base,), {name: lambda _: 42})(value)
    assert_refused(f"the attribute `{name}` of", lambda v: getattr(v, name)(), odd)
