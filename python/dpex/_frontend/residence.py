"""Follows where dpnp would keep each array: in which kind of memory, and on which queue.

Compiled code does not depend on either. They say how results are handed back.
"""

from __future__ import annotations

import ast
import dataclasses
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

from .. import _runtime
from .._errors import ExecutionQueueInferenceError, PlacementError
from .._target import Target
from .arrays import Array
from .builder import active
from .checks import NeedsValues, refuse
from .ir import Value, origins
from .scalars import Scalar

ATTRIBUTES = ("usm_type", "sycl_queue", "sycl_device", "sycl_context", "device")
_OPERATIONS = ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.Attribute
_MOVED = "queue", 0, "moved"


class Residence(NamedTuple):
    usm_type: str
    queue: Any = None  # only if it is not the call's


def _holders(value: Any) -> Iterator[Value]:
    """Give what stands for the memory of each array in a value. dpnp's scalars are arrays too."""
    if isinstance(value, Array):
        yield from origins(value.root.buffer)
    elif isinstance(value, Scalar):
        if not value.python and value.parts[0].constant is None:
            yield from origins(value.parts[0])
    elif isinstance(value, tuple | list):
        active().spend_on_items(len(value))
        for item in value:
            yield from _holders(item)
    elif (receiver := getattr(value, "__dict__", {}).get("receiver")) is not None:
        yield from _holders(receiver)


def _raise(kind: type[Exception], message: str, remedy: str) -> NoReturn:
    raise kind(active().location.report(message, remedy))


