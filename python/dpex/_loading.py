"""Opens modules that dpexc built. This needs neither the frontend nor the compiler."""

from __future__ import annotations

import functools
import hashlib
import inspect
import json
import os
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from . import _runtime, _signatures, _stored
from ._errors import Error
from ._jit import bind
from ._overloads import Overloaded
from ._types import Array, ItemType, LocalAccessorType, NdItemType, Number, Signature, Tuple, Type


def load(path: str | os.PathLike[str]) -> ModuleType:
    """Open a module that ``dpexc`` built.

    A module is native code, so load only one that you trust. Loading a file again after it has been
    rebuilt gives the new code, and functions from before keep the old.

    Parameters
    ----------
    path
        The shared object.

    Returns
    -------
    module
        Its attributes are the functions and kernels, under their names. A call that fits none of a
        function's ``signatures`` raises TypeError.

    Raises
    ------
    Error
        If the file is not a dpex module, is damaged, or is newer than this release.
    """
    file = Path(path)
    contents = file.read_bytes()
    named: dict[str, list[_runtime.Overload]] = {}
    for overload in _runtime.open_library(contents, os.fsencode(file)):
        named.setdefault(overload.name, []).append(overload)
    module = ModuleType(file.stem)
    members = {name: _make_member(name, overloads) for name, overloads in named.items()}
    origin = str(file.absolute()), hashlib.sha256(contents).digest()
    for name, member in members.items():
        member._origin = *origin, name
    vars(module).update(members, __file__=origin[0], __all__=list(members))
    return module


class _Member:
    """It pickles as its module's path and checksum, and its name."""

    _origin: tuple[str, bytes, str]

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_member, self._origin


@functools.cache
def _find_member(path: str, checksum: bytes, name: str) -> object:
    member = vars(load(path)).get(name)
    if not isinstance(member, _Member) or member._origin[1] != checksum:
        raise Error(f"{path} is not the module that `{name}` was pickled from. Was it rebuilt?")
    return member


def _make_member(name: str, overloads: Sequence[_runtime.Overload]) -> _Member:
    descriptions = [json.loads(one.python) if one.python else _describe(one) for one in overloads]
    signatures = tuple(_read(description["signature"]) for description in descriptions)
    codes = [
        _Code(overload, _make_function(name, description))
        for overload, description in zip(overloads, descriptions, strict=True)
    ]
    kind = LoadedKernel if descriptions[0].get("kernel") else LoadedFunction
    return kind(signatures, codes)


def _read(text: str) -> Signature:
    return _signatures.read_signatures(text)[0]


def _describe(overload: _runtime.Overload) -> dict[str, Any]:
    """Stand in for what a function that came from MLIR lacks."""
    count = len(_read(overload.prototype).parameters)
    names = [f"argument{k}" for k in range(count)]
    signature = overload.prototype.partition(" -> ")[0]
    return {"signature": signature, "names": names, "positional_only": count, "positional": count}


def _plain_tree(prototype: str) -> tuple[Any, ...]:
    results = _read(prototype).result
    assert isinstance(results, Tuple | Array | Number)
    nodes = [
        ("array", kind.dtype, kind.ndim, True)
        if isinstance(kind, Array)
        else ("scalar", kind.dtype.type)
        for kind in (results.items if isinstance(results, Tuple) else [results])
        if isinstance(kind, Array | Number)
    ]
    return ("tuple", nodes) if len(nodes) > 1 else nodes[0] if nodes else ("constant", None)


def _template() -> None:
    raise TypeError("a loaded function has no Python form")


def _make_function(name: str, description: dict[str, Any]) -> FunctionType:
    """Make a function with the original's parameters, to which calls are bound."""
    names, positional = tuple(description["names"]), description["positional"]
    code = _template.__code__.replace(
        co_name=name,
        co_qualname=name,
        co_varnames=names,
        co_nlocals=len(names),
        co_argcount=positional,
        co_posonlyargcount=description["positional_only"],
        co_kwonlyargcount=len(names) - positional,
    )
    defaults = {k: _stored.decode(node) for k, node in description.get("defaults", {}).items()}
    function = FunctionType(code, {})
    function.__defaults__ = tuple(defaults.pop(k) for k in names[:positional] if k in defaults)
    function.__kwdefaults__ = defaults
    function.__doc__ = description.get("doc")
    return function


