"""Operands hold small whole numbers, so that sums are exact in any order."""

import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


def whole(shape, dtype=np.float64, seed=0):
    values = sample(shape, np.complex128 if np.dtype(dtype).kind == "c" else np.float64, seed)
    return np.round(np.asarray(3 * values)).astype(dtype)


@dpex.dpjit
def product(a, b):
    return a @ b


@dpex.dpjit
def dot_and_inner(a, b):
    return np.dot(a, b), np.inner(a, a)


@dpex.dpjit
def einsum(subscripts, *operands):
    return np.einsum(subscripts, *operands)


def uses_blas(function, *arguments):
    return "array.call" in dpex.dpjit(function).compile(*arguments).mlir


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((7,), (7,)),
        ((7,), (3, 7, 5)),
        ((3, 6, 7), (7,)),
        ((6, 7), (7, 5)),
        ((2, 3), (3, 4)),
        ((0, 7), (7, 5)),
        ((6, 0), (0, 5)),
        ((6, 1), (1, 5)),
        ((1, 7), (7, 1)),
        ((3, 6, 7), (7, 5)),
        ((6, 7), (3, 7, 5)),
        ((6, 7), (3, 7, 1)),
        ((2, 3, 1, 7), (7, 5)),
        ((2, 1, 6, 7), (3, 7, 5)),
        ((3, 6, 7), (3, 7, 5)),
    ],
)
def test_matmul_shapes(left, right):
    assert assert_matches_numpy(product, whole(left), whole(right, seed=1)).flags.c_contiguous


@pytest.mark.parametrize(
    "dtypes", ["ff", "FF", "Df", "fi", "bb", "??", "Bh", "ee"], ids=lambda pair: pair
)
def test_matmul_dtypes(dtypes):
    left, right = (abs(whole((9, 9))) * 5 if d in "bB" else whole((9, 9), d) for d in dtypes)
    assert_matches_numpy(product, left.astype(dtypes[0]), right.T.astype(dtypes[1]))


def test_matmul_of_views():
    def views(a, n):
        return (
            a[0, :6, 1:8] @ a[1].T[:7],
            a[0, ::-1, ::2] @ a[1, ::2, ::-1],
            a[0].T @ a[0],
            a[:, 1:] @ a[0, :, :n],
            a[:n] @ a,
        )

    for n in 1, 3:
        assert_matches_numpy(views, whole((3, 10, 10)), n)


def test_only_large_float_matrices_go_to_blas(only_on_host):
    def in_prange(a, out):
        for i in dpex.prange(len(a)):
            out[i] = a[i] @ a[i]

    def rotated(points):
        return points @ np.array([[0.0, 1.0], [-1.0, 0.0]])

    a = whole((6, 9, 9))
    assert uses_blas(lambda a: a @ a, a)
    assert uses_blas(lambda a: np.einsum("bij,bkj->ki", a, a), a)
    for function, *arguments in (
        (in_prange, a, a.copy()),
        (rotated, whole((50, 2))),
        (lambda a: a @ a[0, 0], a),
    ):
        assert not uses_blas(function, *arguments)
        assert_matches_numpy(function, *arguments)


def test_outputs_may_overlap_operands():
    def update(a, x, stack):
        a @= a
        x @= a
        np.matmul(a, x, out=a[0])
        np.matmul(a, a, out=stack)
        np.outer(x, x, a)
        return np.dot(a, x, out=x)

    assert_matches_numpy(update, whole((6, 6)) % 2, whole(6) % 2, whole((2, 6, 6)))


def test_a_product_in_a_time_loop_sees_each_step():
    def iterate(a, b):
        for _ in range(3):
            b[:] = (a @ b) % 5
            a = a + b.T
        return a

    assert_matches_numpy(iterate, whole((6, 6)), whole((6, 6), seed=1))


@pytest.mark.parametrize(
    ("left", "right"), [((), (4, 5)), ((2, 3, 6), (4, 6, 5)), ((2, 3, 6), (6,)), ((), ())]
)
def test_dot_shapes(left, right):
    assert_matches_numpy(dot_and_inner, whole(left), whole(right, np.float32))


