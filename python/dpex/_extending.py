"""The decorators `overload` and `vectorize`. `dpex._frontend.helpers` compiles calls of both."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, Literal, Self, Unpack

import numpy as np

from . import _tracer_import
from ._eager.mirrors import original_of
from ._jit import Function, _undecorated
from ._options import Keywords, read_options
from ._sending import Picklable
from ._signatures import is_signature, parameters_of, read_signatures
from ._target import Options
from ._types import Number, Signature


class Overloads:
    """The bodies that `overload` has given. Compiled code is guarded by ``version``."""

    def __init__(self) -> None:
        self.bodies: dict[object, tuple[object, Callable[..., Any]]] = {}
        self.version = object()

    @staticmethod
    def key(function: object) -> object:
        # Each look-up of a method makes a new object.
        if isinstance(function, MethodType):
            return id(function.__self__), id(function.__func__)
        return id(function)


overloads = Overloads()


def overload[F: Callable[..., Any]](function: Callable[..., Any], /) -> Callable[[F], F]:
    """Give a function a body that compiled code inlines in its place.

    Plain Python still calls the function itself, so the two should agree. The last body given is
    the one used, also by functions that were compiled before.

    Parameters
    ----------
    function
        Anything callable, even if dpex compiles it already.

    Returns
    -------
    callable
        A decorator for the body, which it returns unchanged. The body takes the call's arguments.

    Examples
    --------
    >>> @dpex.overload(scipy.special.exprel)
    ... def exprel(x):
    ...     return np.where(x == 0, 1, np.expm1(x) / x)
    """
    if not callable(function):
        raise TypeError(f"overload takes a function, not {type(function).__name__}")
    function = original_of(function)

    def register(body: F) -> F:
        if not callable(body):
            raise TypeError(f"an overload's body is a function, not {type(body).__name__}")
        overloads.bodies[overloads.key(function)] = function, body
        overloads.version = object()
        return body

    return register


def _elementwise(operands: tuple[Any, ...], out: Any) -> Any:
    """Names the parameters of a `Vectorized`'s compiled function, whose stand-in is traced."""


class Vectorized(Picklable):
    """A function of numbers that is applied to each element of its arguments.

    Attributes
    ----------
    py_func
        The undecorated function.
    """

    def __init__(
        self, function: FunctionType, options: Options, signatures: tuple[Signature, ...]
    ) -> None:
        parameters, name = parameters_of(function), function.__qualname__
        if not parameters or any(p.kind > p.POSITIONAL_OR_KEYWORD for p in parameters):
            raise TypeError(f"vectorize needs a fixed number of positional parameters in {name}()")
        for signature in signatures:
            kinds = *signature.parameters, signature.result or Number(np.dtype(bool))
            if len(kinds) != len(parameters) + 1 or not all(isinstance(k, Number) for k in kinds):
                message = f"the signature {signature} must give a type of number to each parameter"
                raise TypeError(f"{message} of {name}(), and to any result")
        super().__init__(function, options)
        self._count = len(parameters)
        self._signatures = signatures

    def __repr__(self) -> str:
        return f"<vectorized function {self.py_func.__qualname__}>"

    def _declared(self) -> tuple[Any, ...]:
        return self._signatures

    @classmethod
    def _remake(cls, function: FunctionType, options: Options, signatures: Any) -> Self:
        return cls(function, options, signatures)

    def __call__(self, *args: Any, out: Any = None) -> Any:
        operands = [np.asarray(x) if isinstance(x, list | tuple | range) else x for x in args]
        return self._compiled(tuple(operands), out)

    @functools.cached_property
    def _compiled(self) -> Function:
        _tracer_import.finish()
        from ._frontend import helpers
        from ._frontend.trace import StandIn

        code = _elementwise.__code__.replace(co_name=self.py_func.__code__.co_name)
        caller: Any = FunctionType(code, {})
        caller._stand_in = StandIn(self.py_func, functools.partial(helpers.call_from_python, self))
        return Function(caller, self._options)


def vectorize(
    function: Any = None,
    /,
    *,
    target: Literal["cpu", "parallel"] = "cpu",
    **options: Unpack[Keywords],
) -> Any:
    """Make an elementwise function of a function of numbers.

    In compiled code it fuses with the work around it. Plain Python may call it too, which compiles
    it. Its arguments broadcast, and ``out`` takes an array to fill.

    Parameters
    ----------
    function
        A Python function of numbers. Or a signature, such as ``"float32(float32, int64)"``, or a
        list of them: the arguments are then cast to the first that holds them, as by a ufunc.
    target
        Numba's option, which changes nothing: large calls are always parallel.
    **options
        Those of `dpjit`, for calls from plain Python.

    Returns
    -------
    callable
        It has ``py_func``.

    Examples
    --------
    >>> @dpex.vectorize
    ... def huber(r, delta):
    ...     return r * r / 2 if abs(r) < delta else delta * (abs(r) - delta / 2)
    """
    chosen = read_options("vectorize", options)
    if target not in ("cpu", "parallel"):
        message = f"target must be 'cpu' or 'parallel', not {target!r}"
        raise ValueError(f"{message}. A call runs where its arrays live.")
    if isinstance(function, Function | FunctionType):
        return Vectorized(_undecorated(function), chosen, ())
    if function is not None and not is_signature(function):
        raise TypeError(f"vectorize takes a function or signatures, not {type(function).__name__}")
    signatures = read_signatures(function) if function else ()

    def decorate(decorated: Any) -> Vectorized:
        if not isinstance(decorated, Function | FunctionType):
            raise TypeError(f"vectorize takes a Python function, not {type(decorated).__name__}")
        return Vectorized(_undecorated(decorated), chosen, signatures)

    return decorate
