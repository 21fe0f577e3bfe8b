"""Solvers and factorisations, on LAPACK. As in NumPy, the work is done in double precision."""

import functools
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError, _linalg

from .._frontend import float64, integers, maps, views
from .._frontend.arrays import Array, Shape, allocate
from .._frontend.broadcasting import broadcast_shapes
from .._frontend.builder import all_of
from .._frontend.checks import check, refuse, refuse_unless
from .._frontend.control import branch, loop_while
from .._frontend.integers import Int, equal, less
from .._frontend.routines import call_routine
from .._frontend.scalars import (
    COMPLEX64,
    FLOAT64,
    INT32,
    INT64,
    DType,
    cast,
    is_number,
    nonzero,
    part_dtype,
    promote,
    select,
    working_float,
)
from .._frontend.table import function
from .._frontend.values import as_index, as_number, as_operand, static
from . import _elimination
from ._contraction import Factor, in_dtype
from ._products import array_of, conjugated, matmul
from ._reductions import inexact


def _matrices(a: Any) -> Array:
    array = array_of(a)
    message = "{}-dimensional array given. Array must be at least two-dimensional"
    check(array.ndim > 1, LinAlgError, message, array.ndim)
    return array


def _squares(a: Any) -> Array:
    array = _matrices(a)
    check(equal(*array.shape[-2:]), LinAlgError, "Last 2 dimensions of the array must be square")
    return array


def _dtype_of(*operands: Array) -> DType:
    for operand in operands:
        supported = operand.dtype != np.float16
        check(supported, TypeError, "array type float16 is unsupported in linalg")
    return promote(*(inexact(x.dtype) for x in operands))


def _stack_of(*operands: Array) -> Shape:
    return broadcast_shapes(*(x.shape[:-2] for x in operands))


def _stacked(matrices: Array, stack: Shape) -> Array:
    shape = stack + matrices.shape[-2:]
    factor = Factor(matrices, range(len(shape) - matrices.ndim, len(shape)))
    return factor.arranged(range(len(shape)), dict(enumerate(shape)))


class _Problem:
    """The stack and the dtypes of one call of a routine."""

    def __init__(self, *operands: Array) -> None:
        self.dtype, self.stack = _dtype_of(*operands), _stack_of(*operands)
        self._work = np.result_type(self.dtype, FLOAT64)
        self._avoids_float64 = working_float(self.dtype) != self._work
        self._operands = [_stacked(self._widened(x), self.stack) for x in operands]

    def _widened(self, operand: Array) -> Array:
        if self._avoids_float64:
            return float64.widened(operand, self.dtype, self._work)
        return in_dtype(operand, self._work)

    def output(self, *shape: Int, real: bool = False) -> Array:
        return allocate(self.stack + shape, FLOAT64 if real else self._work)

    def run(self, name: str, option: str, *rest: Any, failure: str = "") -> Int:
        text = self._work.char + option
        info = call_routine(name, text, len(self.stack), *self._operands, *rest)
        if failure:
            check(equal(info, 0), LinAlgError, failure)
        return info

    def result(self, output: Array) -> Any:
        """Give an output in the operands' precision, and as a scalar if it has no axis."""
        real = part_dtype(self.dtype)
        dtype = promote(real, COMPLEX64) if output.dtype.kind == "c" else real
        if self._avoids_float64:
            return float64.rounded(output, dtype)
        return in_dtype(output, dtype) if output.ndim else cast(output.load(()), dtype)


def _with_axis(x: Any) -> Array:
    """Add a last axis of one element."""
    array = array_of(x)
    axes: list[views.Axis] = [(size, {k: 1}) for k, size in enumerate(array.shape)]
    return views.view(array, [*axes, (1, {})])


def _identities(shape: Shape, dtype: DType) -> Any:
    return maps.generate(shape, lambda p: cast(select(equal(p[-2], p[-1]), 1, 0), dtype))