def test_other_products():
    def products(a, z):
        return (
            np.dot(2, z),
            np.vdot(z, z.T),
            np.tensordot(a, a, 0),
            np.tensordot(z, z),
            np.tensordot(a, a, ([0, 2], [0, -1])),
            np.kron(z.T, a),
            np.kron(2, z),
            np.trace(a[0], 9),
            np.trace(a > 0),
            np.cross([1, 0, 2], (0, 4, 1)),
        )

    assert_matches_numpy(products, whole((3, 5, 6)), whole((4, 4), np.complex64))


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ii", [(5, 5)]),
        ("ijk->j", [(3, 4, 5)]),
        ("ij,jk", [(5, 6), (6, 7)]),
        ("ij,jk->ki", [(5, 6), (6, 7)]),
        ("ij,jk->k", [(5, 6), (6, 7)]),
        ("ij,kl->", [(5, 6), (6, 7)]),
        ("ij,jk->ik", [(5, 1), (6, 7)]),
        ("iij,jk->ik", [(5, 5, 6), (6, 7)]),
        ("ijb,jkb->ikb", [(5, 6, 2), (6, 7, 2)]),
        ("aij,bjk->abik", [(2, 5, 6), (3, 6, 7)]),
        ("abcd,dbe->eca", [(2, 3, 4, 5), (5, 3, 6)]),
        ("...ij, ...j -> ...i", [(2, 1, 5, 6), (3, 6)]),
        ("b...A,b...", [(2, 3, 4), (2, 3)]),
        ("ij,jk,kl,l->i", [(5, 6), (6, 7), (7, 8), (8,)]),
        ("i,,j", [(5,), (), (6,)]),
    ],
)
def test_einsum(subscripts, shapes):
    operands = [whole(shape, seed=seed) for seed, shape in enumerate(shapes)]
    assert_matches_numpy(einsum, subscripts, *operands)


def test_einsum_views_and_keywords():
    def update(a, out):
        np.einsum("ii->i", a)[:] = 7
        np.einsum("ji", a)[0] += 1
        np.einsum("ij,jk", a, a, out=out, optimize=True)
        return np.einsum(a, [0, 1], a, [1, ...], [..., 0]), np.einsum("ij->", a, dtype=float)

    assert_matches_numpy(update, whole((6, 6), np.int8), np.zeros((6, 6)))


def test_covariances():
    def statistics(a, z, counts, weights):
        return (
            np.cov(a[0]),
            np.cov(a[0], a[1], bias=True),
            np.cov(a.T, a[:2].T, rowvar=False, ddof=2),
            np.cov(z, fweights=counts, aweights=weights),
            np.cov(a, dtype=np.float32),
            np.corrcoef(a[0]),
            np.corrcoef(z),
        )

    counts = np.arange(20) % 3
    shared = 4 * sample(20, seed=2)
    operands = sample((5, 20)) + shared, sample((5, 20), np.complex128) + shared
    assert_matches_numpy(statistics, *operands, counts, abs(sample(20)))


def test_a_covariance_whose_rank_depends_on_a_size_is_refused():
    assert_refused("variables turns out to be 1", lambda a: np.cov(a[1:]), whole((2, 5)))


def in_place(a):
    a @= a[0]


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (ValueError, "(size 5 is different from 6)", lambda a: a @ a),
        (ValueError, "(size 1 is different from 6)", lambda a: a @ a.T[:1]),
        (ValueError, "operand 1 does not have enough dimensions", lambda a: a @ 2),
        (TypeError, "unsupported operand type(s) for @", lambda a: a[0, 0] @ 2),
        (ValueError, "inplace matrix multiplication", in_place),
        (ValueError, "shapes (5,6) and (5,6) not aligned: 6 (dim 1)", lambda a: np.dot(a, a)),
        (ValueError, "output array is not acceptable", lambda a: np.dot(a, a[0], a[:, 0])),
        (ValueError, "the output has shape (5,6)", lambda a: np.matmul(a, a.T, a)),
        (TypeError, "Cannot cast output", lambda a: np.matmul(a, a[0], a[:, 0] > 0)),
        (ValueError, "shape-mismatch for sum", lambda a: np.tensordot(a, a, 1)),
        (ValueError, "3-dimensional vectors", lambda a: np.cross(a, a)),
        (ValueError, "at least two dimensions", lambda a: np.trace(a[0])),
        (ValueError, "collapsing index 'i' don't match (5 != 6)", lambda a: np.einsum("ii", a)),
        (ValueError, "could not be broadcast", lambda a: np.einsum("ij,jk", a, a)),
        (ValueError, "too many subscripts", lambda a: np.einsum("ijk", a)),
        (ValueError, "never appeared", lambda a: np.einsum("ij->k", a)),
        (TypeError, "could not be cast", lambda a: np.einsum("ij->", a, dtype=int)),
        (ValueError, "aweights cannot be negative", lambda a: np.cov(a, aweights=a[0] - 99)),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, whole((5, 6)))
