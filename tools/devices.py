"""Tells where work ran, for the demo and the benchmarks."""

import platform
from collections.abc import Iterable
from pathlib import Path

import dpex


def describe(launched_on: Iterable[dpex.Device]) -> str:
    """Name the devices of some launches, each once."""
    names = {f"{device.spec}, {device.name.strip()} ({device.platform})" for device in launched_on}
    return "; ".join(sorted(names)) or "the host, inline"


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
