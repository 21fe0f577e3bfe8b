"""Signatures: how they are written, and which calls they let through."""

import re

import numba
import numpy as np
import pytest

import dpex
from dpex import _building, dpjit, types
from dpex._signatures import read_signatures
from dpex.types import float32, float64, int32, int64, void
from support import assert_same

pytestmark = pytest.mark.usefixtures("on_host")

WANTED = "(float64[:], float32[:, ::1], int64)"


def scale(x, factor):
    return x * factor


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (WANTED, WANTED),
        (" f8[:], f4[:,::1], intp ", WANTED),
        ((float64[:], float32[:, ::1], int), WANTED),
        ((types.Array(np.float64, 1, "A"), types.usm_ndarray(2, "C", float32), int64), WANTED),
        ((numba.float64[:], numba.float32[:, ::1], numba.int64), WANTED),
        (void(types.DpnpNdArray(ndim=2, dtype=int32, layout="F")), "void(int32[::1, :])"),
        (numba.void(numba.boolean[::1]), "void(boolean[::1])"),
        (numba.float64(numba.types.UniTuple(numba.int8, 2)), "float64(Tuple((int8, int8)))"),
        ("(float64[:])", "(float64[:])"),
        ("float32[:](complex64[()], none)", "float32[:](complex64[()], void)"),
        ("(int64) -> (int64, float)", "Tuple((int64, float64))(int64)"),
        ("()", "()"),
        ("(ItemType(2), uint8[:])", "(ItemType(2), uint8[:])"),
    ],
)
def test_spellings(given, shown):
    [signature] = read_signatures(given)
    assert repr(signature) == shown
    assert read_signatures(shown) == (signature,)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("(float64[:]", "cannot read the signature"),
        ("(float65,)", "`float65` is not a type"),
        ("(float64[::2],)", "`::1` for the last or the first"),
        ("(float64[:, ::1, :],)", "`::1` for the last or the first"),
        ("__import__('os')", "`__import__` is not a type"),
        ((np.longdouble, int64), "is not a type that a signature can have"),
        ((numba.types.unicode_type, int64), "unicode_type is not a type"),
        ("(int64,)", "does not suit the parameters of scale(x, factor)"),
        ("(ItemType(1), int64)", "only a kernel"),
    ],
)
def test_bad_signatures(given, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        dpjit(given)(scale)


def test_a_signature_compiles_at_once(monkeypatch):
    compiled = dpjit("(float64[:], float64)")(scale)
    monkeypatch.delattr(_building, "build")
    assert_same(compiled(np.arange(5.0), 2.0), np.arange(5.0) * 2)


def test_a_refusal_comes_from_the_decorator():
    with pytest.raises(dpex.CompileError, match="input"):
        dpjit("(int64,)")(lambda n: input(n))


def test_the_result_must_be_as_declared():
    assert dpjit("float32[:](float32[:], float64)")(scale)(np.ones(2, "f"), 3.0).dtype == "f"
    with pytest.raises(dpex.CompileError, match=re.escape("returns float32[:], not float64[:]")):
        dpjit("float64[:](float32[:], float64)")(scale)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ((np.ones(3, "f"), 2), "(float32[::1], int)"),
        ((np.ones(6)[::2], 2), "(float64[:], int)"),
        ((np.ones(3), 2.5), "(float64[::1], float)"),
        ((np.ones(3), 2**40), "(float64[::1], int)"),
        ((np.ones(3), 2**70), "does not fit in a signed 64-bit integer"),
        (([1.0], 2), "(list, int)"),
        ((np.ones(3, object), 2), "has the dtype object"),
        ((np.ones(3),), "missing a required argument"),
    ],
)
def test_other_types_are_refused(arguments, shown):
    compiled = dpjit(["(float64[::1], int32)", "(int8[:, :], int32)"])(scale)
    with pytest.raises(TypeError, match=re.escape(shown)) as caught:
        compiled(*arguments)
    assert str(caught.value).endswith("  scale(float64[::1], int32)\n  scale(int8[:, :], int32)")


def test_numbers_are_converted_and_the_best_signature_wins():
    compiled = dpjit(["(float32, int32)", "(float64, int32)"])(scale)
    for _ in range(2):
        assert_same(compiled(0.1, 3), 0.1 * np.int32(3))
        assert_same(compiled(np.float32(0.1), factor=3), np.float32(0.1) * np.int32(3))


def test_python_and_numpy_numbers_keep_their_own_promotion():
    compiled, x = dpjit("(float32[:], float64)")(scale), np.ones(3, np.float32)
    for factor in 0.1, np.float64(0.1):
        assert_same(compiled(x, factor), x * factor)


def test_an_empty_array_has_both_orders_and_lets_no_other_in():
    compiled = dpjit("(float64[::1, :], int64)")(scale)
    for x in np.ones((0, 3)), np.ones((1, 3)), np.ones((3, 2)).T:
        assert_same(compiled(x, 2), x * 2)
    with pytest.raises(TypeError, match="no signature"):
        compiled(np.ones((2, 3)), 2)


def test_last_parameters_with_defaults_need_no_type():
    @dpjit("(float64[:, :], float32)")
    def total(x, *, start, axis=0):
        return x.sum(axis) + start

    assert_same(total(np.ones((2, 3)), start=1), np.full(3, 3.0))
