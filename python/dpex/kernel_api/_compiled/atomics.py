"""Atomic operations and fences in compiled code."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._frontend.arrays import Array, Point
from ..._frontend.attributes import Method
from ..._frontend.builder import emit, negate
from ..._frontend.checks import errors_at_run_time, refuse
from ..._frontend.control import branch
from ..._frontend.ir import origins
from ..._frontend.operators import get_item, set_item
from ..._frontend.scalars import (
    Number,
    Scalar,
    boolean,
    coerce,
    dtype_of,
    is_number,
    nonzero,
    reinterpret,
    select,
)
from ..._frontend.table import Entry
from ..._frontend.values import Traced, as_index, describe, static
from ..._frontend.views import position
from .. import _implicit
from .._atomics import AtomicRef, atomic_fence
from .._enums import AddressSpace, MemoryOrder, MemoryScope
from .calling import means, readers
from .work_items import current


def read_flag[E: enum.Enum](kind: type[E], given: Any) -> E:
    given = static(given, f"a {kind.__name__}")
    with errors_at_run_time():
        return kind(given)


def _smaller(old: Scalar, new: Scalar) -> Number:
    return select(new < old, new, old) if old.dtype.kind == "f" else np.minimum(old, new)


def _larger(old: Scalar, new: Scalar) -> Number:
    return select(new > old, new, old) if old.dtype.kind == "f" else np.maximum(old, new)


_BITWISE = {"fetch_and": np.bitwise_and, "fetch_or": np.bitwise_or, "fetch_xor": np.bitwise_xor}
_FETCHES: dict[str, Callable[[Any, Any], Number]] = {
    "exchange": lambda old, new: new,
    "fetch_add": np.add,
    "fetch_sub": np.subtract,
    "fetch_min": _smaller,
    "fetch_max": _larger,
    **_BITWISE,
}


@dataclass(frozen=True, eq=False)
class _Element(Traced):
    array: Array
    point: Point
    memory_order: MemoryOrder
    memory_scope: MemoryScope
    address_space: AddressSpace | None

    python_class = AtomicRef

    def fetch(self, val: Any, *, name: str) -> Scalar:
        if name in _BITWISE and self.array.dtype.kind == "f":
            refuse(f"`{name}` needs an array of integers, and this has {self.array.dtype}")
        operand = self._converted(val)
        return self._update(lambda old: _FETCHES[name](old, operand))

    def load(self) -> Scalar:
        if self.array.writable is False:
            return self.array.load(self.point)
        return self._update(lambda old: old)

    def store(self, val: Any) -> None:
        self.fetch(val, name="exchange")

    def compare_exchange(
        self,
        expected: Any = None,
        desired: Any = None,
        expected_idx: Any = 0,
        *,
        expected_ref: Any = None,
    ) -> Any:
        expected = expected_ref if expected is None else expected
        if not isinstance(expected, Array):
            refuse(f"the expected value is kept in an array, and this is {describe(expected)}")
        bits = np.dtype(f"i{self.array.dtype.itemsize}")
        wanted = reinterpret(self._converted(get_item(expected, expected_idx)), bits)
        new = self._converted(desired)
        found = self._update(lambda old: select(reinterpret(old, bits) == wanted, new, old))
        matched = nonzero(reinterpret(found, bits) == wanted)
        branch(negate(matched), lambda: set_item(expected, expected_idx, found))
        return boolean(matched)

    def _converted(self, value: Any) -> Scalar:
        dtype = self.array.dtype
        if isinstance(value, Array) and value.ndim == 0:
            value = value.load(())
        kinds = "biuf" if dtype.kind == "f" else "biu"
        if not is_number(value) or dtype_of(value).kind not in kinds:
            refuse(f"an atomic {dtype} cannot take {describe(value)}", "Convert it first.")
        return coerce(value, dtype)

    def _update(self, change: Callable[[Scalar], Number]) -> Scalar:
        self.array.require_writable()
        fenced = self.memory_order is not MemoryOrder.RELAXED
        return self.array.update(self.point, change, fenced=fenced)


def _attribute(element: _Element, name: str) -> Any:
    if name in _FETCHES:
        return Method(Entry(name, functools.partial(_Element.fetch, name=name)), element)
    if name in ("load", "store", "compare_exchange"):
        return Method(Entry(name, getattr(_Element, name)), element)
    if name in ("memory_order", "memory_scope", "address_space"):
        return getattr(element, name)
    return element.load() if name == "ref" else NotImplemented


readers[_Element] = _attribute


def _require_space(array: Array, space: AddressSpace | None) -> None:
    local = {x.root.buffer for x in current("AtomicRef").local_arrays}
    is_local = not local.isdisjoint(origins(array.root.buffer))
    if space is (AddressSpace.GLOBAL if is_local else AddressSpace.LOCAL):
        refuse(
            f"the address space is given as {space.name}, but this array is "
            f"{'' if is_local else 'not '}in local memory",
            "Leave it out: it is found from the array.",
        )


@means(AtomicRef)
def _atomic_ref(
    ref: Any,
    index: Any,
    memory_order: Any = MemoryOrder.RELAXED,
    memory_scope: Any = MemoryScope.DEVICE,
    address_space: Any = None,
) -> _Element:
    current("AtomicRef")
    if not isinstance(ref, Array):
        refuse(f"AtomicRef takes an array and an index, not {describe(ref)}")
    if ref.dtype.kind not in "iuf" or ref.dtype.itemsize not in (4, 8):
        refuse(f"atomics work on ints and floats of 32 or 64 bits, not on {ref.dtype}")
    indices = index if isinstance(index, tuple) else (index,)
    if len(indices) != ref.ndim:
        refuse(
            f"an atomic element of a {ref.ndim}-d array needs {ref.ndim} indices, "
            f"not {len(indices)}"
        )
    space = None if address_space is None else read_flag(AddressSpace, address_space)
    _require_space(ref, space)
    point = tuple(position(as_index(i), ref.shape[axis], axis) for axis, i in enumerate(indices))
    order, scope = read_flag(MemoryOrder, memory_order), read_flag(MemoryScope, memory_scope)
    return _Element(ref, point, order, scope, space)


@means(_implicit.atomic.add)
def _add(ary: Any, idx: Any, val: Any) -> Scalar:
    return _atomic_ref(ary, idx).fetch(val, name="fetch_add")


@means(_implicit.atomic.sub)
def _sub(ary: Any, idx: Any, val: Any) -> Scalar:
    return _atomic_ref(ary, idx).fetch(val, name="fetch_sub")


@means(atomic_fence)
def _atomic_fence(memory_order: Any, memory_scope: Any) -> None:
    current("atomic_fence")
    read_flag(MemoryScope, memory_scope)
    if read_flag(MemoryOrder, memory_order) is not MemoryOrder.RELAXED:
        emit("kernel.fence")


@means(_implicit.mem_fence)
def _mem_fence(flags: Any = _implicit.GLOBAL_MEM_FENCE) -> None:
    current("mem_fence")
    emit("kernel.fence")
