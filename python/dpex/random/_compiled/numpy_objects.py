"""Calls of numpy.random's functions, classes and methods."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._frontend import host_calls, table
from ..._frontend.attributes import Method
from ..._frontend.builder import IN_MAP, active, recall
from ..._frontend.checks import fail, refuse
from ..._frontend.frames import Frame
from ..._frontend.handles import Handle, is_handled
from ..._frontend.scalars import folded
from ..._frontend.values import class_of, definite, describe
from . import numpy_methods, numpy_routines

if TYPE_CHECKING:
    from .meanings import Meaning

_USE_STREAMS = (
    "It is one sequence, and iterations run in any order. Make a counter-based generator\n"
    "outside, and give each iteration its own stream:\n"
    "    rng = dpex.random.default_rng(seed)\n"
    "    for i in prange(n):\n"
    "        x = rng.stream(i).normal()"
)


def _require_usable() -> None:
    if recall(IN_MAP) or active().item is not None:
        refuse("a NumPy generator cannot be used inside a prange loop or a kernel", _USE_STREAMS)
    if active().options.standalone:
        remedy = "Take a seed as an argument, and use `dpex.random.default_rng(seed)`."
        refuse("a module's function cannot use numpy.random, for it holds no Python", remedy)


class Unbound:
    """A method of a `Handle`, which is its first argument."""

    def __init__(self, name: str) -> None:
        self.name = name

    def meaning(self, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame) -> Any:
        generator, *given = map(definite, arguments)
        owner = class_of(generator).__name__
        if not isinstance(generator, Handle):
            refuse(f"drawing from {describe(generator)} is not supported", "Use NumPy's own class.")
        if self.name not in numpy_methods.supported(generator.kind):
            remedy = "Call it outside the function, or in `dpex.host_call`."
            refuse(f"`numpy.random.{owner}.{self.name}` is not supported", remedy)
        _require_usable()
        method = numpy_methods.method(generator, frame.scope.inputs, self.name)
        named = {name: definite(value) for name, value in keywords.items()}
        return folded(table.Entry(f"numpy.random.{owner}.{self.name}", method).call(given, named))


def attribute_of(owner: Handle, name: str) -> Method:
    if not hasattr(owner.kind, name):
        fail(AttributeError, "'{}' object has no attribute '{}'", owner.kind.__name__, name)
    if not callable(getattr(owner.kind, name)):
        remedy = "Read it outside the function, or in `dpex.host_call`."
        refuse(f"the attribute `{name}` of {describe(owner)} is not supported", remedy)
    return Method(Unbound(name), owner)


def meaning_of(callee: Any) -> Meaning | None:
    if isinstance(callee, Unbound):
        return callee.meaning
    if callee is np.random.default_rng or (isinstance(callee, type) and is_handled(callee)):
        return functools.partial(_make, callee)
    if callee is np.random.seed:
        return _seed
    if callee is np.random.sample or callee is np.random.ranf:
        return functools.partial(_call_bound, np.random.random_sample)
    if isinstance(getattr(callee, "__self__", None), np.random.Generator | np.random.RandomState):
        return functools.partial(_call_bound, callee)
    return None


def _call_bound(
    method: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    """The functions of numpy.random are methods of one RandomState."""
    _require_usable()
    generator = frame.scope.inputs.attribute(method, "__self__")
    return Unbound(method.__name__).meaning([generator, *arguments], keywords, frame)


def _seed(arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame) -> None:
    _require_usable()
    host_calls.trace_call([np.random.seed, *arguments], keywords, frame.scope.inputs)


def _make(maker: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame) -> Any:
    given = [definite(value) for value in (*arguments, *keywords.values())]
    kind = maker
    if maker is np.random.default_rng:
        kind = np.random.Generator
        if len(given) == 1 and issubclass(class_of(given[0]), kind):
            return given[0]
    _require_usable()
    return numpy_routines.make(kind, frame.scope.inputs, maker, *arguments, **keywords)
