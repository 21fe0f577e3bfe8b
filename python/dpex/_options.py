"""Reads the keywords of ``dpjit`` and ``kernel``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
import numpy.typing as npt

from ._target import Options


class Keywords(TypedDict, total=False):
    fastmath: bool
    boundscheck: bool
    default_float: npt.DTypeLike
    cache: bool
    # These are numba-dpex's. They are taken and change nothing.
    debug: bool
    inline_threshold: int | None
    nogil: bool
    nopython: bool
    parallel: bool


def read_options(decorator: str, given: Mapping[str, Any], *, boundscheck: bool = True) -> Options:
    """Check a decorator's keywords. `boundscheck` is that option's default."""
    for name in given:
        if name not in Keywords.__annotations__:
            known = ", ".join(sorted(Keywords.__annotations__))
            raise TypeError(f"{decorator} has no option {name!r}. Its options are {known}.")
    checks = given.get("boundscheck")
    return Options(
        fastmath=_read_fastmath(given.get("fastmath", False)),
        boundscheck=boundscheck if checks is None else bool(checks),
        default_float=_read_float(given.get("default_float", np.float64)),
        cache=given.get("cache") is None or bool(given["cache"]),
    )


def _read_fastmath(value: object) -> bool:
    # Numba also takes LLVM's flags one by one. Only "fast" allows all that ours may do.
    if isinstance(value, set | frozenset):
        return "fast" in value
    if isinstance(value, Mapping):
        return bool(value.get("fast"))
    return bool(value)


def _read_float(value: Any) -> str:
    message = f"default_float must be numpy.float64 or numpy.float32, not {value!r}"
    try:
        dtype = np.dtype(value)
    except (TypeError, ValueError):
        raise TypeError(message) from None
    if dtype not in (np.float64, np.float32):
        raise ValueError(message)
    return str(dtype)
