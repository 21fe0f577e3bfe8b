"""The streaming benchmarks as the tuned loops of loops.c, which write into memory that is ready."""

import ctypes
import importlib.util
import itertools
import os
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from tools.bench.inputs import Array

PROGRAMS = ("scale", "multiply_add", "total", "sum_of_products")  # as `enum Program`
MAPS = PROGRAMS[:2]
ALIGNMENT = 64
BLOCK = 32
PAGE = 4096


def load_library() -> ctypes.CDLL:
    package = importlib.util.find_spec("dpex")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("dpex has not been built")
    path = Path(package.origin).parents[2] / "lib" / "libdpex-bench-loops.so"
    if not path.exists():
        raise FileNotFoundError(f"{path} was not built: it needs x86-64, and OpenMP for C")
    library = ctypes.CDLL(str(path))
    library.run.restype = ctypes.c_double
    return library


def place(values: Array, position: int) -> Array:
    """Copy an array to its own aligned offset in a page, so that loads never wait for stores."""
    room = np.empty(values.size + PAGE)
    skip = (position * 17 * ALIGNMENT - room.ctypes.data) % PAGE // room.itemsize
    placed = room[skip : skip + values.size]
    placed[:] = values
    return placed


def bind(program: str, inputs: list[Array]) -> Callable[[], object]:
    """Return the fastest way to run a program."""
    if inputs[0].size % BLOCK:
        raise ValueError(f"the loops in C take a multiple of {BLOCK} elements")
    library = load_library()
    *operands, result = (place(x, k) for k, x in enumerate([*inputs, inputs[0]]))
    is_map = program in MAPS
    threads = len(os.sched_getaffinity(0))

    def run(streams: int, bypasses: bool) -> object:
        addresses = [x.ctypes.data for x in operands] + [0] * (3 - len(operands))
        work = (ctypes.c_int64 * 8)(
            result.size, *addresses, result.ctypes.data, threads, streams, bypasses
        )
        total = library.run(PROGRAMS.index(program), work)
        return result if is_map else total

    ways = itertools.product((1, 2, 4), (False, True) if is_map else (False,))
    calls = [partial(run, *way) for way in ways]
    return min(calls, key=lambda call: min(timeit.repeat(call, number=1, repeat=7)))
