"""Products of vectors, matrices and tensors."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps, table, views
from .._frontend.arrays import Array, Point, Shape, allocate, c_order, dense_strides
from .._frontend.broadcasting import broadcast_shapes
from .._frontend.builder import all_of, any_of
from .._frontend.checks import Field, check, errors_at_run_time, fail, refuse, refuse_unless
from .._frontend.integers import Int, equal
from .._frontend.scalars import INT64, UINT64, DType, cast, promote
from .._frontend.table import function, method
from .._frontend.ufuncs import call_ufunc
from .._frontend.values import as_array, as_axes, as_dtype, as_index, definite, static
from ._arguments import deliver
from ._contraction import Factor, contract

# Older releases take them too, and then give a result with one axis fewer.
_CROSSES_PLANAR_VECTORS = np.lib.NumpyVersion(np.__version__) < "2.5.0"


def array_of(x: Any) -> Array:
    return as_array(definite(x))


def conjugated(a: Array) -> Any:
    return np.conjugate(a) if a.dtype.kind == "c" else a


def _common(left: Int, right: Int, template: str, *fields: Field) -> Int:
    """Give the size of two axes that must be equally long."""
    check(equal(left, right), ValueError, template, *fields)
    return right if isinstance(right, int) else left


def _over_stacks(
    name: str, signature: str, operands: Sequence[Array], cores: Sequence[str], dtype: Any
) -> Any:
    """Contract the operands' last axes, labelled by ``cores``, and broadcast the others."""
    sizes: dict[Hashable, Int] = {}
    stacks, factors = [], []
    for position, (array, core) in enumerate(zip(operands, cores, strict=True)):
        if array.ndim < len(core):
            message = "{}: Input operand {} does not have enough dimensions (has {}, gufunc core "
            message += "with signature {} requires {})"
            fail(ValueError, message, name, position, array.ndim, signature, len(core))
        stack = array.shape[: array.ndim - len(core)]
        for label, size in zip(core, array.shape[len(stack) :], strict=True):
            message = "{}: Input operand 1 has a mismatch in its core dimension 0, with gufunc "
            message += "signature {} (size {} is different from {})"
            known = sizes.get(label, size)
            sizes[label] = _common(known, size, message, name, signature, size, known)
        stacks.append(stack)
        factors.append(Factor(array, [*range(-len(stack), 0), *core]))
    stack = broadcast_shapes(*stacks)
    sizes.update(enumerate(stack, -len(stack)))
    dtype = as_dtype(dtype, promote(*(array.dtype for array in operands)))
    for array in operands:
        if not np.can_cast(array.dtype, dtype, "same_kind"):
            message = "Cannot cast ufunc '{}' input from {} to {} with casting rule 'same_kind'"
            fail(TypeError, message, name, repr(array.dtype), repr(dtype))
    output = [*range(-len(stack), 0), *"".join(cores).replace("k", "")]
    return contract(factors, output, sizes, dtype)


