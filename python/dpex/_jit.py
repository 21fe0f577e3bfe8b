"""The ``dpjit`` decorator. The frontend and the compiler load at the first compilation."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, Unpack, overload

from . import _building, _forking, _runtime, _sending, _tracer_import
from ._options import Keywords, read_options
from ._target import Options, Target

if TYPE_CHECKING:
    from ._frontend.lessons import History
    from ._frontend.trace import Trace
    from ._types import Signature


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


def read_parameters(function: FunctionType) -> inspect.Signature:
    # A copy has no `__wrapped__` or `__signature__` to stand in for the real parameters.
    bare = FunctionType(function.__code__, {}, None, function.__defaults__, function.__closure__)
    bare.__kwdefaults__ = function.__kwdefaults__
    return inspect.signature(bare)


def bind(function: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Give one value for each parameter, in ``co_varnames`` order."""
    try:
        bound = read_parameters(function).bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{function.__qualname__}() {error}") from None
    bound.apply_defaults()
    names = function.__code__.co_varnames[: len(bound.arguments)]
    return tuple(bound.arguments[name] for name in names)


@dataclass(frozen=True)
class Compiled:
    """What the compiler made of a function, for one kind of call.

    Attributes
    ----------
    mlir
        The program after fusion.
    spirv
        Its SPIR-V modules. There are none if it never launches a kernel, or is for CUDA.
    ptx
        For a CUDA device, the text of its PTX modules.
    """

    mlir: str = field(repr=False)
    spirv: list[bytes] = field(repr=False)
    _explanation: str = field(repr=False)
    ptx: list[str] = field(repr=False, default_factory=list)

    def explain(self) -> str:
        """Describe the kernels, and why any statements were not fused.

        A notebook shows this text as the source, marked by kernel.
        """
        return self._explanation


@functools.lru_cache(maxsize=64)
def _shelf(
    key: _building.Key, device: _runtime.Device
) -> list[tuple[_building.Artifact, _runtime.Module]]:
    """Where unpickled copies of a function, as in Dask's tasks, leave code for each other."""
    return []


def _noting_reads(traced: Trace, device: _runtime.Device) -> tuple[Any, ...]:
    """A number that Python gets from a `dpex.ndarray` counts as a transfer, on a CPU too."""
    if not (traced.bytes_read and device.host_accessible):
        return traced.result
    return "call", functools.partial(_runtime.note_read, device, traced.bytes_read), [traced.result]


class Function(_runtime.Dispatcher, _sending.Picklable):
    """A function that is compiled for each kind of call.

    Attributes
    ----------
    py_func
        The undecorated function.
    """

    def __init__(self, function: FunctionType, options: Options) -> None:
        super().__init__(function)
        _sending.Picklable.__init__(self, function, options)
        self._history: History | None = None
        self._prepared: dict[_building.Key, _building.Artifact] = {}
        self._built: dict[tuple[_building.Key, _runtime.Device], _runtime.Module] = {}

    def __repr__(self) -> str:
        return f"<dpjit function {self.py_func.__qualname__}>"

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    @classmethod
    def _remake(cls, function: FunctionType, options: Options, signatures: Any) -> Self:
        return cls(function, options)

    @_forking.holding_off
    def compile(self, *args: Any, **kwargs: Any) -> Compiled:
        """Compile for these arguments, without running.

        Returns
        -------
        Compiled
            It has ``mlir``, ``spirv``, ``ptx`` and ``explain()``.
        """
        from ._profiling.explanation import Explanation

        arguments, leaves, device, _ = self._describe_call(args, kwargs)
        traced = self._trace(arguments, leaves, Target.of(device))
        artifact = _building.build(traced, self._options, Target.of(traced.device or device))
        definition = traced.location.file, traced.location.line
        explanation = Explanation._of(artifact.explanation, artifact.annotations, definition)
        return Compiled(artifact.mlir, [*artifact.spirv], explanation, [*artifact.ptx])

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        return bind(self.py_func, args, kwargs)

    @_forking.holding_off
    def _specialize(
        self,
        arguments: tuple[Any, ...],
        leaves: list[_runtime.Leaf],
        device: _runtime.Device,
        alias_groups: list[int | None],
    ) -> _runtime.Specialization:
        with _building.warming(device, leaves):
            traced = self._trace(arguments, leaves, Target.of(device))
            device = traced.device or device
            assert self._history is not None
            self._history.recompilations.note(self.py_func, arguments, leaves, device, traced)
            target = Target.of(device)
            key = _building.key(traced, self._options, target)
            shelf = _shelf(key, device) if traced.location.file in _sending.received_files else []
            artifact, module = shelf[0] if shelf else (self._prepared.get(key), None)
            artifact = artifact or _building.build(traced, self._options, target)
        module = module or self._built.get((key, device))
        module = module or _building.load(artifact, self._options, device)
        shelf[:] = [(artifact, module)]
        return _runtime.Specialization(
            module,
            pinned=traced.pinned,
            objects=traced.objects,
            guards=traced.guards,
            captures=traced.captures,
            written=traced.written,
            result=_noting_reads(traced, device),
            may_fail=artifact.may_fail,
        )

    @_forking.holding_off
    def _prepare(
        self, arguments: tuple[Any, ...], leaves: list[_runtime.Leaf], target: Target
    ) -> Trace:
        """Compile now, so that a later call of this kind has only to trace."""
        traced = self._trace(arguments, leaves, target)
        target = target if traced.device is None else Target.of(traced.device)
        key = _building.key(traced, self._options, target)
        if key not in self._prepared:
            self._prepared[key] = _building.build(traced, self._options, target)
        return traced

    @_forking.holding_off
    def _build_prepared(self, device: _runtime.Device) -> None:
        """Have the driver build what was prepared for its device, ahead of the first launch."""
        for key, artifact in list(self._prepared.items()):
            if Target.of(device) in key and (key, device) not in self._built:
                module = self._built[key, device] = _building.load(artifact, self._options, device)
                module.build(device)

    def _trace(
        self, arguments: tuple[Any, ...], leaves: list[_runtime.Leaf], target: Target
    ) -> Trace:
        _tracer_import.finish()
        from ._frontend.lessons import History

        history = self._history = self._history or History()
        return _building.trace(self.py_func, arguments, leaves, history, self._options, target)


