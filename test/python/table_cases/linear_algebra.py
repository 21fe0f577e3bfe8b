"""Operands are positive or well conditioned, so that no sum cancels and hides an error."""

import numpy as np

from support import COLUMNS, ROWS, SIZE, sample

from . import case


def positive(shape, dtype=np.float64, seed=0):
    values = abs(sample(shape, seed=seed)) + 0.5
    return (values * (1 + 0.25j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def definite(shape, dtype=np.float64):
    a = sample(shape, dtype)
    return a @ a.conj().swapaxes(-1, -2) + shape[-1] * np.eye(shape[-1], dtype=dtype)


def matrix_and_vectors():
    return positive((ROWS, COLUMNS)), positive(ROWS, np.float32), positive(COLUMNS, np.complex128)


@case("numpy.matmul", "numpy.dot", "ndarray.dot", arguments=matrix_and_vectors)
def matrix_by_vector(a, x, y):
    return a @ y, np.dot(x, a), a.T.dot(a[:, 1])


@case("numpy.matmul", arguments=lambda: (sample((ROWS, COLUMNS), np.int32),))
def integer_matrices(a):
    return a @ a.T


@case("numpy.matmul", "numpy.linalg.multi_dot", arguments=matrix_and_vectors, launches=False)
def matrix_by_matrix(a, x, y):
    return np.matmul(a, a.T), np.linalg.multi_dot([a.T, a, a.T[:, ::2]])


@case(
    "numpy.vdot",
    "numpy.inner",
    "numpy.vecdot",
    arguments=lambda: (positive(SIZE, np.complex128), positive(SIZE, seed=1)),
)
def vector_by_vector(z, x):
    return np.vdot(z, x), np.inner(z, x), np.vecdot(z, x)


@case(
    "numpy.matvec",
    "numpy.vecmat",
    "numpy.linalg.vecdot",
    "numpy.linalg.matmul",
    arguments=lambda: (positive((ROWS, 12, 17)), positive((ROWS, 17), np.complex64)),
)
def stacks_of_vectors(a, x):
    return (
        np.matvec(a, x),
        np.vecmat(x[:, :12], a),
        np.linalg.vecdot(a[:, 0], x, axis=0),
        np.linalg.matmul(a, x[0]),
    )


@case("numpy.outer", "numpy.linalg.outer", "numpy.kron", arguments=matrix_and_vectors)
def outer_products(a, x, y):
    return np.outer(x, a[:9, :11]), np.linalg.outer(y, x), np.kron(a, x[:2])


@case(
    "numpy.tensordot",
    "numpy.linalg.tensordot",
    arguments=lambda: (positive((ROWS, 12, 17)), positive((17, 12))),
)
def tensor_products(a, b):
    return np.tensordot(a, b, ([1, 2], [1, 0])), np.linalg.tensordot(a, b, axes=1)


@case("numpy.einsum", arguments=matrix_and_vectors)
def einstein_sums(a, x, y):
    return np.einsum("ij,ij->i", a, a), np.einsum("i,ij,j", x, a, y)


@case(
    "numpy.trace",
    "ndarray.trace",
    "numpy.linalg.trace",
    arguments=lambda: (sample((ROWS, 12, 17), np.int8), -2),
)
def traces(a, k):
    return np.trace(a, k), a.trace(1, 2, 0, dtype=np.int16), np.linalg.trace(a, offset=k)


@case(
    "numpy.cross",
    "numpy.linalg.cross",
    arguments=lambda: (sample((SIZE, 3)), sample(3, np.float32)),
)
def cross_products(a, b):
    return np.cross(a, b, axisc=0), np.linalg.cross(a.T, a[::-1].T, axis=0)


@case(
    "numpy.cov",
    "numpy.corrcoef",
    arguments=lambda: (sample((ROWS, COLUMNS)) + 3 * sample(COLUMNS, seed=1),),
)
def covariances(a):
    return np.cov(a), np.corrcoef(a.T, a[0], rowvar=False)


def systems():
    return definite((3, 9, 9)), sample((9, 2), np.complex64)


@case(
    "numpy.linalg.solve",
    "numpy.linalg.inv",
    "numpy.linalg.lstsq",
    "numpy.linalg.matrix_power",
    arguments=systems,
    launches=False,
)
def solvers(a, b):
    return (
        np.linalg.solve(a, b),
        np.linalg.inv(a),
        np.linalg.lstsq(a[0, :, :4], b),
        np.linalg.matrix_power(a, -3),
    )


@case(
    "numpy.linalg.det",
    "numpy.linalg.slogdet",
    "numpy.linalg.cholesky",
    "numpy.linalg.eig",
    "numpy.linalg.eigvals",
    "numpy.linalg.eigh",
    "numpy.linalg.eigvalsh",
    "numpy.linalg.qr",
    arguments=systems,
    launches=False,
)
def factorisations(a, b):
    return (
        np.linalg.det(a),
        np.linalg.slogdet(a),
        np.linalg.cholesky(a),
        np.linalg.eig(b[:2]),
        np.linalg.eigvals(a),
        np.linalg.eigh(a),
        np.linalg.eigvalsh(a),
        np.linalg.qr(b),
    )


@case(
    "numpy.linalg.svd",
    "numpy.linalg.svdvals",
    "numpy.linalg.pinv",
    "numpy.linalg.cond",
    "numpy.linalg.matrix_rank",
    arguments=systems,
    launches=False,
)
def singular_values(a, b):
    return (
        np.linalg.svd(b),
        np.linalg.svdvals(a),
        np.linalg.pinv(a),
        np.linalg.cond(b),
        np.linalg.matrix_rank(a),
    )
