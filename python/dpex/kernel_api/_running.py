"""The simulated work-item that this thread is running, which the API's plain functions act on."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Protocol

import numpy as np

from ._enums import MemoryOrder
from ._items import Index, NdItem


class WorkItem(Protocol):
    """What the simulator does for a kernel."""

    @property
    def place(self) -> NdItem:
        """The item's ids. In a plain range, each item is a group of its own."""

    def meet(self, name: str, value: Any, combine: Callable[[list[Any]], list[Any]]) -> Any:
        """Wait for the whole group. `combine` maps all items' values to all items' results."""

    def local_array(self, shape: Index, dtype: np.dtype[Any]) -> Any:
        """Give the group's array for the calling line."""

    def private_array(self, shape: Index, dtype: np.dtype[Any]) -> Any:
        """Give a new array, not yet written."""

    def atomically(self, array: Any, index: Index, order: MemoryOrder, step: Any) -> Any:
        """Update an element and give the old one. `step` is a `Step`, or a scalar to store."""

    def fence(self, order: MemoryOrder) -> None:
        """Order this item's accesses around its atomic operations."""


# Maps an element to its new value, or to None to leave it.
type Step = Callable[[Any], Any]

RUNNING: ContextVar[WorkItem | None] = ContextVar("work_item", default=None)


def update_unwatched(array: Any, index: Index, step: Any) -> Any:
    """Do `WorkItem.atomically` to an array that is no argument of a simulated launch."""
    old = array.dtype.type(array[index].item())
    if (new := step(old) if callable(step) else step) is not None:
        array[index] = new
    return old


def work_item(name: str) -> WorkItem:
    """Give the running item, for the function called `name`."""
    item = RUNNING.get()
    if item is None:
        raise RuntimeError(
            f"{name} works only inside a kernel. Launch the kernel with dpex.call_kernel, or "
            "simulate it with dpex.kernel_api.call_kernel."
        )
    return item