type _Signatures = str | Signature | tuple[Any, ...] | list[Any]
type _Decorator = Callable[[Callable[..., Any]], Function]


@overload
def dpjit(function: Callable[..., Any], /, **options: Unpack[Keywords]) -> Function: ...
@overload
def dpjit(function: _Signatures | None = None, /, **options: Unpack[Keywords]) -> _Decorator: ...
def dpjit(function: Any = None, /, **options: Unpack[Keywords]) -> Function | _Decorator:
    """Compile a NumPy function to fused kernels, at its first call.

    The compiled function gives what the plain one would, or raises `CompileError`.

    Parameters
    ----------
    function
        A Python function or method whose source is in a file or a notebook cell. Or a signature,
        such as ``"(float64[:], int64)"``, or a list of them: the function is then compiled at
        once, and arguments of other types raise TypeError.
    fastmath
        Allow floating-point rewrites that change rounding, or assume no NaN or infinity. Today it
        lets a product and a sum become one fused operation, and a loop that sums floats run in
        parallel.
    boundscheck
        Raise IndexError for an index out of range. Without it, such an index is undefined.
    default_float
        ``numpy.float64``, or ``numpy.float32`` for a device without float64: the dtype wherever
        NumPy would choose float64 unasked.
    cache
        Keep the compiled code on disk, for later processes. This is the default.
    debug, inline_threshold, nogil, nopython, parallel
        Numba's and numba-dpex's options, which change nothing here.

    Returns
    -------
    Function
        A callable with ``py_func`` and ``compile``.
    """
    chosen = read_options("dpjit", options)
    if function is None:
        return functools.partial(dpjit, **options)
    if isinstance(function, Function | FunctionType):
        return Function(_undecorated(function), chosen)
    if (rewrapped := _inside_wrapper(function, functools.partial(dpjit, **options))) is not None:
        return rewrapped  # type: ignore[no-any-return]
    from ._overloads import TypedFunction
    from ._signatures import is_signature, read_signatures

    if not is_signature(function):
        kind = type(function).__name__
        raise TypeError(f"dpjit takes a Python function, not {kind}. It also takes signatures.")
    signatures = read_signatures(function)
    return lambda decorated: TypedFunction(_undecorated(decorated), chosen, signatures)


def _inside_wrapper(wrapper: object, compiled: Callable[[Any], Any]) -> Any:
    """Compile the function in a method or a property, so that decorators may come in any order."""
    if isinstance(wrapper, MethodType):
        return MethodType(compiled(wrapper.__func__), wrapper.__self__)
    if isinstance(wrapper, staticmethod | classmethod):
        return type(wrapper)(compiled(wrapper.__func__))
    if isinstance(wrapper, property):
        return wrapper.getter(compiled(wrapper.fget))
    return None


def _undecorated(function: object) -> FunctionType:
    if isinstance(function, Function):
        return function.py_func
    if not isinstance(function, FunctionType):
        raise TypeError(f"dpjit takes a Python function, not {type(function).__name__}")
    return function
