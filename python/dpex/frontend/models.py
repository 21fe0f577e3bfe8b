"""How libraries give a compile-time meaning to their own classes and launchers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .captures import Inputs

type Reader = Callable[[Any, str], Any]

readers: dict[type, Reader] = {}
"""For a class of values, what gives their attributes, or NotImplemented for the usual rules."""


@dataclass(frozen=True)
class StandIn:
    """What to trace instead of the body of a function that only names its parameters.

    It is that function's attribute ``_stand_in``. Messages point at ``original``.
    """

    original: FunctionType
    run: Callable[[Sequence[Any], Inputs], Any]
