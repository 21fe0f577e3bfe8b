"""Runs the examples beside NumPy, reports on both, and draws the results."""

import argparse
import os
import statistics
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from rich.console import Console
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

import dpex
from examples import heat_diffusion, option_pricing
from tools import devices

type Array = NDArray[np.float64]

TIMED_CALLS = 3


def milliseconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return 1e3 * (time.perf_counter() - start)


def median_milliseconds(function: Callable[..., object], *arguments: object) -> float:
    return statistics.median(milliseconds(function, *arguments) for _ in range(TIMED_CALLS))


def compare(console: Console, title: str, function: Any, *arguments: object) -> Any:
    """Run a compiled function and its original, print a report, and return the former's result."""
    with console.status(title):
        first_ms = milliseconds(function, *arguments)
        with dpex.profile() as profile:
            result = function(*arguments)
        dpex_ms = median_milliseconds(function, *arguments)
        difference = np.abs(np.subtract(result, function.py_func(*arguments))).max()
        numpy_ms = median_milliseconds(function.py_func, *arguments)

    launches = Counter(launch.name for launch in profile.launches)
    rows = {
        "Device": devices.describe(launch.device for launch in profile.launches),
        "Kernels": function.compile(*arguments).explain().rstrip(),
        "Launches": ", ".join(f"{count} of {name}" for name, count in launches.items()) or "none",
        "Difference": f"at most {difference:.1e} from NumPy",
        "NumPy": f"{numpy_ms:7.1f} ms",
        "dpex": f"{dpex_ms:7.1f} ms, {numpy_ms / dpex_ms:.1f} times as fast",
        "First call": f"{first_ms:7.1f} ms, with compilation",
    }
    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", no_wrap=True)
    table.add_column(overflow="fold")
    for label, text in rows.items():
        table.add_row(label, Text(text, style="bold" if label == "dpex" else ""))
    console.print(Panel(table, title=title, title_align="left"))
    return result


def draw(spot: Array, years: Array, call: Array, plate: Array, diffused: Array) -> Figure:
    figure = Figure(figsize=(13.5, 4.2), layout="constrained")
    prices, before, after = figure.subplots(1, 3, width_ratios=(1.15, 1, 1))

    coarse = np.s_[::8, ::8]
    surface = spot[coarse], years[coarse], call[coarse]
    shading = prices.pcolormesh(*surface, shading="gouraud", cmap="viridis")
    lines = prices.contour(*surface, levels=(1, 5, 10, 20, 30, 40), colors="white", linewidths=0.7)
    prices.clabel(lines, fontsize=9)
    title = f"Call options with a strike of {option_pricing.STRIKE:.0f}"
    prices.set(title=title, xlabel="Spot price", ylabel="Years to expiry")
    figure.colorbar(shading, ax=prices, label="Price")

    for axes, temperatures in ((before, plate), (after, diffused)):
        image = axes.imshow(temperatures, cmap="inferno", vmin=plate.min(), vmax=plate.max())
        axes.set_axis_off()
    before.set_title("A heated plate")
    after.set_title(f"After {heat_diffusion.STEPS} steps of diffusion")
    figure.colorbar(image, ax=after, label="Temperature (°C)")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev demo", description=__doc__)
    parser.add_argument("--picture", type=Path, required=True, help="where to save the picture")
    picture = parser.parse_args().picture
    console = Console(highlight=False, markup=False)
    os.environ["DPEX_CACHE"] = "0"  # the report gives the time of a compilation

    spot, years = option_pricing.make_options()
    market = option_pricing.STRIKE, option_pricing.RATE, option_pricing.VOLATILITY
    title = f"examples/option_pricing.py: {spot.size:,} calls and puts"
    call, _ = compare(console, title, option_pricing.black_scholes, spot, years, *market)

    plate, steps = heat_diffusion.make_plate(), heat_diffusion.STEPS
    title = f"examples/heat_diffusion.py: {steps} steps on {plate.size:,} points"
    diffused = compare(console, title, heat_diffusion.diffuse, plate, steps)

    picture.parent.mkdir(parents=True, exist_ok=True)
    draw(spot, years, call, plate, diffused).savefig(picture, dpi=120)
    print(f"Saved {picture}")


if __name__ == "__main__":
    main()
