"""Where in the user's code an item is, and how reports name items."""

from __future__ import annotations

import functools
import itertools
import linecache
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

import numpy as np

from .._items import Index

_LIBRARIES = tuple(f"{folder}/" for folder in (Path(__file__).parents[1], Path(np.__file__).parent))
_MOST_ITEMS_LISTED = 6


class Site(NamedTuple):
    """An expression of the user's. Python may compile one expression to several instructions."""

    file: str
    function: str
    line: int
    column: int | None

    def __str__(self) -> str:
        text = linecache.getline(self.file, self.line).strip()
        return f"  {self.file}:{self.line}, in {self.function}" + (
            f"\n      {text}" if text else ""
        )


def user_frame() -> FrameType:
    """Give the innermost frame that is neither the kernel API's nor NumPy's."""
    frame = sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_LIBRARIES):
        frame = frame.f_back
    return frame


def site_of(frame: FrameType) -> Site:
    return _site(frame.f_code.co_filename, frame.f_code, frame.f_lasti)


def call_chain(entry: CodeType) -> tuple[Site, ...]:
    """Give the user's calls under way, the innermost first, back to the frame that runs `entry`."""
    sites = []
    frame: FrameType | None = user_frame()
    while frame is not None and frame.f_code is not entry:
        if not frame.f_code.co_filename.startswith(_LIBRARIES):
            sites.append(site_of(frame))
        frame = frame.f_back
    return tuple(sites)


def is_debugger_input(frame: FrameType) -> bool:
    """Whether the frame runs what was typed at pdb's prompt."""
    return frame.f_back is not None and frame.f_back.f_globals.get("__name__") == "pdb"


def show_index(index: Index) -> str:
    return str(index[0]) if len(index) == 1 else str(index)


def show_items(indices: Sequence[Index]) -> str:
    shown: Iterable[str] = map(show_index, indices[:_MOST_ITEMS_LISTED])
    more = len(indices) - _MOST_ITEMS_LISTED
    noun = "item" if len(indices) == 1 else "items"
    return f"{noun} {', '.join(shown)}" + (f" and {more} more" if more > 0 else "")


# Code objects of different files may compare equal, so the file is part of the key.
@functools.lru_cache(maxsize=4096)
def _site(file: str, code: CodeType, offset: int) -> Site:
    line, _, column, _ = next(itertools.islice(code.co_positions(), offset // 2, None))
    return Site(file, code.co_name, line or code.co_firstlineno, column)
