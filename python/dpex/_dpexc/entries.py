"""Finds what a file offers, and gives kernels the form of functions."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from .. import _signatures, _stored, types
from .._jit import Function
from .._target import Options
from .._types import ItemType, LocalAccessorType, NdItemType, Signature, Tuple, Type, Void
from ..kernel_api._compiled.decorators import Kernel
from ..kernel_api._compiled.launchers import Form, launch_function
from .findings import Finding, FindingError, at_definition


@dataclass(frozen=True)
class Entry:
    """A function or a kernel, with one of its signatures."""

    name: str
    original: FunctionType
    signature: Signature
    options: Options
    function: FunctionType  # for a kernel, its launch
    parameters: tuple[Type, ...]  # of that, but for last ones that keep their defaults

    def error(self, text: str) -> FindingError:
        return FindingError(at_definition(self.original.__code__, text))

    def leaves(self) -> list[tuple[str, Type]]:
        """Give the names and the types of the parameters, with tuples taken apart."""
        named = zip(self.function.__code__.co_varnames, self.parameters, strict=False)
        return [leaf for name, kind in named for leaf in _flatten(name, kind)]

    def description(self) -> str:
        """Give the manifest's `python` record."""
        parameters = _signatures.parameters_of(self.function)[: len(self.parameters)]
        defaults: dict[str, Any] = {}
        for p in parameters:
            try:
                defaults |= {} if p.default is p.empty else {p.name: _stored.encode(p.default)}
            except TypeError as error:
                problem = f"a module cannot hold the default of `{p.name}`, of the class {error}"
                raise self.error(problem) from None
        return json.dumps(
            {
                "signature": repr(self.signature),
                "kernel": self.function is not self.original,
                "names": [p.name for p in parameters],
                "positional_only": sum(p.kind is p.POSITIONAL_ONLY for p in parameters),
                "positional": sum(p.kind is not p.KEYWORD_ONLY for p in parameters),
                "defaults": defaults,
                "doc": self.original.__doc__,
            }
        )


def _flatten(name: str, kind: Type) -> Iterator[tuple[str, Type]]:
    if isinstance(kind, LocalAccessorType):
        yield from _flatten(name, Tuple([*[types.int64] * kind.ndim, Void()]))
    elif isinstance(kind, Tuple):
        for position, item in enumerate(kind.items):
            yield from _flatten(f"{name}_{position}", item)
    else:
        yield name, kind


def _entry(name: str, member: Any, signature: Signature) -> Entry:
    function = getattr(member, "py_func", member)
    options = getattr(member, "_options", Options())
    _signatures.require_arity(function, signature)
    match signature.parameters:
        case (ItemType() | NdItemType() as item, *rest) if not isinstance(member, Function):
            if isinstance(member, FunctionType):
                options = Options(boundscheck=False)
            if signature.result not in (None, Void()):
                raise TypeError(f"a kernel returns nothing, but its signature is {signature}")
            bare = Kernel(function, {}, ())
            bare._options = options
            grouped = isinstance(item, NdItemType)
            launch = launch_function(bare, Form(item.ndim, grouped, len(rest)))
            sizes = [types.int64] * (item.ndim * (1 + grouped))
            return Entry(name, function, signature, options, launch, (*sizes, *rest))
    if isinstance(member, Kernel):
        raise TypeError(
            f"the signature {signature} must start with ItemType(n) or NdItemType(n), which tells "
            "a module how the kernel is launched"
        )
    for kind in signature.parameters:
        _signatures.sample(kind)
    return Entry(name, function, signature, options, function, signature.parameters)


def _entries(name: str, member: Any, texts: Sequence[str]) -> list[Entry]:
    code = getattr(member, "py_func", member).__code__
    if not name.isidentifier():
        raise FindingError(at_definition(code, f"the name {name!r} is not an identifier"))
    try:
        signatures = _signatures.read_signatures(list(texts)) if texts else _signatures_of(member)
        entries = [_entry(name, member, signature) for signature in signatures]
    except TypeError as error:
        raise FindingError(at_definition(code, str(error))) from None
    if not entries:
        raise FindingError(at_definition(code, f"`{name}` has no signature. Give --signature."))
    is_kernel = isinstance(member, Kernel) or entries[0].function is not entries[0].original
    if not is_kernel and len({len(entry.parameters) for entry in entries}) > 1:
        raise entries[0].error(f"the signatures of `{name}` must type the same parameters")
    return entries


def _signatures_of(member: Any) -> tuple[Signature, ...]:
    return getattr(member, "signatures", ()) if isinstance(member, Function | Kernel) else ()


def find_entries(
    module: ModuleType, file: str, selections: Sequence[tuple[str, Sequence[str]]]
) -> list[Entry]:
    """Give what was selected by name, or else all that has a signature."""
    members = {
        name: member
        for name, member in vars(module).items()
        if isinstance(member, FunctionType | Function | Kernel)
    }
    own = [name for name, member in members.items() if member.__module__ == module.__name__]
    known = f"Its functions are {', '.join(own)}." if own else "It defines no function."
    selections = selections or [(name, ()) for name in members if _signatures_of(members[name])]
    if not selections:
        remedy = (
            'Write one, as in @dpjit("(float64[:], int64)"), or give --function and --signature.'
        )
        raise FindingError(Finding(f"no function or kernel has a signature\n{remedy}", file))
    merged: dict[str, list[str]] = {}
    for name, texts in selections:
        if not name and len(own) != 1:
            raise FindingError(Finding(f"--signature needs a --function. {known}", file))
        if name and name not in members:
            raise FindingError(Finding(f"there is no function named {name}. {known}", file))
        merged.setdefault(name or own[0], []).extend(texts)
    return [x for name, texts in merged.items() for x in _entries(name, members[name], texts)]
