"""A program for each entry of the table of functions, in a module for each topic."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

_cases = []


@dataclass(frozen=True)
class Case:
    function: Callable
    entries: tuple[str, ...]
    arguments: Callable
    launches: bool


def case(*entries, arguments, launches=True):
    """Register a program that calls `entries`, and a function that makes its arguments.

    All its work is in those entries, so that a launch is theirs. Only views, BLAS, LAPACK and what
    is worked out while compiling have `launches=False`.
    """

    def register(function):
        _cases.append(Case(function, entries, arguments, launches))
        return function

    return register


def all_cases():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _cases
