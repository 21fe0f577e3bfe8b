"""The benchmarks on dpnp arrays. dpex compiles the same functions that dpnp runs eagerly."""

import math
from collections.abc import Callable
from typing import Any

import dpnp
from dpnp.scipy.special import erf

from tools.bench.inputs import RATE, VOLATILITY, Array


def black_scholes(spot: Any, strike: Any, years: Any) -> tuple[Any, Any]:
    deviation = VOLATILITY * dpnp.sqrt(years)
    d1 = (dpnp.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / deviation
    d2 = d1 - deviation
    cdf1 = 0.5 + 0.5 * erf(d1 * math.sqrt(0.5))
    cdf2 = 0.5 + 0.5 * erf(d2 * math.sqrt(0.5))
    discounted_strike = strike * dpnp.exp(-RATE * years)
    call = spot * cdf1 - discounted_strike * cdf2
    return call, call - spot + discounted_strike


def add(a: Any, b: Any) -> Any:
    return a + b


def add_into(a: Any, b: Any, c: Any) -> Any:
    return dpnp.add(a, b, out=c)


def _add_item(item: Any, a: Any, b: Any, c: Any) -> None:
    i = item.get_id(0)
    c[i] = a[i] + b[i]


def bind_eager(program: str, inputs: list[Array]) -> Callable[[], object]:
    """Return a call that has finished when it returns, as dpex's have."""
    function, arrays = globals()[program], [dpnp.asarray(x) for x in inputs]
    queue = arrays[0].sycl_queue

    def call() -> object:
        result = function(*arrays)
        queue.wait()
        return result

    return call


def bind_compiled(program: str, inputs: list[Array]) -> Callable[[], object]:
    """Return a call of the program in dpjit or, for `add_into`, as a kernel."""
    import dpex

    arrays = [dpnp.asarray(x) for x in inputs]
    if program != "add_into":
        function = dpex.dpjit(globals()[program])
        return lambda: function(*arrays)
    kernel, size = dpex.kernel(_add_item), len(inputs[0])

    def call() -> object:
        dpex.call_kernel(kernel, dpex.Range(size), *arrays)
        return arrays[-1]

    return call


def to_numpy(result: Any) -> Any:
    return tuple(map(to_numpy, result)) if isinstance(result, tuple) else result.asnumpy()
