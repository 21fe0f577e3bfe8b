"""Structured arrays, whose fields are views."""

import numpy as np
import pytest

import dpex
from support import SIZE, assert_refused, assert_same, counted, sample

FIELDS = [
    ("id", "i2"),
    ("x", "f8", (3,)),
    ("flag", "?"),
    ("inner", [("mass", "f4"), ("z", "c16"), ("half", "f2")]),
    ("v", "f8"),
]


def particles(size, *, align):
    array = np.zeros(size, np.dtype(FIELDS, align=align))
    for seed, field in enumerate(leaves(array)):
        field[...] = sample(field.shape, field.dtype, seed)
    return array


def leaves(value):
    """Give the plain arrays in a result, and the types of what holds them."""
    if isinstance(value, tuple):
        return [(type(item), leaves(item)) for item in value]
    names = getattr(getattr(value, "dtype", None), "names", None)
    return [leaf for name in names for leaf in leaves(value[name])] if names else [value]


def assert_behaves(function, array, *rest):
    function = function if hasattr(function, "py_func") else dpex.dpjit(function)
    ours, theirs = array.copy(), array.copy()
    got, want = function(ours, *rest), function.py_func(theirs, *rest)
    assert_same(leaves((ours, *got)), leaves((theirs, *want)))
    return ours, got


@pytest.mark.parametrize("align", [True, False], ids=["aligned", "packed"])
def test_fields_are_views(align, on_cpus):
    def push(p, dt):
        p["x"] += p["v"][:, None] * dt
        p["inner"]["z"] *= p["inner"]["half"]
        p["inner"]["half"] = 2
        p["flag"] = p["id"] > 0
        for i in dpex.prange(len(p)):
            p[i]["v"] -= p[i]["inner"]["mass"]
        np.add.at(p["v"], p["id"] % 7, 1.0)
        return p["v"][::2], p["x"].sum(0), p

    with dpex.profile() as profile:
        ours, (view, _, same) = assert_behaves(push, particles(SIZE, align=align), 0.5)
    assert same is ours
    assert np.shares_memory(view, ours)
    assert profile.launches or not on_cpus.offload_always


@pytest.mark.parametrize("align", [True, False], ids=["aligned", "packed"])
def test_records_slices_and_masks(align, only_on_host):
    def use(p):
        first, total = p[0], 0.0
        first["v"] = 5
        first["x"][1] += 1
        for record in p[1:]:
            total += record["v"] * record[0]
        p[1], p[-2:] = (7, 1.5, True, (2, 3j, 4), 0.5), p[-3:-1]
        number, x, *_ = p[2]
        facts = p.shape, p.size, p.ndim, p.dtype.names, number, x @ x
        return total, facts, p[p["v"].argmax()], p[::2], p[p["v"] > 0], p["inner"], p[3].copy()

    compiled = counted(use)
    for size in 6, 9:
        ours, got = assert_behaves(compiled, particles(size, align=align))
        assert np.shares_memory(got[3], ours)
    assert compiled.compilations == 1


def test_a_recarray_has_attributes(only_on_host):
    def use(p):
        p.v += p.inner.mass
        p[0].id = 3
        p[1].v *= 2
        p.flag = False
        return p[1].inner.z, p[2:].x, p[p.id > 0]

    assert_behaves(use, particles(5, align=False).view(np.recarray))


def test_overlapping_arguments_are_seen(only_on_host):
    def shift(p, v):
        p["v"][1:] = v[:-1]

    compiled = dpex.dpjit(shift)
    for take in (lambda p: p["x"][:, 0]), (lambda p: p["v"]):
        ours, theirs = particles(50, align=True), particles(50, align=True)
        compiled(ours, take(ours)), shift(theirs, take(theirs))
        assert_same(leaves(ours), leaves(theirs))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p: p["name"], "the field `name` has the dtype <U3"),
        (lambda p: p[p["v"] > 0], "as the field `name` has the dtype <U3"),
        (lambda p: p[["id", "v"]], "several fields at once"),
        (lambda p: p["v"].strides, "a field that its structured dtype does not align"),
        (lambda p: np.sort(p), "a 1-d structured array cannot be used as an array"),
        (lambda p: p.T, "`T` of a 1-d structured array is not supported"),
    ],
)
def test_what_cannot_be_right_is_refused(function, message, only_on_host):
    assert_refused(message, function, np.zeros(3, [("id", "i1"), ("v", "f8"), ("name", "U3")]))
