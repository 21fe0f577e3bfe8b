"""Times ``a*b + a`` at every size from one element up, beside NumPy and Numba."""

import multiprocessing
import statistics
import sys
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache

import numpy as np

from tools.bench import report as reporting
from tools.bench.inputs import Array
from tools.bench.worker import wait_until_idle

NAME = "sweep"
SMALL_NAME = "small-call"
SMALL_SIZE = 8
SMALL_TARGET = 1.0
TARGET = 0.9
CONTENDERS = ("dpex", "NumPy", "Numba", "Numba parallel")
BATCH_SECONDS = 2e-3
BATCHES = 3

type Seconds = dict[str, dict[int, float]]
"""The time of a call, for each library and size."""


def program(a: Array, b: Array) -> Array:
    return a * b + a


@cache
def compile_for(contender: str) -> Callable[[Array, Array], Array]:
    if contender == "NumPy":
        return program
    if contender == "dpex":
        import dpex

        return dpex.dpjit(program)
    import numba

    compiled: Callable[..., Array] = numba.njit(program, parallel=contender == "Numba parallel")
    return compiled


def take_turn(contender: str, sizes: list[int]) -> dict[int, list[float]]:
    """Time batches of calls, since reading the clock takes much of a short one."""
    function = compile_for(contender)
    whole = np.linspace(1, 2, max(sizes)), np.linspace(3, 4, max(sizes))
    seconds = {}
    for size in sizes:
        a, b = (array[:size] for array in whole)
        if not np.array_equal(function(a, b), program(a, b)):
            raise AssertionError(f"{contender} differs from NumPy on {size} elements")
        timer = timeit.Timer("function(a, b)", globals={"function": function, "a": a, "b": b})
        number = max(int(BATCH_SECONDS / min(timer.repeat(2, 1))), 1)
        seconds[size] = [batch / number for batch in timer.repeat(BATCHES, number)]
    wait_until_idle()
    return seconds


def measure(sizes: list[int], rounds: int) -> Seconds:
    """Let the contenders take turns, each in its own process. Numba's faster form counts."""
    context = multiprocessing.get_context("spawn")
    turns: dict[str, list[dict[int, list[float]]]] = {name: [] for name in CONTENDERS}
    with ExitStack() as stack:
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in turns}
        for _ in range(rounds):
            for name, process in processes.items():
                turns[name].append(process.submit(take_turn, name, sizes).result())
    seconds = {
        name: {size: statistics.median(x for turn in own for x in turn[size]) for size in sizes}
        for name, own in turns.items()
    }
    parallel = seconds.pop("Numba parallel")
    seconds["Numba"] = {size: min(seconds["Numba"][size], parallel[size]) for size in sizes}
    return seconds


def report(sizes: list[int], rounds: int) -> Seconds:
    print("Timing a*b + a", file=sys.stderr)
    seconds = measure(sizes, rounds)
    table = reporting.start_table("Elements", *seconds, "To NumPy", "To Numba", "Target")
    for size in sizes:
        ratios = [seconds[peer][size] / seconds["dpex"][size] for peer in ("NumPy", "Numba")]
        target = f"{TARGET}x both {reporting.verdict(min(ratios) >= TARGET)}"
        if size == SMALL_SIZE:
            target += f"[/], {SMALL_TARGET}x NumPy {reporting.verdict(ratios[0] >= SMALL_TARGET)}"
        times = (f"{1e6 * own[size]:,.2f}" for own in seconds.values())
        table.add_row(f"{size:,}", *times, *(f"[bold]{x:.2f}x" for x in ratios), target)
    print("Median microseconds for a*b + a on float64. Numba is the faster of serial and parallel.")
    reporting.show(table)
    return seconds
