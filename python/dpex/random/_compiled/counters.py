"""Traces `dpex.random.Generator`, by running its own methods on the engine that emits code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

from ..._frontend import calls, instances
from ..._frontend.checks import refuse
from ..._frontend.frames import Frame
from ..._frontend.instances import Instance
from ..._frontend.scalars import folded
from ..._frontend.table import Entry
from ..._frontend.values import definite, describe
from .._generator import Generator
from .engine import ENGINE

_STATE = "_key", "_lane", "_position"
_INLINED = "choice", "permutation", "shuffle", "multivariate_normal"


class _Traced(Generator):
    """Stands for an instance during one call of a method."""

    _engine = ENGINE
    _instance: Instance

    @classmethod
    def of(cls, instance: Instance) -> Self:
        self = object.__new__(cls)
        vars(self).update({name: instance.load(name) for name in _STATE}, _instance=instance)
        return self

    def _advance(self, count: Any) -> Any:
        first = super()._advance(count)
        self._instance.store("_position", self._position)
        return first

    def to_instance(self) -> Instance:
        return Instance.new(Generator, {name: getattr(self, name) for name in _STATE})


def make(seed: Any = None, rank: Any = 0) -> Instance:
    if definite(seed) is None:
        refuse("compiled code cannot seed a generator from the system", "Give it a seed.")
    return _Traced(seed, rank).to_instance()


def call_method(
    name: str, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    method, instance = getattr(Generator, name), definite(arguments[0]) if arguments else None
    if not (isinstance(instance, Instance) and instance.python_class is Generator):
        refuse(f"`Generator.{name}` is not supported for {describe(instance)}")
    if name != "stream" and instance.made_in is not instances.current_map():
        refuse(
            "this generator is shared by the iterations of a parallel loop, or by work-items",
            "They run in any order. Give each its own: `own = rng.stream(i)`.",
        )
    if name in _INLINED:
        closure = calls.read_function(method, frame.scope.inputs)
        return calls.inline(closure, calls.bind(closure, arguments, keywords), frame)
    entry = Entry(f"dpex.random.Generator.{name}", getattr(_Traced.of(instance), name))
    named = {keyword: definite(value) for keyword, value in keywords.items()}
    result = entry.call([definite(value) for value in arguments[1:]], named)
    return result.to_instance() if isinstance(result, _Traced) else folded(result)