@function(np.matmul, np.linalg.matmul)
def matmul(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    a, b = array_of(x1), array_of(x2)
    if out is a and (a.ndim < 1 or b.ndim < 2):
        message = "inplace matrix multiplication requires the first operand to have at least one "
        fail(ValueError, message + "and the second at least two dimensions.")
    cores = "nk" if a.ndim > 1 else "k", "km" if b.ndim > 1 else "k"
    product = _over_stacks("matmul", "(n?,k),(k,m?)->(n?,m?)", (a, b), cores, dtype)
    return _deliver_to_stack(product, out, len("".join(cores)) - 2)


def _deliver_to_stack(result: Any, out: Any, core_rank: int) -> Any:
    """Like `deliver`, but ``out`` may be a larger stack."""
    out = definite(out[0] if isinstance(out, tuple) and len(out) == 1 else out)
    shape = maps.shape_of(result)
    if isinstance(out, Array) and out.ndim > core_rank and out.ndim >= len(shape):
        stack = broadcast_shapes(out.shape[: out.ndim - core_rank], shape[: len(shape) - core_rank])
        whole, narrow = stack + shape[len(shape) - core_rank :], result
        result = maps.generate(whole, lambda point: maps.element_at(narrow, whole, point))
    return deliver(result, out, "same_kind")


@function(np.vecdot, np.linalg.vecdot)
def _vecdot(x1: Any, x2: Any, /, out: Any = None, *, axis: Any = -1, dtype: Any = None) -> Any:
    a, b = (_to_end(x, as_axes(axis, x.ndim)) if x.ndim else x for x in map(array_of, (x1, x2)))
    a = conjugated(a) if a.ndim else a
    return _deliver_to_stack(_over_stacks("vecdot", "(n),(n)->()", (a, b), "kk", dtype), out, 0)


def _matvec(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    operands = array_of(x1), array_of(x2)
    product = _over_stacks("matvec", "(m,n),(n)->(m)", operands, ("nk", "k"), dtype)
    return _deliver_to_stack(product, out, 1)


def _vecmat(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> Any:
    operands = array_of(conjugated(array_of(x1))), array_of(x2)
    product = _over_stacks("vecmat", "(n),(n,m)->(m)", operands, ("k", "km"), dtype)
    return _deliver_to_stack(product, out, 1)


if hasattr(np, "matvec"):  # NumPy 2.2 added both
    function(np.matvec)(_matvec)
    function(np.vecmat)(_vecmat)


def _to_end(a: Array, axes: Sequence[int]) -> Array:
    return views.transpose(a, [*(axis for axis in range(a.ndim) if axis not in axes), *axes])


def _over_pairs(a: Array, b: Array, pairs: Sequence[tuple[int, int]], message: str = "") -> Any:
    """Sum over pairs of axes. The result has the other axes of ``a``, then those of ``b``."""
    sizes: dict[Hashable, Int] = dict(enumerate(a.shape + b.shape))
    right = list(range(a.ndim, a.ndim + b.ndim))
    template = message or "shapes {} and {} not aligned: {} (dim {}) != {} (dim {})"
    for i, j in pairs:
        fields = () if message else (a.shape, b.shape, a.shape[i], i, b.shape[j], j)
        sizes[i] = _common(a.shape[i], b.shape[j], template, *fields)
        right[j] = i
    output = [k for k in range(len(sizes)) if (k < a.ndim) != (k in right)]
    factors = Factor(a, range(a.ndim)), Factor(b, right)
    return contract(factors, output, sizes, promote(a.dtype, b.dtype))


@function(np.dot)
@method("dot")
def dot(a: Any, b: Any, out: Any = None) -> Any:
    a, b, out = array_of(a), array_of(b), definite(out)
    result = _over_pairs(a, b, [(a.ndim - 1, max(b.ndim - 2, 0))] if a.ndim and b.ndim else [])
    if isinstance(out, Array):
        axes = zip(out.shape, out.strides, dense_strides(out.shape, c_order(out.ndim)), strict=True)
        dense = all_of(*(any_of(equal(n, 1), equal(got, wanted)) for n, got, wanted in axes))
        message = "output array is not acceptable (must have the right datatype, number of "
        message += "dimensions, and be a C-Array)"
        check(out.dtype == result.dtype and any_of(dense, equal(out.size, 0)), ValueError, message)
    delivered = deliver(result, out, "same_kind")
    return delivered if isinstance(result, Array) else result


@function(np.inner)
def _inner(a: Any, b: Any, /) -> Any:
    a, b = array_of(a), array_of(b)
    return _over_pairs(a, b, [(a.ndim - 1, b.ndim - 1)] if a.ndim and b.ndim else [])


def _flat(a: Any) -> Any:
    a = array_of(a)
    return a if a.ndim == 1 else table.functions[np.ravel].call([a], {})


@function(np.vdot)
def _vdot(a: Any, b: Any, /) -> Any:
    return _over_pairs(conjugated(_flat(a)), _flat(b), [(0, 0)], "vectors have different lengths")


@function(np.outer)
def _outer(a: Any, b: Any, out: Any = None) -> Any:
    a, b = _flat(a), _flat(b)
    column = views.view(a, [(a.shape[0], {0: 1}), (1, {})])
    return call_ufunc(np.multiply, column, b, out=definite(out))


@function(np.linalg.outer)
def _outer_of_vectors(x1: Any, x2: Any, /) -> Any:
    a, b = array_of(x1), array_of(x2)
    message = "Input arrays must be one-dimensional, but they are x1.ndim={} and x2.ndim={}."
    check(a.ndim == b.ndim == 1, ValueError, message, a.ndim, b.ndim)
    return _outer(a, b)


@function(np.tensordot, np.linalg.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    a, b, axes = array_of(a), array_of(b), static(axes, "`axes`")
    with errors_at_run_time():
        sides = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
        left, right = (side if np.iterable(side) else [side] for side in sides)
        left, right = [range(a.ndim)[k] for k in left], [range(b.ndim)[k] for k in right]
    message = "shape-mismatch for sum"
    check(len(left) == len(right), ValueError, message)
    check(len({*left}) == len({*right}) == len(left), ValueError, "duplicate axes are not allowed")
    return as_array(_over_pairs(a, b, list(zip(left, right, strict=True)), message))


@function(np.kron)
def _kron(a: Any, b: Any) -> Any:
    a, b = array_of(a), array_of(b)
    if not (a.ndim and b.ndim):
        return a * b
    rank = max(a.ndim, b.ndim)

    def interleaved(x: Array, side: int) -> Array:
        axes: list[views.Axis] = [(1, {})] * (2 * rank)
        for axis, size in enumerate(x.shape):
            axes[2 * (rank - x.ndim + axis) + side] = size, {axis: 1}
        return views.view(x, axes)

    blocks = maps.copy(interleaved(a, 0) * interleaved(b, 1), order=c_order(2 * rank))
    shape = tuple(blocks.shape[2 * k] * blocks.shape[2 * k + 1] for k in range(rank))
    return views.restride(blocks, shape, dense_strides(shape, c_order(rank)))


@function(np.trace)
@method("trace")
def _trace(
    a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, dtype: Any = None, out: Any = None
) -> Any:
    a, offset = array_of(a), as_index(offset)
    check(a.ndim > 1, ValueError, "diag requires an array of at least two dimensions")
    axes = as_axes(axis1, a.ndim) + as_axes(axis2, a.ndim)
    check(axes[0] != axes[1], ValueError, "axis1 and axis2 cannot be the same")
    a = _to_end(a, axes)
    *stack, rows, columns = a.shape
    row, column = integers.maximum(-offset, 0), integers.maximum(offset, 0)
    length = integers.maximum(integers.minimum(rows - row, columns - column), 0)
    kept: list[views.Axis] = [(size, {axis: 1}) for axis, size in enumerate(stack)]
    along: views.Axis = length, {a.ndim - 2: 1, a.ndim - 1: 1}
    diagonal = views.view(a, [*kept, along], [*[0] * len(stack), row, column])
    wide = {"b": INT64, "i": INT64, "u": UINT64}.get(a.dtype.kind, a.dtype)
    dtype = as_dtype(dtype, out.dtype if isinstance(out, Array) else wide)
    sizes: dict[Hashable, Int] = dict(enumerate(diagonal.shape))
    total = contract([Factor(diagonal, range(diagonal.ndim))], range(len(stack)), sizes, dtype)
    return deliver(total, out)


@function(np.linalg.trace)
def _trace_of_stack(x: Any, /, *, offset: Any = 0, dtype: Any = None) -> Any:
    return _trace(x, offset, -2, -1, dtype)


@function(np.cross)
def _cross(
    a: Any, b: Any, axisa: Any = -1, axisb: Any = -1, axisc: Any = -1, axis: Any = None
) -> Array:
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = array_of(a), array_of(b)
    check(a.ndim > 0 and b.ndim > 0, ValueError, "At least one array has zero dimension")
    a, b = _to_end(a, as_axes(axisa, a.ndim)), _to_end(b, as_axes(axisb, b.ndim))
    for length in a.shape[-1], b.shape[-1]:
        if _CROSSES_PLANAR_VECTORS:
            message = "`numpy.cross` is not supported for vectors of two elements"
            refuse_unless(integers.unequal(length, 2), message, "Write x0 * y1 - x1 * y0.")
        message = "Both input arrays must be (arrays of) 3-dimensional vectors, but they are {} "
        message += "and {} dimensional instead."
        check(equal(length, 3), ValueError, message, a.shape[-1], b.shape[-1])
    stack: Shape = broadcast_shapes(a.shape[:-1], b.shape[:-1])
    dtype: DType = promote(a.dtype, b.dtype)
    result = allocate((*stack, 3), dtype)

    def visit(point: Point) -> None:
        u, v = (
            [
                cast(maps.element_at(views.take(x, x.ndim - 1, k), stack, point), dtype)
                for k in range(3)
            ]
            for x in (a, b)
        )
        for k in range(3):
            result.store((*point, k), u[k - 2] * v[k - 1] - u[k - 1] * v[k - 2])

    maps.for_each(stack, visit)
    axes = list(range(len(stack)))
    axes.insert(as_axes(axisc, result.ndim)[0], len(stack))
    return views.transpose(result, axes)


@function(np.linalg.cross)
def _cross_along(x1: Any, x2: Any, /, *, axis: Any = -1) -> Array:
    return _cross(x1, x2, axis=axis)


@function(np.linalg.multi_dot)
def _multi_dot(arrays: Any, *, out: Any = None) -> Any:
    if not isinstance(arrays, tuple | list):
        refuse("`numpy.linalg.multi_dot` is supported only for a list or a tuple of arrays")
    check(len(arrays) > 1, ValueError, "Expecting at least two arrays.")
    first, *middle, last = map(array_of, arrays)
    if middle and ({x.ndim for x in middle} != {2} or not {first.ndim, last.ndim} <= {1, 2}):
        fail(np.linalg.LinAlgError, "Array must be two-dimensional")
    # Starting from a vector keeps every step a product of a matrix and a vector.
    while middle and last.ndim == 1:
        last = dot(middle.pop(), last)
    for matrix in middle:
        first = dot(first, matrix)
    return dot(first, last, out)
