"""Atomic operations and fences."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ._enums import AddressSpace, MemoryOrder, MemoryScope
from ._running import RUNNING, Step, update_unwatched, work_item


class AtomicRef:
    """One element of a global or local array, which many work-items may update at once.

    A value is converted to the array's dtype first. A float is refused for an array of integers.

    Parameters
    ----------
    ref : array
        Its elements are integers or floats of 32 or 64 bits.
    index : int or tuple of int
        One int for each axis.
    memory_order : MemoryOrder
    memory_scope : MemoryScope
    address_space : AddressSpace, optional
        It is found from the array.
    """

    __slots__ = ("_array", "_index", "_order", "_scope", "_space")

    def __init__(
        self,
        ref: Any,
        index: Any,
        memory_order: MemoryOrder = MemoryOrder.RELAXED,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
        address_space: AddressSpace | None = None,
    ) -> None:
        if isinstance(ref, np.generic) or not hasattr(ref, "ndim"):
            raise TypeError(f"AtomicRef takes an array and an index, not {type(ref).__name__}")
        if ref.dtype.kind not in "iuf" or ref.dtype.itemsize not in (4, 8):
            raise TypeError(f"atomics work on ints and floats of 32 or 64 bits, not on {ref.dtype}")
        self._index = tuple(map(operator.index, index if isinstance(index, tuple) else (index,)))
        if len(self._index) != ref.ndim:
            raise TypeError(
                f"an atomic element of a {ref.ndim}-d array needs {ref.ndim} indices, "
                f"not {len(self._index)}"
            )
        self._array = ref
        self._order = MemoryOrder(memory_order)
        self._scope = MemoryScope(memory_scope)
        self._space = None if address_space is None else AddressSpace(address_space)

    @property
    def ref(self) -> Any:
        """The element's value."""
        return self.load()

    @property
    def memory_order(self) -> MemoryOrder:
        """The order that was asked for."""
        return self._order

    @property
    def memory_scope(self) -> MemoryScope:
        """The scope that was asked for."""
        return self._scope

    @property
    def address_space(self) -> AddressSpace | None:
        """The address space that was given, if any."""
        return self._space

    def fetch_add(self, val: Any) -> Any:
        """Add to the element, and give its value before."""
        return self._fetch(np.add, val)

    def fetch_sub(self, val: Any) -> Any:
        """Subtract from the element, and give its value before."""
        return self._fetch(np.subtract, val)

    def fetch_min(self, val: Any) -> Any:
        """Replace the element by ``min(element, val)``, and give its value before."""
        return self._fetch(min, val)

    def fetch_max(self, val: Any) -> Any:
        """Replace the element by ``max(element, val)``, and give its value before."""
        return self._fetch(max, val)

    def fetch_and(self, val: Any) -> Any:
        """Replace an integer element by ``element & val``, and give its value before."""
        return self._fetch(operator.and_, val)

    def fetch_or(self, val: Any) -> Any:
        """Replace an integer element by ``element | val``, and give its value before."""
        return self._fetch(operator.or_, val)

    def fetch_xor(self, val: Any) -> Any:
        """Replace an integer element by ``element ^ val``, and give its value before."""
        return self._fetch(operator.xor, val)

    def load(self) -> Any:
        """Give the element's value."""
        return self._update(lambda old: None)

    def store(self, val: Any) -> None:
        """Set the element."""
        self._update(self._converted(val))

    def exchange(self, val: Any) -> Any:
        """Set the element, and give its value before."""
        return self._fetch(lambda old, new: new, val)

    def compare_exchange(
        self,
        expected: Any = None,
        desired: Any = None,
        expected_idx: Any = 0,
        *,
        expected_ref: Any = None,
    ) -> bool:
        """Set the element, if it has the same bits as ``expected[expected_idx]``.

        Parameters
        ----------
        expected : array
            If the element differs, ``expected[expected_idx]`` receives its value.
        desired : scalar
        expected_idx : int
        expected_ref : array
            Another name of `expected`.

        Returns
        -------
        bool
            Whether the element was set.
        """
        if (expected is None) == (expected_ref is None) or desired is None:
            raise TypeError("compare_exchange takes one array of expected values, and `desired`")
        expected = expected_ref if expected is None else expected
        bits, new = self._converted(expected[expected_idx]).tobytes(), self._converted(desired)
        old = self._update(lambda old: new if old.tobytes() == bits else None)
        if old.tobytes() == bits:
            return True
        expected[expected_idx] = old
        return False

    def _converted(self, value: Any) -> Any:
        if hasattr(value, "sycl_queue") and not value.ndim:  # An element of a dpnp array is one.
            value = value.item()
        dtype, given = self._array.dtype, np.asarray(value)
        if given.ndim or given.dtype.kind not in ("biuf" if dtype.kind == "f" else "biu"):
            raise TypeError(f"an atomic {dtype} cannot take {type(value).__name__}")
        return dtype.type(value)

    def _fetch(self, function: Callable[[Any, Any], Any], value: Any) -> Any:
        operand = self._converted(value)
        return self._update(lambda old: function(old, operand))

    def _update(self, step: Step) -> Any:
        if (item := RUNNING.get()) is None:
            return update_unwatched(self._array, self._index, step)
        return item.atomically(self._array, self._index, self._order, step)


def atomic_fence(memory_order: MemoryOrder, memory_scope: MemoryScope) -> None:
    """Keep this item's accesses from being reordered across the call. It waits for no other item.

    Parameters
    ----------
    memory_order : MemoryOrder
    memory_scope : MemoryScope
    """
    MemoryScope(memory_scope)
    work_item("atomic_fence").fence(MemoryOrder(memory_order))
