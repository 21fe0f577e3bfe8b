"""Draws that work on whole arrays. They are ordinary NumPy code, which the tracer inlines."""

from typing import Any

import numpy as np

# Probabilities become integers, whose sums do not depend on the order.
_WEIGHT_OF_ONE = 2.0**62


def _order(rng: Any, count: int) -> Any:
    """Sort random keys, which unlike a run of swaps is parallel."""
    keys = rng.integers(-(2**63), 2**63 - 1, count, endpoint=True)
    return np.argsort(keys, kind="stable")


def permutation(rng: Any, x: Any, axis: int) -> Any:
    if isinstance(x, (int, np.integer)):
        return _order(rng, max(int(x), 0))
    items = np.asarray(x)
    return np.take(items, _order(rng, items.shape[axis]), axis)


def shuffle(rng: Any, x: Any, axis: int) -> None:
    if not isinstance(x, np.ndarray):
        raise TypeError("shuffle takes an array")
    x[...] = permutation(rng, x, axis)


def _probabilities(p: Any, count: int) -> Any:
    given = np.asarray(p)
    chances = given.astype(float)
    if chances.ndim != 1:
        raise ValueError("p must be 1-dimensional")
    if len(chances) != count:
        raise ValueError("a and p must have same size")
    if not np.all(chances >= 0):
        raise ValueError("Probabilities are not non-negative, or contain NaN")
    precision = np.finfo(given.dtype if given.dtype.kind == "f" else chances.dtype).eps
    if abs(chances.sum() - 1) > float(max(precision, np.finfo(chances.dtype).eps)) ** 0.5:
        raise ValueError("Probabilities do not sum to 1")
    return chances


def _distinct(rng: Any, count: int, wanted: int, p: Any) -> Any:
    if wanted > count:
        raise ValueError("Cannot take a larger sample than population when replace is False")
    if p is None:
        return _order(rng, count)[:wanted]
    chances = _probabilities(p, count)
    if np.count_nonzero(chances) < wanted:
        raise ValueError("Fewer non-zero entries in p than size")
    # Each item waits an exponential time at its own rate, and the first to come are taken.
    possible = chances > 0
    waits = rng.standard_exponential(count) / np.where(possible, chances, 1)
    waits = np.where(possible, np.minimum(waits, np.finfo(waits.dtype).max), np.inf)
    return np.argsort(waits, kind="stable")[:wanted]


def _positions(rng: Any, count: int, size: Any, replace: bool, p: Any) -> Any:
    if not replace:
        if size is None:
            return _distinct(rng, count, 1, p)[0]
        chosen = np.empty(size, np.int64)
        chosen[...] = _distinct(rng, count, chosen.size, p).reshape(chosen.shape)
        return chosen
    if p is None:
        return rng.integers(0, count, size)
    totals = np.cumsum((_probabilities(p, count) * _WEIGHT_OF_ONE).astype(np.int64))
    return np.searchsorted(totals, rng.integers(0, totals[-1], size), side="right")


def choice(rng: Any, a: Any, size: Any, replace: bool, p: Any, axis: int) -> Any:
    if np.ndim(a) != 0:
        items = np.asarray(a)
        return np.take(items, _positions(rng, items.shape[axis], size, replace, p), axis)
    if not isinstance(a, (int, np.integer)):
        raise ValueError("a must be a sequence or an integer")
    chosen = _positions(rng, int(a), size, replace, p)
    return int(chosen) if size is None else chosen


def multivariate_normal(rng: Any, mean: Any, cov: Any, size: Any) -> Any:
    centre, spread = np.asarray(mean), np.asarray(cov)
    if centre.ndim != 1:
        raise ValueError("mean must be 1 dimensional")
    if spread.shape != (len(centre), len(centre)):
        raise ValueError("cov must be square, and as long as mean")
    factor = np.linalg.cholesky(spread.astype(float))
    shape = () if size is None else (size,) if isinstance(size, (int, np.integer)) else tuple(size)
    return centre + rng.standard_normal((*shape, len(centre))) @ factor.T
