"""The ``dpjit`` decorator. The frontend and the compiler load at the first compilation."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from . import _runtime
from ._errors import CompileError

if TYPE_CHECKING:
    from ._compiler import Artifact
    from .frontend.captures import History
    from .frontend.trace import Trace

# The tracer's table and caches are shared by all functions.
_tracing = threading.RLock()


def prange(*bounds: SupportsIndex) -> range:
    """Loop over a range in parallel. Outside compiled code this is ``range``.

    Iterations run in any order. They may update a variable only as a reduction: by ``+ - * / & |
    ^``, ``min`` or ``max``.

    Parameters
    ----------
    *bounds
        ``stop``, or ``start, stop[, step]``.
    """
    return range(*bounds)


@dataclass(frozen=True)
class Compiled:
    """What the compiler made of a function, for one kind of call.

    Attributes
    ----------
    mlir
        The program after fusion.
    spirv
        Its SPIR-V modules. There are none if it never launches a kernel.
    """

    mlir: str = field(repr=False)
    spirv: list[bytes] = field(repr=False)
    _explanation: str = field(repr=False)

    def explain(self) -> str:
        """Describe the kernels, and why any statements were not fused."""
        return self._explanation


class Function(_runtime.Dispatcher):
    """A function that is compiled for each kind of call.

    Attributes
    ----------
    py_func
        The undecorated function.
    """

    def __init__(self, function: FunctionType, *, fastmath: bool, boundscheck: bool) -> None:
        super().__init__(function)
        functools.update_wrapper(self, function)
        self.py_func = function
        self._fastmath = fastmath
        self._boundscheck = boundscheck
        self._history: History | None = None

    def __repr__(self) -> str:
        return f"<dpjit function {self.py_func.__qualname__}>"

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def compile(self, *args: Any, **kwargs: Any) -> Compiled:
        """Compile for these arguments, without running.

        Returns
        -------
        Compiled
            It has ``mlir``, ``spirv`` and ``explain()``.
        """
        arguments, leaves, device, _ = self._describe_call(args, kwargs)
        artifact = self._build(self._trace(arguments, leaves), device)
        return Compiled(artifact.mlir, list(artifact.spirv), artifact.explanation)

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        function, code = self.py_func, self.py_func.__code__
        # A copy has no `__wrapped__` or `__signature__` to stand in for the real parameters.
        bare = FunctionType(code, {}, None, function.__defaults__, function.__closure__)
        bare.__kwdefaults__ = function.__kwdefaults__
        try:
            bound = inspect.signature(bare).bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{function.__qualname__}() {error}") from None
        bound.apply_defaults()
        return tuple(bound.arguments[name] for name in code.co_varnames[: len(bound.arguments)])

    def _specialize(
        self,
        arguments: tuple[Any, ...],
        leaves: list[_runtime.Leaf],
        device: _runtime.Device,
        alias_groups: list[int | None],
    ) -> _runtime.Specialization:
        from . import _loader

        traced = self._trace(arguments, leaves)
        artifact = self._build(traced, device)
        loaded = _loader.load(artifact.object)
        return _runtime.Specialization(
            _runtime.Module(loaded.address, loaded),
            pinned=traced.pinned,
            guards=traced.guards,
            captures=traced.captures,
            written=traced.written,
            result=traced.result,
            may_fail=artifact.may_fail,
        )

    def _trace(self, arguments: tuple[Any, ...], leaves: list[_runtime.Leaf]) -> Trace:
        with _tracing:
            from .frontend.captures import History
            from .frontend.trace import trace

            history = self._history = self._history or History()
            try:
                return trace(
                    self.py_func, arguments, leaves, history, boundscheck=self._boundscheck
                )
            except CompileError as error:
                if _runtime.settings().debug:
                    raise
                message = str(error)
        raise CompileError(message)  # without the tracer's own frames

    def _build(self, traced: Trace, device: _runtime.Device) -> Artifact:
        from . import _compiler

        settings = _runtime.settings()
        try:
            return _compiler.compile(
                traced.mlir,
                launches=device._launches,
                vector_bytes=device._vector_bytes,
                launch_seconds=device._launch_seconds,
                gpu=device._is_gpu or (settings.gpu_schedule and device._launches),
                group_size=device._group_size,
                has_float64=device.has_float64,
                offload_always=settings.offload_always,
                fusion=settings.fusion,
                fastmath=self._fastmath,
                debug=settings.debug,
            )
        except _compiler.Unsupported as limit:
            remedy = "Give its arrays and constructors a dtype of float32, or use another device."
            raise CompileError(f"{limit}The device is {device.spec}. {remedy}") from None
        except _compiler.Failure as failure:
            remedy = f"This is a bug in dpex. The compiler said:\n{failure}"
            raise CompileError(traced.location.report("compilation failed", remedy)) from None


@overload
def dpjit(
    function: Callable[..., Any], /, *, fastmath: bool = False, boundscheck: bool = True
) -> Function: ...
@overload
def dpjit(
    *, fastmath: bool = False, boundscheck: bool = True
) -> Callable[[Callable[..., Any]], Function]: ...
def dpjit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    fastmath: bool = False,
    boundscheck: bool = True,
) -> Function | Callable[[Callable[..., Any]], Function]:
    """Compile a NumPy function to fused kernels, at its first call.

    The compiled function gives what the plain one would, or raises `CompileError`.

    Parameters
    ----------
    function
        A Python function whose source is in a file or a notebook cell.
    fastmath
        Allow floating-point rewrites that change rounding, or assume no NaN or infinity. Today it
        lets a product and a sum become one fused operation.
    boundscheck
        Raise IndexError for an index out of range. Without it, such an index is undefined.

    Returns
    -------
    Function
        A callable with ``py_func`` and ``compile``.
    """
    if function is None:
        return functools.partial(dpjit, fastmath=fastmath, boundscheck=boundscheck)
    if isinstance(function, Function):
        function = function.py_func
    if not isinstance(function, FunctionType):
        raise TypeError(f"dpjit takes a Python function, not {type(function).__name__}")
    return Function(function, fastmath=bool(fastmath), boundscheck=bool(boundscheck))
