"""``python -m dpex cache``."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from .._errors import Error
from . import folder, identity, settings


def run(*, clear: bool) -> bool:
    """Show or clear the cache, and tell whether that worked."""
    try:
        path = settings.location()
        print(f"Folder:  {path}")
        _clear(path) if clear else _show(path)
    except (Error, OSError) as error:
        print(f"The cache cannot be used: {error}", file=sys.stderr)
        return False
    return True


def _files(path: Path) -> list[folder.File]:
    try:
        with folder.opened(path) as cache:
            return cache.files()
    except FileNotFoundError:
        return []


def _clear(path: Path) -> None:
    files = _files(path)
    if files:
        with folder.opened(path) as cache:
            for file in files:
                cache.remove(file.name)
    print(f"Removed: {_count(len(files), 'file', 'files')}, {_size(sum(x.size for x in files))}")


def _show(path: Path) -> None:
    is_on, limit, files = settings.is_on(), settings.size_limit(), _files(path)
    kinds = [file.kind for file in files]
    functions = _count(kinds.count(folder.ARTIFACT), "compiled function", "compiled functions")
    binaries = _count(kinds.count(folder.BINARY), "driver binary", "driver binaries")
    print(f"Holds:   {functions}, {binaries}")
    print(f"Size:    {_size(sum(file.size for file in files))} of {_size(limit)}")
    if not is_on:
        print("State:   off, by DPEX_CACHE=0")
        return
    identity.build()
    identity.processor()
    nearest = next(x for x in (path, *path.parents) if x.exists())
    print(f"State:   {'on' if os.access(nearest, os.W_OK) else f'read-only, as {nearest} is'}")


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _size(size: int) -> str:
    return f"{size / 2**10:.1f} KiB" if size < 2**20 else f"{size / 2**20:.1f} MiB"
