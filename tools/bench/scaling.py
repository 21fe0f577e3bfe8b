"""Times the first call of a function, and of one ten times as long, with the cache off."""

import runpy
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import dpex
from tools.bench import report as reporting

NAME = "compile-scaling"
STEPS = 10
FACTOR = 10
TARGET = 15
SIDE = 512  # large enough for the driver to build the kernels

# One step of each kind of function. It is repeated, with its own number for {k}.
KINDS = {
    "elementwise": "a = a * 0.{k} + np.sqrt(np.abs(b - a))",
    "stencils": "a[1:-1] = 0.{k} * (b[:-2] + b[2:]); a, b = b, a",
    "reductions": "a = a - 0.{k} * (a * b).mean()",
    "scalar code": "if a[{k}, 1] > b[1, {k}]: a[2, {k}] += b[{k}, 3] * 0.{k}",
    "loops": "for i in range(1, len(a)): a[i, {k}] += 0.{k} * a[i - 1, {k}] * b[i, 0]",
}


def time_first_call(folder: Path, step: str, count: int) -> float:
    path = folder / f"steps_{len(list(folder.iterdir()))}.py"
    body = "".join(f"    {step.format(k=k)}\n" for k in range(1, count + 1))
    path.write_text(f"import numpy as np\ndef program(a, b):\n{body}    return a\n")
    program = runpy.run_path(str(path))["program"]
    a, b = np.random.default_rng(0).random((2, SIDE, SIDE))
    expected = program(a.copy(), b.copy())
    start = time.perf_counter()
    result = dpex.dpjit(program, cache=False)(a, b)
    seconds = time.perf_counter() - start
    np.testing.assert_allclose(result, expected, 1e-9, 1e-9)
    return seconds


def report(rounds: int) -> None:
    print("Timing compilation", file=sys.stderr)
    lengths = STEPS, STEPS * FACTOR
    table = reporting.start_table("Steps", *map(str, lengths), "Growth", "Target")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        time_first_call(folder, KINDS["elementwise"], 1)  # loads the compiler and the driver
        for kind, step in KINDS.items():
            short, long = (
                statistics.median(time_first_call(folder, step, count) for _ in range(rounds))
                for count in lengths
            )
            table.add_row(
                *(kind, f"{1e3 * short:,.0f}", f"{1e3 * long:,.0f}", f"[bold]{long / short:.1f}x"),
                f"{TARGET}x {reporting.verdict(long / short <= TARGET)}",
            )
    print("Median milliseconds of a first call, which traces, compiles and has the driver build.")
    reporting.show(table)
