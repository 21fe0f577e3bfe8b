"""Reads ``DPEX_CACHE``, ``DPEX_CACHE_DIR`` and ``DPEX_CACHE_SIZE``. Empty is the same as unset."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path

from .._errors import Error

_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}


def is_on() -> bool:
    text = os.environ.get("DPEX_CACHE") or "1"
    if text not in ("0", "1"):
        raise Error(f"DPEX_CACHE is '{text}', but must be '0' or '1'")
    return text == "1"


def size_limit() -> int:
    text = os.environ.get("DPEX_CACHE_SIZE") or "512M"
    found = re.fullmatch(r"([0-9]{1,18})([KMG]?)", text.upper())
    if found is None:
        raise Error(
            f"DPEX_CACHE_SIZE is '{text}', but must be a whole number of bytes, "
            "or one that ends in 'K', 'M' or 'G'"
        )
    return int(found[1]) * _UNITS[found[2]]


def location() -> Path:
    """Give this user's folder, or raise OSError. Several users may name the same parent."""
    parent = os.environ.get("DPEX_CACHE_DIR")
    if not parent:
        base = os.environ.get("XDG_CACHE_HOME", "")
        parent = f"{base if base.startswith('/') else '~/.cache'}/dpex"
    return _absolute(parent) / f"user-{os.geteuid()}"


@functools.cache  # so that the folder does not follow a change of directory
def _absolute(path: str) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except RuntimeError:
        raise OSError(f"there is no home folder for {path}") from None
