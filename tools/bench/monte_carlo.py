"""Times Monte Carlo pricing with dpex.random, beside Numba's ``prange`` and its own generator."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import numba
import numpy as np

import dpex
from tools import devices
from tools.bench.fft import median_ms
from tools.bench.report import show, start_table, verdict

NAME = "monte-carlo"
TARGET = 1.5
STEPS = 64
SPOT, STRIKE, RATE, VOLATILITY = 100.0, 105.0, 0.03, 0.25
DRIFT = RATE - VOLATILITY**2 / 2
DISCOUNT = math.exp(-RATE)
# No payoff here has a larger standard deviation.
SPREAD = 17.0


def european(rng: dpex.random.Generator, paths: int) -> Any:
    final = SPOT * np.exp(DRIFT + VOLATILITY * rng.standard_normal(paths))
    return DISCOUNT * np.maximum(final - STRIKE, 0.0).mean()


def european_for_numba(paths: int) -> float:
    total = 0.0
    for _ in numba.prange(paths):
        final = SPOT * math.exp(DRIFT + VOLATILITY * np.random.standard_normal())  # noqa: NPY002
        total += max(final - STRIKE, 0.0)
    return DISCOUNT * total / paths


def asian(rng: dpex.random.Generator, paths: int) -> float:
    total = 0.0
    for path in dpex.prange(paths):
        own = rng.stream(path)
        price, running = SPOT, 0.0
        for _ in range(STEPS):
            shock = own.standard_normal()
            price *= math.exp(DRIFT / STEPS + VOLATILITY / math.sqrt(STEPS) * shock)
            running += price
        total += max(running / STEPS - STRIKE, 0.0)
    return DISCOUNT * total / paths


def asian_for_numba(paths: int) -> float:
    total = 0.0
    for _path in numba.prange(paths):
        price, running = SPOT, 0.0
        for _ in range(STEPS):
            shock = np.random.standard_normal()  # noqa: NPY002
            price *= math.exp(DRIFT / STEPS + VOLATILITY / math.sqrt(STEPS) * shock)
            running += price
        total += max(running / STEPS - STRIKE, 0.0)
    return DISCOUNT * total / paths


def problems(size: int) -> Iterator[tuple[str, int, Callable[..., Any], Callable[..., Any]]]:
    """Give each option with its paths, which take `size` normal numbers in all."""
    yield "European, array code", size, european, european_for_numba
    yield f"Asian, prange, {STEPS} steps", max(size // STEPS, 1), asian, asian_for_numba


def peak_bytes(call: Callable[[], object]) -> int:
    with dpex.profile() as profile:
        call()
    return profile.peak_bytes


def report(size: int, rounds: int) -> None:
    table = start_table(
        "Option", "Paths", "Price", "Peak bytes", "dpex", "Numba", "Ratio", "Target"
    )
    for name, paths, program, peer in problems(size):
        ours, rng = dpex.dpjit(program), dpex.random.default_rng
        np.testing.assert_allclose(ours(rng(1), 100), program(rng(1), 100), 1e-10)
        calls: list[Callable[[], Any]] = [partial(ours, rng(0), paths)]
        calls += [
            partial(numba.njit(parallel=True, fastmath=x)(peer), paths) for x in (False, True)
        ]
        prices = [call() for call in calls]
        np.testing.assert_allclose(prices, prices[0], atol=8 * SPREAD / math.sqrt(paths))
        own, *theirs = median_ms(calls, rounds)
        ratio = min(theirs) / own
        table.add_row(
            *(name, f"{paths:,}", f"{prices[0]:.3f}", f"{peak_bytes(calls[0]):,}"),
            *(f"{own:.2f}", f"{min(theirs):.2f}"),
            *(f"[bold]{ratio:.2f}x", f"{TARGET}x {verdict(ratio >= TARGET)}"),
        )
    print(f"CPU: {devices.processor_name()}")
    print(f"Device: {devices.describe([dpex.device()])}")
    print(f"Peer: Numba {version('numba')} on {numba.get_num_threads()} threads")
    print("Median milliseconds. Numba's is the better of with and without fastmath.")
    show(table)