def _solved(a: Array, b: Array, *, vector: bool = False) -> Any:
    if _elimination.suits(a):
        dtype, stack = _dtype_of(a, b), _stack_of(a, b)
        found = _elimination.solve(_stacked(a, stack), _stacked(b, stack), dtype)
        return views.take(found, found.ndim - 1, 0) if vector else found
    problem = _Problem(a, b)
    x = problem.output(*b.shape[-2 : -1 if vector else None])
    problem.run("solve", "", _with_axis(x) if vector else x, failure="Singular matrix")
    return problem.result(x)


@function(np.linalg.solve)
def _solve(a: Any, b: Any) -> Any:
    a, b = _squares(a), array_of(b)
    check(b.ndim > 0, ValueError, "solve: Input operand 1 does not have enough dimensions")
    columns = _with_axis(b) if b.ndim == 1 else b
    sizes = columns.shape[-2], a.shape[-1]
    message = "solve: Input operand 1 has a mismatch in its core dimension 0 (size {} is different "
    check(equal(*sizes), ValueError, message + "from {})", *sizes)
    return _solved(a, columns, vector=b.ndim == 1)


@function(np.linalg.inv)
def _inv(a: Any) -> Any:
    a = _squares(a)
    return _solved(a, _identities(a.shape[-2:], a.dtype))


def _determinant(a: Any, *, logarithm: bool) -> Any:
    a = _squares(a)
    if _elimination.suits(a):
        return _elimination.determinant(a, _dtype_of(a), logarithm=logarithm)
    problem = _Problem(a)
    outputs = problem.output(), problem.output(), problem.output(real=True)
    problem.run("det", "", *outputs)
    return list(map(problem.result, outputs[1:])) if logarithm else problem.result(outputs[0])


function(np.linalg.det)(lambda a: _determinant(a, logarithm=False))
function(np.linalg.slogdet)(lambda a: _linalg.SlogdetResult(*_determinant(a, logarithm=True)))


@function(np.linalg.cholesky)
def _cholesky(a: Any, /, *, upper: Any = False) -> Any:
    a = _squares(a)
    problem, triangle = _Problem(a), "U" if static(upper, "`upper`") else "L"
    factor = problem.output(*a.shape[-2:])
    problem.run("cholesky", triangle, factor, failure="Matrix is not positive definite")
    return problem.result(factor)


def _general_eigen(a: Any, *, vectors: bool) -> list[Any]:
    a = _squares(a)
    if a.dtype.kind != "c" and np.linalg.eigvals([[1.0]]).dtype.kind != "c":
        refuse(
            "in this release of NumPy, the dtype of a real matrix's eigenvalues depends on them",
            "Use numpy.linalg.eigh, or make the matrix complex.",
        )
    problem, shapes = _Problem(a), [a.shape[:-1], a.shape] if vectors else [a.shape[:-1]]
    outputs = [allocate(shape, np.dtype(complex)) for shape in shapes]
    info = problem.run("eig", "V" * vectors, *outputs)
    check(integers.at_most(0, info), LinAlgError, "Array must not contain infs or NaNs")
    check(equal(info, 0), LinAlgError, "Eigenvalues did not converge")
    return list(map(problem.result, outputs))


function(np.linalg.eig)(lambda a: _linalg.EigResult(*_general_eigen(a, vectors=True)))
function(np.linalg.eigvals)(lambda a: _general_eigen(a, vectors=False)[0])


def _hermitian_eigen(a: Any, triangle: Any, *, vectors: bool) -> list[Any]:
    triangle = str(static(triangle, "`UPLO`")).upper()
    check(triangle in ("L", "U"), ValueError, "UPLO argument must be 'L' or 'U'")
    a = _squares(a)
    problem, n = _Problem(a), a.shape[-1]
    outputs = [problem.output(n, real=True), *([problem.output(n, n)] if vectors else [])]
    problem.run("eigh", triangle + "V" * vectors, *outputs, failure="Eigenvalues did not converge")
    return list(map(problem.result, outputs))


@function(np.linalg.eigh)
def _eigh(a: Any, UPLO: Any = "L") -> Any:  # noqa: N803
    return _linalg.EighResult(*_hermitian_eigen(a, UPLO, vectors=True))


