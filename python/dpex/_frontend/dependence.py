"""Tells which traced numbers depend on what arrays hold, and not only on their shapes."""

from __future__ import annotations

from collections.abc import Sequence

from .ir import Op, Value, walk


def comes_from_elements(values: Sequence[Value]) -> bool:
    seen, pending = set(values), list(values)
    while pending:
        value = pending.pop()
        earlier = [*value.sources]
        if value.op is not None:
            if not value.sources and any(op.name == "array.load" for op in walk([value.op])):
                return True
            earlier += _steering(value.op) if value.sources else value.op.operands
        pending += set(earlier) - seen
        seen.update(earlier)
    return False


def _steering(control: Op) -> list[Value]:
    """Give the condition or the bounds of a branch or a loop."""
    if control.name == "scf.while":
        return control.regions[0].ops[-1].operands[:1]
    if control.name == "scf.for":
        return [x for x in control.operands if x.block is not control.regions[0]][:3]
    return control.operands
