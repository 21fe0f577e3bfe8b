"""What tells one build, processor or driver from another. What cannot be told is an OSError."""

from __future__ import annotations

import functools
import hashlib
import os
from pathlib import Path

from .. import _runtime
from . import snapshot

type Stamp = tuple[str, int, int]

_CPUINFO = Path("/proc/cpuinfo")
_PROCESSOR_FIELDS = {"vendor_id", "cpu family", "model", "model name", "stepping", "flags"}


def require_same_build() -> None:
    """After a rebuild or an upgrade, the files no longer tell what this process has loaded."""
    if snapshot.extension_files() != snapshot.EXTENSION_FILES:
        raise OSError("dpex has been replaced since it was imported")


@functools.cache
def build() -> list[str]:
    digests = []
    for path in map(Path, snapshot.EXTENSIONS):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    require_same_build()
    return digests


def stamp(path: str) -> Stamp:
    status = Path(path).stat()
    return path, status.st_size, status.st_mtime_ns


def toolchain() -> list[Stamp]:
    """Stamp LLVM, MLIR and the translator, which are too large to read. They must be loaded."""
    mappings = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    mapped = {line[line.index("/") :] for line in mappings if "/" in line}
    libraries = [x for x in map(Path, mapped) if "LLVM" in x.name or "MLIR" in x.name]
    prefixes = {Path(_runtime.__file__).parent, *(library.parent.parent for library in libraries)}
    translators = [path for prefix in prefixes for path in prefix.glob("bin/llvm-spirv*")]
    return sorted(stamp(str(path)) for path in (*libraries, *translators))


@functools.cache
def processor() -> list[tuple[str, str]]:
    fields = {}
    with _CPUINFO.open(errors="replace") as lines:
        for line in lines:
            if not line.strip():  # the other cores follow
                break
            name, _, value = line.partition(":")
            fields[name.strip()] = value.strip()
    if "flags" not in fields:
        raise OSError(f"{_CPUINFO} does not list the processor's features")
    return [(name, value) for name, value in fields.items() if name in _PROCESSOR_FIELDS]


def driver(device: _runtime.Device) -> tuple[object, ...]:
    if device.driver_version in ("", "unknown"):
        raise OSError(f"the driver of {device.spec} does not give its version")
    return (
        *(device.backend, device.platform, device.driver_version),
        *(device.type, device.vendor, device.name, device.architecture),
        # A GPU's memory decides whether its code is built for large allocations.
        None if device.type == "cpu" else device.memory_bytes,
        *(snapshot.DRIVER_VARIABLES, snapshot.driver_variables()),
    )
