"""Draws the results as speeds relative to NumPy's."""

import os
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from tools import devices
from tools.bench.benchmarks import BENCHMARKS
from tools.bench.report import Row
from tools.bench.sweep import Seconds

# They stay distinct to colour-blind readers.
COLOURS = {
    "dpex": "#0072b2",
    "Numba": "#e69f00",
    "JAX": "#009e73",
    "numexpr": "#cc79a7",
    "C": "#8c8c8c",
}
LABELS = {"C": "tuned C"}
TIMES = FuncFormatter(lambda value, _: f"{value:g}x")


def draw_programs(axes: Axes, rows: list[Row]) -> None:
    """Give each program a group of bars, with the fastest first."""
    place, middles = 0.0, []
    for row in rows:
        times = {"dpex": row.ours.milliseconds, **row.peers}
        numpy = times.pop("NumPy")
        middles.append(place + (len(times) - 1) / 2)
        for library in sorted(times, key=times.__getitem__):
            speed = numpy / times[library]
            bar = axes.barh(place, speed, 0.85, color=COLOURS[library])
            label = f"{LABELS.get(library, library)} {speed:.1f}x"
            weight = "bold" if library == "dpex" else "normal"
            axes.bar_label(bar, [label], padding=3, fontsize=8.5, fontweight=weight)
            place += 1
        place += 0.8
    axes.set_yticks(middles, [BENCHMARKS[row.name].title for row in rows])
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(place - 1, -1)
    axes.margins(x=0.18)
    axes.xaxis.set_major_formatter(TIMES)
    axes.set_xlabel("Speed relative to NumPy")


def draw_sweep(axes: Axes, seconds: Seconds) -> None:
    numpy = seconds["NumPy"]
    for library in ("dpex", "Numba"):
        speeds = [numpy[size] / seconds[library][size] for size in numpy]
        axes.plot(list(numpy), speeds, "o-", markersize=3, color=COLOURS[library], label=library)
    axes.axhline(1, color="black", linewidth=0.8, label="NumPy")
    axes.set_xscale("log")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(TIMES)
    axes.set(title="a*b + a, at every size", xlabel="Elements", ylabel="Speed relative to NumPy")
    axes.legend(frameon=False, loc="upper left")


def draw(path: Path, rows: list[Row], log2_size: int, sweep: Seconds | None) -> None:
    """Save a picture, in the format of the path's suffix, unless there is nothing to show."""
    rows = [row for row in rows if BENCHMARKS[row.name].title]
    panels = bool(rows) + bool(sweep)
    if not panels:
        return
    with mpl.rc_context(
        {"axes.spines.top": False, "axes.spines.right": False, "svg.hashsalt": "dpex"}
    ):
        figure = Figure(figsize=(6 * panels, 5.5), layout="constrained")
        all_axes = figure.subplots(1, panels, squeeze=False)[0]
        if rows:
            draw_programs(all_axes[0], rows)
            all_axes[0].set_title(f"$2^{{{log2_size}}}$ float64")
        if sweep:
            draw_sweep(all_axes[-1], sweep)
        cores = len(os.sched_getaffinity(0))
        figure.supxlabel(f"{devices.processor_name()}, {cores} cores", fontsize=9, color="#555555")
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=140)
    print(f"Saved {path}")