@function(np.linalg.eigvalsh)
def _eigvalsh(a: Any, UPLO: Any = "L") -> Any:  # noqa: N803
    return _hermitian_eigen(a, UPLO, vectors=False)[0]


@function(np.linalg.svd)
def _svd(a: Any, full_matrices: Any = True, compute_uv: Any = True) -> Any:
    a = _matrices(a)
    problem, (m, n) = _Problem(a), a.shape[-2:]
    k = integers.minimum(m, n)
    run = functools.partial(problem.run, "svd", failure="SVD did not converge")
    s = problem.output(k, real=True)
    if not static(compute_uv, "`compute_uv`"):
        run("N", s)
        return problem.result(s)
    full = static(full_matrices, "`full_matrices`")
    u, vh = problem.output(m, m if full else k), problem.output(n if full else k, n)
    run("A" if full else "S", s, u, vh)
    return _linalg.SVDResult(*map(problem.result, (u, s, vh)))


@function(np.linalg.svdvals)
def _svdvals(x: Any, /) -> Any:
    return _svd(x, compute_uv=False)


@function(np.linalg.qr)
def _qr(a: Any, mode: Any = "reduced") -> Any:
    mode = static(mode, "`mode`")
    if mode in ("raw", "full", "f", "economic", "e"):
        refuse(f"mode '{mode}' of `numpy.linalg.qr` is not supported", "Use 'reduced'.")
    check(mode in ("reduced", "complete", "r"), ValueError, "Unrecognized mode '{}'", str(mode))
    a = _matrices(a)
    problem, (m, n) = _Problem(a), a.shape[-2:]
    k = m if mode == "complete" else integers.minimum(m, n)
    r = problem.output(k, n)
    if mode == "r":
        problem.run("qr", "", r)
        return problem.result(r)
    q = problem.output(m, k)
    problem.run("qr", "Q", r, q)
    return _linalg.QRResult(problem.result(q), problem.result(r))


@function(np.linalg.lstsq)
def _lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[Any, ...]:
    a, b = array_of(a), array_of(b)
    columns = _with_axis(b) if b.ndim == 1 else b
    for rank in a.ndim, columns.ndim:
        message = "{}-dimensional array given. Array must be two-dimensional"
        check(rank == 2, LinAlgError, message, rank)
    (m, n), k = a.shape, columns.shape[1]
    check(equal(m, b.shape[0]), LinAlgError, "Incompatible dimensions")
    if rcond is None:
        rcond = cast(integers.maximum(m, n), FLOAT64) * np.finfo(float).eps
    problem = _Problem(a, columns)
    x, residuals = problem.output(n, *b.shape[1:]), problem.output(k, real=True)
    found, s = allocate((), INT32), problem.output(integers.minimum(m, n), real=True)
    outputs = _with_axis(x) if b.ndim == 1 else x, residuals, found, s
    failure = "SVD did not converge in Linear Least Squares"
    problem.run("lstsq", "", cast(as_number(rcond), FLOAT64), *outputs, failure=failure)
    rank_found = found.load(())
    overdetermined = all_of(nonzero(rank_found == cast(n, INT64)), less(n, m))
    residuals = views.narrow(residuals, 0, 0, integers.select(overdetermined, k, 0))
    return problem.result(x), problem.result(residuals), rank_found, problem.result(s)


def _swapped(a: Array) -> Array:
    return views.transpose(a, [*range(a.ndim - 2), a.ndim - 1, a.ndim - 2])


def _largest(s: Array) -> Any:
    zero = cast(0, s.dtype)
    return maps.reduce(
        s, [s.ndim - 1], lambda x, _: [x], (zero,), lambda x, y: [np.maximum(x[0], y[0])]
    )


def _usual_tolerance(a: Array, dtype: DType) -> Any:
    return cast(integers.maximum(*a.shape[-2:]), dtype) * np.finfo(dtype).eps


