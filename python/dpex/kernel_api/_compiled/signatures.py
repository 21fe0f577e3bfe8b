"""Reads the signatures of a kernel, and compiles for them at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ... import _runtime, _signatures
from ..._errors import InvalidKernelSpecializationError, KernelHasReturnValueError
from ..._target import Target
from ..._types import ItemType, LocalAccessorType, NdItemType, Signature, Type, Void
from .arguments import LocalRequest
from .launchers import Form

if TYPE_CHECKING:
    from .decorators import Kernel


class _UnreadableError(TypeError, NotImplementedError):
    """numba-dpex reads no strings, and its users catch the second."""


def read(given: Any) -> tuple[Signature, ...]:
    try:
        return _signatures.read_signatures(given)
    except TypeError as error:
        if any(isinstance(x, str) for x in (given if isinstance(given, list) else [given])):
            raise _UnreadableError(str(error)) from None
        raise


def split(signature: Signature) -> tuple[ItemType | NdItemType | None, tuple[Type, ...]]:
    """Give the type of the item, if there is one, and those of the arguments."""
    match signature.parameters:
        case (ItemType() | NdItemType() as item, *rest):
            return item, tuple(rest)
    return None, signature.parameters


def prepare(kernel: Kernel) -> None:
    for signature in kernel.signatures:
        _validate(kernel, signature)
        if _signatures.compiles_at_once():
            _compile(kernel, signature)


def _validate(kernel: Kernel, signature: Signature) -> None:
    subject = f"the signature {signature} of the kernel `{kernel.py_func.__name__}`"
    if signature.result not in (None, Void()):
        raise KernelHasReturnValueError(f"{subject} has a result, but a kernel returns nothing")
    item, rest = split(signature)
    if any(isinstance(kind, ItemType | NdItemType) for kind in rest):
        raise InvalidKernelSpecializationError(f"{subject} has an item that does not come first")
    if isinstance(item, ItemType) and any(isinstance(kind, LocalAccessorType) for kind in rest):
        raise InvalidKernelSpecializationError(f"{subject} has local memory, so needs NdItemType")
    _signatures.require_arity(kernel.py_func, signature)


def _compile(kernel: Kernel, signature: Signature) -> None:
    item, rest = split(signature)
    grouped = isinstance(item, NdItemType) or any(isinstance(x, LocalAccessorType) for x in rest)
    form = Form(1 if item is None else item.ndim, grouped, len(rest), implicit=item is None)
    launcher = kernel._add_launcher(form)
    sizes = (1,) * (form.rank * (1 + grouped))
    arguments, leaves, _, _ = launcher._describe_call((*sizes, *map(_sample, rest)), {})
    # Local sizes are compiled in, so until they are known there is only the source to check.
    step = launcher._trace if grouped else launcher._prepare
    step(arguments, leaves, Target.of(_runtime.settings().device))


def _sample(kind: Type) -> Any:
    if isinstance(kind, LocalAccessorType):
        return LocalRequest((2,) * kind.ndim, kind.element.dtype)
    return _signatures.sample(kind)
