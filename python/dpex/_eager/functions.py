"""Decides how a NumPy function that is given a device array runs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _runtime
from .._runtime import ndarray
from .creation import MAKERS
from .indexing import as_value
from .joining import JOINERS, join_in_groups
from .operations import of_function
from .operators import as_exponent
from .views import VIEWS, as_setting

type Route = Callable[[Sequence[Any], dict[str, Any], Any], Any]

# These look at shapes, dtypes and addresses alone, and make no array.
QUESTIONS = frozenset(
    {
        *(np.shape, np.ndim, np.size, np.isfortran, np.iterable, np.isscalar, np.broadcast_shapes),
        *(np.result_type, np.promote_types, np.can_cast, np.common_type, np.isdtype),
        *(np.issubdtype, np.iscomplexobj, np.isrealobj, np.may_share_memory, np.shares_memory),
    }
)
# Their whole purpose is to bring elements to the host.
_OUTPUTS = frozenset(
    {
        *(np.save, np.savez, np.savez_compressed, np.savetxt),
        *(np.array2string, np.array_str, np.array_repr),
    }
)
# Their result is on the host anyway, so beside a NumPy array they read the device's.
_CHECKS = frozenset({np.allclose, np.array_equal, np.array_equiv})
# The position and the name of what each converts to the dtype of its first argument.
_STORED = {
    np.put: (2, "v"),
    np.insert: (2, "values"),
    np.place: (2, "vals"),
    np.putmask: (2, "values"),
    np.fill_diagonal: (1, "val"),
}


def call(target: Any, args: Sequence[Any], kwargs: dict[str, Any], leader: Any) -> Any:
    """Call a function of NumPy's. ``leader`` is a device array among the arguments, or `like`."""
    return route_of(target)(args, kwargs, leader)


@functools.cache
def route_of(target: Any) -> Route:
    if target in MAKERS:
        return functools.partial(_make, target)
    if target in QUESTIONS:
        return functools.partial(_ask, target)
    if target in _OUTPUTS:
        return functools.partial(_on_host, target)
    if target in _CHECKS or target is np.copyto:
        return functools.partial(_on_host_beside_numpy, target)
    if target in VIEWS or target in JOINERS:
        return functools.partial(_with_short_cut, target)
    if target in _STORED:
        return functools.partial(_store, target)
    if target is np.clip:
        return _clip
    return _power if target is np.power else of_function(target).run


def _make(target: Any, args: Sequence[Any], kwargs: dict[str, Any], leader: Any) -> Any:
    return MAKERS[target](args, {**kwargs, "device": kwargs.get("device") or leader.device})


def _ask(target: Any, args: Sequence[Any], kwargs: dict[str, Any], leader: Any) -> Any:
    if type(leader) is not ndarray:
        return target(*args, **kwargs)
    if target is np.isscalar:
        return any(x is leader for x in (*args, *kwargs.values())) and leader._is_scalar
    if target is np.broadcast_shapes:  # its arrays hold sizes
        return _on_host(target, args, kwargs, leader)
    if target is np.size:
        return _size(*args, **kwargs)
    return _runtime.call_on_layouts(target, tuple(args), kwargs)


def _size(a: Any, axis: Any = None) -> Any:
    return _runtime.call_on_layouts(np.size, (a, as_setting(axis)), {})


def _on_host(target: Any, args: Sequence[Any], kwargs: dict[str, Any], _: Any) -> Any:
    def read(value: Any) -> Any:
        return _runtime.to_host(value) if type(value) is ndarray else value

    return target(*map(read, args), **{name: read(value) for name, value in kwargs.items()})


def _on_host_beside_numpy(
    target: Any, args: Sequence[Any], kwargs: dict[str, Any], leader: Any
) -> Any:
    operands = args[:1] if target is np.copyto else args[:2]
    if type(leader) is ndarray and any(isinstance(x, np.ndarray) for x in operands):
        return _on_host(target, args, kwargs, leader)
    return of_function(target).run(args, kwargs, leader)


def _with_short_cut(target: Any, args: Sequence[Any], kwargs: dict[str, Any], leader: Any) -> Any:
    if target in VIEWS:
        named = {name: value for name, value in kwargs.items() if name != "subok"}
        result = VIEWS[target](*args, **named)
    else:
        result = join_in_groups(target, args, kwargs)
    return of_function(target).run(args, kwargs, leader) if result is NotImplemented else result


def _store(target: Any, args: Sequence[Any], kwargs: dict[str, Any], leader: Any) -> Any:
    position, name = _STORED[target]
    if args and type(array := args[0]) is ndarray:
        args = [as_value(x, array) if k == position else x for k, x in enumerate(args)]
        kwargs = {key: as_value(x, array) if key == name else x for key, x in kwargs.items()}
    return of_function(target).run(args, kwargs, leader)


def _clip(args: Sequence[Any], kwargs: dict[str, Any], leader: Any) -> Any:
    """The array API lets ``min`` come by position beside a named ``max``, and NumPy does not."""
    if len(args) == 2 and "max" in kwargs and "min" not in kwargs:
        args, kwargs = args[:1], {"min": args[1], **kwargs}
    return of_function(np.clip).run(args, kwargs, leader)


def _power(args: Sequence[Any], kwargs: dict[str, Any], leader: Any) -> Any:
    operands = *args[:1], *map(as_exponent, args[1:2]), *args[2:]
    return of_function(np.power).run(operands, kwargs, leader)
