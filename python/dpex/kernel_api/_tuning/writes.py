"""Finds what a call would write, without running it."""

from __future__ import annotations

from typing import Any, NamedTuple

from ... import _building, _tracer_import
from ..._jit import Function
from ..._runtime import Device
from ..._target import Target


class Writes(NamedTuple):
    arrays: list[Any]  # the arguments, and those that their objects hold
    has_global: bool
    device: Device
    mlir: str


def find_writes(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Writes:
    _tracer_import.finish()
    from ..._frontend.captures import Inputs
    from ..._frontend.lessons import History

    attempts: list[Inputs] = []

    def make_inputs(*rest: Any) -> Inputs:
        attempts.append(Inputs(*rest))
        return attempts[-1]

    values, leaves, device, _ = function._describe_call(args, kwargs)
    try:
        traced = _building.trace(
            *(function.py_func, values, leaves, History(), function._options, Target.of(device)),
            make_inputs=make_inputs,
        )
        # A capture has a path only if an argument leads to it.
        is_given = [True] * len(leaves) + [bool(path) for *_, path in traced.captures]
        arrays = [attempts[-1].leaves[k].value for k in traced.written if is_given[k]]
    finally:
        for inputs in attempts:
            inputs.release()
    return Writes(arrays, len(arrays) < len(traced.written), traced.device or device, traced.mlir)