class Residences:
    """What one trace knows. It exists only where dpctl has been imported."""

    def __init__(self, guards: dict[Any, Any], learned: set[Any]) -> None:
        from .. import _usm

        self._usm = _usm
        self._guards = guards
        self._learned = learned
        self.queue: Any = None  # the call's
        self.has_other_arrays = False  # NumPy's or dpex's, among the arguments
        self._known: dict[Value, Residence] = {}
        self._of_others: set[Value] = set()
        self._operands: list[list[Value]] = [[]]

    def note_argument(self, leaf: _runtime.Leaf, array: Array, captured: str | None) -> None:
        if leaf.queue is None:
            self.has_other_arrays |= captured is None
            self._of_others.update(_holders(array))
            return
        if captured is None:
            self.queue = leaf.queue
        else:
            self._note_capture(leaf.queue, f"the captured `{captured}`")
        self.settle(array, Residence(leaf.usm_type))

    def _note_capture(self, queue: Any, name: str) -> None:
        where = f"{name} is on {self._usm.describe_queue(queue)}"
        if self.has_other_arrays:
            remedy = "Move one with dpnp.asarray(x) or dpnp.asnumpy(x)."
            _raise(PlacementError, f"{where}, but the arguments are not dpnp arrays", remedy)
        if self.queue is None:
            self.move_to(queue)
        elif queue != self.queue:
            message = f"{where}, but the call runs on {self._usm.describe_queue(self.queue)}"
            remedy = "Move one with x.to_device(queue)."
            _raise(ExecutionQueueInferenceError, message, remedy)

    def move_to(self, queue: Any) -> None:
        """Make a call without array arguments run on a queue."""
        device, target = self._usm.devices_for(queue)[0], active().target
        if Target.of(device) != target:
            message = f"this uses dpnp arrays on {device.spec}, and cannot run on {target.name}"
            raise self._usm.OtherDeviceError(active().location.report(message, ""), device)
        if not target.has_float64 and _MOVED not in self._learned:
            self._learned.add(_MOVED)
            raise NeedsValues(set())  # what was traced so far had NumPy's default dtypes
        self.queue = queue
        self.pinned_queue()

    def pinned_queue(self) -> Any:
        """Give the call's queue. The trace then holds for no other."""
        self._guards["queue", 0, None] = "queue", None, None, self.queue
        return self.queue

    def on(self, queue: Any, usm_type: str) -> Residence:
        if queue == self.pinned_queue():
            return Residence(usm_type)
        if self._usm.devices_for(queue) != self._usm.devices_for(self.queue):
            refuse(
                f"this makes an array on {self._usm.describe_queue(queue)}, which has another "
                f"device or context than the call's, {self._usm.describe_queue(self.queue)}",
                "Move the result with `.to_device(queue)` outside the function.",
            )
        return Residence(usm_type, queue)

    def is_foreign(self, array: Array) -> bool:
        """Whether an array may be in the memory of a NumPy or dpex array from outside."""
        return not self._of_others.isdisjoint(_holders(array))

    def of(self, value: Any) -> Residence | None:
        """Give the residence of what is computed from the arrays in a value."""
        return self._coerced(list(_holders(value)))

    def _coerced(self, holders: list[Value]) -> Residence | None:
        found = [self._known[holder] for holder in holders if holder in self._known]
        if len(queues := list(dict.fromkeys(each.queue for each in found))) > 1:
            first, second = (self._usm.describe_queue(q or self.queue) for q in queues[:2])
            message = f"this mixes arrays on {first} and on {second}"
            _raise(ExecutionQueueInferenceError, message, "Make them on one queue.")
        return min(found, key=lambda each: self._usm.KINDS.index(each.usm_type), default=None)

    def settle(self, value: Any, residence: Residence) -> None:
        """Say where the new arrays in a value are."""
        for holder in _holders(value):
            self._known.setdefault(holder, residence)

    def carry(self, first: Any, carried: Any) -> None:
        """Let a loop's variable follow its first value. Its origins are known only afterwards."""
        if isinstance(first, tuple | list) and isinstance(carried, tuple | list):
            for pair in zip(first, carried, strict=False):
                self.carry(*pair)
            return
        if isinstance(first, Array) and self.is_foreign(first):
            self._of_others.update(_holders(carried))
        if isinstance(first, Array | Scalar) and (residence := self.of(first)) is not None:
            self.settle(carried, residence)

    @contextmanager
    def evaluating(self, node: ast.expr) -> Iterator[list[Any]]:
        """Let an operation's new arrays follow its operands. Put its value in the list."""
        result: list[Any] = []
        self._operands.append([])
        try:
            yield result
        finally:
            operands = self._operands.pop()
        holders = list(_holders(result))
        is_new = isinstance(node, _OPERATIONS) and any(h not in self._known for h in holders)
        if is_new and (residence := self._coerced(operands)) is not None:
            self.settle(result, residence)
        self._operands[-1] += holders

    def attribute(self, array: Any, name: str) -> Any:
        import dpnp

        usm_type, queue = self.of(array) or Residence("device")
        if name == "usm_type":
            return usm_type
        queue = queue or self.pinned_queue()
        if name == "device":
            return dpnp.tensor.Device.create_device(queue)
        return queue if name == "sycl_queue" else getattr(queue, name)


def begin(guards: dict[Any, Any], learned: set[Any]) -> None:
    """Start a trace. ``learned`` is kept from one attempt to the next."""
    if "dpctl" in sys.modules:
        active().prologue.facts[Residences] = Residences(guards, learned)
    if _MOVED in learned:
        use_default_dtypes()


def use_default_dtypes() -> None:
    """Follow dpnp, whose default is float32 on a device that has no float64."""
    builder = active()
    if not builder.target.has_float64:
        builder.options = dataclasses.replace(builder.options, default_float="float32")


def current() -> Residences | None:
    found: Residences | None = active().prologue.facts.get(Residences)
    return found


def is_dpnp_array(value: Any) -> bool:
    residences = current() if isinstance(value, Array) and "dpnp" in sys.modules else None
    return bool(residences and residences.queue is not None and not residences.is_foreign(value))


def of_result(value: Any) -> Residence | None:
    """Give None where the arguments' kinds should decide."""
    return residences.of(value) if (residences := current()) else None


def is_handle(value: object) -> bool:
    """Whether a value stands for a SYCL queue, device or context."""
    if "dpctl" not in sys.modules:
        return False
    from .. import _usm

    return _usm.is_handle(value)
