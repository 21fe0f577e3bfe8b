"""Traces one variant of an entry, and frees its MLIR of the machine and the source."""

from __future__ import annotations

import builtins
import os
import pkgutil
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import _building, _runtime, _signatures
from .._errors import CompileError
from .._frontend.ir import quote
from .._frontend.lessons import History
from .._target import Target
from .._types import Array, LocalAccessorType, Number, Tuple, Type
from ..kernel_api._compiled.arguments import LocalRequest
from .assumptions import AssumedInputs, Assumptions
from .entries import Entry
from .results import StoredResult, UnstorableError

_RAISES = re.compile(r'(kernel\.check %\w+, ")([^":]*):([^"]*)", "')
_REST_OF_PLACE = r"(?:(?!\\0A).)*?:\d+, in "


@dataclass(frozen=True)
class Traced:
    assumed: Assumptions
    mlir: str
    written: frozenset[int]
    constants: list[np.ndarray[Any, Any]]
    result: StoredResult
    class_answers: list[object]


class _Samples:
    """Arguments whose types, and whose overlap, the tracer reads."""

    def __init__(self, assumed: Assumptions) -> None:
        self.leaves: list[_runtime.Leaf] = []
        self._assumed = assumed
        self._shared = np.zeros(1, np.complex128)

    def make(self, kind: Type) -> Any:
        if isinstance(kind, Tuple):
            return tuple(map(self.make, kind.items))
        if isinstance(kind, LocalAccessorType):
            shape = tuple(self._leaf(1) for _ in range(kind.ndim))
            return LocalRequest(shape, self._leaf(kind.element.dtype))
        if isinstance(kind, Array):
            memory = self._shared.copy() if self._assumed.separate else self._shared
            return self._leaf(np.ndarray((1,) * kind.ndim, kind.dtype, memory))
        if isinstance(kind, Number) and len(self.leaves) in self._assumed.numpy_scalars:
            return self._leaf(kind.dtype.type(1))
        return self._leaf(_signatures.sample(kind))

    def _leaf(self, value: Any) -> Any:
        self.leaves.append(_runtime.describe(value, ""))
        return value


def trace(entry: Entry, assumed: Assumptions, target: Target) -> Traced:
    """Raises CompileError."""
    samples, types = _Samples(assumed), [kind for _, kind in entry.leaves()]
    fixed = _signatures.parameters_of(entry.function)[len(entry.parameters) :]
    arguments = [*map(samples.make, entry.parameters), *(p.default for p in fixed)]
    attempts: list[AssumedInputs] = []

    def make_inputs(*rest: Any) -> AssumedInputs:
        attempts.append(AssumedInputs(types, len(entry.parameters), assumed, *rest))
        return attempts[-1]

    traced = _building.trace(
        entry.function,
        arguments,
        samples.leaves,
        History(),
        replace(entry.options, standalone=True),
        target,
        make_inputs=make_inputs,
    )
    inputs, report = attempts[-1], traced.location.report
    for leaf, (name, _) in enumerate(inputs.frozen, len(inputs.leaves) - len(inputs.frozen)):
        if leaf in traced.written:
            message = f"this writes to {name}, of which a module has only a frozen copy"
            raise CompileError(report(message, "Pass it as an argument."))
    if any(kind == "queue" for kind, *_ in traced.guards):
        message = "a module's function cannot choose a SYCL queue"
        raise CompileError(report(message, "Pass it arrays that are on that queue."))
    if problem := _signatures.result_mismatch(entry.signature.result, traced.result, inputs.leaves):
        remedy = f"The signature is {entry.signature}. Convert the result, or change that."
        raise CompileError(report(problem, remedy))
    try:
        result = StoredResult(traced.result, inputs.leaves)
    except UnstorableError as error:
        message = f"a module's function cannot return {error}"
        raise CompileError(report(message, "Return arrays and numbers.")) from None
    mlir = _RAISES.sub(_standard_exception, traced.mlir)
    constants = [x for _, x in inputs.frozen]
    return Traced(assumed, mlir, frozenset(traced.written), constants, result, inputs.class_answers)


def _unquote(text: str) -> str:
    return re.sub(rb"\\(..)", lambda x: bytes([int(x[1], 16)]), text.encode()).decode()


def _standard_exception(match: re.Match[str]) -> str:
    """Raise the nearest base class that is there without the source, and name the real one."""
    start, module, name = match.groups()
    try:
        kind = pkgutil.resolve_name(_unquote(f"{module}:{name}"))
    except (AttributeError, ImportError, ValueError):
        kind = Exception
    lasting = {"dpex", "numpy", *sys.stdlib_module_names} - {"__main__"}
    base = next(
        k
        for k in kind.__mro__
        if issubclass(k, BaseException) and k.__module__.partition(".")[0] in lasting
        if "._" not in f".{k.__module__}.{k.__qualname__}"  # a later release may lack it
    )
    if (base.__module__, base.__qualname__) == (module, name):
        return match[0]
    place = "" if base.__module__ == builtins.__name__ else f"{base.__module__}:"
    return f'{start}{place}{base.__qualname__}", "{name}: '


def _roots(source: Path) -> Iterator[str]:
    yield str(source.parent)
    yield from sorted(filter(os.path.isabs, sys.path), key=len, reverse=True)


def without_folders(text: str, source: Path, *, quoted: bool) -> str:
    """Name files from the source's folder, so that the bytes do not depend on where that is."""
    for root in _roots(source):
        folder = quote(f"{root}/")[1:-1] if quoted else f"{root}/"
        # Only in locations and in reports of a place: a path in the user's own text stays.
        text = text.replace(f' loc("{folder}', ' loc("')
        text = re.sub(rf"(?<= ){re.escape(folder)}(?={_REST_OF_PLACE})", "", text)
    return text
