"""The benchmarks as Numba's parallel loops."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from tools.bench.inputs import RATE, VOLATILITY, Array


def black_scholes(spot: Array, strike: Array, years: Array, call: Array, put: Array) -> None:
    for i in numba.prange(spot.size):
        deviation = VOLATILITY * math.sqrt(years[i])
        d1 = (math.log(spot[i] / strike[i]) + (RATE + 0.5 * VOLATILITY**2) * years[i]) / deviation
        d2 = d1 - deviation
        cdf1 = 0.5 + 0.5 * math.erf(d1 * math.sqrt(0.5))
        cdf2 = 0.5 + 0.5 * math.erf(d2 * math.sqrt(0.5))
        discounted_strike = strike[i] * math.exp(-RATE * years[i])
        price = spot[i] * cdf1 - discounted_strike * cdf2
        put[i] = price - spot[i] + discounted_strike
        call[i] = price


def multiply_add(a: Array, b: Array, c: Array, result: Array) -> None:
    for i in numba.prange(a.size):
        result[i] = a[i] * b[i] + c[i]


def sum_of_squares(a: Array) -> float:
    total = 0.0
    for i in numba.prange(a.size):
        total += a[i] * a[i]
    return total


def jacobi(a: Array, b: Array) -> Array:
    # Counting from zero spares the tests for negative indices, which would stop vectorization.
    for i in numba.prange(a.shape[0] - 2):
        above, row, below, result = a[i], a[i + 1], a[i + 2], b[i + 1]
        for j in range(a.shape[1] - 2):
            result[j + 1] = 0.2 * (row[j + 1] + row[j] + row[j + 2] + above[j + 1] + below[j + 1])
    return b


def compile_program(program: str, *, fastmath: bool) -> Callable[..., Any]:
    """Compile a loop, and give it the signature of its NumPy version."""
    jit = numba.njit(parallel=True, fastmath=fastmath, error_model="numpy")
    loop: Callable[..., Any] = jit(globals()[program])
    result_count = {"black_scholes": 2, "multiply_add": 1}.get(program, 0)

    # NumPy's allocator asks for huge pages, which are quicker to fault in than Numba's own.
    def allocate_and_run(*arrays: Array) -> Array | list[Array]:
        results = [np.empty_like(arrays[0]) for _ in range(result_count)]
        loop(*arrays, *results)
        return results if result_count > 1 else results[0]

    return allocate_and_run if result_count else loop
