"""The benchmarks in NumPy. dpex compiles these same functions, and they are the reference."""

import math
from typing import Any

import numpy as np
from scipy.special import erf

from tools.bench.inputs import RATE, VOLATILITY, Array


def black_scholes(spot: Array, strike: Array, years: Array) -> tuple[Array, Array]:
    deviation = VOLATILITY * np.sqrt(years)
    d1 = (np.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / deviation
    d2 = d1 - deviation
    cdf1 = 0.5 + 0.5 * erf(d1 * math.sqrt(0.5))
    cdf2 = 0.5 + 0.5 * erf(d2 * math.sqrt(0.5))
    discounted_strike = strike * np.exp(-RATE * years)
    call = spot * cdf1 - discounted_strike * cdf2
    return call, call - spot + discounted_strike


def add(a: Array, b: Array) -> Array:
    return a + b


def add_into(a: Array, b: Array, c: Array) -> Array:
    return np.add(a, b, out=c)


def multiply_add(a: Array, b: Array, c: Array) -> Array:
    return a * b + c


def scale(a: Array) -> Array:
    return 2 * a


def total(a: Array) -> np.float64:
    return a.sum()


def sum_of_products(a: Array, b: Array) -> np.float64:
    return (a * b).sum()


def sum_of_squares(a: Array) -> np.float64:
    return (a * a).sum()


def jacobi(a: Array, b: Array) -> Array:
    b[1:-1, 1:-1] = 0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1])
    return b


def plasma_step(plasma: Any) -> Any:
    plasma.step()
    return plasma.v