@functools.cache
def _constant(
    address: int, dtype: str, shape: tuple[int, ...], order: str, device: _runtime.Device | None
) -> Any:
    if device is not None:
        copy = _runtime.to_device(_constant(address, dtype, shape, order, None), device)
        return copy._view(copy.dtype, copy.shape, copy.strides, copy._locate()[0], False)
    step = -1 if order == "F" else 1
    layout = {"typestr": f"<{dtype}", "data": (address, True), "shape": shape[::step]}
    array = np.asarray(SimpleNamespace(__array_interface__={"version": 3, **layout}))
    return array.T if order == "F" else array


class _Code(_runtime.Dispatcher):
    """The variants of one signature. It is given only arguments that fit."""

    def __init__(self, overload: _runtime.Overload, function: FunctionType) -> None:
        super().__init__(function)
        self.function = function
        self._overload = overload
        # Kinds of call that share a variant share what the driver built from it.
        self._modules: dict[int, _runtime.Module] = {}

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        return bind(self.function, args, kwargs)

    def _specialize(
        self,
        arguments: tuple[Any, ...],
        leaves: list[_runtime.Leaf],
        device: _runtime.Device,
        alias_groups: list[int | None],
    ) -> _runtime.Specialization:
        variant = self._overload.choose(leaves, device)
        if variant.address not in self._modules:
            self._modules[variant.address] = _runtime.Module(variant.address, None)
        arrays = [leaf for leaf in leaves if leaf.kind == "array"]
        on_host = device.host_accessible and not any(
            isinstance(leaf.value, _runtime.ndarray) for leaf in arrays
        )
        hidden = tuple(leaf.writable for leaf in arrays) + tuple(
            _constant(address, dtype, tuple(shape), order, None if on_host else device)
            for address, dtype, shape, order in variant.constants
        )
        tree = variant.tree and _stored.decode_tree(json.loads(variant.tree))
        return _runtime.Specialization(
            self._modules[variant.address],
            pinned=[],
            objects=[],
            guards=[],
            captures=[
                ("item", hidden, k, _runtime.describe(x, "").token, "")
                for k, x in enumerate(hidden)
            ],
            written=variant.written,
            result=tree or _plain_tree(self._overload.prototype),
            may_fail=variant.may_fail,
        )


class LoadedFunction(Overloaded, _Member):
    """A function of a module."""

    def __init__(self, signatures: tuple[Signature, ...], codes: Sequence[_Code]) -> None:
        function = codes[0].function
        super().__init__(function)
        self.signatures = signatures
        self._parameters = function
        self._unchecked = codes
        self.__name__ = self.__qualname__ = function.__name__
        self.__doc__ = function.__doc__
        self.__signature__ = inspect.signature(function)

    def __repr__(self) -> str:
        return f"<loaded function {self.__name__}>"


class LoadedKernel(_Member):
    """A kernel of a module. Launch it with `call_kernel`, or as ``kernel[space](*args)``."""

    def __init__(self, signatures: tuple[Signature, ...], codes: Sequence[_Code]) -> None:
        self.signatures = signatures
        self._codes = codes
        self.__name__ = codes[0].function.__name__
        self.__doc__ = codes[0].function.__doc__

    def __repr__(self) -> str:
        return f"<loaded kernel {self.__name__}>"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            f"a kernel needs a range: write call_kernel({self.__name__}, Range(n), ...)"
        )

    def __getitem__(self, space: Any) -> Any:
        return lambda *args: self._launch_loaded(space, args)

    def _launch_loaded(self, space: Any, args: Sequence[Any]) -> None:
        from .kernel_api import LocalAccessor, NdRange, Range
        from .kernel_api._compiled.launching import refuse_space

        item: Type
        if isinstance(space, NdRange):
            sizes = (*space.global_range, *space.local_range)
            item = NdItemType(len(space.global_range))
        elif isinstance(space, Range):
            sizes, item = tuple(space), ItemType(len(space))
        else:
            refuse_space(space)
        shapes = {k: x.shape for k, x in enumerate(args) if isinstance(x, LocalAccessor)}
        given = [
            LocalAccessorType(len(x.shape), x.dtype) if k in shapes else x
            for k, x in enumerate(args)
        ]
        fitted = _signatures.fit(self.__name__, self.signatures, [item, *given], whole=True)
        values = [
            (tuple(shapes[k]), None) if k in shapes else x
            for k, x in enumerate(fitted.arguments[1:])
        ]
        self._codes[fitted.position](*sizes, *values)
        for device in {x.device for x in args if isinstance(x, _runtime.ndarray)}:
            _runtime.synchronize(device)
