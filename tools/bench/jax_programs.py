"""The benchmarks in JAX."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.scipy.special import erf

from tools.bench.inputs import RATE, VOLATILITY, Array
from tools.bench.numpy_programs import multiply_add, sum_of_squares


def black_scholes(spot: jax.Array, strike: jax.Array, years: jax.Array) -> tuple[jax.Array, ...]:
    deviation = VOLATILITY * jnp.sqrt(years)
    d1 = (jnp.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / deviation
    d2 = d1 - deviation
    cdf1 = 0.5 + 0.5 * erf(d1 * math.sqrt(0.5))
    cdf2 = 0.5 + 0.5 * erf(d2 * math.sqrt(0.5))
    discounted_strike = strike * jnp.exp(-RATE * years)
    call = spot * cdf1 - discounted_strike * cdf2
    return call, call - spot + discounted_strike


def jacobi(a: jax.Array, b: jax.Array) -> jax.Array:
    mean = 0.2 * (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1])
    return b.at[1:-1, 1:-1].set(mean)


def bind(program: str, inputs: list[Array]) -> Callable[[], object]:
    """Move the inputs to JAX's device, and return a call that waits for its result."""
    jax.config.update("jax_enable_x64", True)
    arrays = [jnp.array(array) for array in inputs]
    if program == "jacobi":
        # Donating the target is how JAX writes in place.
        step = jax.jit(jacobi, donate_argnums=1)

        def step_in_place() -> object:
            arrays[1] = step(*arrays)
            return jax.block_until_ready(arrays[1])

        return step_in_place

    functions = {f.__name__: f for f in (black_scholes, multiply_add, sum_of_squares)}
    function = jax.jit(functions[program])
    return lambda: jax.block_until_ready(function(*arrays))
