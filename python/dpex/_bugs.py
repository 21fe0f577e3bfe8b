"""Reports of dpex's own faults, each with a file to send."""

from __future__ import annotations

import inspect
import os
import shlex
import tempfile
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FunctionType
from typing import TYPE_CHECKING

from . import _runtime
from ._errors import CompileError

if TYPE_CHECKING:
    from ._frontend.source import Location


def of_compiler(location: Location, messages: str, reproducer: bytes) -> CompileError:
    file = _save(
        reproducer, ".mlir", lambda path: f"To replay it: dpex-opt --run-reproducer {path}"
    )
    remedy = f"This is a bug in dpex. The compiler said:\n{messages.rstrip()}\n{file}"
    return CompileError(location.report("compilation failed", remedy))


def of_tracer(
    function: FunctionType, leaves: Sequence[_runtime.Leaf], error: Exception
) -> CompileError:
    """There is no MLIR yet, so the file has the source, the kinds of arguments and the frames."""
    stand_in = getattr(function, "_stand_in", None)
    original = function if stand_in is None else stand_in.original
    source = f"{original.__qualname__}\n"
    with suppress(OSError):
        source = inspect.getsource(original)
    arguments = "".join(f"  {_describe(leaf)}\n" for leaf in leaves)
    text = f"{source}\nArguments:\n{arguments}\n{''.join(traceback.format_exception(error))}"
    file = _save(
        text.encode(errors="backslashreplace"), ".txt", lambda path: f"The details are in {path}"
    )
    code = original.__code__
    return CompileError(
        f"tracing failed\n  {code.co_filename}:{code.co_firstlineno}, in {code.co_name}\n"
        f"This is a bug in dpex. The tracer raised {type(error).__name__}: {error}\n{file}"
    )


def _describe(leaf: _runtime.Leaf) -> str:
    name = type(leaf.value).__name__
    if leaf.kind != "array":
        return name
    facts = (f"{fact}={getattr(leaf.value, fact, None)}" for fact in ("dtype", "shape", "strides"))
    return f"{name}({', '.join(facts)})"


def _save(contents: bytes, suffix: str, announce: Callable[[str], str]) -> str:
    try:
        descriptor, path = tempfile.mkstemp(suffix, "dpex-bug-")
        with os.fdopen(descriptor, "wb") as file:
            file.write(contents)
    except OSError as error:
        return f"No reproducer could be written: {error}"
    return announce(shlex.quote(path))
