"""Times a new process up to its first result, with a warm cache, beside Numba's ``cache=True``."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rich.console import Console

import dpex
from tools import devices
from tools.bench.report import start_table, verdict

NAME = "start"
SMALL_SIZE = 100
IMPORT_TARGET_MS = 50

CONTENDERS = {
    "dpex": ("dpex", "dpex.dpjit"),
    "Numba": ("numba", "numba.njit(cache=True)"),
    "Numba parallel": ("numba", "numba.njit(cache=True, parallel=True)"),
}
# dpex traces a function in each process, so a longer one is timed too.
PROGRAMS = {
    "multiply_add": """
def program(a, b):
    return a * b + a
""",
    "smooth_and_score": """
def program(a, b):
    u = a.copy()
    for _ in range(2):
        u[1:-1, 1:-1] = 0.25 * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1])
    deviation = np.sqrt(((u - u.mean()) ** 2).mean())
    scores = (u - u.mean()) / deviation
    weights = np.where(scores > 0, np.exp(-scores), b)
    return (weights * scores).sum(axis=1) / weights.sum()
""",
}
SCRIPT = """
import time
import numpy as np
before_import = time.monotonic()
import {library}
imported = time.monotonic()

@{decorator}{program}

a = np.linspace(1, 2, {side} ** 2).reshape({side}, {side})
b = a * a
result = program(a, b)
finished = time.monotonic()

import json, sys
np.testing.assert_allclose(result, program.py_func(a, b), 1e-7, 1e-10)
facts = dict(finished=finished, importing=imported - before_import)
if "{library}" == "dpex":
    with dpex.profile() as profile:
        program(a, b)
    facts.update(hit="dpex._compiler" not in sys.modules, launches=len(profile.launches))
else:
    facts.update(hit=bool(program.stats.cache_hits))
print(json.dumps(facts))
"""


def run_script(script: Path) -> dict[str, Any]:
    """Bytecode is cached for all contenders, as it is in an installed package."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    for variable in ("DPEX_CACHE_DIR", "NUMBA_CACHE_DIR", "PYTHONPYCACHEPREFIX"):
        environment[variable] = str(script.parent / variable.lower())
    environment["DPEX_CACHE"] = "1"
    started = time.monotonic()  # all processes share this clock
    done = subprocess.run(
        [sys.executable, script], env=environment, stdout=subprocess.PIPE, check=True
    )
    facts: dict[str, Any] = json.loads(done.stdout)
    return facts | {"total": facts["finished"] - started}


def measure(folder: Path, program: str, side: int, rounds: int) -> dict[str, list[dict[str, Any]]]:
    """Fill each contender's cache, then let them take turns."""
    print(f"Timing the start of {program} on {side} x {side}", file=sys.stderr)
    scripts = {}
    for number, (name, (library, decorator)) in enumerate(CONTENDERS.items()):
        scripts[name] = folder / f"{program}_{side}_{number}.py"
        fields = {"library": library, "decorator": decorator, "side": side}
        scripts[name].write_text(SCRIPT.format(program=PROGRAMS[program], **fields))
        run_script(scripts[name])
    runs: dict[str, list[dict[str, Any]]] = {name: [] for name in scripts}
    for _ in range(rounds):
        for name, script in scripts.items():
            runs[name].append(run_script(script))
            if not runs[name][-1]["hit"]:
                sys.exit(f"{name} compiled {program} again, though its cache was warm")
    return runs


def median_ms(runs: list[dict[str, Any]], fact: str) -> float:
    return 1e3 * statistics.median(float(run[fact]) for run in runs)


def report(large_size: int, rounds: int) -> None:
    table = start_table("Program", "Elements", "Launches", *CONTENDERS, "Ratio", "Target")
    ours = []
    with tempfile.TemporaryDirectory() as folder:
        for program in PROGRAMS:
            for side in (math.isqrt(SMALL_SIZE), max(math.isqrt(large_size), 3)):
                runs = measure(Path(folder), program, side, rounds)
                ours += runs["dpex"]
                times = [median_ms(runs[name], "total") for name in CONTENDERS]
                ratio = min(times[1:]) / times[0]
                table.add_row(
                    *(program, f"{side**2:,}", str(runs["dpex"][0]["launches"])),
                    *(f"{milliseconds:.0f}" for milliseconds in times),
                    *(f"[bold]{ratio:.2f}x", f"1.0x {verdict(ratio > 1)}"),
                )
    print(f"CPU: {devices.processor_name()}, {len(os.sched_getaffinity(0))} cores")
    print(f"Device: {devices.describe([dpex.device()])}")
    print(f"Peer: Numba {version('numba')}")
    print("Median milliseconds from the start of a process to its first result, with warm caches.")
    console = Console(width=120, highlight=False)
    console.print(table)
    importing = median_ms(ours, "importing")
    console.print(
        f"import dpex adds {importing:.0f} ms to import numpy. "
        f"Target: under {IMPORT_TARGET_MS} ms, {verdict(importing < IMPORT_TARGET_MS)}"
    )
