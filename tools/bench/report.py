"""Prints the results of the benchmarks."""

import os
from dataclasses import dataclass
from importlib.metadata import version

from rich import box
from rich.console import Console
from rich.table import Table

from tools import devices
from tools.bench.benchmarks import BENCHMARKS, DPNP, NATIVE, PEERS, SMALL
from tools.bench.contest import Timing


@dataclass(frozen=True)
class Row:
    """Our timing of a benchmark, and each peer's best milliseconds."""

    name: str
    ours: Timing
    peers: dict[str, float]


def format_time(milliseconds: float) -> str:
    return f"{milliseconds:.1f}" if milliseconds >= 1 else f"{milliseconds:.3f}"


def verdict(met: bool) -> str:
    return "[green]met" if met else "[red]missed"


def start_table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in headings:
        is_text = heading in (headings[0], "Against", "Target")
        table.add_column(heading, justify="left" if is_text else "right", no_wrap=True)
    return table


def show(table: Table) -> None:
    # A narrow terminal should wrap the lines, not cut the numbers.
    Console(width=120, highlight=False).print(table)


def make_table(rows: list[Row], peers: list[str]) -> Table:
    table = start_table("Benchmark", "dpex", *peers, "Ratio", "Against", "Target")
    for row in rows:
        benchmark = BENCHMARKS[row.name]
        rival = min(benchmark.rivals, key=row.peers.__getitem__)
        ratio = row.peers[rival] / row.ours.milliseconds
        table.add_row(
            row.name,
            f"[bold]{format_time(row.ours.milliseconds)}",
            *(format_time(row.peers[peer]) if peer in row.peers else "-" for peer in peers),
            f"[bold]{ratio:.2f}x",
            rival,
            f"{benchmark.target}x {verdict(ratio >= benchmark.target)}",
        )
    return table


def print_report(rows: list[Row], log2_size: int) -> None:
    print(f"CPU: {devices.processor_name()}, {len(os.sched_getaffinity(0))} cores")
    for device in dict.fromkeys(row.ours.device for row in rows):
        names = ", ".join(row.name for row in rows if row.ours.device == device)
        print(f"Device: {device}\n  for {names}")
    peers = [peer for peer in PEERS + NATIVE + DPNP if any(peer in row.peers for row in rows)]
    print("Peers:", ", ".join(f"{peer} {version(peer)}" for peer in peers if peer not in NATIVE))
    print(f"Median milliseconds on 2^{log2_size} float64.")
    if "Numba" in peers:
        print("Numba is a parallel loop, with or without fastmath, whichever is faster.")
    if "C" in peers:
        print(
            "C is a vectorised loop on all cores, tuned here, that writes to memory it has ready."
        )
    if "dpnp" in peers:
        print(f"dpnp is eager, and is waited for. The small calls add {SMALL} elements.")
    show(make_table(rows, peers))
