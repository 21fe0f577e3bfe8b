"""From a function to an artifact. The frontend and the compiler load when they are first needed."""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _forking, _libdevice, _runtime, _tracer_import
from ._cache import snapshot  # noqa: F401 (it must be taken now)
from ._errors import CompileError, Error
from ._target import Options, Target

if TYPE_CHECKING:
    from ._frontend.lessons import History
    from ._frontend.trace import Trace

# The tracer's table and caches are shared by all functions.
_tracing = threading.RLock()
# A call whose arguments have a number or a size this large is likely to launch a kernel.
_LARGE_SIZE = 1 << 15
_warmed: set[_runtime.Device] = set()


@contextmanager
def warming(device: _runtime.Device, leaves: Sequence[_runtime.Leaf]) -> Iterator[None]:
    """Let a driver set itself up beside the block, if the call seems to need it."""
    if device in _warmed or not device._starts_slowly or not any(map(_is_large, leaves)):
        yield
        return
    _warmed.add(device)
    thread = threading.Thread(target=device._warm_up, name="dpex-warm-up")
    try:
        thread.start()
    except RuntimeError:  # no more threads are to be had, as during exit
        yield
        return
    try:
        yield
    finally:
        thread.join()


def _is_large(leaf: _runtime.Leaf) -> bool:
    size = leaf.size if leaf.kind == "array" else leaf.value
    return type(size) is int and size >= _LARGE_SIZE


def trace(
    function: FunctionType,
    arguments: Sequence[Any],
    leaves: Sequence[_runtime.Leaf],
    history: History,
    options: Options,
    target: Target,
    **hooks: Any,
) -> Trace:
    _tracer_import.finish()
    with _forking.held_off(), _tracing:
        from ._frontend import trace as tracer

        try:
            return tracer.trace(function, arguments, leaves, history, options, target, **hooks)
        except CompileError as error:
            if _runtime.settings().debug:
                raise
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "dpex")
            message = str(error)
        except Exception as error:
            if _runtime.settings().debug or not _is_our_fault(error):
                raise
            from . import _bugs

            raise _bugs.of_tracer(function, leaves, error) from error
    raise kind(message)  # without the tracer's own frames and classes


def _is_our_fault(error: Exception) -> bool:
    """A user's code can run and raise in a trace too: a signal handler, or a `__getattr__`."""
    if isinstance(error, Error | MemoryError | Warning):
        return False
    import traceback

    ours = {"dpex", "numpy", *sys.stdlib_module_names}
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return all(str(x.f_globals.get("__name__")).partition(".")[0] in ours for x in frames)


type Key = tuple[str, Options, Target, bool, bool]


def key(traced: Trace, options: Options, target: Target) -> Key:
    """Give all that `build` makes an artifact from."""
    settings = _runtime.settings()
    return traced.mlir, options, target, settings.offload_always, settings.fusion


class Artifact(NamedTuple):
    """A copy of a `_compiler.Artifact`, which can be had without loading the compiler."""

    object: bytes
    spirv: list[bytes]
    mlir: str
    explanation: str
    annotations: str
    may_fail: bool
    ptx: list[str]


def build(traced: Trace, options: Options, target: Target) -> Artifact:
    settings = _runtime.settings()
    flags: dict[str, Any] = {
        "offload_always": settings.offload_always or options.offload_always,
        "fusion": settings.fusion,
        "fastmath": options.fastmath,
        "debug": settings.debug,
    }
    libdevice = _libdevice.find() if target.compute_capability else None
    if libdevice:
        flags["libdevice"] = bytes(libdevice)
    if not options.cache:
        return _compile(traced, target, flags)
    from ._cache import entries, identity

    request = traced.mlir, target, flags, libdevice and identity.stamp(str(libdevice))
    return entries.find_or_compile(request, functools.partial(_compile, traced, target, flags))


def load(artifact: Artifact, options: Options, device: _runtime.Device) -> _runtime.Module:
    from . import _loader

    loaded = _loader.load(artifact.object)
    module = _runtime.Module(loaded.address, loaded)
    if options.cache:
        from ._cache import entries

        entries.share_binary(module, [*artifact.spirv, *map(str.encode, artifact.ptx)], device)
    return module


def _compile(traced: Trace, target: Target, flags: dict[str, Any]) -> Artifact:
    from . import _compiler

    if _compiler.was_forked_while_compiling():
        raise Error(_forking.REFUSAL)
    try:
        made = _compiler.compile(traced.mlir, target, **flags)
    except _compiler.Unsupported as limit:
        raise CompileError(f"{limit}The device is {target.name}.") from None
    except _compiler.LacksLibdevice as lack:
        raise CompileError(f"{lack}{_libdevice.REMEDY}") from None
    except _compiler.Failure as failure:
        from . import _bugs

        raise _bugs.of_compiler(traced.location, str(failure), failure.reproducer) from None
    return Artifact(*(getattr(made, field) for field in Artifact._fields))
