"""Times compiled Fourier transforms beside scipy.fft, which gets as many threads."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import scipy.fft
from rich import box
from rich.console import Console
from rich.table import Table

import dpex
from tools import devices
from tools.bench.report import verdict
from tools.bench.worker import TOLERANCE, TURN_SECONDS, wait_until_idle

NAME = "fft"
TARGET = 0.9
LINE = 1024


def problems(size: int) -> Iterator[tuple[str, Any]]:
    """Give each function's name with its input, in which there are an eighth of `size` points."""
    random, points = np.random.default_rng(0), max(size // 8, LINE)
    side = 2 ** (math.isqrt(points).bit_length() - 1)
    signal = random.random(points) + 1j * random.random(points)
    yield "fft", signal
    yield "rfft", random.random(points)
    yield "fft", signal.reshape(-1, LINE)
    yield "rfft2", random.random((side, points // side))


def median_ms(calls: list[Callable[[], object]], rounds: int) -> list[float]:
    """Let the calls take turns, so that noise falls on all alike."""
    seconds: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, taken in zip(calls, seconds, strict=True):
            wait_until_idle()
            call()
            deadline = time.perf_counter() + TURN_SECONDS
            while (start := time.perf_counter()) < deadline:
                call()
                taken.append(time.perf_counter() - start)
    return [1e3 * statistics.median(taken) for taken in seconds]


def compiled(transform: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @dpex.dpjit
    def call(x: Any) -> Any:
        return transform(x)

    return call


def report(size: int, rounds: int) -> None:
    threads = min(dpex.device().compute_units, dpex.get_num_threads())
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in ("Function", "Input"):
        table.add_column(heading, no_wrap=True)
    for heading in ("dpex", "SciPy", "NumPy", "Ratio", "Target"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, x in problems(size):
        plain = getattr(np.fft, name)
        contenders = compiled(plain), partial(getattr(scipy.fft, name), workers=threads), plain
        want = plain(x)
        np.testing.assert_allclose(contenders[0](x), want, TOLERANCE, TOLERANCE, strict=True)
        times = median_ms([partial(contender, x) for contender in contenders], rounds)
        ratio = times[1] / times[0]
        table.add_row(
            *(name, f"{' by '.join(map(str, x.shape))} {x.dtype}"),
            *(f"{milliseconds:.2f}" for milliseconds in times),
            *(f"[bold]{ratio:.2f}x", f"{TARGET}x {verdict(ratio >= TARGET)}"),
        )
    print(f"CPU: {devices.processor_name()}")
    print(f"Device: {devices.describe([dpex.device()])}")
    print(f"Peers: SciPy {version('scipy')} with workers={threads}, NumPy {version('numpy')}")
    print("Median milliseconds. The ratio is against SciPy.")
    Console(width=120, highlight=False).print(table)
