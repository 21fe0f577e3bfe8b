"""The functions and the submodules of `dpex.numpy`."""

from __future__ import annotations

import importlib
import inspect
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from .. import _devices, _tracer_import
from .._runtime import ndarray
from .creation import MAKERS
from .forms import NUMBERS, Items, find_array, is_on_device
from .functions import QUESTIONS, route_of
from .mirrors import Mirror
from .operations import Operation, of_function, of_method, of_subscript

_UFUNC_METHODS = "accumulate", "at", "outer", "reduce", "reduceat"
SUBMODULES = "fft", "lib", "lib.stride_tricks", "linalg", "random"


def _is_in_table(target: Any) -> bool:
    _tracer_import.finish()
    from .._frontend import table

    return table.find(target) is not None


class Named(Mirror):
    """A mirror that has a place in a module."""

    def __init__(self, target: Any, module: str, name: str) -> None:
        self.__wrapped__ = target
        self.__module__, self.__name__, self.__qualname__ = module, name, name
        self.__doc__ = target.__doc__

    def __repr__(self) -> str:
        return f"<{self.__module__}.{self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__


class Function(Named):
    """Runs where its arrays are, and without any on the default device."""

    def __init__(self, target: Any, module: str, name: str) -> None:
        super().__init__(target, module, name)
        self._route = route_of(target)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if args and type(args[0]) is ndarray:
            return self._route(args, kwargs, args[0])
        found = find_array((*args, *kwargs.values()))
        if is_on_device(found):
            return self._route(args, kwargs, found)
        if found is not None or self._stays_on_host(args):
            return self.__wrapped__(*args, **kwargs)
        return of_function(self.__wrapped__).run_on(_devices.device(), args, kwargs)

    def _stays_on_host(self, args: Sequence[Any]) -> bool:
        target = self.__wrapped__
        if isinstance(target, np.ufunc) and NUMBERS.issuperset(map(type, args)):
            return True
        return target in QUESTIONS or not _is_in_table(target)


class Ufunc(Function):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self.__wrapped__, name)
        if name in _UFUNC_METHODS:
            found = vars(self)[name] = _Bound(found, of_method(name, self.__wrapped__))
        return found


class _Bound(Mirror):
    """A method of a ufunc."""

    def __init__(self, method: Any, operation: Operation) -> None:
        self.__wrapped__, self.__doc__, self._operation = method, method.__doc__, operation

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        found = find_array((*args, *kwargs.values()))
        if found is None:
            return self._operation.run_on(_devices.device(), args, kwargs)
        if is_on_device(found):
            return self._operation.run(args, kwargs, found)
        return self.__wrapped__(*args, **kwargs)


class Constructor(Named):
    """Makes an array on ``device``."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if type(like := kwargs.pop("like", None)) is ndarray:
            return route_of(self.__wrapped__)(args, kwargs, like)
        if like is not None:
            return self.__wrapped__(*args, **kwargs, like=like)
        return MAKERS[self.__wrapped__](args, kwargs)

    @property
    def __signature__(self) -> inspect.Signature:
        signature = inspect.signature(self.__wrapped__)
        parameters = dict(signature.parameters)
        added = ["dtype"] if self.__module__.endswith(".fft") else []
        for name in *added, "device":
            keyword = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            parameters.setdefault(name, keyword)
        return signature.replace(parameters=sorted(parameters.values(), key=lambda p: p.kind))


class Subscripted(Named):
    """Makes an array from an index, as ``mgrid`` and ``r_`` do."""

    def __init__(self, target: Any, module: str, name: str) -> None:
        super().__init__(target, module, name)
        self._operation = of_subscript(lambda _: target)

    def __getitem__(self, index: Any) -> Any:
        found = find_array([index])
        # Python's numbers are weak among the items, and would not be in one array.
        mixed = isinstance(index, tuple) and len(set(map(type, index))) > 1
        operands = None, Items(index) if mixed else index
        if found is None:
            return self._operation.run_on(_devices.device(), operands, {})
        if is_on_device(found):
            return self._operation.run(operands, {}, found)
        return self.__wrapped__[index]


class Limits(Named):
    """``finfo`` or ``iinfo``, which the array API lets take an array."""

    def __call__(self, dtype: Any, /) -> Any:
        return self.__wrapped__(dtype.dtype if is_on_device(dtype) else dtype)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self.__wrapped__)


class Vectorize(Named):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _Vectorized(*args, **kwargs)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, np.vectorize)


_CALL = of_function(None)


class _Vectorized(np.vectorize):
    """NumPy's would copy a device array to the host."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        found = find_array((*args, *kwargs.values()))
        if is_on_device(found):
            return _CALL.run((self, *args), kwargs, found)
        return super().__call__(*args, **kwargs)


def _class_for(target: Any) -> Callable[[Any, str, str], Any] | None:
    """Choose the kind of mirror. Constants, dtypes and other classes are NumPy's own."""
    if any(target is x for x in (np.mgrid, np.ogrid, np.r_, np.c_)):
        return Subscripted
    if target is np.finfo or target is np.iinfo:
        return Limits
    if target is np.vectorize:
        return Vectorize
    if isinstance(target, type) or not callable(target):
        return None
    return Ufunc if isinstance(target, np.ufunc) else Constructor if target in MAKERS else Function


_mirrors: dict[int, Any] = {}


def find_member(module: str, name: str) -> Any:
    """Give what a module of `dpex.numpy` has under a name that NumPy's has."""
    if f"{module}.{name}" in sys.modules and not name.startswith("_"):
        return sys.modules[f"{module}.{name}"]
    original = importlib.import_module(module.removeprefix("dpex."))
    if name.startswith("_") or not hasattr(original, name):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    target = getattr(original, name)
    if module.endswith(".random"):
        from .drawing import mirror_of

        return mirror_of(target, module, name)
    if (kind := _class_for(target)) is None:
        return target
    # Two names of one function, such as `abs` and `absolute`, stay one object.
    return _mirrors.setdefault(id(target), kind(target, module, name))


class Submodule(ModuleType):
    """A submodule whose members are made when they are first named."""

    def __init__(self, name: str) -> None:
        super().__init__(name, f"``{name.removeprefix('dpex.')}`` for device arrays.")
        self.__path__ = []

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return list(importlib.import_module(self.__name__.removeprefix("dpex.")).__all__)
        return vars(self).setdefault(name, find_member(self.__name__, name))

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *self.__all__})