@function(np.linalg.pinv)
def _pinv(a: Any, rcond: Any = None, *, rtol: Any = ...) -> Any:
    a = _matrices(a)
    check(rcond is None or rtol is ..., ValueError, "`rtol` and `rcond` can't be both set.")
    if rcond is None and rtol is None:
        check(a.dtype.kind in "fc", ValueError, "data type {} not inexact", repr(a.dtype.type))
        rcond = _usual_tolerance(a, part_dtype(a.dtype))
    elif rcond is None:
        rcond = 1e-15 if rtol is ... else rtol
    if a.dtype.kind not in "fc":
        message = "the pseudo-inverse of an empty integer matrix is not supported"
        refuse_unless(less(0, integers.minimum(*a.shape[-2:])), message, "Convert it to float.")
    u, s, vh = _svd(conjugated(a), full_matrices=False)
    cutoff = _with_axis(as_operand(rcond) * _largest(s))
    reciprocals = maps.elementwise(lambda x, least: select(x > least, 1 / x, 0), s, cutoff)
    return matmul(_swapped(vh), _with_axis(reciprocals) * _swapped(u))


@function(np.linalg.matrix_rank)
def _matrix_rank(A: Any, tol: Any = None, *, rtol: Any = None) -> Any:  # noqa: N803
    check(tol is None or rtol is None, ValueError, "`tol` and `rtol` can't be both set.")
    a = array_of(A)
    if a.ndim < 2:
        refuse("`numpy.linalg.matrix_rank` is supported only for matrices", "Use numpy.any.")
    s = _svdvals(a)
    if tol is None:
        tol = _largest(s) * (_usual_tolerance(a, s.dtype) if rtol is None else as_operand(rtol))
    above, zero = s > (tol if is_number(tol) else _with_axis(tol)), cast(0, INT64)
    return maps.reduce(
        above, [above.ndim - 1], lambda x, _: [x], (zero,), lambda x, y: [x[0] + y[0]]
    )


@function(np.linalg.cond)
def _cond(x: Any, p: Any = None) -> Any:
    a, p = _matrices(x), static(p, "`p`")
    if p not in (None, 2, -2):
        refuse("`numpy.linalg.cond` is supported only for the 2-norm", "Use `norm` and `inv`.")
    check(
        less(0, integers.minimum(*a.shape[-2:])), LinAlgError, "cond is not defined on empty arrays"
    )
    s = _svdvals(maps.elementwise(lambda x: select(np.isfinite(x), x, 0), a))
    largest, smallest = (views.take(s, s.ndim - 1, k) for k in (0, s.shape[-1] - 1))
    # Zero for a finite matrix, and else the infinity or the NaN that is the answer.
    zero = cast(0, s.dtype)
    flaws = maps.elementwise(
        lambda x: select(np.isnan(x), np.nan, select(np.isinf(x), np.inf, zero)), a
    )

    def answer(ratio: Any, flaw: Any) -> Any:
        return select(flaw == 0, select(np.isnan(ratio), np.inf, ratio), flaw)

    ratios = smallest / largest if p == -2 else largest / smallest
    return maps.elementwise(answer, ratios, _largest(array_of(_largest(flaws))))


@function(np.linalg.matrix_power)
def _matrix_power(a: Any, n: Any) -> Any:
    a, n = _squares(a), as_index(n)
    if a.dtype.kind not in "fc":
        n = static(n, "the power of an integer matrix")  # its sign decides the dtype
    base = branch(less(n, 0), lambda: _inv(a), lambda: a)
    count = integers.maximum(n, -n)
    if isinstance(count, int):
        return _constant_power(base, count)

    def step(state: tuple[Array, Array, Int]) -> tuple[Array, Array, Int]:
        result, square, bits = state
        result = branch(equal(bits % 2, 1), lambda: matmul(result, square), lambda: result)
        return (
            result,
            branch(less(1, bits), lambda: matmul(square, square), lambda: square),
            bits // 2,
        )

    def positive_power() -> Any:
        return loop_while((base, base, count - 1), lambda state: less(0, state[2]), step)[0]

    return branch(less(0, count), positive_power, lambda: _identities(a.shape, a.dtype))


def _constant_power(a: Array, count: int) -> Any:
    if count < 2:
        return a if count else _identities(a.shape, a.dtype)
    even = _constant_power(matmul(a, a), count // 2)
    return matmul(even, a) if count % 2 else even
