"""Covariances and correlations."""

from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Point, allocate
from .._frontend.checks import check, refuse, refuse_unless
from .._frontend.integers import equal, unequal
from .._frontend.scalars import (
    FLOAT32,
    DType,
    Scalar,
    cast,
    default_float,
    nonzero,
    part_dtype,
    promote,
    select,
)
from .._frontend.table import function
from .._frontend.values import as_dtype, as_number, static, truth
from ._complex import pair
from ._contraction import Factor, contract
from ._products import array_of, conjugated, matmul


def _variables(x: Array, transposed: bool) -> Array:
    """Give a row for each variable."""
    if x.ndim == 2:
        return views.transpose(x, (1, 0)) if transposed else x
    return views.view(x, [(1, {}), (x.shape[0], {0: 1}) if x.ndim else (1, {})])


def _is_single(count: integers.Int, what: str) -> bool:
    """Whether there is one variable, which changes the rank of the result."""
    if count != 1:
        message = f"{what} turns out to be 1, which changes the shape of the covariance"
        refuse_unless(unequal(count, 1), message, "Pass a 1-d array for one variable.")
    return count == 1


def _observations(m: Any, y: Any, rowvar: Any, dtype: Any) -> tuple[Array, DType]:
    arrays = [array_of(x) for x in ((m,) if y is None else (m, y))]
    for name, array in zip("my", arrays, strict=False):
        check(array.ndim <= 2, ValueError, "{} has more than 2 dimensions", name)
    dtype = as_dtype(dtype, promote(*(x.dtype for x in arrays), default_float()))
    if dtype.kind not in "fc":
        refuse(f"a covariance of dtype {dtype} is not supported", "Use a float dtype.")
    by_columns = not static(rowvar, "`rowvar`")
    first = _variables(arrays[0], by_columns)
    if y is None:
        return first, dtype
    second = _variables(arrays[1], False)
    second = _variables(second, by_columns and not _is_single(second.shape[0], "the length of `y`"))
    (above, count), (below, other) = first.shape, second.shape
    message = "the two arrays have {} and {} observations, which must match exactly"
    check(equal(count, other), ValueError, message, count, other)
    message = "the covariance of no variables with others is not supported"
    refuse_unless(unequal(above, 0), message)
    both = allocate((above + below, count), dtype)
    maps.assign(views.narrow(both, 0, 0, above), first)
    maps.assign(views.narrow(both, 0, above, below), second)
    return both, dtype


def _total(*vectors: Array) -> Any:
    factors = [Factor(vector, "i") for vector in vectors]
    return contract(factors, (), {"i": vectors[0].shape[0]}, vectors[0].dtype)


def _weights(given: Any, name: str, count: integers.Int) -> Any:
    given = array_of(given)
    weights = maps.copy(given, part_dtype(promote(given.dtype, default_float())))
    check(weights.ndim == 1, RuntimeError, "cannot handle multidimensional {}", name)
    if name == "fweights":
        whole = ~_total(weights != np.rint(weights))
        check(nonzero(whole), TypeError, "fweights must be integer")
    message = "incompatible numbers of samples and {}"
    check(equal(weights.shape[0], count), RuntimeError, message, name)
    check(nonzero(~_total(weights < 0)), ValueError, "{} cannot be negative", name)
    return weights


@function(np.cov)
def _cov(
    m: Any,
    y: Any = None,
    rowvar: Any = True,
    bias: Any = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    x, dtype = _observations(m, y, rowvar, dtype)
    weighs = fweights is not None or aweights is not None
    real = promote(part_dtype(dtype), default_float() if weighs else FLOAT32)
    lost = cast(select(truth(bias), 0, 1) if ddof is None else as_number(ddof), real)
    check(nonzero(lost == np.rint(lost)), ValueError, "ddof must be integer")
    rows, count = x.shape
    given = {"fweights": fweights, "aweights": aweights}
    weights = [_weights(w, name, count) for name, w in given.items() if w is not None]
    total = _total(*weights) if weights else cast(count, real)
    if weights:
        check(nonzero(total), ZeroDivisionError, "Weights sum to zero, can't be normalized")
    if aweights is not None:
        lost = lost * _total(*weights, weights[-1]) / total
    scale = 1 / np.maximum(total - lost, 0)

    factors = [Factor(x, "vi"), *(Factor(w, "i") for w in weights)]
    wide = promote(dtype, *(w.dtype for w in weights))
    sums = contract(factors, "v", {"v": rows, "i": count}, wide)
    means = views.view(sums / cast(total, wide), [(rows, {0: 1}), (1, {})])
    centred = weighted = maps.elementwise(lambda a, b: cast(cast(a, dtype) - b, dtype), x, means)
    for w in weights:
        weighted = weighted * w
    products = matmul(centred, views.transpose(conjugated(weighted), (1, 0)))
    result = maps.elementwise(lambda c: cast(c * scale, products.dtype), products)
    return views.transpose(result, ()) if _is_single(rows, "the number of variables") else result


def _clipped(x: Scalar) -> Any:
    if x.dtype.kind == "c":
        return pair(_clipped(x.real), _clipped(x.imag))
    return np.minimum(np.maximum(x, -1), 1)


@function(np.corrcoef)
def _corrcoef(x: Any, y: Any = None, rowvar: Any = True, *, dtype: Any = None) -> Any:
    c = _cov(x, y, rowvar, dtype=dtype)
    if not c.ndim:
        return c / c
    deviations = maps.generate(c.shape[:1], lambda p: np.sqrt(c.load(p * 2).real))

    def element(point: Point) -> Any:
        return _clipped(c.load(point) / deviations.load(point[:1]) / deviations.load(point[1:]))

    return maps.generate(c.shape, element)
