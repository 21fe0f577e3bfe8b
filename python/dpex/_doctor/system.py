"""What is installed on this machine, and what to do about what is not. Loads no driver."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_LOADERS = {"level_zero": "libze_loader.so", "opencl": "libOpenCL.so"}
_PREFIXES = ("DPEX_", "ONEAPI_DEVICE_", "OCL_ICD_", "OPENCL_VENDOR_", "POCL_", "ZE_", "ZEL_")
_INTEL = "0x8086"


def variables() -> dict[str, str]:
    """Give the variables that are set and bear on devices."""
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if name.startswith(_PREFIXES) or name in {"LD_LIBRARY_PATH", "LD_PRELOAD"}
    }


def find_loader(backend: str) -> Path | None:
    """Give the backend's loader, if this process has opened it."""
    if backend in _LOADERS:
        with suppress(OSError):
            for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
                path = Path(line.split(maxsplit=5)[-1])
                if path.name.startswith(_LOADERS[backend]):
                    return path
    return None


def opencl_drivers(loader: Path | None) -> dict[Path, str]:
    """Give the ``.icd`` files that the loader reads, each with the library that it names."""
    if chosen := os.environ.get("OCL_ICD_VENDORS"):
        place = Path(chosen)
    else:
        # conda's loader looks in its own prefix.
        place = (loader.parent.parent if loader else Path(sys.prefix)) / "etc/OpenCL/vendors"
        if not place.is_dir():
            place = Path("/etc/OpenCL/vendors")
    drivers = {}
    for file in [place] if place.suffix == ".icd" else sorted(place.glob("*.icd")):
        with suppress(OSError):
            if library := file.read_text(errors="replace").strip():
                drivers[file] = library
    return drivers


def intel_gpus(root: Path = Path("/")) -> list[Path]:
    """Give the device files of the Intel GPUs that the kernel knows."""
    nodes = []
    for entry in sorted(root.glob("sys/class/drm/renderD*")):
        with suppress(OSError):
            if (entry / "device/vendor").read_text().strip() == _INTEL:
                nodes.append(root / "dev/dri" / entry.name)
    return nodes


def advise(specs: list[str], loaders: set[str], gpus: list[Path]) -> Iterator[str]:
    """Say how to get what is missing, given the devices found and the backends with a loader."""
    if os.environ.get("ONEAPI_DEVICE_SELECTOR"):
        yield "ONEAPI_DEVICE_SELECTOR limits the devices. Unset it to check them all."
        return
    if "opencl" not in loaders:
        yield (
            "For OpenCL, install its loader: ocl-icd from conda-forge, or ocl-icd-libopencl1 on "
            "Debian and Ubuntu."
        )
    if not any(spec.startswith("opencl:cpu") for spec in specs):
        yield (
            "Without an OpenCL driver for the CPU, kernels run on one core. Install "
            "intel-opencl-rt or pocl from conda-forge, and set OCL_ICD_VENDORS to the folder of "
            "its .icd file."
        )
    if any(spec.startswith("level_zero:") for spec in specs):
        return
    for node in gpus:
        if not node.exists():
            yield f"There is an Intel GPU, but no {node}. Give a container --device /dev/dri."
        elif not os.access(node, os.R_OK | os.W_OK):
            yield f"You may not open {node}, an Intel GPU. Join its group, often render."
    if gpus and "level_zero" not in loaders:
        yield (
            "For the Intel GPU, install the Level Zero loader: level-zero from conda-forge, or "
            "libze1 on Debian and Ubuntu."
        )
    if gpus:
        yield (
            "Level Zero does not offer the Intel GPU. Its driver is Intel's compute runtime, "
            "libze-intel-gpu1 on Debian and Ubuntu. ZE_AFFINITY_MASK can hide a GPU too."
        )
