"""The benchmarks in numexpr. It has no erf, and so no Black-Scholes."""

from typing import Any

import numexpr

from tools.bench.inputs import Array


def multiply_add(a: Array, b: Array, c: Array) -> Any:
    return numexpr.evaluate("a * b + c", {"a": a, "b": b, "c": c})


def sum_of_squares(a: Array) -> Any:
    return numexpr.evaluate("sum(a * a)", {"a": a})


def jacobi(a: Array, b: Array) -> Array:
    views = {
        "centre": a[1:-1, 1:-1],
        "left": a[1:-1, :-2],
        "right": a[1:-1, 2:],
        "above": a[:-2, 1:-1],
        "below": a[2:, 1:-1],
    }
    numexpr.evaluate("0.2 * (centre + left + right + above + below)", views, out=b[1:-1, 1:-1])
    return b
